"""When each goal is reached. The harness waits on these tests, and the judge repeats them."""

from collections import Counter
from collections.abc import Callable

from conformance.expected import causes, explanations
from conformance.expected.pod_life import PodLife
from conformance.expected.trace import JobTrace
from conformance.model.history import Expectation, Goal
from conformance.model.shape import ReplicaId


def is_reached(job: JobTrace, expectation: Expectation) -> bool:
    return _TESTS[expectation.goal](job, expectation.replica)


def without_pod(job: JobTrace) -> list[ReplicaId]:
    """Replicas that have work left and no pod to do it in."""
    since = causes.forgotten_before(job)
    restart = causes.restarted_at(job)
    ended = (e for e in causes.exits(job) if e.kind != "retry" and e.at > restart)
    done = {e.replica for e in ended if e.at > since or not e.pod.gone_at}
    served = {r for r, pods in job.pods_of.items() if pods[-1].live and pods[-1].created_at > restart}
    owed = (replica for replica in job.shape.replicas() if not job.contract.role_of(replica).created_by)
    waiting = [replica for replica in owed if replica not in done and replica not in served]
    most = job.contract.policy.parallelism
    return waiting if most is None else waiting[: max(most - len(served - done), 0)]


def most_active(job: JobTrace) -> Counter[str]:
    """By role. A child Job that is between two pods may count as active, unless it is suspended."""
    if job.contract.terms.count_unit == "pod" or causes.is_suspended(job):
        return Counter(pod.replica.role for pod in job.pods.values() if pod.replica and not pod.stopped)
    return Counter(job.shape.roles) - finished_counts(job)


def finished_counts(job: JobTrace) -> Counter[str]:
    """By role, the replicas whose success is in the API, and which the job may not have forgotten."""
    since = causes.forgotten_before(job)
    done = {e.replica for e in causes.exits(job) if e.kind == "success" and e.at > since and e.pod.stopped}
    return Counter(replica.role for replica in done.intersection(job.shape.replicas()))


def true_active_counts(job: JobTrace) -> dict[str, int]:
    counts = dict.fromkeys(job.shape.roles, 0)
    for pod in job.pods.values():
        if pod.live and pod.replica and pod.replica.role in counts:
            counts[pod.replica.role] += 1
    if job.contract.terms.count_unit == "role":
        return {role: min(count, 1) for role, count in counts.items()}
    return counts


def awaiting_cleanup(job: JobTrace) -> list[PodLife]:
    policy = job.cleanup
    return [
        pod
        for pod in job.pods.values()
        if (policy == "all" and pod.deleting_at is None) or (policy == "running" and pod.is_up)
    ]


def surplus_pods(job: JobTrace) -> list[PodLife]:
    wanted = set(job.shape.replicas())
    return [pod for pod in job.pods.values() if pod.live and pod.replica not in wanted]


def is_deleted(job: JobTrace) -> bool:
    """Or on its way there."""
    return bool(job.deleted or job.versions[-1].raw["metadata"].get("deletionTimestamp"))


def _active_counts_are_true(job: JobTrace, _: ReplicaId | None) -> bool:
    return all(job.status.count(role, "active") == count for role, count in true_active_counts(job).items())


def _is_retried(job: JobTrace, replica: ReplicaId | None) -> bool:
    failures = [exit_ for exit_ in causes.exits(job) if exit_.replica == replica]
    pod = job.pod(replica) if replica else None
    if not failures or pod is None:
        return False
    return pod is not failures[-1].pod or not pod.was_told_to_exit


def _is_replaced_or_failed(job: JobTrace, replica: ReplicaId | None) -> bool:
    pod = job.pod(replica) if replica else None
    # Under a limit on parallelism, the free place may go to another replica first.
    is_full = sum(p.live and not p.taken(*causes.LOSSES) for p in job.pods.values()) == job.contract.policy.parallelism
    return job.verdict is not None or is_full or (pod is not None and not pod.taken(*causes.LOSSES))


def _is_submitted(job: JobTrace, replica: ReplicaId | None) -> bool:
    pod = job.pod(replica) if replica else None
    return job.verdict is not None or (pod is not None and pod.submitted_at is not None)


_TESTS: dict[Goal, Callable[[JobTrace, ReplicaId | None], bool]] = {
    Goal.PODS: lambda job, _: not without_pod(job),
    Goal.SUBMITTED: _is_submitted,
    Goal.RUNNING: lambda job, _: "running" in job.status.states,
    Goal.ACTIVE_COUNT: _active_counts_are_true,
    Goal.VERDICT: lambda job, _: job.verdict is not None,
    Goal.RETRY: _is_retried,
    Goal.REPLACEMENT: _is_replaced_or_failed,
    Goal.SUSPENDED: lambda job, _: "suspended" in job.status.states and "running" not in job.status.states,
    Goal.PODS_STOPPED: lambda job, _: not any(pod.is_up for pod in job.all_pods),
    Goal.RESUMED: lambda job, _: "suspended" not in job.status.states,
    Goal.TERMINATING_UNCOUNTED: lambda job, _: (
        job.verdict is not None
        or all(job.status.count(role, "active") <= count for role, count in true_active_counts(job).items())
    ),
    Goal.STOPPED_UNCOUNTED: lambda job, _: (
        job.verdict is not None
        or all(counts.active <= most_active(job)[role] for role, counts in job.status.counts.items())
    ),
    Goal.SUCCESSES_COUNTED: lambda job, _: (
        job.verdict is not None
        or all(job.status.count(role, "succeeded") >= count for role, count in finished_counts(job).items())
    ),
    Goal.NOT_RUNNING: lambda job, _: (
        job.verdict is not None
        or "running" not in job.status.states
        or any(pod.status.phase == "Running" and not pod.stopped for pod in job.pods.values())
    ),
    Goal.CLEANUP: lambda job, _: not awaiting_cleanup(job),
    Goal.EXPIRY: lambda job, _: is_deleted(job),
    Goal.PODS_GONE: lambda job, _: all(pod.gone_at is not None for pod in job.all_pods),
    Goal.BLOCK_EXPLAINED: lambda job, _: explanations.names_the_quota(job),
    Goal.INVALID_EXPLAINED: lambda job, _: job.verdict is not None or explanations.names_a_problem(job),
    Goal.ACTIVE: lambda job, _: job.status.queue.active,
    Goal.INACTIVE: lambda job, _: not job.status.queue.active,
    Goal.PODS_READY: lambda job, _: job.status.queue.pods_ready,
    Goal.FINISHED: lambda job, _: job.status.queue.finished,
    Goal.STARTED_OR_FINISHED: lambda job, _: bool(job.pods or job.verdict) or job.status.queue.finished,
    Goal.RESIZED: lambda job, _: not without_pod(job) and not surplus_pods(job),
}
