"""Whether the counts can be true."""

from collections import Counter
from datetime import datetime

from conformance.audit.checks.remarks import Broken, Remarks, for_want_of_pods
from conformance.audit.snapshot import Snapshot, clearly_before
from conformance.model.status import Counts
from conformance.model.text import counted, listing


def shortfall(job: Snapshot) -> Broken | None:
    """For a job that says Succeeded and counts too few successes: either the verdict or the count is wrong."""
    if not job.profile.reader.reads("succeeded-count"):
        return None
    whole_roles = job.contract.terms.count_unit == "role"
    quorum, status = job.quorum, job.status
    if whole_roles and (quorum.any_one or any(size < job.spec.sizes[role] for role, size in quorum.sizes.items())):
        return None  # the job may succeed before any role has
    needed = {role: 1 if whole_roles or quorum.any_one else size for role, size in quorum.sizes.items()}
    short = [role for role, least in needed.items() if status.count(role, "succeeded") < least]
    if not short or (quorum.any_one and len(short) < len(needed)):
        return None
    role, counts = short[0], status.counts[short[0]]
    fact = f"counts {counts.succeeded} succeeded in role {role}, where its success takes {needed[role]}"
    if job.deciding_success:
        return _uncounted(job, f"The finished job {fact}. Its pods show that the work was done.")
    if counts.active or counts.failed:
        rest = listing(f"{counts.of(name)} {name}" for name in ("active", "failed") if counts.of(name))
        return Broken("success-needs-finished-work", f"The job reported Succeeded, and {fact}. It counts {rest}.")
    if not any(c.state == "running" for c in status.conditions) and _took_no_time(job):
        message = f"The job reported Succeeded as soon as it was created, and {fact}."
        return Broken("success-needs-finished-work", f"{message} Either it never ran, or the counts were lost.")
    return _uncounted(job, f"The finished job {fact}. Either the counts were lost, or the work was never done.")


def exits(job: Snapshot) -> Remarks:
    if not job.outcome:
        return
    reads, status = job.profile.reader.reads, job.status
    # With a pod gone or replaced, or a deadline, something else may have ended the job first.
    only_exits = job.has_every_pod and not job.spec.may_time_out and all(pod.fate != "unclear" for pod in job.pods)
    failures = job.fatal_failures if job.outcome == "failed" and only_exits and not job.has_younger_pod else []
    failures = [pod for pod in failures if not clearly_before(job.ended_by, pod.finished, 0)]
    if failures and reads("failed-count") and not any(counts.failed for counts in status.counts.values()):
        cause = f"{failures[0].replica} had failed with exit code {failures[0].code}"
        yield _uncounted(job, f"The finished job counts no failure, where {cause}.")
    decided = failures[0].finished if failures else _succeeded_at(job)
    if reads("succeeded-count") and job.contract.terms.count_unit != "role" and not job.may_have_been_interrupted:
        earlier = Counter(r.role for r, pod in job.successes.items() if clearly_before(pod.finished, decided))
        for role, least in earlier.items():
            if (count := status.count(role, "succeeded")) < least:
                fact = f"counts {count} succeeded in role {role}, where {least} had succeeded"
                yield _uncounted(job, f"The finished job {fact}.")
    if not job.has_every_pod:
        yield from for_want_of_pods(job, "exits-are-counted")


def excess(job: Snapshot) -> Remarks:
    if not job.spec.indexed or job.may_have_been_interrupted:
        return
    for role, size in job.spec.sizes.items():
        if (count := job.status.count(role, "succeeded")) > size:
            message = f"The job counts {count} succeeded in role {role}, where at most {size} can have."
            yield Broken("counts-are-not-inflated", message)


def leftovers(job: Snapshot) -> Remarks:
    """A replica without a pod is given the benefit of the doubt."""
    if not job.outcome:
        return
    stopped = Counter(r.role for r, pods in job.pods_of.items() if all(pod.stopped for pod in pods))
    failed = {pod.replica for pod in job.final_failures}
    unfinished = Counter(
        replica.role
        for replica, pods in job.pods_of.items()
        if replica not in job.successes
        and (replica in failed or any(pod.live and not job.came_late(pod) for pod in pods))
    )
    for role, size in job.spec.sizes.items():
        counts, most, up = job.status.counts[role], size - unfinished[role], size - stopped[role]
        if unfinished[role] and counts.succeeded > most:
            message = f"The job counts {counts.succeeded} succeeded in role {role}, but at most {most} exited with 0."
            yield Broken("live-pods-are-not-counted-succeeded", message)
        if stopped[role] and counts.active > up:
            fact = f"counts {counts.active} active in role {role}, with at most {counted(up, 'pod')} up"
            yield Broken("active-returns-to-zero", f"The finished job {fact}.")
        elif counts.active and not job.has_every_pod:
            yield from for_want_of_pods(job, "active-returns-to-zero")


def _uncounted(job: Snapshot, message: str) -> Broken:
    wiped = all(counts == Counts() for counts in job.status.counts.values())
    return Broken("counts-are-kept" if wiped else "exits-are-counted", message)


def _succeeded_at(job: Snapshot) -> datetime | None:
    dated = job.outcome == "succeeded" and job.success_is_dated
    return job.deciding_success.finished if job.deciding_success and dated else None


def _took_no_time(job: Snapshot) -> bool:
    return bool(job.status.created and job.ended_by) and not clearly_before(job.status.created, job.ended_by, 1)
