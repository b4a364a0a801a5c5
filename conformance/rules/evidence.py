"""What several rules ask of a snapshot."""

from datetime import datetime
from typing import Literal, NamedTuple

from conformance.model.features import Feature
from conformance.model.seen import SeenPod
from conformance.model.shape import JobOptions, JobShape, ReplicaId
from conformance.model.status import Counts
from conformance.model.text import listing
from conformance.rules.blame import BLAMES
from conformance.rules.rule import Broken, Remarks, Undecided
from conformance.rules.snapshot import CLOCK_SLACK, Snapshot, clearly_before

PATIENCE = 600
LEFT_OUT = "A part of the job's status is left out, still to be written, or where the profile does not look."
CHILDREN_MAY_BE_GONE = "The job counts its child Jobs afresh, and someone may have deleted them."


class Shortfall(NamedTuple):
    """A job says Succeeded and counts too few successes, so the verdict or the count is wrong."""

    cause: Literal["false-success", "wiped", "uncounted"]
    remark: Broken | Undecided


class Failures(NamedTuple):
    """Bounds on how many retryable failures a job has had."""

    least: int
    most: int


def for_want_of_pods(job: Snapshot) -> Undecided:
    if not job.pods:
        return Undecided("The job's pods are not there.")
    if not job.spec.indexed:
        return Undecided("The job's pods do not stand for one replica each.")
    return Undecided("Some of the job's pods are gone, were evicted, or may have been retried.")


def owed(job: Snapshot, fact: str, since: datetime | None) -> Remarks:
    """The operator may just be down, so it must be seen to have served a job much later."""
    if job.raw["metadata"].get("deletionTimestamp"):
        return
    if "succeeded" in job.lacks:
        yield Undecided(LEFT_OUT)
    elif clearly_before(since, job.operator_seen, PATIENCE):
        yield Broken(f"{fact}, while the operator served other jobs (last at {job.operator_seen:%F %T}).")
    else:
        yield Undecided(f"{fact}. The operator may only be behind: if this lasts, the rule is broken.")


def blames(job: Snapshot, what: Literal["limit", "deadline"]) -> bool:
    """Whether the failure's own reason names it. A job's name may hold any word."""
    failures = (c for c in job.status.conditions if c.state == "failed" and c.holds)
    return any(
        BLAMES[what].search(f"{c.reason} {c.message.replace(job.raw['metadata']['name'], '')}") for c in failures
    )


def unfinished_deciders(job: Snapshot) -> dict[ReplicaId, str]:
    """What each was doing at the job's success, if they are too many for that success to be true."""
    quorum = job.quorum
    deciders = filter(quorum.includes, () if job.spec.own_settings else job.pods_of)
    plights = {replica: plight for replica in deciders if (plight := _plight(job, replica))}
    return plights if quorum.total - len(plights) < quorum.needed else {}


def shortfall(job: Snapshot) -> Shortfall | None:
    if job.outcome != "succeeded" or not job.reader.reads("succeeded-count") or unfinished_deciders(job):
        return None
    if not (short := _too_few_successes(job)):
        return None
    fact, counts = short
    if "succeeded-count" in job.lacks:
        return Shortfall("false-success", Undecided(LEFT_OUT))
    if job.deciding_success and not job.spec.own_settings:
        return miscount(job, f"The finished job {fact}. Its pods show that the work was done.")
    if counts.active or counts.failed:
        rest = listing(f"{counts.of(name)} {name}" for name in ("active", "failed") if counts.of(name))
        return Shortfall("false-success", Broken(f"The job reported Succeeded, and {fact}. It counts {rest}."))
    if not any(c.state == "running" for c in job.status.conditions) and _took_no_time(job):
        message = f"The job reported Succeeded as soon as it was created, and {fact}."
        return Shortfall("false-success", Broken(f"{message} Either it never ran, or the counts were lost."))
    return miscount(job, f"The finished job {fact}. Either the counts were lost, or the work was never done.")


def miscount(job: Snapshot, message: str) -> Shortfall:
    wiped = all(counts == Counts() for counts in job.status.counts.values())
    return Shortfall("wiped" if wiped else "uncounted", about_counts(job, message))


def about_counts(job: Snapshot, message: str) -> Broken | Undecided:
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


def failures(job: Snapshot) -> Failures | None:
    """From the status where it counts them. Otherwise from the kubelet's counts, which go with their pod."""
    if job.spec.restart == "in-place":
        if not job.has_every_pod or job.has_younger_pod:
            return None
        restarts = sum(pod.restarts for pod in job.pods)
        return Failures(restarts, restarts + sum(pod.fate != "succeeded" and pod.troubled for pod in job.pods))
    if job.restarts is not None:
        return Failures(job.restarts, job.restarts + 1)
    return None if job.failures is None else Failures(job.failures, job.failures)


def retries_were_cut_short(job: Snapshot) -> Failures | None:
    ending, had = failures_that_end(job), failures(job)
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
    waits_for = job.pods if job.contract.terms.success_waits_for_support else job.successes.values()
    if not is_untroubled(job) or not all(pod.stopped and pod.finished for pod in waits_for):
        return None
    took = (max(pod.finished or began for pod in waits_for) - began).total_seconds()
    return took if took < job.spec.deadline - CLOCK_SLACK else None


def is_untroubled(job: Snapshot) -> bool:
    healthy = all(pod.fate in ("succeeded", "running") and not pod.troubled for pod in job.pods)
    return healthy and not job.restarts and not any(counts.failed for counts in job.status.counts.values())


def pod_that_decided(job: Snapshot) -> SeenPod | None:
    terms = job.contract.terms
    all_ended = job.has_every_pod and all(pod.stopped for pod in job.pods)
    if job.fatal_failures:
        return job.fatal_failures[0] if terms.failure == "at-once" or all_ended else None
    # A sidecar keeps a pod up, and most operators wait for the pod.
    deciders_ended = all(pod.stopped for pod in job.pods if pod.fate == "succeeded")
    if not job.spec.indexed:
        deciders_ended = all(pod.stopped for pod in job.pods)
    return job.deciding_success if all_ended or (deciders_ended and not terms.success_waits_for_support) else None


def _too_few_successes(job: Snapshot) -> tuple[str, Counts] | None:
    quorum, status = job.quorum, job.status
    if job.spec.own_settings:
        has_no_work = bool(job.spec.sizes) and not any(job.spec.sizes.values())
        total = _total(job, list(status.counts))
        return None if total.succeeded or has_no_work or job.may_need_no_work else ("counts no success", total)
    whole_roles = job.contract.terms.count_unit == "role"
    if whole_roles and (quorum.enough or any(size < job.spec.sizes[role] for role, size in quorum.sizes.items())):
        return None  # the job may succeed before any role has
    wanted = [([role], 1 if whole_roles else size) for role, size in quorum.sizes.items()]
    for roles, needed in [(list(quorum.sizes), quorum.needed)] if quorum.enough else wanted:
        if (counts := _total(job, roles)).succeeded < needed:
            fact = f"counts {counts.succeeded} succeeded in role {listing(roles)}, where its success takes {needed}"
            return fact, counts
    return None


def _total(job: Snapshot, roles: list[str]) -> Counts:
    return Counts(*(sum(job.status.count(role, name) for role in roles) for name in ("active", "succeeded", "failed")))


def _plight(job: Snapshot, replica: ReplicaId) -> str | None:
    """Why the replica cannot have exited with 0 by the time of the verdict; None if it may have."""
    pods = job.pods_of[replica]
    if any(pod.fate == "unclear" or job.came_late(pod) for pod in pods):
        return None
    if done := job.successes.get(replica):
        late = clearly_before(job.ended_by, done.finished)
        return f"was still running: it exited at {done.finished:%T}, after {job.ended_by:%T}" if late else None
    if live := next((pod for pod in pods if pod.live), None):
        return "was still running" if live.fate == "running" else "had not started"
    # Under a policy that retries, a failed pod's replacement may have succeeded and be gone.
    last = [pod for pod in pods if not job.spec.retries or pod.fate == "crashed" or pod.passes_for_success]
    return f"had {last[-1].failure}" if last else None


def _took_no_time(job: Snapshot) -> bool:
    return bool(job.status.created and job.ended_by) and not clearly_before(job.status.created, job.ended_by, 1)
