"""From one expected state to the next. `advance` is pure: the driver and the judge get the same from one history."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from conformance.expected.state import TIMER_SLACK, Expected, Situation
from conformance.expected.steps import EFFECTS, restarted, with_units, without_fatal
from conformance.expected.units import Ending, PodState, Progress, Result, WorkUnit, units_of
from conformance.model.contract import Contract
from conformance.model.history import Answer, Checkpoint, Expectation, Observation, Step, Submission
from conformance.model.kueue import WorkloadStatus
from conformance.model.shape import ReplicaId
from conformance.model.status import JobStatus, Outcome, PodStatus


class PodSeen(NamedTuple):
    seconds: float
    uid: str
    replica: ReplicaId | None
    status: PodStatus
    is_gone: bool


class JobSeen(NamedTuple):
    seconds: float
    status: JobStatus
    is_deleted: bool  # or on its way there


class EventSeen(NamedTuple):
    seconds: float
    outcome: Outcome | None


class WorkloadSeen(NamedTuple):
    seconds: float
    status: WorkloadStatus | None


# The last two only pass time.
Event = Step | PodSeen | JobSeen | EventSeen | WorkloadSeen | Answer | Checkpoint | Expectation | Observation


def submitted(contract: Contract, at: int, submission: Submission, units: list[WorkUnit] | None = None) -> Expected:
    shape, options = submission.shape, submission.shape.options
    is_suspended = bool(options.suspend)
    waits = options.held or options.init_container or options.containers_cannot_start
    state = Expected(
        contract,
        shape,
        at,
        submission.seconds,
        submission.seconds,
        is_suspended=is_suspended,
        forbids_pods=is_suspended,
        counting_since=None if is_suspended else submission.seconds,
        may_have_started=not waits,
        stops_with_zero=options.graceful,
    )
    state = with_units(state, units or units_of(contract, shape), may_have_started=not waits)
    # An operator may give up on pods that cannot start, and on a template that has another job's labels.
    return replace(state, may_fail=state.cannot_run or options.hindrance is not None or options.labels is not None)


def advance(state: Expected, at: int, event: Event) -> Expected:
    before = state = replace(state, at=at, seconds=event.seconds)
    match event:
        case Step():
            state = _step(state, event)
        case PodSeen():
            state = _pod(state, event)
        case JobSeen():
            state = _job(state, event)
        case EventSeen(outcome=outcome) if outcome:
            state = replace(state, announced=outcome)
        case WorkloadSeen():
            state = replace(state, workload=event.status)
        case Answer():
            state = _answer(state, event)
        case Checkpoint(proof="status" | "canary"):
            knows = state.forbids_pods or (state.is_suspended and bool(event.quiet) and state.operator_sees)
            state = replace(state, caught_up_at=at, forbids_pods=knows)
    if state.totals_at_decision is None and (state.is_over or state.first_doubt):
        state = replace(state, totals_at_decision=before.totals)
    return state


def _step(state: Expected, step: Step) -> Expected:
    is_steady = state.all_run and state.operator_sees and step.job is not None
    after = EFFECTS[step.action](replace(state, steady_at=state.at) if is_steady else state, step)
    own = state.state_of(step.replica) if step.replica and step.replica in state.units else None
    situation = Situation(step.action, state.stage, own, state.states)
    return after if situation in after.reached else replace(after, reached=after.reached | {situation})


def _pod(state: Expected, seen: PodSeen) -> Expected:
    old, status = state.pods.get(seen.uid), seen.status
    if old is None:
        old = PodState(seen.uid, seen.replica, state.at, status)
        state = _new_pod(state, old)
    pod = old._replace(status=status, is_gone=seen.is_gone)
    progress = state.unit_in(pod)
    if status.restarts > old.status.restarts or status.init_restarts > old.status.init_restarts:
        pod = pod._replace(is_told_to_end=False)
        if progress and progress.result and progress.result.may_be_retried:
            state = state.with_unit(progress._replace(ending=None))
    if status.running and pod.replica and not state.has_run:
        state = replace(state, has_run=True)
    state = _noting_its_end(state.with_pod(pod), pod)
    if seen.is_gone and (progress := state.unit_in(pod)) and progress.goes_with_its_pod:
        state = state.with_unit(progress._replace(ending=None))
    return state


def _new_pod(state: Expected, pod: PodState) -> Expected:
    if pod.replica is None:
        return state
    if pod.status.has_deadline:  # the time that is left is cut to whole seconds, and so is the pod's start time
        state = replace(state, deadline_slack=2 * TIMER_SLACK)
    progress = state.units.get(pod.replica, Progress(WorkUnit(pod.replica), is_in_spec=False))
    if progress.is_finished and progress.ending and progress.ending.at < state.may_restart_at:
        state = restarted(state, state.may_restart_at)  # the contract left that open, and this pod shows it
    if not progress.is_finished or progress.may_be_forgotten:  # otherwise its result stands, whatever this pod does
        state = state.with_unit(progress._replace(pod=pod, ending=None, is_outdated=False, goes_with_its_pod=False))
        if progress.result is Result.FATAL and state.fatal and state.fatal.replica == pod.replica:
            state = without_fatal(state)
    return state.with_one_more(pod.replica.role, "pods")


def _answer(state: Expected, answer: Answer) -> Expected:
    pod = state.pods.get(answer.pod)
    if pod is None or pod.work == "over":
        return state
    if answer.work not in ("absent", "running"):
        pod = pod._replace(work="over")
    elif answer.submissions:
        pod = pod._replace(work="running")
    return _noting_its_end(state.with_pod(pod), pod)


def _noting_its_end(state: Expected, pod: PodState) -> Expected:
    progress = state.unit_in(pod)
    ending = progress.ending if progress else None
    if not pod.has_ended or progress is None or ending is None or ending.seen_at is not None or ending.pod != pod.uid:
        return state
    ending = ending._replace(seen_at=state.at)
    was_stopped_first = ending.result is Result.SUCCESS and pod.work == "absent" and pod.status.exit_code != 0
    state = state.with_unit(progress._replace(ending=None if was_stopped_first else ending))
    if ending.result in (Result.SUCCESS, Result.FATAL, Result.TOLERATED):
        state = state.with_one_more(ending.replica.role, "seen-failures" if ending.code else "seen-successes")
    if ending.result.ends_job and state.earned is None and state.forbids_success is None:
        state = replace(state, forbids_success=ending)
    return state


def _job(state: Expected, seen: JobSeen) -> Expected:
    if state.is_suspended and "suspended" in seen.status.states:  # until then the operator may not have known
        state = replace(state, seconds_counted=state.seconds_unsuspended(state.seconds), counting_since=None)
    if state.awaits_queue and (seen.status.queue.suspended == state.is_suspended or seen.status.outcomes):
        state = replace(state, awaits_queue=False)
    if state.pods_allowed is not None:
        blocks = {each.type: each.status for each in seen.status.conditions if each.blames_a_quota}
        state = replace(state, blocks={**blocks, **state.blocks})
    if state.verdict is None and seen.status.outcomes:
        state = replace(state, verdict=seen.status.outcomes[0])
        state = replace(state, must_count=tuple(_known_at_verdict(state)))
    return replace(state, is_deleted=True) if seen.is_deleted else state


def _known_at_verdict(state: Expected) -> Iterator[Ending]:
    """The endings that the operator must have seen, since it saw one that came after them."""
    made = sorted(p.ending for p in state.in_spec() if p.ending and p.is_finished and not p.may_be_forgotten)
    decided = state.earned if state.verdict == "succeeded" else state.decided
    if decided is None or (state.verdict == "failed" and state.is_late):
        yield from (ending for ending in made if ending.seen_before(state.caught_up_at))
        return
    if state.verdict == "succeeded":
        # All of them were needed, in whatever order they arrived.
        needed = {e.at for e in made if e.result is Result.SUCCESS and state.units[e.replica].unit.decides}
        deciding = needed if len(needed) <= state.successes_needed else set()
    else:
        # Of several causes, the operator may have seen any one first.
        first, second, *_ = [*(ending for ending in made if ending.result.ends_job), None, None]
        is_sure = first is not None and first.at == decided.at and (second is None or first.seen_before(second.at))
        deciding = {decided.at} if is_sure else set()
    yield from (ending for ending in made if ending.at in deciding or ending.seen_before(decided.at))
