"""One of the operator's writes goes wrong or waits in the fault proxy, or the operator is killed at it."""

from dataclasses import dataclass

from conformance.faults.base import Fault, Injector
from conformance.model.case import Company
from conformance.model.fault import CRASHES, Target, WriteTrigger
from conformance.model.features import Feature
from conformance.model.history import Action
from conformance.model.premise import Premise
from conformance.model.text import listing


@dataclass(frozen=True)
class WriteFault(WriteTrigger, Fault[Injector]):
    """It is armed from its start until it strikes."""

    needs = (Feature.API_FAULTS,)
    evidence = (Action.FAULT,)

    @property
    def company(self) -> Company:
        return Company.ALONE if self.effect in CRASHES else Company.SHARED

    def start(self, injector: Injector) -> None:
        fault_table = injector.traffic.fault_table
        injector.record(Action.ARM_FAULT, detail=str(self))
        fault_table.arm(injector.namespace, self)

    def end(self, injector: Injector) -> None:
        injector.traffic.fault_table.disarm(injector.namespace, self.effect)
        injector.traffic.await_restart()


@dataclass(frozen=True)
class WriteHold(Fault[Injector]):
    """The operator's writes wait in the proxy, and land at the end. Until then nothing can be expected of it."""

    of: Target = "any"

    needs = (Feature.API_FAULTS,)
    company = Company.ALONE  # the operator's worker that waits may be its only one
    blinds_operator = True
    evidence = (Premise.WRITE_LANDED_LATE,)

    def start(self, injector: Injector) -> None:
        fault_table = injector.traffic.fault_table
        injector.record(Action.HOLD_WRITES, detail=None if self.of == "any" else f"those of a {self.of}")
        fault_table.hold_writes(injector.namespace, self.of)
        injector.waiter.operator_is_down = True

    def end(self, injector: Injector) -> None:
        fault_table = injector.traffic.fault_table
        held = fault_table.held_writes(injector.namespace)
        injector.record(Action.RELEASE_WRITES, code=len(held), detail=listing(held) or None)
        fault_table.hold_writes(injector.namespace, None)
        injector.waiter.operator_is_down = not injector.operator_sees
