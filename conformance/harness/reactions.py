"""What the operator owes for a scenario's steps, and what keeps it from that for the moment."""

from collections.abc import Callable
from typing import NamedTuple

from conformance.faults.base import Injector
from conformance.faults.outage import Outage
from conformance.faults.quota import PodQuota
from conformance.faults.watches import WatchHold
from conformance.harness.replica import Replica


class _Reaction(NamedTuple):
    wait: Callable[[], object]
    is_void: Callable[[], bool]  # a later step has overtaken it


class Reactions:
    def __init__(self, injector: Injector) -> None:
        self._injector = injector
        self._due: list[_Reaction] = []
        self._stubborn: list[Replica] = []  # those that were told to ignore SIGTERM

    @property
    def are_due(self) -> bool:
        return bool(self._due)

    @property
    def operator_sees(self) -> bool:
        return not (self._injector.active_of(Outage) or self._injector.active_of(WatchHold))

    @property
    def are_held_up(self) -> bool:
        return bool(self.stubborn or not self.operator_sees or self._injector.active_of(PodQuota))

    @property
    def stubborn(self) -> list[Replica]:
        return [replica for replica in self._stubborn if replica.stubborn_pod]

    def make_stubborn(self, replica: Replica) -> None:
        replica.ignore_sigterm()
        self._stubborn.append(replica)

    def add(self, wait: Callable[[], object], *, unless: Callable[[], bool]) -> None:
        self._due.append(_Reaction(wait, unless))

    def clear(self) -> None:
        self._due.clear()

    def let_operator_see(self) -> None:
        self._injector.end_each(Outage)
        self._injector.end_each(WatchHold)
        self._injector.await_restart()

    def await_unless_held_up(self) -> None:
        while self._due and not self.are_held_up:
            reaction = self._due.pop(0)
            if not reaction.is_void():
                reaction.wait()

    def await_all(self) -> None:
        """Whatever holds them up is ended first."""
        self.let_operator_see()
        while self._stubborn:
            self._stubborn.pop().stop_ignoring_sigterm()
        self._injector.end_each(PodQuota)
        self.await_unless_held_up()
