"""A pod on a node that stops answering.

A run's only node cannot be spared, so the pod is bound to one that does not exist, and this writes what its kubelet
and then the control plane would. In kubernetes/pkg/controller those are MarkPodsNotReady (util/node), the deletion
in tainteviction, and markFailedAndDeletePodWithCondition (podgc).
"""

from dataclasses import dataclass
from functools import partial

from conformance.faults.base import Fault, Victim
from conformance.kube.client import PODS, STRATEGIC_PATCH, Api
from conformance.kube.workload import bind_pod, now, unless_gone
from conformance.model.base import Json
from conformance.model.fault import NodeLoss
from conformance.model.features import Feature
from conformance.model.history import Action

LOST_NODE = "job-conformance-lost"
_ADDRESS = "127.127.0.1"  # on loopback, so that nothing that dials it leaves its own host


class StrandedPod:
    def __init__(self, api: Api, pod: Json) -> None:
        self._api = api
        self._pod = pod

    def run(self) -> None:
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

    def mark_failed(self) -> None:
        self._write([_condition("DisruptionTarget", "True", reason="DeletionByPodGC")], phase="Failed")

    def delete(self, **options: int) -> None:
        uid = {"uid": self._pod["metadata"]["uid"]}
        with unless_gone():
            self._api.delete(PODS.path_of(self._pod), preconditions=uid, **options)

    def _write(self, conditions: list[Json], **status: object) -> None:
        body = {"metadata": {"uid": self._pod["metadata"]["uid"]}, "status": {**status, "conditions": conditions}}
        with unless_gone():  # the operator, or a real cluster's pod collector, may have been first
            self._api.write("PATCH", PODS.path_of(self._pod, "status"), body, STRATEGIC_PATCH)


@dataclass(frozen=True)
class LostNode(Fault[Victim]):
    """For a held pod. Once it has started, the pod has stopped, or is being deleted with no grace period."""

    loss: NodeLoss = "evicted"

    needs = (Feature.POD_LOSS, Feature.PENDING_PODS)
    evidence = (Action.LOSE_NODE,)

    def start(self, victim: Victim) -> None:
        victim.require_own_nodes()
        waiter, job, stranded = victim.waiter, victim.job, StrandedPod(victim.api, victim.raw)
        record = partial(victim.record, Action.LOSE_NODE)
        record(detail="it is last seen running there")  # an operator may notice at once that there is no such node
        stranded.run()
        waiter.run_canary()
        record(detail="the pod is marked not ready")
        stranded.mark_not_ready()
        if self.loss == "evicted":
            waiter.watch_quietly(job, by_canary=True)
            record(detail="the pod is evicted, and stays Terminating")
            stranded.evict()
            victim.await_pod(lambda pod: pod.deleting_at, "be deleted")
            waiter.await_status(job)
        if self.loss != "force-deleted":
            record(detail="the pod is marked Failed")
            stranded.mark_failed()
        if self.loss != "marked-failed":
            record(detail="the pod is deleted by force")
            stranded.delete(gracePeriodSeconds=0)
        victim.await_pod(lambda pod: not pod.live, "be given up")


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
