"""One of the operator's writes goes wrong in the fault proxy, or the operator is killed at it."""

from dataclasses import dataclass

from conformance.faults.base import Fault, Injector
from conformance.model.case import Company
from conformance.model.fault import CRASHES, WriteTrigger
from conformance.model.features import Feature
from conformance.model.history import Action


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
