"""What the control plane writes of a pod whose node does not answer, for clusters in which nothing else would.

In kubernetes/pkg/controller those are MarkPodsNotReady (util/node), the deletion in tainteviction, and
markFailedAndDeletePodWithCondition (podgc).
"""

from conformance.kube.client import PODS, STRATEGIC_PATCH, Api
from conformance.kube.workload import bind_pod, now, unless_gone
from conformance.model.base import Json

LOST_NODE = "job-conformance-lost"
_ADDRESS = "127.127.0.1"  # on loopback, so that nothing that dials it leaves its own host


class StrandedPod:
    def __init__(self, api: Api, pod: Json) -> None:
        self._api = api
        self._pod = pod

    def run(self) -> None:
        """On a node that does not exist, as far as the API shows."""
        bind_pod(self._api, self._pod, LOST_NODE)
        spec, running = self._pod["spec"], {"running": {"startedAt": now()}}
        done = {"terminated": {"exitCode": 0, "reason": "Completed", "startedAt": now(), "finishedAt": now()}}
        self._write(
            [_condition(name, "True") for name in ("Initialized", "ContainersReady", "Ready")],
            phase="Running",
            startTime=now(),
            hostIP=_ADDRESS,
            podIP=_ADDRESS,
            containerStatuses=[_container(each, running) for each in spec["containers"]],
            initContainerStatuses=[
                _container(each, running if each.get("restartPolicy") else done)
                for each in spec.get("initContainers") or []
            ],
        )

    def mark_not_ready(self) -> None:
        self._write([_condition("Ready", "False")])

    def evict(self) -> None:
        self._write([_condition("DisruptionTarget", "True", reason="DeletionByTaintManager")])
        self.delete()

    def mark_failed(self, reason: str | None = "DeletionByPodGC") -> None:
        """The pod collector gives its reason only where the node does not exist."""
        self._write([_condition("DisruptionTarget", "True", reason=reason)] if reason else [], phase="Failed")

    def delete(self, **options: int) -> None:
        uid = {"uid": self._pod["metadata"]["uid"]}
        with unless_gone():
            self._api.delete(PODS.path_of(self._pod), preconditions=uid, **options)

    def _write(self, conditions: list[Json], **status: object) -> None:
        body = {"metadata": {"uid": self._pod["metadata"]["uid"]}, "status": {**status, "conditions": conditions}}
        with unless_gone():  # the operator, or a real cluster's pod collector, may have been first
            self._api.write("PATCH", PODS.path_of(self._pod, "status"), body, STRATEGIC_PATCH)


def _container(spec: Json, state: Json) -> Json:
    return {
        "name": spec["name"],
        "image": spec["image"],
        "imageID": "",
        "ready": True,
        "restartCount": 0,
        "state": state,
    }


def _condition(name: str, status: str, **more: str) -> Json:
    return {"type": name, "status": status, "lastTransitionTime": now(), **more}
