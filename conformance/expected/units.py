"""The pieces of a job's work, and how far each has got. Positions (`at`, `*_at`) index the history's entries."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, NamedTuple

from conformance.model.contract import Contract
from conformance.model.history import Action
from conformance.model.shape import JobShape, ReplicaId
from conformance.model.status import PodStatus


class UnitState(StrEnum):
    BLOCKED = "blocked"  # by a suspension, by a unit that it waits for, or by the end of its job
    DUE = "due"
    STARTING = "starting"
    RUNNING = "running"
    BACKING_OFF = "backing-off"
    STOPPING = "stopping"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    SKIPPED = "skipped"  # a unit that it waits for has failed


Awaited = Literal[UnitState.RUNNING, UnitState.SUCCEEDED]


class Dependency(NamedTuple):
    unit: ReplicaId
    state: Awaited

    def is_met_in(self, state: UnitState | None) -> bool:
        return state in (self.state, UnitState.SUCCEEDED)


@dataclass(frozen=True)
class WorkUnit:
    id: ReplicaId
    after: tuple[Dependency, ...] = ()
    # pod: one that the operator creates. hosted: it is submitted to such a pod. created: another unit creates its pod.
    runs_in: Literal["pod", "hosted", "created"] = "pod"
    decides: bool = False  # the success rule names it
    is_exit_handler: bool = False


def units_of(contract: Contract, shape: JobShape, only: list[ReplicaId] | None = None) -> list[WorkUnit]:
    deciders, dependencies = contract.deciders(shape), shape.dependencies()
    wanted: Awaited = UnitState.RUNNING if shape.options.awaits_start else UnitState.SUCCEEDED

    def unit(replica: ReplicaId) -> WorkUnit:
        role, decides = contract.role_of(replica), replica in deciders
        if role.created_by:
            return WorkUnit(
                replica, (Dependency(ReplicaId(role.created_by, 0), UnitState.RUNNING),), "created", decides
            )
        after = tuple(Dependency(each, wanted) for each in dependencies.get(replica, ()))
        return WorkUnit(replica, after, "hosted" if role.hosts_work else "pod", decides, replica == shape.exit_handler)

    return [unit(replica) for replica in only or shape.replicas()]


class Result(StrEnum):
    """What the end of an attempt means for its unit."""

    SUCCESS = "success"
    FATAL = "fatal"
    TOLERATED = "tolerated"
    RETRY = "retry"
    RETRY_OR_FAIL = "retry-or-fail"  # correct operators differ on whether it has used up the retries
    OVER_LIMIT = "over-limit"
    LOST = "lost"  # the pod was taken away, and operators differ on whether that is a failure

    @property
    def ends_job(self) -> bool:
        return self in (Result.FATAL, Result.OVER_LIMIT)

    @property
    def may_be_retried(self) -> bool:
        return self in (Result.RETRY, Result.RETRY_OR_FAIL)

    @property
    def is_final(self) -> bool:
        return not self.may_be_retried and self is not Result.LOST


class Ending(NamedTuple):
    """The step that ended an attempt."""

    at: int
    seconds: float
    replica: ReplicaId
    pod: str  # uid
    action: Action
    code: int
    result: Result
    seen_at: int | None = None  # where the pod had ended in the API

    def seen_before(self, at: int) -> bool:
        return self.seen_at is not None and self.seen_at < at


class Phase(StrEnum):
    STARTING = "starting"
    RUNNING = "running"
    EXITING = "exiting"  # its program has ended, or may have, and operators differ on whether it is still active
    TERMINATING = "terminating"
    STOPPED = "stopped"


AT_WORK = (Phase.STARTING, Phase.RUNNING)
LIVE = (*AT_WORK, Phase.EXITING)
NOT_STOPPED = (*LIVE, Phase.TERMINATING)


class PodState(NamedTuple):
    uid: str
    replica: ReplicaId | None  # None: it only submits the work
    seen_at: int
    status: PodStatus
    is_gone: bool = False
    work: Literal["absent", "running", "over"] = "absent"  # what was submitted to it
    is_told_to_end: bool = False
    may_be_removed: bool = False  # by a step, or for what a step did to it
    ignores_sigterm: bool = False
    is_cut_off: bool = False  # with its node, so it cannot stop

    @property
    def has_ended(self) -> bool:
        return self.status.ended or self.work == "over"

    @property
    def phase(self) -> Phase:
        status = self.status
        if self.has_ended or self.is_gone:
            return Phase.STOPPED
        if status.deleting:
            return Phase.TERMINATING
        if self.is_told_to_end or self.is_cut_off or status.is_between_restarts or status.exit_code is not None:
            return Phase.EXITING
        return Phase.RUNNING if status.running else Phase.STARTING

    @property
    def holds_resources(self) -> bool:
        """Also after the work that it hosted."""
        return not (self.status.ended or self.status.deleting or self.is_gone)

    @property
    def group(self) -> "PodGroup":
        role = self.replica.role if self.replica else None
        return PodGroup(
            role, self.phase, self.status.ready, self.holds_resources, self.status.deleting and not self.is_gone
        )


class PodGroup(NamedTuple):
    """Pods that are alike in all that is counted."""

    role: str | None
    phase: Phase
    is_ready: bool
    holds_resources: bool
    is_being_deleted: bool  # and still there, even if it has ended


class Progress(NamedTuple):
    unit: WorkUnit
    pod: PodState | None = None  # its newest
    ending: Ending | None = None  # of its newest attempt
    is_in_spec: bool = True
    is_outdated: bool = False  # its pod is from before a restart of the whole job
    may_be_forgotten: bool = False  # the operator may run it again, and not count its result
    goes_with_its_pod: bool = False  # its result is forgotten once its pod is gone
    may_have_started: bool = True
    has_succeeded: bool = False  # in any attempt
    may_pass_for_succeeded: bool = False  # a loss left a pod in phase Succeeded
    last_loss: Action | None = None
    retries: int = 0
    unmet: int = 0  # of its dependencies. An exit handler has one, while any other unit has work left
    is_given_up: bool = False  # its job is ending, and owes it no pod
    has_started: bool = False  # a pod of it was seen to run, or to end

    @property
    def result(self) -> Result | None:
        return self.ending.result if self.ending else None

    @property
    def is_finished(self) -> bool:
        return self.ending is not None and self.ending.result.is_final

    @property
    def is_blocked(self) -> bool:
        return bool(self.unmet) or self.is_given_up

    @property
    def has_live_pod(self) -> bool:
        return self.pod is not None and self.pod.phase in LIVE and not self.is_outdated

    def own_state(self, *, ends_with_main_container: bool) -> UnitState:
        phase, result = self.pod.phase if self.pod else Phase.STOPPED, self.result
        has_exited = self.pod is not None and self.pod.status.exit_code is not None
        if self.is_finished:
            if phase is Phase.STOPPED or result is Result.OVER_LIMIT or (has_exited and ends_with_main_container):
                return UnitState.SUCCEEDED if result is Result.SUCCESS else UnitState.FAILED
            return UnitState.STOPPING
        if phase is Phase.STOPPED:
            return UnitState.BACKING_OFF if result else UnitState.BLOCKED if self.is_blocked else UnitState.DUE
        if phase is Phase.EXITING and self.pod and self.pod.status.is_between_restarts:
            return UnitState.BACKING_OFF
        if phase not in AT_WORK or self.is_outdated:
            return UnitState.STOPPING
        lacks_work = self.unit.runs_in == "hosted" and self.pod is not None and self.pod.work == "absent"
        return UnitState.STARTING if phase is Phase.STARTING or lacks_work else UnitState.RUNNING


class UnitGroup(NamedTuple):
    """Units that are alike in all that is counted."""

    role: str
    decides: bool
    state: UnitState
    result: Result | None
    is_remembered: bool  # its result is in the API, and may not be forgotten
    has_live_pod: bool
    may_have_started: bool
    may_count_as_success: bool
    is_exit_handler: bool
