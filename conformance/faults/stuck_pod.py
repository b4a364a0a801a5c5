"""Another controller's finalizer keeps a pod Terminating once it is deleted, also after it has ended."""

from dataclasses import dataclass

from conformance.faults.base import Fault, Victim
from conformance.kube.client import STRATEGIC_PATCH
from conformance.kube.namespaces import remove_finalizer
from conformance.kube.workload import unless_gone
from conformance.model.history import FINALIZER, Action


@dataclass(frozen=True)
class StuckPod(Fault[Victim]):
    evidence = (Action.ADD_FINALIZER,)

    def start(self, victim: Victim) -> None:
        victim.record(Action.ADD_FINALIZER)
        with unless_gone():
            body = {"metadata": {"uid": victim.pod.uid, "finalizers": [FINALIZER]}}
            victim.api.write("PATCH", victim.path(), body, STRATEGIC_PATCH)
        victim.await_pod(lambda pod: FINALIZER in pod.status.finalizers or pod.deleting_at, "show its finalizer")

    def end(self, victim: Victim) -> None:
        victim.record(Action.REMOVE_FINALIZER)
        remove_finalizer(victim.api, victim.raw)
        victim.await_pod(lambda pod: pod.gone_at or FINALIZER not in pod.status.finalizers, "lose its finalizer")
