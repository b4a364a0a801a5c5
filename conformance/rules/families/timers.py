from conformance.expected.duties import missed
from conformance.expected.trace import JobTrace
from conformance.model.features import Feature
from conformance.model.history import Goal
from conformance.model.seen import clearly_before
from conformance.rules.rule import Family, Finding, Findings, Remarks, overdue
from conformance.rules.situations import (
    all_of,
    has_verdict,
    owed,
)
from conformance.rules.snapshot import Snapshot
from conformance.rules.snapshot_checks import PATIENCE, overdue_since
from conformance.rules.sources import batch_api, job_guide

family = Family("Timers fire unaided", "Deadline and TTL act on time, with no other event to wake the operator.")


@family.rule(
    "A job that outlives its deadline MUST fail, although nothing else happens to it.",
    reason="A hung job causes no events, and a hung job is what the deadline is for.",
    source=job_guide('"Job termination and cleanup": a Job fails once it reaches its `activeDeadlineSeconds`.'),
    binds=(Feature.DEADLINE,),
    when=all_of(
        owed(Goal.VERDICT), lambda job: job.verdict and job.verdict.expected.is_late and not job.verdict.expected.due
    ),
)
def deadline_is_enforced(job: JobTrace) -> Findings:
    for moment, message in missed(job, Goal.VERDICT):
        if moment.expected.is_late and not moment.expected.due:
            yield Finding(moment.at, message)


@family.snapshot_form(deadline_is_enforced)
def _(job: Snapshot) -> Remarks:
    deadline, started = job.spec.deadline, job.status.started
    if deadline is None or job.status.outcomes or job.spec.suspended or job.may_have_been_interrupted:
        return
    # The verdict may wait for pods that are being stopped, so only pods that nobody stops count.
    if any(pod.live for pod in job.pods) and clearly_before(started, job.operator_seen, deadline + PATIENCE):
        yield from overdue_since(job, f"The job runs on past its deadline of {deadline} s", started)


@family.rule(
    "A finished job MUST be deleted once its TTL has passed, although nothing else happens to it.",
    reason="Finished jobs pile up until they slow the API server.",
    source=batch_api(
        "`ttlSecondsAfterFinished` limits the life of a finished Job, which is then deleted automatically."
    ),
    binds=(Feature.TTL,),
    when=owed(Goal.EXPIRY),
)
def ttl_is_enforced(job: JobTrace) -> Findings:
    return overdue(job, Goal.EXPIRY)


@family.snapshot_form(ttl_is_enforced)
def _(job: Snapshot) -> Remarks:
    ttl = job.spec.ttl
    if ttl is not None and clearly_before(job.announced, job.operator_seen, ttl + PATIENCE):
        yield from overdue_since(job, f"The job is still there, with a TTL of {ttl} s", job.announced)


@family.rule(
    "A job MUST NOT be deleted before it has been finished for its TTL.",
    reason="The TTL is the time that a client has to read the result.",
    source=batch_api("`ttlSecondsAfterFinished`: a Job may be deleted that long after it has finished."),
    binds=(Feature.TTL,),
    when=all_of(has_verdict, lambda job: job.shape.options.ttl),
)
def ttl_is_not_early(job: JobTrace) -> Findings:
    if job.deleted is None or (state := job.deleted.expected).was_told_to_go:
        return
    ttl = job.shape.options.ttl
    if job.verdict is None or ttl is None:
        problem = "before it had finished" if job.verdict is None else "although it has no TTL"
        yield Finding(job.deleted.at, f"The job was deleted {problem}.")
    elif not state.may_have_expired:
        age = state.seconds - state.earliest_end
        yield Finding(job.deleted.at, f"The job was deleted within {age:.1f} s of its end, with a TTL of {ttl} s.")
