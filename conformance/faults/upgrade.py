"""Jobs that an earlier build of the operator has started are handed to the build under test."""

from dataclasses import dataclass

from conformance.faults.base import Fault, Injector
from conformance.faults.outage import Outage
from conformance.model.case import Company, Equipment
from conformance.model.history import Action


@dataclass(frozen=True)
class Upgrade(Fault[Injector]):
    """The earlier build serves from its start, which must precede the jobs. Its end replaces that and its manifests."""

    company = Company.ALONE  # cases that know that their steps are alike may say Company.UPGRADE
    equipment = (Equipment.EARLIER_BUILD,)
    evidence = (Action.UPGRADE,)

    def start(self, injector: Injector) -> None:
        injector.waiter.run_client.go_back_to_earlier_build()

    def end(self, injector: Injector) -> None:
        if not injector.active_of(Outage):
            injector.start(Outage("SIGTERM"))
        injector.record(Action.UPGRADE)
        injector.waiter.run_client.install_own_build()
        injector.end_each(Outage)
