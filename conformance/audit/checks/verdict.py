"""Whether the verdict is the one that the pods, or failing them the job's own counts, allow."""

from conformance.audit.checks.counts import shortfall
from conformance.audit.checks.remarks import Broken, Remarks, Undecided, for_want_of_pods
from conformance.audit.snapshot import Snapshot, clearly_before
from conformance.model.shape import ReplicaId
from conformance.model.text import listing

_FINISHED_WORK = "success-needs-finished-work"
_FATAL_FAILURE = "fatal-failure-forbids-success"
_CAUSE = "failure-needs-a-cause"


def success(job: Snapshot) -> Remarks:
    if job.outcome != "succeeded":
        return
    quorum = job.quorum
    plights = {r: plight for r in job.pods_of if quorum.includes(r) and (plight := _plight(job, r))}
    if quorum.total - len(plights) < quorum.needed:
        (first, plight), *others = plights.items()
        also = f" It was also waiting for {listing(replica for replica, _ in others)}." if others else ""
        yield Broken(_FINISHED_WORK, f"The job reported Succeeded while {first} {plight}.{also}")
    elif short := shortfall(job):
        yield short
    elif quorum.needed and not job.deciding_success:
        # The counts agree, but operators that succeed too early also count live pods as succeeded.
        yield from for_want_of_pods(job, _FINISHED_WORK)


def success_despite_failure(job: Snapshot) -> Remarks:
    if job.outcome != "succeeded":
        return
    decided = job.deciding_success.finished if job.deciding_success and job.success_is_dated else None
    for pod in job.fatal_failures:
        if pod.replica not in job.successes and clearly_before(pod.finished, decided):
            message = f"The job reported Succeeded although {pod.replica} had failed with exit code {pod.code}."
            yield Broken(_FATAL_FAILURE, message)
        elif not clearly_before(decided, pod.finished):
            yield Undecided(_FATAL_FAILURE, "A replica failed, and it is not certain that it did so first.")
    if not job.has_every_pod:
        yield from for_want_of_pods(job, _FATAL_FAILURE)


def failure(job: Snapshot) -> Remarks:
    if job.outcome != "failed" or job.fatal_failures or not job.quorum.total:
        return
    healthy = all(pod.fate in ("succeeded", "running") and not pod.troubled for pod in job.pods)
    counts_failures = any(counts.failed for counts in job.status.counts.values())
    if not job.has_every_pod or not healthy or counts_failures or job.spec.retries:
        yield from for_want_of_pods(job, _CAUSE)
    elif job.spec.may_time_out:
        yield Undecided(_CAUSE, "The job has a deadline, which may have passed.")
    elif job.has_younger_pod:
        yield Undecided(_CAUSE, "A pod is younger than the job, and may stand in for one that was lost.")
    else:
        yield Broken(_CAUSE, "The job reported Failed although no replica had failed.")


def transition_time(job: Snapshot) -> Remarks:
    cause = job.deciding_success if job.outcome == "succeeded" and job.success_is_dated else None
    for condition in job.status.conditions:
        if cause and condition.state == "succeeded" and clearly_before(condition.changed, cause.finished):
            message = (
                f"{condition.type} is dated {condition.changed:%T}, and the exit that caused it {cause.finished:%T}."
            )
            yield Broken("transition-time-follows-its-cause", message)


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
    if job.spec.retries:
        return None
    return f"had failed with exit code {pods[-1].code}" if pods[-1].code else None
