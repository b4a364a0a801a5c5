from collections import Counter
from itertools import pairwise

from conformance.model.history import Action, Goal
from conformance.model.status import OUTCOMES
from conformance.model.text import counted
from conformance.rules import causes
from conformance.rules.bounds import UpperBounds
from conformance.rules.rule import Family, Finding, Findings, missed
from conformance.rules.trace import JobTrace

family = Family("Counters are true", "Each replica is counted once, in the right bucket, also after it is gone.")


@family.rule(
    "A job's succeeded and failed counts MUST NOT fall when it ends, or afterwards.",
    reason="Once the pods are cleaned up, the counts are the only record of what ran.",
)
def counts_are_kept(job: JobTrace) -> Findings:
    if job.verdict is None:
        return
    until = causes.counts_bind_until(job)
    for before, after in pairwise(version for version in job.versions if version.at < until):
        if after.at < job.verdict.at or (after is job.verdict and causes.forgotten_before(job) >= 0):
            continue
        for role in job.shape.roles:
            for outcome in OUTCOMES:
                was, now = before.status.count(role, outcome), after.status.count(role, outcome)
                # An operator that counts the pods it has may drop a failure that it retried.
                retried = outcome == "failed" and after is job.verdict and _had_retries(job)
                if now < was and not retried:
                    yield Finding(
                        after.at,
                        f"The finished job's count of {outcome} {role} replicas fell from {was} to {now}.",
                    )


@family.rule(
    "While a job runs, its succeeded counts MUST follow the replicas that exit with 0, and MUST NOT fall "
    "unless their work is to be done again.",
    reason="People and pipelines read the job's progress from them.",
)
def progress_is_counted(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.SUCCESSES_COUNTED):
        yield Finding(at, "A replica had succeeded, and the running job did not count it.")
    retries = [] if job.shape.options.restart == "in-place" else [e.at for e in causes.exits(job) if e.code]
    steps = job.taken(Action.SUSPEND, Action.RESIZE, Action.DELETE_JOB, Action.REMOVE_CHILD, *causes.LOSSES)
    ends = [causes.decided_at(job), job.verdict and job.verdict.at, *retries, *(taken.at for taken in steps)]
    until = min(filter(None, ends), default=float("inf"))
    for before, after in pairwise(version for version in job.versions if version.at < until):
        for role in () if causes.deadline_may_have_passed(job, after.seconds) else job.shape.roles:
            was, now = before.status.count(role, "succeeded"), after.status.count(role, "succeeded")
            if now < was:
                yield Finding(after.at, f"The job's count of succeeded {role} replicas fell from {was} to {now}.")


@family.rule(
    "A finished job MUST count every exit that was in the API before its outcome was decided, "
    "and the exit that decided it.",
    reason="People read the counts to learn which role failed and how much work was done.",
)
def exits_are_counted(job: JobTrace) -> Findings:
    final = job.settled()
    if final is None or final.at > causes.counts_bind_until(job):
        return
    known = [exit_ for exit_ in causes.exits_known_at_verdict(job) if not causes.was_dropped(job, exit_)]
    for role, size in job.shape.roles.items():
        succeeded = len({e.replica for e in known if e.kind == "success" and e.replica.role == role})
        failed = sum(e.kind == "fatal" and e.replica.role == role for e in known)
        if job.contract.terms.count_unit == "role":
            succeeded, failed = int(0 < size <= succeeded), min(failed, 1)
        for outcome, least in zip(OUTCOMES, (succeeded, failed), strict=True):
            reported = final.status.count(role, outcome)
            if reported < least and job.reader.reads("succeeded-count" if outcome == "succeeded" else "failed-count"):
                yield Finding(
                    final.at,
                    f"The finished job counts {reported} {outcome} in role {role}, where {least} had {outcome}.",
                )


@family.rule(
    "A count MUST NOT exceed the exits so far, plus the replicas that were live when the job ended.",
    reason="A replica counted twice can meet a success rule, or use up a retry limit, that the work did not.",
)
def counts_are_not_inflated(job: JobTrace) -> Findings:
    for role in job.contract.roles:
        bounds = UpperBounds(job, role)
        for version in job.versions:
            for outcome, most in bounds.at(version).items():
                if (count := version.status.count(role, outcome)) > most:
                    message = f"The job counts {count} {outcome} in role {role}, where at most {most} can have."
                    yield Finding(version.at, message)


@family.rule(
    "A replica that has not exited with 0 SHOULD NOT be counted as succeeded.",
    reason="It may have been stopped halfway through saving its output.",
    advisory=True,
)
def live_pods_are_not_counted_succeeded(job: JobTrace) -> Findings:
    final = job.settled()
    if final is None or job.shape.options.graceful:
        return
    finished = Counter(exit_.replica.role for exit_ in causes.exits(job, final.at) if exit_.kind == "success")
    for role, counts in final.status.counts.items():
        if counts.succeeded > finished[role]:
            yield Finding(
                final.at,
                f"The job counts {counts.succeeded} succeeded in role {role}, but only {finished[role]} exited with 0.",
            )


@family.rule(
    "A finished job SHOULD NOT count as active a replica whose pod has stopped.",
    reason="Dashboards and quota tools add up the active counts.",
    advisory=True,
)
def active_returns_to_zero(job: JobTrace) -> Findings:
    final = job.settled()
    if final is None or job.deleted:
        return
    up = Counter(pod.replica.role for pod in job.pods.values() if pod.replica and not pod.stopped)
    for role, counts in final.status.counts.items():
        if counts.active > up[role]:
            yield Finding(
                final.at,
                f"The finished job counts {counts.active} active in role {role}, with {counted(up[role], 'pod')} up.",
            )


def _had_retries(job: JobTrace) -> bool:
    return job.shape.options.restart != "never" or bool(causes.losses(job))
