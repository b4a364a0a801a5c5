"""Whether a case's situation came about. Each check yields why it did not."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from conformance.expected.coverage import steps_in_states
from conformance.expected.ledger import Ledger
from conformance.expected.pod_life import Taken
from conformance.expected.state import SECONDS_TO_SPARE, TIMER_SLACK
from conformance.expected.steps import LOSSES
from conformance.expected.trace import JobTrace
from conformance.expected.units import Result, UnitState
from conformance.model.history import Action, History, Step
from conformance.model.premise import TIMED, Premise, StepInState
from conformance.model.shape import ReplicaId

_EXITS = (Action.EXIT, Action.EXIT_INIT, Action.EXIT_SIDECAR)
_EDITS = (Action.SUSPEND, Action.RESUME, Action.RESIZE, Action.CANCEL_JOB, Action.STOP_JOB)


class Miss(NamedTuple):
    reason: str
    is_timed: bool


@dataclass(frozen=True)
class _Played:
    history: History
    jobs: list[JobTrace]  # without canaries
    ledgers: list[Ledger]

    def seconds(self, at: int) -> float:
        return self.history.entries[at].seconds

    def taken(self, *actions: Action) -> list[Taken]:
        """Also before the first job, and without a canary's."""
        concerned = {None, *(job.submission.job for job in self.jobs)}
        steps = ((at, entry) for at, entry in enumerate(self.history.entries) if isinstance(entry, Step))
        return [Taken(at, step) for at, step in steps if step.action in actions and step.job in concerned]

    def first_steps(self, job: JobTrace) -> list[Taken]:
        """Of each kind that the premise names. The moment of a fault is the operator's, not the case's."""
        named = (each for each in self.history.header.premise if isinstance(each, Action) and each is not Action.FAULT)
        return [taken for action in named for taken in job.taken(action)[:1]]


_Check = Callable[[_Played], Iterable[str]]


def misses(history: History, jobs: list[JobTrace], ledgers: list[Ledger]) -> Iterator[Miss]:
    played = _Played(history, jobs, ledgers)
    for part in history.header.premise:
        reasons: Iterable[str]
        if isinstance(part, StepInState):
            reasons = _step_in_state(played, part)
        else:
            reasons = _step(played, part) if isinstance(part, Action) else CHECKS[part](played)
        yield from (Miss(f"The case's situation did not come about: {reason}", part in TIMED) for reason in reasons)


def _step_in_state(played: _Played, wanted: StepInState) -> Iterator[str]:
    if not any(wanted.is_met_by(found) for job in played.jobs for found in steps_in_states(job)):
        yield f"there was no step {wanted}."


def _step(played: _Played, action: Action) -> Iterator[str]:
    if not played.taken(action):
        yield f"the step {action.value!r} was never taken."
    for job in played.jobs:
        for at, _ in job.taken(action):
            if action is Action.OPERATOR_STOPPED and _status_changed_in_outage(job, at):
                yield (
                    "the job's status changed while the operator was meant to be down, so something else was stopped. "
                    "Correct --deployment, or `install` in the profile."
                )
            elif action in _EDITS and max(_changes(job, "spec"), default=0) < at:
                yield f"the step {action.value!r} left the stored job as it was. Correct that feature in the profile."


def _status_changed_in_outage(job: JobTrace, stopped_at: int) -> bool:
    until = next((at for at, _ in job.taken(Action.START_OPERATOR) if at > stopped_at), float("inf"))
    changes = [at for at in _changes(job, "status") if stopped_at < at < until]
    # One write may have been on its way. That one cannot answer what happened afterwards.
    news = [*_changes(job, "spec"), *(pod.ended_at for pod in job.pods.values() if pod.ended_at is not None)]
    return len(changes) > 1 or any(stopped_at < cause < at for cause in news for at in changes)


def _changes(job: JobTrace, part: str) -> list[int]:
    return [new.at for old, new in pairwise(job.versions) if old.raw.get(part) != new.raw.get(part)]


def _in_some_job(test: Callable[[JobTrace], object], otherwise: str) -> _Check:
    return lambda played: [] if any(map(test, played.jobs)) else [otherwise]


def _has_exit(*results: Result) -> Callable[[JobTrace], bool]:
    return lambda job: any(each.result in results for each in job.exits)


def _replicas_that_ran(job: JobTrace, before: float = float("inf")) -> set[ReplicaId | None]:
    return {pod.replica for pod in job.pods.values() if pod.running_at is not None and pod.running_at < before}


def _pods_ran(job: JobTrace) -> bool:
    ran = _replicas_that_ran(job)
    return bool(ran) and ran >= set(job.submission.shape.replicas())


def _a_replica_waited(job: JobTrace) -> bool:
    """At the first moment at which the operator had to make something of that."""
    steps = job.taken(Action.EXIT, Action.OPERATOR_STOPPED, *LOSSES)
    moments = [*(at for at, mark in job.checkpoints if mark.quiet), *(at for at, _ in steps)]
    moments += [job.verdict.at] if job.verdict else []
    if (first := min(moments, default=None)) is None:
        return False
    return not _replicas_that_ran(job, first) >= set(job.submission.shape.replicas())


def _pods_were_denied(job: JobTrace) -> bool:
    until = min((at for at, _ in job.taken(Action.ALLOW_PODS)), default=float("inf"))
    served = {pod.replica for pod in job.pods.values() if pod.created_at < until}
    return bool(job.taken(Action.DENY_PODS)) and not served >= set(job.shape.replicas())


def _a_worker_finished_early(job: JobTrace) -> bool:
    first = next((e for e in job.exits if job.contract.role_of(e.replica).does == "work"), None)
    earned = job.expected.earned
    return bool(first and first.result is Result.SUCCESS and not (earned and earned.at == first.at))


def _a_worker_waited(job: JobTrace) -> bool:
    windows = (job.moment_at(at).expected for at, mark in job.checkpoints if mark.quiet)
    return bool(job.shape.options.depends_on) and any(UnitState.BLOCKED in each.states for each in windows)


def _a_replica_outlived_the_decision(job: JobTrace) -> bool:
    decided = job.expected.decided
    return decided is not None and job.moment_at(decided.at).expected.pods_at_work > 0


def _a_node_was_missed(job: JobTrace) -> bool:
    """An operator that watches the nodes may have removed the pod first."""
    return any(
        (status := moment.expected.pods[step.pod].status).running and (status.deleting or not status.ready)
        for at, step in job.taken(Action.LOSE_NODE, Action.CUT_OFF_NODE)
        if step.pod and job.moment_at(at).expected.pods[step.pod].status.ready
        for moment in job.moments[job.index_of(at) :]
    )


def _retries_were_used_up(job: JobTrace) -> bool:
    return _has_exit(Result.OVER_LIMIT)(job) or (_has_exit(Result.RETRY_OR_FAIL)(job) and job.outcome == "failed")


def _jobs_accepted(played: _Played) -> Iterator[str]:
    if not played.jobs or not all(job.versions for job in played.jobs):
        yield "the API server did not store every job."


def _steps_follow_verdict(played: _Played) -> Iterator[str]:
    for job in played.jobs:
        for at, step in played.first_steps(job):
            if job.verdict is None or at < job.verdict.at:
                yield f"the job had no verdict yet at the step {step.action.value!r}."


def _deadline_passed(played: _Played) -> Iterator[str]:
    end = played.seconds(-1)
    if not any(job.expected.deadline_may_have_passed(end) for job in played.jobs):
        yield "it ended before the job's deadline."


def _started_before_deadline(played: _Played) -> Iterator[str]:
    """Where pods are held, of those that were given a node."""
    for job in played.jobs:
        firsts = [pods[0] for r, pods in job.pods_of.items() if r in job.submission.shape.replicas()]
        is_held = job.shape.options.held
        starts = [pod.running_at for pod in firsts if not is_held or pod.taken(Action.RELEASE_POD)]
        is_late = any(at is None or job.moment_at(at).expected.is_late for at in starts)
        if is_late or len(starts) < (1 if is_held else len(job.submission.shape.replicas())):
            yield "the job's pods were not running before its deadline."


def _steps_before_deadline(played: _Played) -> Iterator[str]:
    for job in played.jobs:
        for at, step in played.first_steps(job):
            seconds = step.seconds
            if step.action is Action.RESUME:
                # Only then can a job that fails on resuming be told from one that fails at its deadline.
                seconds = played.seconds(_next_reaction(job, at)) + SECONDS_TO_SPARE
            if job.moment_at(at).expected.deadline_may_have_passed(seconds):
                yield f"the job's deadline was all but used up at the step {step.action.value!r}."


def _next_reaction(job: JobTrace, since: int) -> int:
    reactions = [*_changes(job, "status"), *(pod.created_at for pod in job.pods.values())]
    return min((at for at in reactions if at > since), default=-1)


def _steps_before_ttl(played: _Played) -> Iterator[str]:
    for job in played.jobs:
        expiry = job.verdict.seconds + (job.shape.options.ttl or 0) - TIMER_SLACK if job.verdict else None
        for at, step in played.first_steps(job):
            if (expiry is not None and step.seconds > expiry) or (job.deleted and at > job.deleted.at):
                yield f"the job's TTL had passed at the step {step.action.value!r}."


def _every_step_taken(played: _Played) -> Iterator[str]:
    yield from (f"{step.detail} could not be taken." for _, step in played.taken(Action.PASS_OVER))


def _every_fault_struck(played: _Played) -> Iterator[str]:
    if (idle := len(played.taken(Action.ARM_FAULT)) - len(played.taken(Action.FAULT))) > 0:
        yield f"the operator never made the write that {idle} of the faults waited for."


CHECKS: dict[Premise, _Check] = {
    Premise.JOBS_ACCEPTED: _jobs_accepted,
    Premise.SECOND_JOB: lambda played: [] if played.jobs[1:] else ["no second job was submitted."],
    Premise.EMPTY_ROLE: _in_some_job(
        lambda job: job.versions and 0 in job.shape.roles.values(), "no job had a role with 0 replicas."
    ),
    Premise.UNUSABLE_JOB: _in_some_job(lambda job: job.expected.cannot_run or job.refusal, "every job could run."),
    Premise.PODS_RAN: _in_some_job(_pods_ran, "in no job did every replica run."),
    Premise.REPLICA_WAITED: _in_some_job(_a_replica_waited, "no replica was kept from starting."),
    Premise.PODS_DENIED: _in_some_job(_pods_were_denied, "no quota kept a replica from its pod."),
    Premise.WORK_SUCCEEDED: _in_some_job(lambda job: job.expected.earned, "no job's work exited with 0."),
    Premise.WORKER_FINISHED_EARLY: _in_some_job(_a_worker_finished_early, "no worker succeeded ahead of its job."),
    Premise.REPLICA_FAILED: _in_some_job(
        lambda job: any(step.code for _, step in job.taken(*_EXITS)), "no replica failed."
    ),
    Premise.WORKER_WAITED: _in_some_job(_a_worker_waited, "the operator was not watched while a worker had to wait."),
    Premise.SUPPORT_EXITED: _in_some_job(
        lambda job: any(job.contract.role_of(step.replica).does == "support" for _, step in job.taken(Action.EXIT)),
        "no support replica exited.",
    ),
    Premise.FAILURE_WAS_RETRYABLE: _in_some_job(_has_exit(Result.RETRY), "no failure asked for a retry."),
    Premise.RETRIES_USED_UP: _in_some_job(_retries_were_used_up, "no failure went past the retry limit."),
    Premise.REPLICA_OUTLIVED_DECISION: _in_some_job(
        _a_replica_outlived_the_decision, "no replica was still at work when the outcome was decided."
    ),
    Premise.POD_COLLECTED: _in_some_job(
        lambda job: any(pod.ended_at is not None and pod.deleting_at is not None for pod in job.pods.values()),
        "no finished pod was deleted.",
    ),
    Premise.NODE_WAS_MISSED: _in_some_job(_a_node_was_missed, "no running pod was marked not ready with its node."),
    Premise.STEPS_FOLLOW_VERDICT: _steps_follow_verdict,
    Premise.DEADLINE_PASSED: _deadline_passed,
    Premise.TASKS_RAN: lambda played: [] if any(each.attempts for each in played.ledgers) else ["no task was run."],
    Premise.EVERY_STEP_TAKEN: _every_step_taken,
    Premise.EVERY_FAULT_STRUCK: _every_fault_struck,
    Premise.WRITE_LANDED_LATE: _in_some_job(
        lambda job: any(step.code for _, step in job.taken(Action.RELEASE_WRITES)),
        "the operator made no write to hold back.",
    ),
    Premise.STARTED_BEFORE_DEADLINE: _started_before_deadline,
    Premise.STEPS_BEFORE_DEADLINE: _steps_before_deadline,
    Premise.WORK_BEFORE_DEADLINE: _in_some_job(
        lambda job: job.seconds_of_timely_work is not None, "the work did not end well before the deadline."
    ),
    Premise.STEPS_BEFORE_TTL: _steps_before_ttl,
    Premise.SETTLED_BEFORE_TTL: _in_some_job(
        JobTrace.settled, "the job was deleted before its final status had been watched."
    ),
}
