"""What an operator owes at a moment, and where a history proves that it failed to deliver."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from conformance.expected.final_duties import FINAL_DUTIES
from conformance.expected.status_duties import STATUS_DUTIES
from conformance.expected.trace import JobTrace, Moment
from conformance.expected.work_duties import WORK_DUTIES
from conformance.model.history import Expectation, Goal
from conformance.model.shape import ReplicaId


class Miss(NamedTuple):
    moment: Moment
    message: str


def shortfall(now: Moment, goal: Goal, replica: ReplicaId | None = None) -> str | None:
    """What is wrong; an empty text if the goal is reached, and None if it is not owed."""
    if goal in WORK_DUTIES:
        return WORK_DUTIES[goal](now, replica)
    if not now.expected.operator_sees:
        return None
    if goal in STATUS_DUTIES:
        return STATUS_DUTIES[goal](now)
    has_verdict = now.expected.verdict and now.version and not now.job.has_withdrawn(now.version)
    return FINAL_DUTIES[goal](now) if has_verdict else None


def is_behind(job: JobTrace) -> bool:
    """Whether its status lacks something that it owes at once."""
    return _lacks_without_proof(job, STATUS_DUTIES)


def needs_amending(job: JobTrace) -> bool:
    """The same of the finished job's status."""
    return _lacks_without_proof(job, FINAL_DUTIES)


def _lacks_without_proof(job: JobTrace, goals: Iterable[Goal]) -> bool:
    """What the operator is proven to withhold is not waited for again."""
    now = job.now
    return any(shortfall(now, goal) and not any(missed(job, goal)) for goal in goals)


def was_owed(job: JobTrace, goal: Goal) -> bool:
    if goal in WORK_DUTIES:
        return any(each.goal is goal for _, each in job.expectations)
    return any(shortfall(moment, goal) == "" for moment in reversed(job.moments)) or any(missed(job, goal))


def missed(job: JobTrace, goal: Goal) -> Iterator[Miss]:
    """Where the goal was owed, and was not reached although the operator had served a job that came later."""
    if goal in WORK_DUTIES:
        for at, expectation, canary_at in _waits(job):
            problem = expectation.goal is goal and shortfall(job.moment_at(at), goal, expectation.replica)
            if problem and canary_at is not None:
                yield Miss(job.moment_at(at), problem)
        return
    if goal in FINAL_DUTIES and not shortfall(_last_word(job), goal):
        return
    for since, at in _proofs(job):
        moments = job.moments[job.index_of(since) : job.index_of(at) + 1]
        first, last = moments[0].expected, moments[-1].expected
        # A finished job that spoils its own status meanwhile has had nothing new to catch up with.
        is_at_rest = goal in FINAL_DUTIES and first.verdict and first.pod_groups == last.pod_groups
        problem = shortfall(moments[-1], goal)
        if problem and (is_at_rest or all(shortfall(moment, goal) for moment in moments)):
            yield Miss(moments[-1], problem)


def waited_in_vain(job: JobTrace) -> Iterator[Expectation]:
    """For work that did not come."""
    for at, expectation in job.expectations:
        if (
            expectation.goal in WORK_DUTIES
            and shortfall(job.moment_at(at), expectation.goal, expectation.replica) != ""
        ):
            yield expectation


def _last_word(job: JobTrace) -> Moment:
    return next(m for m in reversed(job.moments) if not (m.version and job.has_withdrawn(m.version)))


def _proofs(job: JobTrace) -> Iterator[tuple[int, int]]:
    """Stretches in which the operator served a canary, and then had time to act on all that came before it."""
    windows = [(job.served_since.get(at), at) for at, mark in job.checkpoints if mark.proof == "canary" and mark.quiet]
    timed_out = [
        (canary_at, at)
        for at, expectation, canary_at in _waits(job)
        if canary_at is not None and shortfall(job.moment_at(at), expectation.goal, expectation.replica)
    ]
    return iter(sorted((since, at) for since, at in [*windows, *timed_out] if since is not None))


def _waits(job: JobTrace) -> Iterator[tuple[int, Expectation, int | None]]:
    """Each with the submission of a canary that was served during it, if any was."""
    began = 0
    for at, expectation in job.expectations:
        since = job.served_since.get(at)
        yield at, expectation, since if since is not None and since > began else None
        began = at
