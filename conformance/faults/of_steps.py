"""The fault that each step of a scenario starts or ends."""

from collections.abc import Callable
from functools import partial

from conformance.faults.added_container_kill import AddedContainerKill
from conformance.faults.base import AnyFault, Fault, Injector, Victim
from conformance.faults.leader import LeaderChange
from conformance.faults.node_loss import LostNode
from conformance.faults.nodes import NodeCutOff, NodeDrain, NodeKill
from conformance.faults.outage import Outage
from conformance.faults.pod_loss import Eviction, PhaseFlip, PodDeletion, PodFailure, Preemption
from conformance.faults.quota import ChildQuota, PodQuota, Quota
from conformance.faults.rival import RivalWorkload
from conformance.faults.stuck_pod import StuckPod
from conformance.faults.upgrade import Upgrade
from conformance.faults.watches import WatchExpiry, WatchHold
from conformance.faults.writes import WriteFault, WriteHold
from conformance.model.fault import EFFECTS
from conformance.model.scenario import Scenario, ScenarioStep

POD_FAULTS: dict[str, Callable[[ScenarioStep], Fault[Victim]]] = {
    "delete-pod": lambda step: PodDeletion(step.force),
    "evict-pod": lambda _: Eviction(),
    "preempt-pod": lambda _: Preemption(),
    "fail-pod": lambda _: PodFailure(),
    "kill-added-container": lambda step: AddedContainerKill(step.code),
    "flip-phase": lambda _: PhaseFlip(),
    "add-finalizer": lambda _: StuckPod(),
    "lose-node": lambda step: LostNode(step.loss),
}
CASE_FAULTS: dict[str, Callable[[ScenarioStep], Fault[Injector]]] = {
    **{effect: partial(lambda effect, step: WriteFault(effect, step.write, step.of), effect) for effect in EFFECTS},
    "hold-watch": lambda step: WatchHold(step.watch or "pods"),
    "expire-watch": lambda step: WatchExpiry(step.watch or "pods"),
    "hold-writes": lambda step: WriteHold(step.of),
    "stop-operator": lambda step: Outage(step.signal),
    "restart-operator": lambda step: Outage(step.signal),
    "change-leader": lambda _: LeaderChange(),
    "upgrade": lambda _: Upgrade(),
    "deny-pods": lambda step: PodQuota(step.allowed),
    "deny-children": lambda _: ChildQuota(),
    "take-quota": lambda _: RivalWorkload(),
    "kill-node": lambda _: NodeKill(),
    "cut-off-node": lambda step: NodeCutOff(step.evict),
    "drain-node": lambda _: NodeDrain(),
}
# The kind of fault that each of these verbs ends. Those that also start one do both at once.
ENDED_BY: dict[str, type] = {
    "start-operator": Outage,
    "restart-operator": Outage,
    "change-leader": LeaderChange,
    "release-writes": WriteHold,
    "allow-pods": Quota,
    "return-quota": RivalWorkload,
    "restore-node": NodeCutOff,
}


def faults_of(scenario: Scenario) -> list[AnyFault]:
    starts: dict[str, Callable[[ScenarioStep], AnyFault]] = {**POD_FAULTS, **CASE_FAULTS}
    return [starts[step.do](step) for step in scenario.steps if step.do in starts]
