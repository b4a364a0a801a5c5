"""Turn a job shape into one operator's manifests."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from conformance.errors import NotApplicable
from conformance.model.base import Json
from conformance.model.features import Feature
from conformance.model.history import (
    ADMISSION_SELECTOR,
    ADMISSION_TOLERATION,
    HOLDING_SCHEDULER,
    JOB_LABEL,
    OWN_ROLE_LABEL,
    OWN_ROLES_LABEL,
    Submission,
)
from conformance.model.kueue import QUEUE_LABEL, QUEUE_NAME
from conformance.model.shape import JobOptions, JobShape
from conformance.model.status import INIT_CONTAINER, SIDECAR
from conformance.profiles.schema import Fragments, ProfileDocument
from conformance.profiles.templates import TemplateMistake, fill, merge
from conformance.profiles.workload_pod import (
    ABSENT,
    GRACEFUL_VARIABLE,
    TOO_MANY_CPUS,
    Placement,
    submitter_pod,
    workload_pod,
)
from conformance.profiles.yaml_source import Location

_SUBMITTER = {"role": "submitter", "replicas": 1, "does": "support"}


@dataclass(frozen=True)
class RenderedJob:
    job: Json
    companions: list[Json]


class _ListedRole(NamedTuple):
    name: str  # in the manifest
    role: str  # in the profile
    replicas: int
    awaited: list[str]


def _listed_roles(shape: JobShape, has_own_roles: bool) -> list[_ListedRole]:
    if not has_own_roles:
        return [_ListedRole(role, role, replicas, []) for role, replicas in shape.roles.items()]
    awaited = shape.dependencies()
    return [
        _ListedRole(each.as_role, each.role, 1, [other.as_role for other in awaited.get(each, ())])
        for each in shape.replicas()
    ]


def _parts_of(pod: Json) -> Json:
    """Also for a job API that takes one container, and the pod's other fields apart from that."""
    settings = {key: value for key, value in (pod.get("spec") or {}).items() if key != "containers"}
    containers = (pod.get("spec") or {}).get("containers") or [None]
    return {"pod": pod, "container": containers[0], "podSettings": settings}


def layers_of(document: ProfileDocument, options: JobOptions) -> list[tuple[Location, Fragments]]:
    """The parts of the profile that such a job is merged from."""
    layers: list[tuple[Location, Fragments]] = [(["job"], document.job)]
    if options.own_retries and document.job.without_failures:
        layers.append((["job", "withoutFailures"], document.job.without_failures))
    for feature in (each for each in options.features() if each is not Feature.POLICIES):
        if feature not in document.features:
            raise NotApplicable(f"The profile does not claim the feature {feature.value!r}.")
        for other in set(document.features[feature].not_with).intersection(options.features()) - {feature}:
            raise NotApplicable(f"The profile does not claim {feature.value!r} together with {other.value!r}.")
        number = {Feature.RETRY_LIMIT: options.retry_limit, Feature.TTL: options.ttl}.get(feature)
        if number == 0 and not document.features[feature].may_be_zero:
            raise NotApplicable(f"The profile says that a job's {feature.value!r} cannot be 0.")
        layers.append((["features", feature.value], document.features[feature]))
    if options.policy is not None:
        if options.policy not in document.policies:
            raise NotApplicable(f"The profile has no policy {options.policy!r}.")
        layers.append((["policies", options.policy], document.policies[options.policy]))
    return layers


def with_usual_options(document: ProfileDocument, shape: JobShape, *, has_failures: bool) -> JobShape:
    """Those that the profile gives every job whose case is not about them."""
    options = shape.options
    if document.job.without_failures and not (has_failures or options.policy or options.restart != "never"):
        options = options.model_copy(update={"own_retries": True})
    if document.job.cleanup and not options.cleanup:
        with suppress(NotApplicable):  # it does not go with the case's own options
            layers_of(document, with_cleanup := options.model_copy(update={"cleanup": document.job.cleanup}))
            options = with_cleanup
    return shape.model_copy(update={"options": options})


def _marks_of(options: JobOptions) -> dict[str, str]:
    """Text that a manifest holds if it has taken over these options, and what each stands for."""
    marks = {
        INIT_CONTAINER: options.init_container and "its init containers",
        SIDECAR: (options.native_sidecar and "its init containers") or (options.sidecar and "its second container"),
        HOLDING_SCHEDULER: options.held and "its scheduler",
        GRACEFUL_VARIABLE: options.graceful and "its environment",
        ABSENT: options.hindrance in ("missing-image", "missing-secret", "wrong-node")
        and "what keeps it from starting",
        ADMISSION_TOLERATION["key"]: options.admitted and "its tolerations",
        TOO_MANY_CPUS: options.hindrance == "no-room" and "its requests",
        "terminationGracePeriodSeconds": options.slow_shutdown and "its grace period",
        "podAntiAffinity": options.hindrance == "room-for-one" and "its affinity",
    }
    return {mark: what for mark, what in marks.items() if what}


def render_job(
    document: ProfileDocument,
    variables: Mapping[str, str | None],
    submission: Submission,
    placement: Placement,
) -> RenderedJob:
    shape, options = submission.shape, submission.shape.options
    layers = layers_of(document, options)

    def build(part: Literal["manifest", "role", "pod", "dependency"], base: Json, context: Mapping[str, Any]) -> Json:
        for location, fragments in layers:
            try:
                base = merge(base, fill(getattr(fragments, part, {}), context, [*location, part]))
            except TemplateMistake as error:
                if options.depends_on and fragments is document.job:  # the claim may be inherited
                    raise NotApplicable(f"The profile's `job` cannot give each worker a role: {error}") from error
                raise
        return base

    contract = document.to_contract().under(options.policy)
    ends_in_a_container = options.init_container or options.memory_limit or options.sidecar or options.native_sidecar
    if contract.hosts_work and (ends_in_a_container or options.restart in ("in-place", "by-exit-code")):
        raise NotApplicable("The work reports over HTTP, so no container's exit is its result.")
    has_own_roles = document.job.own_roles or bool(options.depends_on)  # job APIs order roles, and not replicas
    listed = _listed_roles(shape, has_own_roles)
    context: dict[str, Any] = {
        **variables,
        "name": submission.name,
        "namespace": submission.namespace,
        "number": submission.job,
        "workloadImage": placement.image,
        "sizes": dict(shape.roles),
        "workRoles": [each.name for each in listed if each.role in contract.roles_that("work")],
        "retryLimit": options.retry_limit,
        "deadline": options.deadline,
        "ttl": options.ttl,
        "suspend": options.suspend,
        "graceful": options.graceful,
        "nodeSelector": {**placement.node_selector, **ADMISSION_SELECTOR} if options.admitted else None,
        "tolerations": [*placement.tolerations, ADMISSION_TOLERATION] if options.admitted else None,
    }
    if document.workload.submitter and not document.workload.submitter.container:
        context["submitterPod"] = build("pod", submitter_pod(submission.job, placement), {**context, **_SUBMITTER})
    # A job is also rendered without its policy, to see which fields that sets.
    roles = {name: role for policy in contract.policies.values() for name, role in (policy.roles or {}).items()}
    roles, entries = roles | contract.roles, {}
    for name, role, replicas, awaited in listed:
        of_role = {**context, "role": name, "replicas": replicas, "does": roles[role].does}
        dependencies = [build("dependency", {}, {**of_role, "role": each}) for each in awaited]
        of_role |= {"dependsOn": awaited or None, "dependencyList": dependencies or None}
        container = document.job.container_of.get(role, document.job.container)
        api = document.workload.api if roles[role].hosts_work else None
        pod = workload_pod(submission.job, container, options, placement, api)
        pod["metadata"]["labels"] |= {OWN_ROLE_LABEL: name} if has_own_roles else {}
        entries[name] = build("role", {}, of_role | _parts_of(build("pod", pod, of_role)))
    handler = shape.exit_handler and shape.exit_handler.as_role
    context |= {"exitHandlerRole": handler, "exitHandler": entries.pop(handler) if handler else None}
    context |= {"rolesByName": entries, "roleList": list(entries.values())}

    identity = {
        "apiVersion": document.resource.api_version,
        "kind": document.resource.kind,
        "metadata": {
            "name": submission.name,
            "namespace": submission.namespace,
            "labels": {JOB_LABEL: str(submission.job)}
            | ({OWN_ROLES_LABEL: "true"} if has_own_roles else {})
            | ({QUEUE_LABEL: QUEUE_NAME} if options.queued else {}),
        },
    }
    companions = fill(document.job.companions, context, ["job", "companions"])
    rendered = RenderedJob(
        job=merge(build("manifest", {}, context), identity),
        companions=[merge(each, {"metadata": {"namespace": submission.namespace}}) for each in companions],
    )
    for mark, what in _marks_of(options).items():
        if mark not in json.dumps([rendered.job, rendered.companions]):
            raise NotApplicable(f"The profile's job takes only a part of the pod template, and not {what}.")
    return rendered
