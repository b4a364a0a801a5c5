from collections.abc import Callable
from typing import Any, NamedTuple

from conformance.api import (
    CLEANUP_FEATURES,
    RESTART_FEATURES,
    Cleanup,
    Feature,
    Goal,
    Job,
    JobOptions,
    JobShape,
    NotApplicable,
    Trial,
    Variant,
    case,
)
from conformance.cases.common import crowd


class Route(NamedTuple):
    """One way for a job to fail. Each is separate code in an operator."""

    needs: tuple[Feature, ...]
    options: Callable[[Trial], dict[str, Any]]
    take: Callable[[Job], None]


def without_retries(trial: Trial) -> dict[str, Any]:
    for restart, feature in reversed(RESTART_FEATURES.items()):
        if feature in trial.contract.features:
            return {"restart": restart, "retry_limit": 0}
    raise NotApplicable("The profile claims no way to restart a replica.")


def evict(job: Job) -> None:
    job.fatal_workers[0].evict_pod()
    if job.fatal_workers[0].is_replaced_or_job_fails():
        job.fatal_workers[0].exit(1)


ROUTES = {
    "exit": Route((), lambda _: {}, lambda job: job.fatal_workers[0].exit(1)),
    "retry-limit": Route((Feature.RETRY_LIMIT,), without_retries, lambda job: job.fatal_workers[0].exit(137)),
    "deadline": Route(
        (Feature.DEADLINE,), lambda trial: {"deadline": round(trial.timeouts.roomy_deadline)}, lambda _: None
    ),
    "eviction": Route((Feature.POD_LOSS,), lambda _: {}, evict),
}


def fail_with_a_pending_pod(trial: Trial, route: Route, **options: Any) -> Job:
    if route is not ROUTES["deadline"]:
        trial.require_work_in_pods()
    chosen = JobOptions(held=True, **route.options(trial), **options)
    job = trial.submit_shape(JobShape(roles=crowd(trial.contract, 3), options=chosen))
    job.gets_pods()
    for replica in job.replicas[:-1]:
        replica.release()
    for replica in job.replicas[:-1]:
        replica.await_running()
    route.take(job)
    job.reports("failed", extra_seconds=job.trace.shape.options.deadline or 0)
    return job


@case(
    "cleanup-removes-pods",
    "cleanup-keeps-pods",
    needs=[Feature.PENDING_PODS],
    variants={
        f"{name}-{cleanup}": Variant(*route.needs, feature, slow=name == "deadline", route=route, cleanup=cleanup)
        for name, route in ROUTES.items()
        for cleanup, feature in CLEANUP_FEATURES.items()
    },
)
def test_cleanup_after_failure(trial: Trial, route: Route, cleanup: Cleanup) -> None:
    """On every route to failure, the clean-up policy decides which pods go, a Pending one included."""
    fail_with_a_pending_pod(trial, route, cleanup=cleanup).ends("failed")


@case(
    "ttl-is-enforced",
    "deleted-job-leaves-no-pods",
    needs=[Feature.PENDING_PODS, Feature.TTL],
    variants={name: Variant(*route.needs, slow=name == "deadline", route=route) for name, route in ROUTES.items()},
)
def test_ttl_after_failure(trial: Trial, route: Route) -> None:
    """On every route to failure, the TTL removes the job and its pods."""
    ttl = round(trial.timeouts.short_timer)
    job = fail_with_a_pending_pod(trial, route, ttl=ttl)
    job.reaches(Goal.EXPIRY, extra_seconds=ttl)
    job.expect(Goal.PODS_GONE, extra_seconds=trial.timeouts.backoff)
