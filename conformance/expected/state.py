"""The expected state of one job at one point of its history. fold.py says how it gets there.

It follows the case's steps, which are recorded before their effects. So whatever it permits, it permits in time.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Literal, NamedTuple, TypeVar

from rpds import HashTrieMap

from conformance.expected.units import (
    AT_WORK,
    Dependency,
    Ending,
    Phase,
    PodGroup,
    PodState,
    Progress,
    Result,
    UnitGroup,
    UnitState,
)
from conformance.model.contract import Contract
from conformance.model.features import Feature
from conformance.model.history import Action
from conformance.model.kueue import WorkloadStatus
from conformance.model.shape import Cleanup, JobShape, ReplicaId
from conformance.model.status import OUTCOMES, Outcome

# Start times are cut to whole seconds, so a timer that is based on one may fire this much early.
TIMER_SLACK = 1.0
SECONDS_TO_SPARE = 2 * TIMER_SLACK  # what happened this long before a timer was due clearly came first

FINISHED = (UnitState.SUCCEEDED, UnitState.FAILED)
WITHOUT_WORK = (*FINISHED, UnitState.BLOCKED)
Total = Literal["pods", "successes", "failures", "retries", "losses", "seen-successes", "seen-failures"]
Totals = Mapping[tuple[str, Total], int]  # by role, since the job's submission
_K = TypeVar("_K")


class Stage(StrEnum):
    STARTING = "starting"
    RUNNING = "running"
    PARTLY_DONE = "partly-done"
    SUSPENDED = "suspended"
    DECIDED = "decided"
    FINISHED = "finished"
    DELETED = "deleted"


class Situation(NamedTuple):
    """A step, and what it met."""

    action: Action
    stage: Stage
    state: UnitState | None  # of its replica
    states: frozenset[UnitState]  # of every unit


class Point(NamedTuple):
    at: int
    seconds: float


@dataclass(frozen=True)
class Expected:
    contract: Contract
    shape: JobShape
    at: int
    seconds: float
    submitted_seconds: float

    # Persistent maps and running tallies keep an entry's cost the same, however large the job.
    units: "HashTrieMap[ReplicaId, Progress]" = field(default_factory=HashTrieMap)
    pods: "HashTrieMap[str, PodState]" = field(default_factory=HashTrieMap)
    unit_groups: Mapping[UnitGroup, int] = field(default_factory=dict)  # of those in the spec
    pod_groups: Mapping[PodGroup, int] = field(default_factory=dict)
    totals: Totals = field(default_factory=dict)
    largest: Mapping[str, int] = field(default_factory=dict)  # each role's size
    successes_needed: int = 0
    dependents: Mapping[ReplicaId, list[tuple[ReplicaId, Dependency]]] = field(default_factory=dict)

    # What decides the outcome.
    earned: Point | None = None  # the step after which the success rule was met
    fatal: Ending | None = None  # the first that ends the job
    forbids_success: Ending | None = None  # such an ending that was in the API before success was earned
    first_doubt: Point | None = None  # a step after which operators differ on whether the job has failed
    may_fail: bool = False  # for such a step, or for a job that cannot start
    shut_down: Point | None = None  # the step that cancelled or stopped the job before it had a verdict
    last_ending: Ending | None = None
    certain_retries: int = 0  # failures during one restart of the whole job may count as one
    tolerated: int = 0
    seconds_counted: float = 0  # towards the deadline, before `counting_since`
    counting_since: float | None = None
    deadline_slack: float = TIMER_SLACK

    # What was seen.
    has_run: bool = False  # any of its pods
    verdict: Outcome | None = None
    announced: Outcome | None = None  # by an Event
    blocks: Mapping[str, str] = field(default_factory=dict)  # the status of each condition that blamed a quota
    workload: WorkloadStatus | None = None
    is_deleted: bool = False  # or on its way there
    totals_at_decision: Totals | None = None
    must_count: tuple[Ending, ...] = ()  # what the operator had seen when it gave its verdict

    # What steps allow the operator.
    is_suspended: bool = False
    forbids_pods: bool = False  # it is suspended, and the operator knows
    switches: int = 0  # suspensions and resumptions
    resumed_at: int | None = None
    edited_at: int = -1  # its spec
    is_disturbed: bool = False  # pods may have been stopped, or replaced, before the verdict
    stops_with_zero: bool = False  # a program answers SIGTERM with exit code 0
    may_recount: bool = False  # a result may have been forgotten, or its unit dropped
    may_stop_pods_at: int = -1  # the last step for which the operator may stop every pod
    may_restart_at: int = -1  # the last one for which it may run every unit again
    steady_at: int = 0  # the last one that found the whole job running
    caught_up_at: int = 0
    may_have_started: bool = True  # any container
    was_told_to_go: bool = False  # a step deleted the job
    children_were_deleted: bool = False
    counts_bind: bool = True  # no step has deleted what the job counts, unless results are claimed to outlive that

    # What keeps the operator from acting.
    is_down: bool = False
    held: frozenset[str] = frozenset()  # by the proxy: its watches, or its writes
    was_stale: bool = False
    awaits_queue: bool = False  # to suspend or resume the job, as the last step asks
    is_api_silent: bool = False  # the one that hosts the work
    pods_allowed: int | None = None  # by a quota
    was_denied: bool = False

    reached: frozenset[Situation] = frozenset()

    def with_unit(self, new: Progress) -> "Expected":
        old = self.units.get(new.unit.id)
        new = new._replace(unmet=old.unmet) if old and old.unmet != new.unmet else new  # it may have been read earlier
        changed = self._with_progress(old, new)
        if new.unit.id in self.dependents and (was := old and self._own_state(old)) is not (
            now := self._own_state(new)
        ):
            for replica, dependency in self.dependents[new.unit.id]:
                waiting, met = changed.units[replica], dependency.is_met_in(now) - dependency.is_met_in(was)
                changed = changed._with_progress(waiting, waiting._replace(unmet=waiting.unmet - met))
        if handler := changed.exit_handler:
            others = (group for group in changed.unit_groups if not group.is_exit_handler)
            unmet = int(any(group.state not in WITHOUT_WORK for group in others))
            changed = changed._with_progress(handler, handler._replace(unmet=unmet))
        return changed

    def with_dependencies(self) -> "Expected":
        """Counts anew what each unit still waits for. `with_unit` then keeps that up to date."""
        state, dependents = self, defaultdict(list)
        for progress in (each for each in self.units.values() if each.unit.after):
            for dependency in progress.unit.after:
                dependents[dependency.unit].append((progress.unit.id, dependency))
            found = ((each, self.units.get(each.unit)) for each in progress.unit.after)
            unmet = sum(not each.is_met_in(awaited and self._own_state(awaited)) for each, awaited in found)
            state = state._with_progress(progress, progress._replace(unmet=unmet))
        return replace(state, dependents=dict(dependents))

    def with_pod(self, new: PodState) -> "Expected":
        old = self.pods.get(new.uid)
        groups = _moved(self.pod_groups, old.group if old else None, new.group)
        changed = replace(self, pods=self.pods.insert(new.uid, new), pod_groups=groups)
        progress = self.unit_in(new)
        if progress is None:
            return changed
        has_started = progress.has_started or new.phase is not Phase.STARTING
        return changed.with_unit(progress._replace(pod=new, has_started=has_started))

    def with_one_more(self, role: str, total: Total) -> "Expected":
        return replace(self, totals=_moved(self.totals, None, (role, total)))

    def unit_in(self, pod: PodState) -> Progress | None:
        """The unit whose newest pod it is."""
        progress = self.units.get(pod.replica) if pod.replica else None
        return progress if progress and progress.pod and progress.pod.uid == pod.uid else None

    @property
    def exit_handler(self) -> Progress | None:
        return self.units.get(replica) if (replica := self.shape.exit_handler) else None

    def in_spec(self) -> Iterator[Progress]:
        return (self.units[replica] for replica in self.shape.replicas())

    def state_of(self, replica: ReplicaId) -> UnitState:
        state = self._own_state(self.units[replica])
        if state is UnitState.BLOCKED and self._waits_for_a_failed_unit(replica):
            return UnitState.SKIPPED
        return UnitState.BLOCKED if state is UnitState.DUE and self.is_suspended else state

    def count_units(self, *states: UnitState, role: str | None = None) -> int:
        return sum(n for g, n in self.unit_groups.items() if g.state in states and role in (None, g.role))

    def count_remembered(self, role: str, *results: Result) -> int:
        return sum(n for g, n in self.unit_groups.items() if g.is_remembered and g.role == role and g.result in results)

    def count_pods(self, *phases: Phase, role: str | None = None) -> int:
        """Without those that only submit the work."""
        return sum(n for g, n in self.pod_groups.items() if g.role and g.phase in phases and role in (None, g.role))

    def total(self, what: Total, role: str | None = None) -> int:
        return sum(n for (each, name), n in self.totals.items() if name == what and role in (None, each))

    @cached_property
    def states(self) -> frozenset[UnitState]:
        return frozenset(group.state for group in self.unit_groups)

    @cached_property
    def results(self) -> frozenset[Result | None]:
        return frozenset(group.result for group in self.unit_groups)

    @property
    def all_run(self) -> bool:
        """Every unit that has work left, and waits for no other."""
        return self.states.difference(WITHOUT_WORK) == {UnitState.RUNNING} and not self.is_suspended

    @property
    def stage(self) -> Stage:
        if self.is_deleted or self.was_told_to_go:
            return Stage.DELETED
        if self.verdict:
            return Stage.FINISHED
        if self.is_suspended:
            return Stage.SUSPENDED
        if self.earned or self.is_failing:
            return Stage.DECIDED
        if self.states.intersection(FINISHED):
            return Stage.PARTLY_DONE
        return Stage.RUNNING if UnitState.RUNNING in self.states else Stage.STARTING

    @cached_property
    def permitted(self) -> frozenset[Outcome]:
        """The verdicts that would be true now."""
        may_succeed = self.earned is not None and self.forbids_success is None
        may_fail = self.fatal is not None or self.may_fail or self.is_late
        return frozenset(each for each, may in zip(OUTCOMES, (may_succeed, may_fail), strict=True) if may)

    @cached_property
    def due(self) -> Outcome | None:
        """The outcome for which the operator has nothing left to wait."""
        terms, groups = self.contract.terms, self.unit_groups.items()
        handler = self.exit_handler
        if self.is_suspended or (handler and not handler.is_given_up and self._own_state(handler) not in FINISHED):
            return None
        if self.shut_down:
            return "failed"
        if self.fatal:
            is_noticeable = self.fatal.result is Result.OVER_LIMIT or any(
                group.state is UnitState.FAILED and group.result is Result.FATAL for group, _ in groups
            )
            return "failed" if is_noticeable and (terms.failure == "at-once" or not self.has_work_left) else None
        if sum(n for g, n in groups if g.decides and g.state is UnitState.SUCCEEDED) < self.successes_needed:
            return None
        awaited = self.contract.awaited_roles
        return None if any(g.role in awaited and g.state not in FINISHED for g, _ in groups) else "succeeded"

    @property
    def has_work_left(self) -> bool:
        """A lost unit has none, where the job may keep the loss as its result."""
        return any(
            group.state not in WITHOUT_WORK
            and not (group.result is Result.LOST and group.state is UnitState.BACKING_OFF)
            for group in self.unit_groups
        )

    @property
    def pods_only_advance(self) -> bool:
        """No step has given the operator cause to stop a pod or the job, so each pod ends only by itself."""
        is_edited = self.edited_at >= 0 or self.was_told_to_go or self.is_deleted
        has_cause = self.may_stop_pods_at >= 0 or self.first_doubt or self.may_fail or self.was_denied
        return not (self.is_over or is_edited or has_cause or self.shape.options.sidecar)

    @property
    def may_keep_losses(self) -> bool:
        """As their units' results, until the other units have ended."""
        return self.contract.terms.failure == "after-all-end" or any(
            group.result is Result.LOST and group.may_count_as_success for group in self.unit_groups
        )

    @property
    def decided(self) -> Point | None:
        """The first step after which the job may have a verdict."""
        fatal = Point(self.fatal.at, self.fatal.seconds) if self.fatal else None
        return min(filter(None, [self.earned, fatal, self.first_doubt]), default=None)

    @property
    def is_failing(self) -> bool:
        return bool(self.fatal or self.shut_down)

    @property
    def is_over(self) -> bool:
        """As far as the operator may be concerned, without a loss."""
        return bool(self.verdict or self.earned or self.is_failing or self.is_late)

    @property
    def may_be_over(self) -> bool:
        return self.is_over or not self.results.isdisjoint((Result.LOST, Result.RETRY_OR_FAIL))

    @property
    def was_retrying(self) -> bool:
        """Whether the last attempt to end was one that asks for another."""
        return self.last_ending is not None and self.last_ending.result is Result.RETRY

    @property
    def is_untroubled(self) -> bool:
        """No replica has failed or been lost."""
        return not (self.may_fail or any(self.total(what) for what in ("failures", "retries", "losses")))

    def may_have_ended(self, replica: ReplicaId, outcome: Outcome) -> bool:
        """In any attempt. A pod that the operator stops may end either way."""
        if (progress := self.units.get(replica)) is None:
            return False
        was_stopped = self.is_over or self.may_stop_pods_at >= 0 or progress.last_loss or not progress.is_in_spec
        if outcome == "succeeded":
            return progress.has_succeeded or bool(was_stopped and self.stops_with_zero)
        return bool(was_stopped or progress.retries or progress.result in (Result.FATAL, Result.TOLERATED))

    @property
    def cannot_run(self) -> bool:
        options = self.shape.options
        return options.without_containers or not self.successes_needed or bool(options.mistake_in_order)

    @property
    def cleanup(self) -> Cleanup | None:
        return self.contract.cleanup(self.shape.options.cleanup, self.verdict)

    @property
    def operator_sees(self) -> bool:
        return not (self.is_down or self.held or self.awaits_queue)

    @property
    def may_be_restarting(self) -> bool:
        """The operator may be replacing every pod."""
        return self.may_restart_at >= self.steady_at

    def may_stop(self, pod: PodState) -> bool:
        """Whether a step allows the operator to delete it before the job is over."""
        progress = self.units.get(pod.replica) if pod.replica else None
        if pod.may_be_removed or (progress is not None and not progress.is_in_spec):
            return True
        if self.was_told_to_go or self.is_deleted or self.children_were_deleted:
            return True
        # A gang that a quota has cut in two may be taken back.
        return self.pods_allowed is not None or self.may_stop_pods_at >= min(pod.seen_at, self.steady_at)

    @property
    def pods_at_work(self) -> int:
        return self.count_pods(*AT_WORK)

    def seconds_unsuspended(self, until: float) -> float:
        """The most time that can have counted towards the deadline."""
        return self.seconds_counted + (0 if self.counting_since is None else until - self.counting_since)

    def deadline_may_have_passed(self, seconds: float) -> bool:
        deadline = self.shape.options.deadline
        return deadline is not None and self.seconds_unsuspended(seconds) >= deadline - self.deadline_slack

    @property
    def is_late(self) -> bool:
        return self.deadline_may_have_passed(self.seconds)

    @property
    def earliest_end(self) -> float:
        """A verdict may have been seen late, but cannot have been written before its cause."""
        deadline, decided = self.shape.options.deadline, self.decided
        ends = [decided.seconds] if decided else []
        ends += [] if deadline is None else [self.submitted_seconds + deadline - self.deadline_slack]
        return min(ends, default=self.submitted_seconds)

    @property
    def may_have_expired(self) -> bool:
        ttl = self.shape.options.ttl
        return ttl is not None and self.seconds - self.earliest_end >= ttl - TIMER_SLACK

    def _waits_for_a_failed_unit(self, replica: ReplicaId) -> bool:
        """Also through others."""
        left, seen = [replica], {replica}
        while left:
            awaited = {unit for unit, _ in self.units[left.pop()].unit.after if unit in self.units} - seen
            states = {unit: self._own_state(self.units[unit]) for unit in awaited}
            if UnitState.FAILED in states.values():
                return True
            seen |= awaited
            left += [unit for unit, state in states.items() if state is UnitState.BLOCKED]
        return False

    def _with_progress(self, old: Progress | None, new: Progress) -> "Expected":
        groups = _moved(self.unit_groups, self._group_of(old), self._group_of(new))
        return replace(self, units=self.units.insert(new.unit.id, new), unit_groups=groups)

    def _own_state(self, progress: Progress) -> UnitState:
        return progress.own_state(ends_with_main_container=Feature.MAIN_CONTAINER_DECIDES in self.contract.features)

    def _group_of(self, progress: Progress | None) -> UnitGroup | None:
        if progress is None or not progress.is_in_spec:
            return None
        unit, pod = progress.unit, progress.pod
        is_in_api = progress.is_finished and pod is not None and pod.phase is Phase.STOPPED
        return UnitGroup(
            unit.id.role,
            unit.decides,
            self._own_state(progress),
            progress.result,
            is_in_api and not progress.may_be_forgotten,
            progress.has_live_pod,
            progress.may_have_started,
            progress.has_succeeded or progress.may_pass_for_succeeded,
            unit.is_exit_handler,
        )


def _moved(tally: Mapping[_K, int], old: _K | None, new: _K | None) -> Mapping[_K, int]:
    if old == new:
        return tally
    changed = dict(tally)
    if new is not None:
        changed[new] = changed.get(new, 0) + 1
    if old is not None:
        changed[old] -= 1
        if not changed[old]:
            del changed[old]
    return changed
