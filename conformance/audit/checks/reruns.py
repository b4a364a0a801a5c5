"""Pods that should never have been made."""

from conformance.audit.checks.remarks import Broken, Remarks, for_want_of_pods
from conformance.audit.snapshot import Snapshot, clearly_before


def second_pods(job: Snapshot) -> Remarks:
    if not job.pods_of:
        yield from for_want_of_pods(
            job, "one-pod-per-replica", "finished-work-is-not-rerun", "final-failure-is-not-retried"
        )
    failures = {pod.replica: pod for pod in reversed(job.final_failures)}
    for replica, pods in job.pods_of.items():
        if len(live := [pod for pod in pods if pod.live]) > 1:
            yield Broken("one-pod-per-replica", f"{replica} has two live pods, {live[0].name} and {live[1].name}.")
        if job.may_have_been_interrupted:
            continue
        # A policy that retries may restart the whole job, finished replicas included.
        done, failed = None if job.spec.retries else job.successes.get(replica), failures.get(replica)
        for pod in pods:
            if done and clearly_before(done.finished, pod.created):
                yield Broken("finished-work-is-not-rerun", f"{replica} had succeeded, and got a new pod, {pod.name}.")
            if failed and clearly_before(failed.finished, pod.created):
                message = f"{replica} failed for good with exit code {failed.code}, and was run again."
                yield Broken("final-failure-is-not-retried", message)


def late_pods(job: Snapshot) -> Remarks:
    if job.outcome and not job.pods:
        yield from for_want_of_pods(job, "finished-job-starts-no-pods")
    for pod in job.pods:
        if clearly_before(job.ended_by, pod.created):
            message = f"The job had finished at {job.ended_by:%T}, and got a new pod, {pod.name}, at {pod.created:%T}."
            yield Broken("finished-job-starts-no-pods", message)
