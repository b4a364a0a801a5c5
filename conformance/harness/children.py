"""Find and delete what a job owns, of whatever kind."""

from collections.abc import Iterator

from conformance.expected.trace import JobTrace
from conformance.harness.waiter import Waiter
from conformance.kube.client import Api, ApiError, Kind
from conformance.kube.workload import unless_gone
from conformance.model.base import Json
from conformance.model.history import Action, Step

_NEVER_OWNED = ("events",)


def delete_each_kind(waiter: Waiter, job: JobTrace) -> Iterator[Kind]:
    """Yields each kind once its deletion is in the history."""
    api, uid = waiter.job_client.api, job.versions[0].raw["metadata"]["uid"]
    for kind, children in children_by_kind(api, job.submission.namespace, uid).items():
        waiter.record(Step(action=Action.DELETE_CHILDREN, job=job.submission.job, detail=kind.plural))
        for child in children:
            with unless_gone():
                api.delete(kind.path_of(child), preconditions={"uid": child["metadata"]["uid"]})
        waiter.recorder.sync()
        yield kind


def children_by_kind(api: Api, namespace: str, uid: str) -> dict[Kind, list[Json]]:
    """Its children's children too. A kind comes before those that own it."""
    found = [(kind, each) for kind in _namespaced_kinds(api) for each in _items(api, kind, namespace)]
    children: dict[Kind, list[Json]] = {}
    owners = {uid}
    while owned := [(kind, each) for kind, each in found if owners.intersection(_owners_of(each))]:
        found = [pair for pair in found if pair not in owned]
        owners = {each["metadata"]["uid"] for _, each in owned}
        for kind, each in owned:
            children[kind] = [*children.pop(kind, []), each]
    return dict(reversed(children.items()))


def _owners_of(child: Json) -> list[str]:
    return [owner["uid"] for owner in child["metadata"].get("ownerReferences") or []]


def _namespaced_kinds(api: Api) -> Iterator[Kind]:
    for version in ["v1", *(group["preferredVersion"]["groupVersion"] for group in api.get("/apis")["groups"])]:
        for resource in _get(api, Kind(version, "").path()).get("resources") or []:
            can_delete = {"list", "delete"} <= set(resource["verbs"])
            if resource["namespaced"] and can_delete and resource["name"] not in _NEVER_OWNED:
                yield Kind(version, resource["name"])


def _items(api: Api, kind: Kind, namespace: str) -> list[Json]:
    return list(_get(api, kind.path(namespace)).get("items") or [])


def _get(api: Api, path: str) -> Json:
    """A guest may not read every kind, and an aggregated API may be down."""
    try:
        return api.get(path)
    except ApiError as error:
        if error.status not in (403, 404, 503):
            raise
        return {}
