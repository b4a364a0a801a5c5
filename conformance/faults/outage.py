"""The operator is stopped, and sees all that happened meanwhile at once when it starts again."""

import signal
from dataclasses import dataclass

from conformance.faults.base import Fault, Injector
from conformance.model.case import Company
from conformance.model.fault import StopSignal
from conformance.model.history import Action


@dataclass(frozen=True)
class Outage(Fault[Injector]):
    by: StopSignal = "SIGKILL"

    blinds_operator = True
    evidence = (Action.OPERATOR_STOPPED,)

    @property
    def company(self) -> Company:
        return Company(self.by)

    def start(self, injector: Injector) -> None:
        waiter = injector.waiter
        # An existing cluster's nodes are out of reach, so its operator always gets SIGTERM.
        how = signal.SIGTERM if waiter.job_client.access.can.is_shared else signal.Signals[self.by]
        injector.await_company()
        injector.record(Action.STOP_OPERATOR, detail=how.name)
        waiter.run_client.stop_operator(how)
        waiter.operator_is_down = True
        waiter.recorder.sync()
        injector.record(Action.OPERATOR_STOPPED)

    def end(self, injector: Injector) -> None:
        injector.record(Action.START_OPERATOR)
        injector.waiter.run_client.start_operator()
        injector.waiter.operator_is_down = False
