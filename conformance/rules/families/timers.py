from conformance.expected import causes
from conformance.expected.trace import JobTrace
from conformance.model.features import Feature
from conformance.model.history import Action, Goal
from conformance.rules import evidence
from conformance.rules.rule import Family, Finding, Findings, Remarks, missed
from conformance.rules.snapshot import Snapshot, clearly_before
from conformance.rules.sources import batch_api, job_guide

family = Family("Timers fire unaided", "Deadline and TTL act on time, with no other event to wake the operator.")


@family.rule(
    "A job that outlives its deadline MUST fail, although nothing else happens to it.",
    reason="A hung job causes no events, and a hung job is what the deadline is for.",
    source=job_guide('"Job termination and cleanup": a Job fails once it reaches its `activeDeadlineSeconds`.'),
    binds=(Feature.DEADLINE,),
)
def deadline_is_enforced(job: JobTrace) -> Findings:
    for at, expectation in missed(job, Goal.VERDICT):
        if causes.deadline_may_have_passed(job, expectation.seconds) and not causes.verdict_is_due(job):
            ran = causes.seconds_unsuspended(job, expectation.seconds)
            yield Finding(
                at,
                f"The job was unfinished after {ran:.0f} s, with a deadline of {job.shape.options.deadline} s.",
            )


@family.snapshot_form(deadline_is_enforced)
def _(job: Snapshot) -> Remarks:
    deadline, started = job.spec.deadline, job.status.started
    if deadline is None or job.status.outcomes or job.spec.suspended or job.may_have_been_interrupted:
        return
    # The verdict may wait for pods that are being stopped, so only pods that nobody stops count.
    if any(pod.live for pod in job.pods) and clearly_before(started, job.operator_seen, deadline + evidence.PATIENCE):
        yield from evidence.owed(job, f"The job runs on past its deadline of {deadline} s", started)


@family.rule(
    "A finished job MUST be deleted once its TTL has passed, although nothing else happens to it.",
    reason="Finished jobs pile up until they slow the API server.",
    source=batch_api(
        "`ttlSecondsAfterFinished` limits the life of a finished Job, which is then deleted automatically."
    ),
    binds=(Feature.TTL,),
)
def ttl_is_enforced(job: JobTrace) -> Findings:
    for at, expectation in missed(job, Goal.EXPIRY):
        age = expectation.seconds - job.verdict.seconds if job.verdict else 0
        yield Finding(
            at,
            f"The job was still there {age:.0f} s after it ended, with a TTL of {job.shape.options.ttl} s.",
        )


@family.snapshot_form(ttl_is_enforced)
def _(job: Snapshot) -> Remarks:
    ttl = job.spec.ttl
    if ttl is not None and clearly_before(job.announced, job.operator_seen, ttl + evidence.PATIENCE):
        yield from evidence.owed(job, f"The job is still there, with a TTL of {ttl} s", job.announced)


@family.rule(
    "A job MUST NOT be deleted before it has been finished for its TTL.",
    reason="The TTL is the time that a client has to read the result.",
    source=batch_api("`ttlSecondsAfterFinished`: a Job may be deleted that long after it has finished."),
    binds=(Feature.TTL,),
)
def ttl_is_not_early(job: JobTrace) -> Findings:
    if job.deleted is None or job.taken(Action.DELETE_JOB, before=job.deleted.at):
        return
    ttl = job.shape.options.ttl
    if job.verdict is None or ttl is None:
        problem = "before it had finished" if job.verdict is None else "although it has no TTL"
        yield Finding(job.deleted.at, f"The job was deleted {problem}.")
        return
    # The verdict may have been seen late, but cannot have been written before its cause.
    decided_at = causes.decided_at(job)
    earliest = [taken.step.seconds for taken in job.steps if taken.at == decided_at and taken.at < job.verdict.at]
    if (deadline := job.shape.options.deadline) is not None:
        earliest.append(job.submission.seconds + deadline - causes.TIMER_SLACK)
    age = job.deleted.seconds - min(earliest, default=job.submission.seconds)
    if age < ttl - causes.TIMER_SLACK:
        yield Finding(job.deleted.at, f"The job was deleted within {age:.1f} s of its end, with a TTL of {ttl} s.")
