"""The fault that each step of a scenario starts."""

from collections.abc import Callable

from conformance.faults.added_container_kill import AddedContainerKill
from conformance.faults.base import AnyFault, Fault, Injector, Victim
from conformance.faults.leader import LeaderChange
from conformance.faults.node_loss import LostNode
from conformance.faults.outage import Outage
from conformance.faults.pod_loss import Eviction, PodDeletion, PodFailure, Preemption
from conformance.faults.quota import PodQuota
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
    "add-finalizer": lambda _: StuckPod(),
    "lose-node": lambda step: LostNode(step.loss),
}


def operator_fault(step: ScenarioStep) -> Fault[Injector] | None:
    if step.do in EFFECTS:
        return WriteFault(step.do, step.write, step.of)
    if step.watch and step.do != "release-watch":
        return WatchHold(step.watch) if step.do == "hold-watch" else WatchExpiry(step.watch)
    if step.do in ("stop-operator", "restart-operator"):
        return Outage(step.signal)
    if step.do == "hold-writes":
        return WriteHold(step.of)
    if step.do == "upgrade":
        return Upgrade()
    if step.do == "deny-pods":
        return PodQuota(step.allowed)
    return LeaderChange() if step.do == "change-leader" else None


def faults_of(scenario: Scenario) -> list[AnyFault]:
    faults = (POD_FAULTS[step.do](step) if step.do in POD_FAULTS else operator_fault(step) for step in scenario.steps)
    return [fault for fault in faults if fault]
