"""Stands in for kube-scheduler. Of all that can keep a pod from a node, it knows only what the suite asks for."""

from collections.abc import Callable, Iterator
from functools import partial

from conformance.kube.client import PODS, STRATEGIC_PATCH, Api
from conformance.kube.watch import Change
from conformance.kube.workload import bind_pod, now
from conformance.model.base import Json
from conformance.profiles.workload_pod import TOO_MANY_CPUS

Request = Callable[[], None]


class Scheduler:
    def __init__(self, api: Api, node: str) -> None:
        self._api = api
        self._node = node
        self._waiting: dict[str, Json] = {}
        self._placed: dict[str, Json] = {}  # the pods that take up room
        self._handled: set[str] = set()  # bound, or pre-empted; the watch may not show it yet
        self._refused: set[str] = set()

    def requests_after(self, change: Change) -> list[Request]:
        """What to send now. The caller does that, since the watch must go on meanwhile."""
        pod, uid = change.object, _uid(change.object)
        self._waiting.pop(uid, None)
        if change.deleted or pod["status"].get("phase") in ("Succeeded", "Failed"):
            self._placed.pop(uid, None)
            self._handled.discard(uid)
            self._refused.discard(uid)
        elif pod["spec"].get("nodeName"):
            self._placed[uid] = pod
        elif uid not in self._handled and _is_ours_to_schedule(pod):
            self._waiting[uid] = pod
        return [each for pod in list(self._waiting.values()) for each in self._try(pod)]

    def _try(self, pod: Json) -> Iterator[Request]:
        uid, rivals = _uid(pod), [other for other in self._placed.values() if _avoids(pod, other)]
        if not rivals and not _is_too_large(pod):
            self._handled.add(uid)
            self._placed[uid] = self._waiting.pop(uid)
            yield partial(bind_pod, self._api, pod, self._node)
        elif uid not in self._refused:
            self._refused.add(uid)
            yield partial(self._refuse, pod)
            priority = pod["spec"].get("priority", 0)
            yield from (partial(self._preempt, each) for each in rivals if each["spec"].get("priority", 0) < priority)

    def _refuse(self, pod: Json) -> None:
        self._mark(pod, type="PodScheduled", status="False", reason="Unschedulable", message="No room.")

    def _preempt(self, pod: Json) -> None:
        self._mark(pod, type="DisruptionTarget", status="True", reason="PreemptionByScheduler")
        self._api.delete(PODS.path_of(pod), preconditions={"uid": _uid(pod)})

    def _mark(self, pod: Json, **condition: str) -> None:
        body = {"status": {"conditions": [{**condition, "lastTransitionTime": now()}]}}
        self._api.write("PATCH", PODS.path_of(pod, "status"), body, STRATEGIC_PATCH)


def _uid(pod: Json) -> str:
    return str(pod["metadata"]["uid"])


def _is_ours_to_schedule(pod: Json) -> bool:
    spec = pod["spec"]
    is_due = not (spec.get("schedulingGates") or pod["metadata"].get("deletionTimestamp"))
    return is_due and spec.get("schedulerName") == "default-scheduler"


def _is_too_large(pod: Json) -> bool:
    return any(
        c.get("resources", {}).get("requests", {}).get("cpu") == TOO_MANY_CPUS for c in pod["spec"]["containers"]
    )


def _avoids(pod: Json, other: Json) -> bool:
    anti = pod["spec"].get("affinity", {}).get("podAntiAffinity", {})
    return other["metadata"]["namespace"] == pod["metadata"]["namespace"] and any(
        term["topologyKey"] == "kubernetes.io/os"
        and term.get("labelSelector", {}).get("matchLabels", {}).items() <= other["metadata"].get("labels", {}).items()
        for term in anti.get("requiredDuringSchedulingIgnoredDuringExecution", [])
    )
