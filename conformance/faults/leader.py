"""The operator's leading replica is killed, and a standby takes over."""

from dataclasses import dataclass

from conformance.faults.base import Fault, Injector
from conformance.model.case import Company
from conformance.model.features import Feature
from conformance.model.history import Action


@dataclass(frozen=True)
class LeaderChange(Fault[Injector]):
    """The standby joins at its start, and leads from its end."""

    needs = (Feature.LEADER_ELECTION,)
    company = Company.ALONE
    evidence = (Action.CHANGE_LEADER,)

    def start(self, injector: Injector) -> None:
        injector.waiter.run_client.start_standby()

    def end(self, injector: Injector) -> None:
        waiter = injector.waiter
        injector.record(Action.CHANGE_LEADER)
        waiter.run_client.promote_standby()
        waiter.run_canary(waiter.timeouts.failover)
