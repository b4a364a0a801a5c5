"""Read a job's spec by running its profile's templates backwards.

The templates are filled with marker values, and where a marker lands is where a real job keeps that value.
What a job sets beyond them is its own setting, which may change what success and failure mean.
"""

from dataclasses import replace
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple, TypeGuard

from conformance.model.base import Json
from conformance.model.features import Feature
from conformance.model.history import Submission
from conformance.model.seen import Spec
from conformance.model.shape import CLEANUP_FEATURES, RESTART_FEATURES, Cleanup, JobOptions, JobShape, Restart
from conformance.profiles.profile import Profile
from conformance.profiles.templates import TemplateMistake
from conformance.profiles.workload_pod import Placement

Path = tuple[str, ...]
Leaves = dict[Path, Any]

_NAME = "marker-name"
_FIRST_MARKER = 1009
_ROLE_MARKER = "markerRole"
# batch Job's words, which other APIs take over or embed. An operator's own are in its profile's `settings`.
_INDEXING = frozenset({"completionMode", "parallelism"})
_LIMIT, _RESTART, _DEADLINE = "backoffLimit", "restartPolicy", "activeDeadlineSeconds"
_WHEN_IT_RUNS = frozenset({"suspend", "ttlSecondsAfterFinished"})

Meaning = Literal["size", "clean-up", "timer", "retry", "policy", "harmless", "left-out", "unknown"]


class _Comparison(NamedTuple):
    """A job beside the one that the profile would write with its sizes."""

    given: Leaves
    plain: Leaves
    sizes: dict[str, int]
    unread: list[str]
    of_policy: set[Path]
    differing: list[Path]  # without those of the policy


class SpecReader:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._job = cache(lambda sizes, policy: _render(profile, dict(sizes), JobOptions(policy=policy)))
        self._markers = {role: _FIRST_MARKER + 100 * number for number, role in enumerate(profile.contract.roles)}
        self._marked = _render(profile, self._markers)
        self._size_paths = {role: _landing(self._marked, marker) for role, marker in self._markers.items()}
        self._restarts = {restart: self._changes(JobOptions(restart=restart)) for restart in RESTART_FEATURES}
        self._restart_paths = {path for changes in self._restarts.values() for path in changes}
        self._cleanups = {policy: self._changes(JobOptions(cleanup=policy)) for policy in CLEANUP_FEATURES}
        self._cleanup_paths = {path for changes in self._cleanups.values() for path in changes}
        self._option_paths = {
            option: _landing(self._changes(JobOptions.model_validate({option: marker})), marker)
            for option, marker in (("retry_limit", 71), ("deadline", 73), ("ttl", 79), ("suspend", True))
        }
        ordering = profile.document.features.get(Feature.DEPENDENCIES)
        self._known = profile.document.settings
        self._left_out = {*self._known.left_out, *(ordering.role if ordering and profile.document.audit.steps else ())}
        self._neutral = {*_WHEN_IT_RUNS, *self._known.harmless, *self._left_out}
        self._understood = {*self._cleanup_paths, *self._option_paths.values(), *self._size_paths.values()}
        self._limits = {_LIMIT, *(self._option_paths["retry_limit"] or ())[-1:]}

    def read(self, job: Json, policy: str | None = None) -> Spec:
        """With a policy, the fields that its fragments set are passed over."""
        given, plain, sizes, unread, of_policy, differing = self._compare(job, policy)
        odd = [path for path in differing if self._is_own(path, given, plain, sizes)]
        of_retries = [path for path in odd if self._is_about_retries(path)]
        own = [_dotted(_shown(path, plain)) for path in odd if path not in of_retries]
        options = {option: given.get(path or ()) for option, path in self._option_paths.items()}
        numbers = {option: value if _is_count(value) else None for option, value in options.items()}
        retries = bool(of_retries) or any(self._allows_retries(path, given) for path in differing)
        return Spec(
            sizes=sizes,
            own_settings=list(dict.fromkeys([*unread, *own])),
            retries=retries,
            restart=self._restart(given, plain, of_policy) if retries and not of_retries else None,
            retry_limit=numbers["retry_limit"],
            indexed=not any(_blurs_replicas(path, given, plain, sizes) for path in differing),
            may_time_out=options["deadline"] is not None or any(path[-1] == _DEADLINE for path in given),
            deadline=numbers["deadline"],
            ttl=numbers["ttl"],
            suspended=bool(options["suspend"]),
            cleanup=self._cleanup(given),
            may_restart_in_place=any(path[-1] == _RESTART and value != "Never" for path, value in given.items()),
            retry_settings=list(dict.fromkeys(_dotted(_shown(path, plain)) for path in of_retries)),
        )

    def meanings(self, job: Json, policy: str | None = None) -> dict[Path, Meaning]:
        """Of each thing that the job sets otherwise than the profile would, outside its pods' specs."""
        given, plain, sizes, _, of_policy, differing = self._compare(job, policy)
        found: dict[Path, Meaning] = dict.fromkeys(sorted(of_policy), "policy")
        for path in (each for each in differing if given.get(each) is not None):
            meaning = self._meaning(path, is_own=self._is_own(path, given, plain, sizes))
            left_out = (n for n, key in enumerate(path, 1) if key in self._left_out and meaning == "left-out")
            named = next(left_out, len(path))
            is_one_value = meaning != "unknown" and not (meaning == "retry" and self._is_about_retries(path))
            found[path[:named] if is_one_value else _shown(path, plain)] = meaning
        return found

    @cached_property
    def role_paths(self) -> dict[str, Path]:
        """Where each role's entry is, if the job has one."""
        document = self.profile.document
        job = document.job.model_copy(update={"role": {**document.job.role, _ROLE_MARKER: "{{ role }}"}})
        marked = _render(replace(self.profile, document=document.model_copy(update={"job": job})), self._markers)
        return {role: path[:-1] for path, role in marked.items() if path[-1] == _ROLE_MARKER}

    def is_restart_policy(self, path: Path) -> bool:
        return path in self._restart_paths or path[-1] == _RESTART

    def _compare(self, job: Json, policy: str | None) -> _Comparison:
        given = self._given(job)
        sizes, unread = self._sizes(given)
        try:
            plain = self._job(tuple(sizes.items()), None)
            of_policy = {_shown(path, plain) for path in self._fragments(sizes, policy)} if policy else set()
        except TemplateMistake:
            plain, of_policy, unread = {}, set(), unread or ["sizes that the profile cannot write"]
        differing = [path for path in {**given, **plain} if (given.get(path) or None) != (plain.get(path) or None)]
        # Where the profile turns retries off, a job that says nothing gets the operator's default.
        differing += [path for path in plain if path not in given and path[-1] in (*self._limits, _RESTART)]
        differing = [path for path in differing if path[-1] in _INDEXING or _shown(path, plain) not in of_policy]
        return _Comparison(given, plain, sizes, unread, of_policy, differing)

    def _given(self, job: Json) -> Leaves:
        """With its roles spelt as the profile does, and with their sizes as numbers."""
        spelling = {(*path[:-2], path[-2].lower()): path[-2] for path in self._size_paths.values() if path and path[2:]}
        given: Leaves = {}
        for path, value in _leaves(job, job["metadata"]["name"]).items():
            spelt = tuple(spelling.get((*path[:n], key.lower()), key) for n, key in enumerate(path))
            is_size = isinstance(value, str) and value.isdecimal() and value[10:] == "" and spelt in self._understood
            given[spelt] = int(value) if is_size else value
        return given

    def _meaning(self, path: Path, *, is_own: bool) -> Meaning:
        if path in self._cleanup_paths:
            return "clean-up"
        if path in (self._option_paths["deadline"], self._option_paths["ttl"]):
            return "timer"
        if path in self._size_paths.values():
            return "size"
        if self.is_restart_policy(path) and not self._left_out.intersection(path[:-1]):
            return "retry"
        if self._left_out.intersection(path) or _WHEN_IT_RUNS.intersection(path):
            return "left-out"
        if self._neutral.intersection(path):
            return "harmless"
        if self._is_about_retries(path) or path[-1] in self._limits:
            return "retry"
        return "unknown" if is_own else "left-out"

    def _is_about_retries(self, path: Path) -> bool:
        return not set(path).isdisjoint(self._known.retrying)

    def holds_fragments(self, job: Json, policy: str) -> bool:
        given = self._given(job)
        try:
            fragments = self._fragments(self._sizes(given)[0], policy)
        except TemplateMistake:
            return False
        return all(given.get(path) == value for path, value in fragments.items())

    def chosen_roles(self, job: Json) -> tuple[tuple[str, str], ...]:
        """In an API that lists roles under any names that the user likes: each, and whether it does work."""
        role, path = next(iter(self._size_paths.items()))
        if path is None or self._marked.get((*path[:-1], "name")) != role:
            return ()
        given, work = _leaves(job, ""), self.profile.contract.roles_that("work")
        names = [each[-2] for each in given if each[:-2] == path[:-2] and each[-1] == "name"]
        named = next((given.get(path) for path, value in self._marked.items() if value == work), None)
        support = [name for name in names if isinstance(named, list) and named and name not in named]
        return tuple((name, "support" if name in support else "work") for name in names)

    def _fragments(self, sizes: dict[str, int], policy: str) -> Leaves:
        plain, chosen = (self._job(tuple(sizes.items()), each) for each in (None, policy))
        return {path: value for path, value in chosen.items() if value != plain.get(path)}

    def _restart(self, given: Leaves, plain: Leaves, of_policy: set[Path]) -> Restart | None:
        paths = [
            path
            for path in self._restart_paths
            if (path in given or path in plain or path not in self._marked)
            and path[-1] not in self._limits
            and _shown(path, plain) not in of_policy
        ]
        for restart, changes in self._restarts.items():
            claim = self.profile.document.features.get(RESTART_FEATURES[restart])
            limit = self.profile.document.features.get(Feature.RETRY_LIMIT)
            if claim and all(given.get(path) == changes.get(path, self._marked.get(path)) for path in paths):
                return None if limit and RESTART_FEATURES[restart] in limit.not_with else restart
        return None

    def _sizes(self, given: Leaves) -> tuple[dict[str, int], list[str]]:
        sizes, unread = {}, []
        for role, path in self._size_paths.items():
            limits = self.profile.contract.roles[role]
            if path is None and limits.min == limits.max:
                sizes[role] = limits.min
            elif path is None:
                unread.append("sizes that are kept in another object")
            elif any(each[: len(path) - 1] == path[:-1] for each in given):
                size = given.get(path, 1)  # Kubernetes' usual default
                if _is_count(size):
                    sizes[role] = size
                else:
                    unread.append(".".join(path))
        return sizes, unread or ([] if sizes else ["none of the profile's roles"])

    def _is_own(self, path: Path, given: Leaves, plain: Leaves, sizes: dict[str, int]) -> bool:
        if (
            path in self._understood
            or path[-1] in {*_INDEXING, *self._limits, _RESTART, _DEADLINE}
            or self._neutral.intersection(path)
        ):
            return False
        if isinstance(given.get(path), list) and _same_names(given[path], plain.get(path)):
            return False
        if path not in given:
            if path[-1] in self._known.defaults:
                return False
            # A missing word is a default. A missing list of rules, or a missing threshold, is another policy.
            if isinstance(plain[path], list):
                return bool(plain[path] != [role for role in self._markers if role in sizes])  # "all" is the default
            is_a_roles_size = len(path) > 2 and self._marked.get(path) in self._markers.values()
            return bool(plain[path] != self._marked.get(path)) and not is_a_roles_size
        if path in self._restart_paths:
            return isinstance(given[path], list) and all(
                given[path] != each.get(path) for each in self._restarts.values()
            )
        return True

    def _allows_retries(self, path: Path, given: Leaves) -> bool:
        if path[-2:] == ("spec", "restartPolicy") and path not in given:
            return False  # a pod template's, which the operator fills in from the role's
        if path not in given and path[-1] in self._known.defaults:
            return False
        if path[-1] == _RESTART:
            return given.get(path) != "Never"
        return path in self._restart_paths or (path[-1] in self._limits and path not in given)

    def _cleanup(self, given: Leaves) -> Cleanup | Literal["default"] | None:
        if not any(path in given or path in self._marked for path in self._cleanup_paths):
            return "default"
        for policy, changes in self._cleanups.items():
            wanted = {**self._marked, **changes}
            claimed = CLEANUP_FEATURES[policy] in self.profile.contract.features
            if claimed and all((given.get(path) or None) == (wanted.get(path) or None) for path in self._cleanup_paths):
                return policy
        return None

    def _changes(self, options: JobOptions) -> Leaves:
        """What these options do to a job; None for a value that they remove."""
        if not self.profile.contract.features.issuperset(options.features()):
            return {}
        changed = _render(self.profile, self._markers, options)
        paths = {**changed, **self._marked}
        return {path: changed.get(path) for path in paths if changed.get(path) != self._marked.get(path)}


def _render(profile: Profile, sizes: dict[str, int], options: JobOptions | None = None) -> Leaves:
    shape = JobShape(roles=sizes, options=options or JobOptions())
    return _leaves(
        profile.render(Submission(job=0, namespace="audit", name=_NAME, shape=shape), Placement()).job, _NAME
    )


def _leaves(job: Json, name: str) -> Leaves:
    """Every value of the spec by its path. Of a pod template only the restart policy matters."""
    found: Leaves = {}

    def visit(value: Any, path: Path) -> None:
        if isinstance(value, list) and value and all(isinstance(item, dict) and "name" in item for item in value):
            value = {str(item["name"]): item for item in value}
        elif isinstance(value, list) and any(map(_is_role, value)):
            value = {str(position): item for position, item in enumerate(value)}  # roles without a `name`
        if not isinstance(value, dict):
            if value is not None:
                found[path] = _NAME if value == name and path[-2:] != (name, "name") else value
        elif "containers" in value:
            found[*path, "containers"] = None  # shows that the role is there
            visit(value.get("restartPolicy"), (*path, "restartPolicy"))
        else:
            for key, item in value.items():
                if key != "metadata":
                    visit(item, (*path, str(key)))

    visit({key: value for key, value in job.items() if key not in ("apiVersion", "kind", "status")}, ())
    return found


def _is_role(item: object) -> bool:
    match item:
        case {"template": {"spec": {"containers": _}}}:
            return True
    return False


def _blurs_replicas(path: Path, given: Leaves, plain: Leaves, sizes: dict[str, int]) -> bool:
    if path[-1] == "parallelism":
        return bool(given.get(path, 1) != plain.get(path, 1))
    # A lone replica needs no index.
    return path[-1] == "completionMode" and path in plain and any(size > 1 for size in sizes.values())


def _same_names(names: list[Any], others: object) -> bool:
    return isinstance(others, list) and sorted(map(str, names)) == sorted(map(str, others))


def _landing(leaves: Leaves, marker: int) -> Path | None:
    paths = [path for path, value in leaves.items() if value == marker]
    return min(paths, key=lambda path: path[-1] != "replicas", default=None)


def _shown(path: Path, plain: Leaves) -> Path:
    """The path down to its first step that the profile does not know."""
    lengths = range(1, len(path))
    unknown = next((n for n in lengths if all(each[:n] != path[:n] for each in plain)), len(path))
    return path[:unknown]


def _dotted(path: Path) -> str:
    return ".".join(path)


def _is_count(value: object) -> TypeGuard[int]:
    return type(value) is int and 0 <= value < 1 << 31
