"""What the operator still owes. It may just be down, so it must be seen to have served a job much later."""

from datetime import datetime

from conformance.audit.checks.remarks import Broken, Remarks, Undecided, for_want_of_pods
from conformance.audit.pods import SeenPod
from conformance.audit.snapshot import Snapshot, clearly_before
from conformance.model.text import listing

PATIENCE = 600


def verdict(job: Snapshot) -> Remarks:
    if job.status.outcomes or job.spec.suspended:
        return
    if cause := _pod_that_decided(job):
        what = f"{cause.replica} failed with exit code {cause.code}" if cause.code else "its work succeeded"
        ends = [pod.finished for pod in job.pods if pod.finished]
        yield from _owed(job, "reaches-a-verdict", f"The job reported no verdict after {what}", max(ends, default=None))
    elif not job.has_every_pod:
        yield from for_want_of_pods(job, "reaches-a-verdict")


def timers(job: Snapshot) -> Remarks:
    spec, status = job.spec, job.status
    if spec.deadline is not None and not (status.outcomes or spec.suspended or job.may_have_been_interrupted):
        # The verdict may wait for pods that are being stopped, so only pods that nobody stops count.
        ignored = any(pod.live for pod in job.pods)
        if ignored and clearly_before(status.started, job.operator_seen, spec.deadline + PATIENCE):
            fact = f"The job runs on past its deadline of {spec.deadline} s"
            yield from _owed(job, "deadline-is-enforced", fact, status.started)
    if spec.ttl is not None and clearly_before(job.ended_by, job.operator_seen, spec.ttl + PATIENCE):
        yield from _owed(job, "ttl-is-enforced", f"The job is still there, with a TTL of {spec.ttl} s", job.ended_by)


def cleanup(job: Snapshot) -> Remarks:
    policy = job.contract.cleanup(None, job.outcome) if job.spec.cleanup == "default" else job.spec.cleanup
    if job.outcome and policy in ("running", "all") and (left := [pod.name for pod in job.pods if pod.live]):
        fact = f"The job has {job.outcome} under clean-up policy {policy!r}, and left {listing(left)}"
        yield from _owed(job, "cleanup-removes-pods", fact, job.ended_by)


def _owed(job: Snapshot, rule: str, fact: str, since: datetime | None) -> Remarks:
    if job.raw["metadata"].get("deletionTimestamp"):
        return
    if clearly_before(since, job.operator_seen, PATIENCE):
        yield Broken(rule, f"{fact}, while the operator served other jobs (last at {job.operator_seen:%F %T}).")
    else:
        yield Undecided(rule, f"{fact}. The operator may only be behind: if this lasts, the rule is broken.")


def _pod_that_decided(job: Snapshot) -> SeenPod | None:
    terms = job.contract.terms
    all_ended = job.has_every_pod and all(pod.stopped for pod in job.pods)
    if job.fatal_failures:
        return job.fatal_failures[0] if terms.failure == "at-once" or all_ended else None
    # A sidecar keeps a pod up, and most operators wait for the pod.
    deciders_ended = all(pod.stopped for replica, pod in job.successes.items() if job.quorum.includes(replica))
    return job.deciding_success if all_ended or (deciders_ended and not terms.success_waits_for_support) else None
