"""From a profile and a user's job to a profile whose every job is like that one.

The user's manifest is never submitted. Each thing that is kept is copied into the profile's own templates, so whatever
this does not pick out reaches no request and no report.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from conformance.errors import UsageError
from conformance.model.base import Json
from conformance.model.contract import Role
from conformance.model.shape import JobShape
from conformance.model.text import listing
from conformance.profiles.job_contract import ContractResolver, JobContract
from conformance.profiles.profile import Profile
from conformance.profiles.safe_values import Part, is_safe, part_at
from conformance.profiles.schema import Fragments, PolicyVariant, ProfileDocument
from conformance.profiles.spec_reader import Meaning, Path, SpecReader
from conformance.profiles.templates import is_template, merge

_MOST_REPLICAS = 3
_LENIENT = "Only the rules that hold under any policy can fail this run."
_FAR_OFF_SECONDS = 3600  # no case lasts so long


@dataclass
class Derivation:
    profile: Profile
    kept: list[str] = field(default_factory=list)
    kept_without_failures: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)

    def lines(self) -> Iterator[str]:
        yield f"Kept of your job: {', '.join(self.kept)}."
        if self.kept_without_failures:
            yield f"Kept, except where a case is about a failure: {', '.join(self.kept_without_failures)}."
        yield f"Dropped: {', '.join(['its metadata', 'all that is in its pod templates', *self.dropped])}."
        if self.unknown:
            is_lenient = bool(self.profile.contract.terms.unknown_settings)
            yield (
                f"The profile does not know {listing(self.unknown, most=len(self.unknown))}, which may change what "
                f"success means. {_LENIENT if is_lenient else 'The run says nothing of a job that has it.'}"
            )


def derive(profile: Profile, job: Json, schema: Json) -> Derivation:
    """Raises UsageError for a job whose roles the profile cannot read."""
    reading = ContractResolver(profile).resolve(job)
    if reading.spec_reader is None:
        raise UsageError(f"--job cannot yet take over a workflow's steps. Run --operator {profile.name} without it.")
    if not reading.contract.replicas_that("work", _small_shape(reading)):
        raise UsageError(
            f"The profile {profile.name} finds no replica that does work in this job. "
            f"It knows the roles {listing(profile.contract.role_names)}: check the job's, or give --operator."
        )
    return _Deriver(profile, job, schema, reading, reading.spec_reader).derive()


class _Deriver:
    def __init__(self, profile: Profile, job: Json, schema: Json, reading: JobContract, reader: SpecReader) -> None:
        self._job = job
        self._schema = schema
        self._reading = reading
        self._reader = reader
        self._document = reading.profile.document
        self._sizes = {role: size for role, size in reading.spec.sizes.items() if size}
        self._result = Derivation(profile)
        self._always, self._without_failures = _Overlay(), _Overlay()
        self._declared_unknowns: list[str] = []
        written = [self._document.job, *self._document.features.values()]
        self._own_words = {
            *self._sizes,
            *(key for path in reader.role_paths.values() for key in path),
            *_words_in([each.model_dump(include={*Fragments.model_fields}) for each in written]),
        }

    def derive(self) -> Derivation:
        document, result, spec = self._document, self._result, self._reading.spec
        policies = {name: document.policies[name] for name in self._reading.policies}
        folded = [each for each in policies.values() if _suits_every_case(each)]
        apart = {name: each for name, each in policies.items() if each not in folded}
        result.kept.append("the roles " + listing(self._sizes, most=len(self._sizes)))
        result.kept += [f"the policy {name}" + " (in the cases about policies)" * (name in apart) for name in policies]
        cleanup = None if spec.cleanup == "default" else spec.cleanup
        result.kept += [f"the clean-up policy {cleanup}"] * bool(cleanup)
        for path, meaning in self._reader.meanings(self._job, "+".join(policies) or None).items():
            self._take(path, meaning, has_cleanup=bool(cleanup))

        retrying = [each for each in apart.values() if each.restart != "never"]
        without_failures = _merged([*retrying, self._without_failures.fragments()])
        job = document.job.model_dump() | _merged([document.job, *folded, self._always.fragments()])
        terms = document.contract.model_dump()
        for each in folded:
            terms |= each.contract.model_dump(exclude_none=True)
        roles = {name: self._role(name, is_capped=not apart) for name in self._sizes}
        changes = {
            "title": f"{document.title}, with your job",
            "roles": roles,
            "contract": terms
            | {"success": self._clauses(terms["success"]), "unknown_settings": self._declared_unknowns},
            "job": job
            | {"cleanup": cleanup, "without_failures": (any(without_failures.values()) and without_failures) or None},
            "policies": {name: each.model_copy(update={"roles": None}) for name, each in apart.items()},
        }
        result.profile = replace(result.profile, document=ProfileDocument.model_validate(dict(document) | changes))
        return result

    def _take(self, path: Path, meaning: Meaning, *, has_cleanup: bool) -> None:
        if meaning in ("size", "policy") or (meaning == "clean-up" and has_cleanup):
            return
        role, entry = next(((r, p) for r, p in self._reader.role_paths.items() if path[: len(p)] == p), (None, ()))
        part = part_at(self._job, self._schema, path, role_depth=len(entry))
        name, result = ".".join(part.path), self._result
        if meaning == "timer" and isinstance(part.value, int):
            part = part._replace(value=max(part.value, _FAR_OFF_SECONDS))
        if meaning == "unknown" and name not in result.unknown:
            result.unknown.append(name)
            self._declared_unknowns += [name] * part.is_declared  # the API server would prune any other
        if (role and role not in self._sizes) or not part.path[len(entry) :] or not self._can_keep(part, meaning):
            names, overlay = result.dropped, _Overlay()
        elif meaning == "retry":
            names, overlay = result.kept_without_failures, self._without_failures
        else:
            names, overlay = result.kept, self._always
        overlay.add(role, part.path[len(entry) :], part.value)
        names += [f"{name} ({part.value} s)" if meaning == "timer" else name] * (name not in names)

    def _can_keep(self, part: Part, meaning: Meaning) -> bool:
        if meaning in ("retry", "timer"):
            # A policy that the profile never writes, such as Always, may also restart what has succeeded.
            is_ours = not self._reader.is_restart_policy(part.path) or not isinstance(part.value, str)
            return is_safe(part, self._own_words) and (is_ours or part.value in self._own_words)
        return meaning in ("harmless", "unknown") and is_safe(part, self._sizes)

    def _role(self, name: str, *, is_capped: bool) -> Role:
        role = self._reading.contract.roles[name]
        most = min(self._sizes[name], role.max or _MOST_REPLICAS) if is_capped else role.max
        return role.model_copy(update={"min": max(role.min, 1), "max": most and max(most, role.min)})

    def _clauses(self, clauses: list[Json]) -> list[Json]:
        present = (each | {"roles": [role for role in each["roles"] if role in self._sizes]} for each in clauses)
        return [each for each in present if each["roles"]]


class _Overlay:
    """Values to merge into a job, some of them only in one role."""

    def __init__(self) -> None:
        self._manifest: dict[Path, Any] = {}
        self._by_role: dict[Path, dict[str, Any]] = {}

    def add(self, role: str | None, path: Path, value: Any) -> None:
        if role:
            self._by_role.setdefault(path, {})[role] = value
        else:
            self._manifest[path] = value

    def fragments(self) -> Fragments:
        of_roles = {path: f"{{{{ {values!r}.get(role) }}}}" for path, values in self._by_role.items()}
        return Fragments(manifest=_nested(self._manifest), role=_nested(of_roles))


def _suits_every_case(policy: PolicyVariant) -> bool:
    """One that counts successes or retries changes what a case's steps mean, so only those about policies have it."""
    counts = policy.successes_needed or policy.tolerated_failures or policy.parallelism
    return not counts and policy.restart == "never"


def _small_shape(reading: JobContract) -> JobShape:
    return JobShape(roles={role: min(size, 1) for role, size in reading.spec.sizes.items()})


def _merged(layers: list[Fragments]) -> Json:
    return {part: reduce(merge, [getattr(each, part) for each in layers]) for part in Fragments.model_fields}


def _nested(values: dict[Path, Any]) -> Json:
    trees = (reduce(lambda inner, key: {key: inner}, reversed(path), value) for path, value in values.items())
    return reduce(merge, trees, {})


def _words_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _words_in(item)
    elif isinstance(value, str) and not is_template(value):
        yield value
