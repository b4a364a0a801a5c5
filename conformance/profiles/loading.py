"""Find a profile by name or path, resolve `extends`, and refuse one that cannot work or declares a lie."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import get_args

from conformance.assets import PROFILES
from conformance.errors import NotApplicable, UsageError, nearest
from conformance.model.base import Json
from conformance.model.contract import Contract, Terms
from conformance.model.features import ORDERS, Feature
from conformance.model.history import Submission
from conformance.model.shape import CLEANUP_FEATURES, RESTART_FEATURES, JobOptions, JobShape, ReplicaId, Shutdown
from conformance.model.text import listing
from conformance.profiles.created_pods import created_pod
from conformance.profiles.defects import check_defect
from conformance.profiles.job_shapes import arrange, policy_shape, shapes_for
from conformance.profiles.profile import STANDARD_VARIABLES, Profile
from conformance.profiles.schema import ProfileDocument
from conformance.profiles.templates import TemplateMistake, merge
from conformance.profiles.validation import mistake, validate
from conformance.profiles.workload_checks import mistakes_in_workload
from conformance.profiles.workload_pod import Placement
from conformance.profiles.yaml_source import Location, YamlSource, read_document

_SUFFIXES = (".yaml", ".yml", ".json")


def shipped_names() -> list[str]:
    return sorted(path.stem for path in PROFILES.glob("*.yaml"))


def load_profile(name_or_path: str, overrides: Mapping[str, str] | None = None) -> Profile:
    path = _locate(name_or_path, Path())
    sources = _read_with_parents(path)
    merged = reduce(_extend, reversed(sources[:-1]), sources[-1].value)
    document = validate(ProfileDocument, merged, sources)
    for location, problem in _lies(document):
        raise mistake(sources, location, problem)

    known = sorted({*STANDARD_VARIABLES, *document.variables})
    for key in overrides or {}:
        if key not in known:
            remedy = nearest(key, known) or f" It has {', '.join(known)}."
            raise UsageError(f"--set {key}: the profile {path.stem} has no such variable.{remedy}")
    profile = Profile(path.stem, document, dict(overrides or {}), tuple(sources))
    check_defect(profile)
    try:
        _try_out(profile)
    except TemplateMistake as error:
        raise mistake(sources, error.location, str(error)) from error
    return profile


def _extend(parent: Json, child: YamlSource) -> Json:
    # YAML reads a key whose entries are all commented out as null. Its author meant to change nothing.
    for location in _removals(parent, child.value):
        if location in child.blanks:
            problem = (
                f"nothing follows this key, which would remove what it has in {child.value['extends']}. "
                f"Delete the line to keep that, or write `{location[-1]}: null` to remove it."
            )
            raise mistake([child], location, problem)
    if child.value.get("roles"):  # policies are written for their profile's roles
        parent = {key: value for key, value in parent.items() if key != "policies"}
    return merge(parent, child.value)


def _removals(parent: Json, child: Json) -> Iterator[tuple[str, ...]]:
    for key, value in child.items():
        if value is None and key in parent:
            yield (key,)
        elif isinstance(value, dict) and isinstance(parent.get(key), dict):
            yield from ((key, *rest) for rest in _removals(parent[key], value))


def _locate(name_or_path: str, folder: Path) -> Path:
    if name_or_path in shipped_names():
        return PROFILES / f"{name_or_path}.yaml"
    path = folder / Path(name_or_path).expanduser()
    if path.is_file():
        return path
    if name_or_path.endswith(_SUFFIXES) or "/" in name_or_path:
        raise UsageError(f"There is no profile file {path}. Check the path.")
    raise UsageError(
        f"Unknown operator {name_or_path!r}.{nearest(name_or_path, shipped_names())} "
        f"Give the path of a profile, or one of: {', '.join(shipped_names())}."
    )


def _read_with_parents(path: Path) -> list[YamlSource]:
    sources: list[YamlSource] = []
    while True:
        source = read_document(path)
        if not isinstance(source.value, dict):
            raise UsageError(f"{path} is not a profile: it must hold keys such as `resource` and `roles`.")
        sources.append(source)
        parent = source.value.get("extends")
        if parent is None:
            return sources
        try:
            path = _locate(str(parent), path.parent)
        except UsageError as error:
            raise mistake([source], ["extends"], str(error)) from error
        if any(path.samefile(each.path) for each in sources):
            raise mistake([source], ["extends"], f"{parent} leads back to this file. Break the circle.")


def _lies(document: ProfileDocument) -> Iterator[tuple[Location, str]]:
    contract = document.to_contract()
    yield from _lies_about_roles(contract, [])
    yield from mistakes_in_workload(document)
    if Feature.TASK_ACCOUNTING in document.features and document.tasks is None:
        yield ["features", Feature.TASK_ACCOUNTING.value], "no case could test this claim. Add a `tasks` section."
    if Feature.POLICIES in document.features:
        yield ["features", Feature.POLICIES.value], "the section `policies` makes this claim. List them there."
    if claim := document.features.get(Feature.QUEUEING):
        where: Location = ["features", Feature.QUEUEING.value]
        if document.status.queue is None:
            yield where, "nothing says how a queue reads the job. Add `status.queue`."
        if not all(name in str([claim, document.job]) for name in ("nodeSelector", "tolerations")):
            yield where, "nothing places the job. Put {{ nodeSelector }} and {{ tolerations }} where a queue does."
    own_counts = document.status.own_roles.counts if document.status.own_roles else {}
    causes = [["features", each.value] for each in ORDERS if each in document.features]
    for cause in causes + [["job", "ownRoles"]] * document.job.own_roles:
        if unread := document.status.counts.keys() - own_counts.keys():
            remedy = f"Add {listing(sorted(unread))} to `status.ownRoles.counts`."
            yield cause, f"each replica of such a job has a role of its own. {remedy}"
    for key, expression in document.pods:
        if expression is None and not document.job.own_roles:
            yield ["pods", key], "this key is required. Add it."
    terms = [field.alias or name for name, field in Terms.model_fields.items()]
    for key in document.contract.sources.keys() - terms:
        yield ["contract", "sources", key], f"is no key of the contract.{nearest(key, terms) or ' Remove it.'}"
    for name in document.policies:
        yield from _lies_about_roles(contract.under(name), ["policies", name])
        yield from ((["policies", name, key], problem) for key, problem in _lies_of_policy(contract, name))


def _lies_about_roles(contract: Contract, within: Location) -> Iterator[tuple[Location, str]]:
    work = contract.roles_that("work")
    if not any(contract.roles[role].fatal for role in work):
        yield (
            [*within, "roles"],
            "no work role is fatal, so no failure could fail a job. Give one `does: work` and `fatal: true`.",
        )
    for name, role in contract.roles.items():
        if role.max is not None and role.max < role.min:
            yield [*within, "roles", name, "max"], "is below `min`. Correct one of them."
    for position, clause in enumerate(contract.terms.success):
        for name in clause.roles:
            if name not in work:
                known = name in contract.roles
                problem = "is a support role, which never decides success" if known else "is not one of the roles"
                yield (
                    [*within, "contract", "success", position, "roles"],
                    f"{name} {problem}. Name {' or '.join(work)}.",
                )


def _lies_of_policy(contract: Contract, name: str) -> Iterator[tuple[str, str]]:
    policy, deciders = contract.policies[name], contract.under(name).deciders(policy_shape(contract, name))
    spare = deciders.total - (deciders.enough or deciders.total)
    if spare < 0:
        yield "successesNeeded", f"only {deciders.total} replicas decide. Lower it, or raise `workers`."
    if policy.tolerated_failures > spare:
        yield "toleratedFailures", "such a job could neither succeed nor fail. Lower it, or `successesNeeded`."
    if (policy.restart == "never") != (policy.retry_limit is None):
        yield "restart", "`restart` and `retryLimit` go together, so that a case can use up the retries. Give both."


def _try_out(profile: Profile) -> None:
    """Compile every expression and fill every template, so that no mistake waits for a cluster."""
    _ = profile.reader
    choices = [
        JobOptions(),
        *(JobOptions(restart=restart) for restart in RESTART_FEATURES),
        *(JobOptions(cleanup=cleanup) for cleanup in CLEANUP_FEATURES),
        *(JobOptions.model_validate({option: 1}) for option in ("retry_limit", "deadline", "ttl", "suspend")),
        *(JobOptions(shutdown=how) for how in get_args(Shutdown)),
        JobOptions(admitted=True),
    ]
    roles = arrange(profile.contract, workers=2, support=True, others="every-role")

    def render(shape: JobShape) -> Json:
        return profile.render(Submission(job=1, namespace="trial", name="trial", shape=shape), Placement()).job

    for options in choices:
        with suppress(NotApplicable):
            render(JobShape(roles=roles, options=options))
    kinds_of_order: list[Json] = [{}, {"awaits_start": True}, {"exit_handler": True}]
    for keys in kinds_of_order:
        with suppress(NotApplicable):
            render(*shapes_for(profile.contract, depends_on=[[], [0], []], **keys))
    for role in profile.document.workload.creates.keys() & roles.keys():
        replica = ReplicaId(role, 0)
        pod = created_pod(profile, render(JobShape(roles=roles)), {"metadata": {}}, replica)
        if profile.reader.replica(pod) != replica:
            problem = (
                "`pods.role` and `pods.index` do not read such a pod as its replica. Add the labels that they read."
            )
            raise TemplateMistake(["workload", "creates", role], problem)
    for name in profile.contract.policies:
        render(policy_shape(profile.contract, name))
