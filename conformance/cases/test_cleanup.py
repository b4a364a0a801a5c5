from collections.abc import Callable
from typing import Any, NamedTuple

from conformance.api import (
    CLEANUP_FEATURES,
    RESTART_FEATURES,
    Action,
    Contract,
    Feature,
    Job,
    JobRequest,
    NotApplicable,
    Premise,
    Requirement,
    Timeouts,
    Trial,
    Variant,
    WriteFault,
    case,
    injecting,
)
from conformance.cases.common import KILLED, roomy_deadline, roomy_ttl, start_all_but_the_last


class Route(NamedTuple):
    """One way for a job to fail. Each is separate code in an operator."""

    needs: tuple[Feature, ...]
    job: JobRequest
    premise: tuple[Premise | Action, ...]
    take: Callable[[Job], None]
    applies: tuple[Requirement, ...] = (Requirement.WORK_IN_PODS,)

    def variant(self, *needs: Feature, **options: Any) -> Variant:
        job, slow = self.job | JobRequest(**options), Feature.DEADLINE in self.needs
        return Variant(
            *self.needs, *needs, job=job, applies=self.applies, premise=self.premise, slow=slow, take=self.take
        )


def without_retries(contract: Contract, _: Timeouts) -> dict[str, Any]:
    for restart, feature in reversed(RESTART_FEATURES.items()):
        if feature in contract.features:
            return {"restart": restart, "retry_limit": 0}
    raise NotApplicable("The profile claims no way to restart a replica.")


def evict(job: Job) -> None:
    job.fatal_workers[0].evict_pod()
    if job.gets_over_loss(job.fatal_workers[0]):
        job.fatal_workers[0].exit(1)


ROUTES = {
    "exit": Route((), JobRequest(), (Premise.REPLICA_FAILED,), lambda job: job.fatal_workers[0].exit(1)),
    "retry-limit": Route(
        (Feature.RETRY_LIMIT,),
        JobRequest(without_retries),
        (Premise.RETRIES_USED_UP,),
        lambda job: job.fatal_workers[0].exit(KILLED),
    ),
    "deadline": Route(
        (Feature.DEADLINE,),
        JobRequest(roomy_deadline),
        (Premise.STARTED_BEFORE_DEADLINE, Premise.DEADLINE_PASSED),
        lambda _: None,
        applies=(),
    ),
    "eviction": Route((Feature.POD_LOSS,), JobRequest(), (Action.EVICT_POD,), evict),
}


def fail_with_a_pending_pod(trial: Trial, take: Callable[[Job], None]) -> Job:
    job = trial.submit()
    start_all_but_the_last(job)
    trial.await_catching_up(job)  # or a race decides which of its passes meets the failure
    take(job)
    job.reports("failed", extra_seconds=job.trace.shape.options.deadline or 0)
    return job


@case(
    "cleanup-removes-pods",
    "cleanup-keeps-pods",
    needs=[Feature.PENDING_PODS],
    job=JobRequest(replicas=3, held=True),
    premise=[Premise.REPLICA_WAITED],
    variants={
        f"{name}-{cleanup}": route.variant(feature, cleanup=cleanup)
        for name, route in ROUTES.items()
        for cleanup, feature in CLEANUP_FEATURES.items()
    },
)
def test_cleanup_after_failure(trial: Trial, take: Callable[[Job], None]) -> None:
    """On every route to failure, the clean-up policy decides which pods go, a Pending one included."""
    fail_with_a_pending_pod(trial, take).ends("failed")


@case(
    "ttl-is-enforced",
    "deleted-job-leaves-no-pods",
    needs=[Feature.PENDING_PODS, Feature.TTL],
    job=JobRequest(roomy_ttl, replicas=3, held=True),
    premise=[Premise.REPLICA_WAITED, Premise.SETTLED_BEFORE_TTL],
    slow=True,
    variants={name: route.variant() for name, route in ROUTES.items()},
)
def test_ttl_after_failure(trial: Trial, take: Callable[[Job], None]) -> None:
    """On every route to failure, the TTL removes the job and its pods."""
    job = fail_with_a_pending_pod(trial, take)
    job.stays_as_it_is()
    job.expires()


@case(
    "retries-stop-at-the-limit",
    needs=[Feature.RETRY_LIMIT, Feature.CLEANUP_ALL],
    faults=[WriteFault("error", of="job")],
    slow=True,
    job=JobRequest(without_retries, cleanup="all"),
    applies=[Requirement.WORK_IN_PODS],
    premise=[Premise.RETRIES_USED_UP],
)
def test_write_fails_at_the_retry_limit(trial: Trial) -> None:
    """A clean-up does not remove the only evidence of a failure that the status has yet to record."""
    with injecting(trial) as faults:
        job = trial.submit()
        job.wait_until_running()
        faults.await_idle()
        for write in (1, 2, 3):  # by the next, the pods are gone from the operator's cache
            faults.arm("error", write, of="job")
        job.fatal_workers[0].exit(KILLED)
        job.ends("failed", extra_seconds=trial.timeouts.backoff)
        faults.must_have_struck()
