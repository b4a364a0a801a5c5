"""What the operator owes for a scenario's steps, and what keeps it from that for the moment."""

from collections.abc import Callable
from typing import NamedTuple

from conformance.faults.base import Injector
from conformance.faults.nodes import NodeCutOff
from conformance.faults.outage import Outage
from conformance.faults.quota import Quota
from conformance.faults.stuck_pod import StuckPod
from conformance.faults.watches import WatchHold
from conformance.faults.writes import WriteHold
from conformance.harness.replica import Replica


class _Reaction(NamedTuple):
    wait: Callable[[], object]
    is_void: Callable[[], bool]  # a later step has overtaken it


class Reactions:
    def __init__(self, injector: Injector) -> None:
        self._injector = injector
        self._due: list[_Reaction] = []
        self._stubborn: list[Replica] = []  # those that were told to ignore SIGTERM
        self._stuck: list[Replica] = []  # those whose pod was given a finalizer
        self._silent: list[Replica] = []  # those whose work API does not answer

    @property
    def are_due(self) -> bool:
        return bool(self._due)

    @property
    def operator_sees(self) -> bool:
        return self._injector.operator_sees

    @property
    def are_held_up(self) -> bool:
        is_stuck = any(replica.stuck_pods for replica in self._stuck)
        is_hindered = self._injector.active_of(Quota) or self._injector.active_of(NodeCutOff) or self._silent
        return bool(self.stubborn or is_stuck or not self.operator_sees or is_hindered)

    @property
    def stubborn(self) -> list[Replica]:
        return [replica for replica in self._stubborn if replica.stubborn_pod]

    def make_stubborn(self, replica: Replica) -> None:
        replica.ignore_sigterm()
        self._stubborn.append(replica)

    def make_stuck(self, replica: Replica) -> None:
        replica.inject(StuckPod())
        self._stuck.append(replica)

    def make_silent(self, replica: Replica) -> None:
        replica.silence_api()
        self._silent.append(replica)

    def end_silence(self) -> None:
        while self._silent:
            self._silent.pop().restore_api()

    def add(self, wait: Callable[[], object], *, unless: Callable[[], bool]) -> None:
        self._due.append(_Reaction(wait, unless))

    def clear(self) -> None:
        self._due.clear()

    def end_holds(self) -> None:
        self._injector.end_each(WatchHold)
        self._injector.end_each(WriteHold)

    def let_operator_see(self) -> None:
        self._injector.end_each(Outage)
        self.end_holds()
        self._injector.await_restart()

    def await_unless_held_up(self) -> None:
        while self._due and not self.are_held_up:
            reaction = self._due.pop(0)
            if not reaction.is_void():
                reaction.wait()

    def await_all(self) -> None:
        """Whatever holds them up is ended first."""
        self.let_operator_see()
        self._injector.end_each(NodeCutOff)
        self.end_silence()
        while self._stubborn:
            self._stubborn.pop().stop_ignoring_sigterm()
        while self._stuck:
            self._stuck.pop().remove_finalizers()
        self._injector.end_each(Quota)
        self.await_unless_held_up()
