"""A job as a queue such as Kueue treats it."""

from contextlib import nullcontext

from conformance.api import (
    Action,
    Feature,
    Goal,
    JobRequest,
    Premise,
    Trial,
    Variant,
    case,
    injecting,
)
from conformance.cases.common import bring_about, start_all_but_the_last

NEEDS = [Feature.QUEUEING, Feature.SUSPEND]


@case(
    "placement-reaches-the-pods",
    "active-while-pods-run",
    "finished-means-never-again",
    needs=NEEDS,
    job=JobRequest(support=True, suspend=True),
    premise=[Action.RESUME, Premise.WORK_SUCCEEDED],
)
def test_queue_admits_job(trial: Trial) -> None:
    """A job waits without using anything, runs where the queue places it, and says when it has finished."""
    job = trial.submit()
    job.is_suspended()
    job.gives_up_its_quota()
    job.admit()
    job.is_resumed()
    job.holds_its_quota()
    job.succeeds()


@case(
    "active-while-pods-run",
    "inactive-once-suspended",
    "suspended-job-runs-no-pods",
    needs=NEEDS,
    slow=True,
    job=JobRequest(support=True, suspend=False),
    premise=[Premise.PODS_RAN, Action.SUSPEND, Action.RESUME],
    variants={
        "plain": Variant(throttled=False),
        "throttled": Variant(Feature.API_FAULTS, premise=[Action.FAULT], throttled=True),
    },
)
def test_queue_preempts_job(trial: Trial, throttled: bool) -> None:
    """A job that is suspended reads as inactive, but only once it has stopped its pods, however long that takes."""
    with injecting(trial) if throttled else nullcontext() as faults:
        job = trial.submit()
        job.wait_until_running()
        job.holds_its_quota()
        if faults:
            faults.arm("throttle", of="child")
        job.suspend()
        job.gives_up_its_quota()
        job.is_suspended()
        job.stays_as_it_is()
        job.resume()
        job.is_resumed()
        bring_about(job, "failed")
        job.ends("failed")
        if faults:
            faults.must_have_struck()


@case(
    "pods-ready-is-true",
    needs=[Feature.QUEUEING, Feature.PENDING_PODS],
    job=JobRequest(support=True, held=True),
    premise=[Premise.REPLICA_WAITED, Premise.PODS_RAN],
)
def test_queue_waits_for_every_pod(trial: Trial) -> None:
    """A job's pods are not ready while one of them has no node."""
    job = trial.submit()
    start_all_but_the_last(job)
    job.stays_as_it_is()
    job.wait_until_running()
    job.holds_its_quota()


@case(
    "finished-means-never-again",
    needs=[Feature.QUEUEING],
    slow=True,
    job=JobRequest(longest_name=True),
    premise=[Premise.JOBS_ACCEPTED],
)
def test_queued_job_has_longest_name(trial: Trial) -> None:
    """A job that the API accepts and its operator will not run reads as finished, or it holds its quota for ever."""
    job = trial.submit()
    job.expect(Goal.STARTED_OR_FINISHED)
    if job.is_decided:
        job.expect(Goal.FINISHED)
