"""A user or the cluster takes a pod away before its work is done."""

from dataclasses import dataclass

from conformance.faults.base import Fault, Victim
from conformance.kube.client import PODS
from conformance.kube.workload import unless_gone
from conformance.model.features import Feature
from conformance.model.history import BY_FORCE, Action
from conformance.model.shape import JobOptions
from conformance.profiles.workload_pod import apart_from, workload_pod

_PRIORITY_CLASS = "system-cluster-critical"  # every cluster has it


@dataclass(frozen=True)
class PodDeletion(Fault[Victim]):
    force: bool = False  # the pod's object goes at once, and never shows an exit

    needs = (Feature.POD_LOSS,)
    evidence = (Action.DELETE_POD,)

    def start(self, victim: Victim) -> None:
        victim.record(Action.DELETE_POD, detail=BY_FORCE if self.force else None)
        grace = {"gracePeriodSeconds": 0} if self.force else {}
        victim.api.delete(victim.path(), preconditions={"uid": victim.pod.uid}, **grace)
        victim.await_deletion("be deleted")


@dataclass(frozen=True)
class Eviction(Fault[Victim]):
    needs = (Feature.POD_LOSS,)
    evidence = (Action.EVICT_POD,)

    def start(self, victim: Victim) -> None:
        victim.record(Action.EVICT_POD)
        metadata = {"name": victim.pod.name, "namespace": victim.job.submission.namespace}
        version = "policy/v1" if victim.waiter.job_client.access.minor >= 22 else "policy/v1beta1"
        victim.api.create(victim.path("eviction"), {"apiVersion": version, "kind": "Eviction", "metadata": metadata})
        victim.await_deletion("be evicted")


@dataclass(frozen=True)
class Preemption(Fault[Victim]):
    """The scheduler takes the pod's place, and no other's, for one of higher priority that cannot run beside it."""

    needs = (Feature.POD_LOSS,)
    evidence = (Action.PREEMPT_POD,)
    acts_on_nodes = True

    def start(self, victim: Victim) -> None:
        victim.record(Action.PREEMPT_POD)
        api, mark = victim.api, {"job-conformance/victim": victim.pod.uid}
        api.patch(victim.path(), {"metadata": {"labels": mark}})
        spec = workload_pod(0, "main", JobOptions(), victim.waiter.job_client.access.placement)["spec"]
        spec |= {"priorityClassName": _PRIORITY_CLASS, "affinity": apart_from(mark)}
        pods = PODS.path(victim.job.submission.namespace)
        rival = api.create(pods, {"metadata": {"generateName": "urgent-"}, "spec": spec})
        try:
            victim.await_pod(lambda pod: pod.deleting_at, "be pre-empted")
        finally:
            api.delete(PODS.path_of(rival), gracePeriodSeconds=0)


@dataclass(frozen=True)
class PodFailure(Fault[Victim]):
    """The node fails the pod as a whole, as it does when it shuts down or runs short."""

    needs = (Feature.POD_LOSS,)
    evidence = (Action.FAIL_POD,)

    def start(self, victim: Victim) -> None:
        victim.record(Action.FAIL_POD)
        victim.api.patch(victim.path(), {"spec": {"activeDeadlineSeconds": 1}})
        victim.await_pod(lambda pod: pod.stopped, "end")


@dataclass(frozen=True)
class PhaseFlip(Fault[Victim]):
    """A pod that has succeeded turns Failed, as kubelets have made one do that was evicted at its end."""

    needs = (Feature.POD_LOSS,)
    evidence = (Action.FLIP_PHASE,)

    def start(self, victim: Victim) -> None:
        victim.record(Action.FLIP_PHASE)
        with unless_gone():
            victim.api.patch(
                victim.path("status"), {"metadata": {"uid": victim.pod.uid}, "status": {"phase": "Failed"}}
            )
        victim.waiter.recorder.sync()
