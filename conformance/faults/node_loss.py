"""A pod on a node that never answers. The node does not exist, so this needs no spare one, and takes no time."""

from dataclasses import dataclass
from functools import partial

from conformance.faults.base import Fault, Victim
from conformance.kube.stranded_pod import StrandedPod
from conformance.model.fault import NodeLoss
from conformance.model.features import Feature
from conformance.model.history import Action


@dataclass(frozen=True)
class LostNode(Fault[Victim]):
    """For a held pod. Once it has started, the pod has stopped, or is being deleted with no grace period."""

    loss: NodeLoss = "evicted"

    needs = (Feature.POD_LOSS, Feature.PENDING_PODS)
    evidence = (Action.LOSE_NODE,)
    acts_on_nodes = True

    def start(self, victim: Victim) -> None:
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
        victim.await_collection("DeletionByPodGC")
