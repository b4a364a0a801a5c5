"""What the snapshot forms of several rules share."""

from datetime import datetime
from typing import Literal, NamedTuple

from conformance.expected.status_duties import STATUS_DUTIES
from conformance.model.features import Feature
from conformance.model.history import Goal
from conformance.model.seen import CLOCK_SLACK, clearly_before
from conformance.model.shape import JobOptions, JobShape
from conformance.model.status import Counts
from conformance.model.text import listing
from conformance.rules.blame import BLAMES
from conformance.rules.rule import Broken, Remarks, Undecided
from conformance.rules.snapshot import Snapshot

PATIENCE = 600
LEFT_OUT = "A part of the job's status is left out, still to be written, or where the profile does not look."
CHILDREN_MAY_BE_GONE = "The job counts its child Jobs afresh, and someone may have deleted them."


class Undercount(NamedTuple):
    """A job says Succeeded and counts too few successes, so the verdict or the count is wrong."""

    cause: Literal["false-success", "wiped", "uncounted"]
    remark: Broken | Undecided


class Failures(NamedTuple):
    """Bounds on the retryable failures that have counted against one retry limit: the job's, or a replica's."""

    least: int
    most: int


def overdue_since(job: Snapshot, fact: str, since: datetime | None) -> Remarks:
    """The operator may just be down, so it must be seen to have served a job much later."""
    if job.raw["metadata"].get("deletionTimestamp"):
        return
    if "succeeded" in job.lacks:
        yield Undecided(LEFT_OUT)
    elif clearly_before(since, job.operator_seen, PATIENCE):
        yield Broken(f"{fact}, while the operator served other jobs (last at {job.operator_seen:%F %T}).")
    else:
        yield Undecided(f"{fact}. The operator may only be behind: if this lasts, the rule is broken.")


def overdue_status(job: Snapshot, goal: Goal, since: datetime | None) -> Remarks:
    if problem := STATUS_DUTIES[goal](job.history.now):
        yield from overdue_since(job, problem.removesuffix("."), since)


def blames(job: Snapshot, what: Literal["limit", "deadline"]) -> bool:
    """Whether the failure's own reason names it. A job's name may hold any word."""
    failures = job.status.failed_conditions
    return any(
        BLAMES[what].search(f"{c.reason} {c.message.replace(job.raw['metadata']['name'], '')}") for c in failures
    )


def undercount(job: Snapshot) -> Undercount | None:
    if job.outcome != "succeeded" or not job.reader.reads("succeeded-count") or job.unfinished_deciders:
        return None
    if not (short := _too_few_successes(job)):
        return None
    fact, counts = short
    if "succeeded-count" in job.lacks:
        return None if job.work_outcome == "succeeded" else Undercount("false-success", Undecided(LEFT_OUT))
    if job.deciding_success and not job.spec.own_settings:
        return miscount(job, f"The finished job {fact}. Its pods show that the work was done.")
    if counts.active or counts.failed:
        rest = listing(f"{counts.of(name)} {name}" for name in ("active", "failed") if counts.of(name))
        return Undercount("false-success", Broken(f"The job reported Succeeded, and {fact}. It counts {rest}."))
    if not any(c.state == "running" for c in job.status.conditions) and _took_no_time(job):
        message = f"The job reported Succeeded as soon as it was created, and {fact}."
        return Undercount("false-success", Broken(f"{message} Either it never ran, or the counts were lost."))
    return miscount(job, f"The finished job {fact}. Either the counts were lost, or the work was never done.")


def miscount(job: Snapshot, message: str) -> Undercount:
    wiped = all(counts == Counts() for counts in job.status.counts.values())
    return Undercount("wiped" if wiped else "uncounted", wrong_count(job, message))


def wrong_count(job: Snapshot, message: str) -> Broken | Undecided:
    if "succeeded-count" in job.lacks:
        return Undecided(LEFT_OUT)
    if job.contract.terms.count_unit != "pod" and Feature.CHILD_COLLECTION not in job.contract.features:
        return Undecided(CHILDREN_MAY_BE_GONE)
    return Broken(message)


def failures_that_end(job: Snapshot) -> int | None:
    """None unless the spec shows a limit, and what it limits."""
    spec = job.spec
    if spec.restart is None or spec.retry_limit is None:
        return None
    options = JobOptions(restart=spec.restart, retry_limit=spec.retry_limit)
    return job.contract.failures_that_end(JobShape(roles={}, options=options))


def retryable_failures(job: Snapshot) -> Failures | None:
    """From the status where it counts them. Otherwise from the kubelet's counts, which go with their pod."""
    is_per_replica = job.contract.retry_limit_per == "replica"  # without the key, the job's failures may all count
    if job.spec.restart == "in-place":
        if not job.has_every_pod or job.has_younger_pod:
            return None
        least = [pod.restarts for pod in job.pods]
        most = [pod.restarts + (pod.fate != "succeeded" and pod.troubled) for pod in job.pods]
        return Failures(max(least), max(most)) if is_per_replica else Failures(sum(least), sum(most))
    if (total := job.failures if job.restarts is None else job.restarts) is None:
        return None
    # However they were spread, one replica has had its share.
    sharing = max(sum(job.spec.sizes.values()), 1) if is_per_replica else 1
    return Failures(-(-total // sharing), total + (job.restarts is not None))


def retries_were_cut_short(job: Snapshot) -> Failures | None:
    ending, had = failures_that_end(job), retryable_failures(job)
    if job.outcome != "failed" or ending is None or had is None or had.most >= ending:
        return None
    spec, fates = job.spec, {pod.fate for pod in job.pods}
    only_retryable = spec.restart != "by-exit-code" and not spec.may_time_out and job.has_every_pod
    no_other_cause = only_retryable and "unclear" not in fates and any(pod.troubled for pod in job.pods)
    return had if blames(job, "limit") or no_other_cause else None


def seconds_of_timely_work(job: Snapshot) -> float | None:
    """How long the work took, if all of it succeeded well before the job's deadline."""
    began = job.status.created if job.may_have_been_interrupted else job.status.started or job.status.created
    if job.spec.deadline is None or began is None or job.succeeded_at is None or not job.has_every_pod:
        return None
    waits_for = job.pods if job.contract.awaited_roles else job.successes.values()
    if not is_untroubled(job) or not all(pod.stopped and pod.finished for pod in waits_for):
        return None
    took = (max(pod.finished or began for pod in waits_for) - began).total_seconds()
    return took if took < job.spec.deadline - CLOCK_SLACK else None


def is_untroubled(job: Snapshot) -> bool:
    has_failures = job.restarts or any(counts.failed for counts in job.status.counts.values())
    return not has_failures and all(pod.is_healthy for pod in job.pods)


def _too_few_successes(job: Snapshot) -> tuple[str, Counts] | None:
    deciders, status = job.deciders, job.status
    if job.spec.own_settings:
        has_no_work = bool(job.spec.sizes) and not any(job.spec.sizes.values())
        total = _total(job, list(status.counts))
        return None if total.succeeded or has_no_work or job.may_need_no_work else ("counts no success", total)
    whole_roles = job.contract.terms.count_unit == "role"
    if whole_roles and (deciders.enough or any(size < job.spec.sizes[role] for role, size in deciders.sizes.items())):
        return None  # the job may succeed before any role has
    wanted = [([role], 1 if whole_roles else size) for role, size in deciders.sizes.items()]
    for roles, needed in [(list(deciders.sizes), deciders.needed)] if deciders.enough else wanted:
        if (counts := _total(job, roles)).succeeded < needed:
            fact = f"counts {counts.succeeded} succeeded in role {listing(roles)}, where its success takes {needed}"
            return fact, counts
    return None


def _total(job: Snapshot, roles: list[str]) -> Counts:
    return Counts(*(sum(job.status.count(role, name) for role in roles) for name in ("active", "succeeded", "failed")))


def _took_no_time(job: Snapshot) -> bool:
    return bool(job.status.created and job.ended_by) and not clearly_before(job.status.created, job.ended_by, 1)
