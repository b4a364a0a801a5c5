"""What becomes of the case's spare node, and so of the pods that run on it."""

from abc import ABC
from dataclasses import dataclass

from conformance.faults.base import Fault, Injector, Victim
from conformance.faults.pod_loss import Eviction
from conformance.kube.workload import unless_gone
from conformance.model.case import Equipment, Requirement
from conformance.model.features import Feature
from conformance.model.history import Action
from conformance.model.premise import Premise


class NodeFault(Fault[Injector], ABC):
    """For a held job with `on_spare_node`. Pods that are released while it lasts go to another node."""

    needs = (Feature.POD_LOSS, Feature.PENDING_PODS)
    applies = (Requirement.WORK_IN_PODS,)
    acts_on_nodes = True
    equipment = (Equipment.SPARE_NODE,)


@dataclass(frozen=True)
class NodeKill(NodeFault):
    """For good. Its pods turn not ready, then stay Terminating, and are given up before this returns."""

    evidence = (Action.LOSE_NODE, Premise.NODE_WAS_MISSED)

    def start(self, injector: Injector) -> None:
        node, victims = injector.waiter.run_client.spare_node, _pods_on_the_node(injector)
        _record(victims, Action.LOSE_NODE, "it is killed")
        node.silence(kill=True)
        _await_not_ready(injector, victims)
        _record(victims, Action.LOSE_NODE, "the pod is evicted, and stays Terminating")
        _evict(injector, victims)
        _record(victims, Action.LOSE_NODE, "the node is declared out of service")
        node.give_up_pods()
        for victim in victims:
            victim.await_pod(lambda pod: pod.is_terminated, "be given up")


@dataclass(frozen=True)
class NodeCutOff(NodeFault):
    """Its pods turn not ready. At the end it is back, with their programs still running."""

    evict: bool = False  # it lasts until they are evicted, so they stay Terminating until its end

    evidence = (Action.CUT_OFF_NODE, Premise.NODE_WAS_MISSED)

    def start(self, injector: Injector) -> None:
        victims = _pods_on_the_node(injector)
        _record(victims, Action.CUT_OFF_NODE)
        injector.waiter.run_client.spare_node.silence(kill=False)
        _await_not_ready(injector, victims)
        if self.evict:
            _record(victims, Action.EVICT_POD, "by its node's taint")
            _evict(injector, victims)

    def end(self, injector: Injector) -> None:
        victims = [each for each in _pods_on_the_node(injector) if each.pod.is_out_of_reach]
        dropped = [each for each in victims if each.pod.deleting_at and not each.pod.taken(Action.EVICT_POD)]
        _record(victims, Action.RESTORE_NODE)
        injector.waiter.run_client.spare_node.restore()
        for victim in victims:
            if victim in dropped and not victim.pod.taken(Action.IGNORE_SIGTERM):
                victim.await_pod(lambda pod: pod.is_terminated, "stop")
            victim.await_pod(lambda pod: pod.status.ready or not pod.live, "be ready again")


@dataclass(frozen=True)
class NodeDrain(NodeFault):
    """It is cordoned, and its pods are evicted together."""

    evidence = (Action.DRAIN_NODE, Action.EVICT_POD)

    def start(self, injector: Injector) -> None:
        victims = [each for each in _pods_on_the_node(injector) if each.pod.live]
        _record(victims, Action.DRAIN_NODE)
        injector.waiter.run_client.spare_node.cordon()
        for victim in victims:
            with unless_gone():  # for the first eviction, the operator may have removed the others
                Eviction().start(victim)


def _pods_on_the_node(injector: Injector) -> list[Victim]:
    waiter = injector.waiter
    waiter.recorder.sync()
    with waiter.recorder.changed:
        return [
            Victim(waiter, job, pod)
            for job in waiter.recorder.trace.judged_jobs
            for pod in job.pods.values()
            if pod.status.node == waiter.run_client.spare_node.name and not pod.is_terminated
        ]


def _record(victims: list[Victim], action: Action, detail: str | None = None) -> None:
    for victim in victims:
        victim.record(action, detail=detail)


def _await_not_ready(injector: Injector, victims: list[Victim]) -> None:
    for victim in victims:
        victim.await_pod(lambda pod: not pod.status.ready or pod.gone_at, "be marked not ready")
    _watch(injector)


def _evict(injector: Injector, victims: list[Victim]) -> None:
    injector.waiter.run_client.spare_node.evict_pods()
    for victim in victims:
        victim.await_pod(lambda pod: pod.deleting_at, "be evicted")
    _watch(injector)


def _watch(injector: Injector) -> None:
    """Each stage lasts minutes in a cluster with the usual grace periods, so the operator is sure to see it."""
    if injector.operator_sees:
        for job in injector.waiter.recorder.trace.judged_jobs:
            injector.waiter.watch_quietly(job, by_canary=True)
