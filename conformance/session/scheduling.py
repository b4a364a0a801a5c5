"""Which case may run when, and on which cluster."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count

from conformance.model.case import CaseInfo, Company, Equipment
from conformance.model.features import Feature
from conformance.session.plan import Plan

_MOST_AT_ONCE_AS_A_GUEST = 8
# With less of either, a second cluster costs more than it saves.
_FEWEST_AT_ONCE = 8
_FEWEST_CASES_ALONE = 4
_IN_OUTAGES = (Company.SHARED, Company.SIGTERM)


def default_at_once(plan: Plan) -> int:
    most = plan.profile.document.install.cases_at_once
    return min(most, _MOST_AT_ONCE_AS_A_GUEST) if plan.can.is_shared else most


def for_second_cluster(plan: Plan, cases: Sequence[CaseInfo], at_once: int) -> list[CaseInfo]:
    """Cases that hold up all others mostly wait, while the rest keep every core busy, so the two overlap well.

    With them goes every case that needs the fault proxy, so that no other passes through it.
    """
    if not (plan.can.is_on_host and plan.profile.document.install.second_cluster and at_once >= _FEWEST_AT_ONCE):
        return []
    applicable = [info for info in cases if plan.profile.contract.features.issuperset(info.needs)]
    moved = list(filter(_is_better_apart, applicable))
    alone = sum(info.company is Company.ALONE for info in moved)
    return moved if alone >= _FEWEST_CASES_ALONE and len(applicable) - len(moved) > at_once else []


def _is_better_apart(info: CaseInfo) -> bool:
    """A large job stays: it has no wait to overlap, and its requests would hold up the lease's in the fault proxy."""
    holds_up_others = info.company is Company.ALONE or (info.slow and info.company is Company.SIGKILL)
    return Feature.API_FAULTS in info.needs or (holds_up_others and Feature.LARGE_JOBS not in info.needs)


def starting_order(info: CaseInfo) -> tuple[int, bool, bool]:
    """Within a company the longest go first: the slow ones, and of those, any that waits out a feature's timer."""
    return list(Company).index(info.company), not info.slow, not (info.slow and info.needs)


def outages_first(info: CaseInfo) -> tuple[int, ...]:
    """Beside a second cluster, whose busy start fills their waits. At the end of a run nothing would."""
    return info.company not in (Company.SIGKILL, Company.SIGTERM), *starting_order(info)


def _joins(info: CaseInfo) -> Company:
    """The first outage's cases get their jobs ready beside the shared ones."""
    return Company.SHARED if info.company is Company.SIGKILL else info.company


@dataclass
class _Barrier:
    """A point that every running case must reach before one of them acts for all."""

    arrived: set[str] = field(default_factory=set)
    started: bool = False
    over: bool = False
    error: Exception | None = None


class Scheduler:
    """Lets cases of one company run together, and lets those that stop the operator share one outage."""

    def __init__(self, at_once: int, tidy: Callable[[], None], spare_nodes: Callable[[], int] = int) -> None:
        """`tidy` runs whenever the last running case has left, before another may start."""
        self.order: Callable[[CaseInfo], tuple[int, ...]] = starting_order
        self._at_once = max(at_once, 1)
        self._tidy = tidy
        self._spare_nodes = spare_nodes
        self._nodes: dict[str, int] = {}  # by case id, the position of the spare node that it has
        self._changed = threading.Condition()
        self._queue: list[CaseInfo] = []
        self._turns: dict[str, threading.Event] = {}  # by case id; set once the case may start
        self._running: set[str] = set()
        self._company = Company.SHARED
        self._sealed = False  # the running cases have begun an outage, which a newcomer would not expect
        self._barrier = _Barrier()

    def enqueue(self, cases: Iterable[CaseInfo]) -> None:
        """Each must `leave` in the end. Cases that are queued in one call start in the best order."""
        with self._changed:
            new = [info for info in cases if info.id not in self._turns]
            self._turns |= {info.id: threading.Event() for info in new}
            self._queue = sorted([*self._queue, *new], key=self.order)
            self._admit()

    def enter(self, info: CaseInfo) -> None:
        self.enqueue([info])
        self._turns[info.id].wait()

    def node_of(self, case_id: str) -> int:
        return self._nodes[case_id]

    def leave(self, case_id: str) -> None:
        with self._changed:
            self._turns.pop(case_id, None)
            self._queue = [info for info in self._queue if info.id != case_id]
            if self._running != {case_id}:
                return self._remove(case_id)
            self._sealed = True
        try:
            return self._tidy()
        finally:
            with self._changed:
                self._remove(case_id)

    def release_all(self) -> None:
        """For a run that is over: each case that waits for its turn is to find that out."""
        with self._changed:
            self._queue = []
            for turn in self._turns.values():
                turn.set()

    def together(self, case_id: str, action: Callable[[], None]) -> None:
        """Wait for every running case to ask, or to leave. One of them runs the action, and all get its error."""
        with self._changed:
            barrier = self._barrier
            barrier.arrived.add(case_id)
            # A search never runs out of cases, so its restart would never come.
            self._sealed |= self._company is Company.SCOPED and len(barrier.arrived) * 2 >= self._at_once
            self._changed.wait_for(lambda: barrier.started or barrier.arrived >= self._running)
            acts, barrier.started = not barrier.started, True
            if acts:
                self._sealed = True
                self._barrier = _Barrier()
        if acts:
            try:
                action()
            except Exception as error:
                barrier.error = error
        with self._changed:
            barrier.over = barrier.over or acts
            self._changed.notify_all()
            self._changed.wait_for(lambda: barrier.over)
        if barrier.error:
            raise barrier.error

    def end_outage(self) -> None:
        """The next cases may start. If they have an outage too, that waits for the present ones to leave."""
        with self._changed:
            if self._company in _IN_OUTAGES:
                upcoming = _joins(self._queue[0]) if self._queue else Company.SIGTERM
                self._company, self._sealed = upcoming, upcoming not in _IN_OUTAGES
            elif self._company is Company.SCOPED:
                self._sealed = False
            self._admit()

    def _remove(self, case_id: str) -> None:
        self._running.discard(case_id)
        self._nodes.pop(case_id, None)
        self._admit()  # under the same lock, or an outage could begin without the next case
        self._changed.notify_all()

    def _admit(self) -> None:
        while len(self._running) < self._at_once and (info := next(filter(self._has_room, self._queue), None)):
            company = _joins(info)
            if not self._running:
                self._company, self._sealed = company, False
            elif company is not self._company or company is Company.ALONE or self._sealed:
                return
            self._queue.remove(info)
            self._running.add(info.id)
            if Equipment.SPARE_NODE in info.equipment:
                self._nodes[info.id] = next(n for n in count() if n not in self._nodes.values())
            self._turns[info.id].set()

    def _has_room(self, info: CaseInfo) -> bool:
        """A case that waited for a node in mid-play would hold up an outage, and with it the case that has the node."""
        return Equipment.SPARE_NODE not in info.equipment or len(self._nodes) < max(self._spare_nodes(), 1)
