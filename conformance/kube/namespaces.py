"""The namespaces that runs make. One is ours only if both its label and its name say so."""

import re
from dataclasses import dataclass, field

from conformance.kube.client import NAMESPACES, PODS, STRATEGIC_PATCH, Api, Forbidden, Kind
from conformance.kube.workload import unless_gone
from conformance.model.base import Json
from conformance.model.history import FINALIZER

RUN_LABEL = "job-conformance/run"


@dataclass(frozen=True)
class NamespaceContents:
    """What a cluster needs in each of a run's namespaces."""

    labels: dict[str, str] = field(default_factory=dict)
    objects: list[tuple[Kind, Json]] = field(default_factory=list, repr=False)  # some are secrets


def namespace_name(run_id: str, suffix: str | None = None) -> str:
    return "-".join(filter(None, ["jc", run_id, suffix]))


def create_namespace(api: Api, run_id: str, suffix: str | None, contents: NamespaceContents) -> str:
    name = namespace_name(run_id, suffix)
    api.create(NAMESPACES.path(), {"metadata": {"name": name, "labels": {**contents.labels, RUN_LABEL: run_id}}})
    return name


def namespaces_by_run(api: Api, run_id: str | None = None) -> dict[str, list[Json]]:
    """Those that are being deleted are left out."""
    found: dict[str, list[Json]] = {}
    for each in api.items(NAMESPACES.path(), labelSelector=f"{RUN_LABEL}={run_id}" if run_id else RUN_LABEL):
        metadata = each["metadata"]
        run = metadata["labels"][RUN_LABEL]
        # Some platforms copy a namespace's labels to others.
        named_so = re.fullmatch(rf"{re.escape(namespace_name(run))}(-[0-9a-f]+)?", metadata["name"])
        if run and named_so and not metadata.get("deletionTimestamp"):
            found.setdefault(run, []).append(each)
    return found


def remove_finalizer(api: Api, pod: Json) -> None:
    """The suite's own, and no other."""
    if FINALIZER in (pod["metadata"].get("finalizers") or ()):
        body = {"metadata": {"uid": pod["metadata"]["uid"], "$deleteFromPrimitiveList/finalizers": [FINALIZER]}}
        with unless_gone():
            api.write("PATCH", PODS.path_of(pod), body, STRATEGIC_PATCH)


def remove_pods(api: Api, namespace: str) -> None:
    """At once: some have a grace period of many minutes, and ignore SIGTERM."""
    try:
        api.delete(PODS.path(namespace), gracePeriodSeconds=1)
        for pod in api.items(PODS.path(namespace)):
            remove_finalizer(api, pod)
    except Forbidden:
        return  # they go with their namespace, only later


def remove_namespace(api: Api, name: str) -> None:
    remove_pods(api, name)
    api.delete(NAMESPACES.path(name=name))
