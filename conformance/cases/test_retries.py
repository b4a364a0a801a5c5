from itertools import cycle

from conformance.api import (
    FIRST_RETRYABLE_EXIT_CODE,
    RESTART_FEATURES,
    Action,
    Feature,
    Job,
    JobRequest,
    Level,
    Premise,
    Trial,
    Variant,
    case,
)
from conformance.cases.common import KILLED, run_to

RETRIED = ("retryable-failure-is-retried", "retries-are-not-cut-short", "failure-needs-a-cause")


@case(
    *RETRIED,
    slow=True,
    premise=[Premise.FAILURE_WAS_RETRYABLE, Premise.WORK_SUCCEEDED],
    variants={
        restart: Variant(feature, job=JobRequest(restart=restart)) for restart, feature in RESTART_FEATURES.items()
    },
)
def test_crash_heals(trial: Trial) -> None:
    """A failure that was retried is not the job's result."""
    job = trial.submit()
    job.wait_until_running()
    job.fatal_workers[0].exit(KILLED)
    job.fatal_workers[0].is_retried()
    job.wait_until_running()
    job.succeeds()


@case(
    "final-failure-is-not-retried",
    *RETRIED,
    needs=[Feature.RETRYABLE_EXIT_CODES],
    job=JobRequest(restart="by-exit-code"),
    premise=[Premise.REPLICA_FAILED],
    variants={str(code): Variant(code=code, slow=code >= FIRST_RETRYABLE_EXIT_CODE) for code in (1, 127, 128, 255)},
)
def test_exit_code(trial: Trial, code: int) -> None:
    """Exit codes up to 127 are final, and those from 128 are retried."""
    job = trial.submit()
    job.wait_until_running()
    job.fatal_workers[-1].exit(code)
    if code < FIRST_RETRYABLE_EXIT_CODE:
        job.ends("failed")
    else:
        job.fatal_workers[-1].is_retried()
        job.succeeds()


@case(
    "final-failure-is-not-retried",
    *RETRIED,
    level=Level.CORE,
    job=JobRequest(memory_limit=True),
    premise=[Premise.REPLICA_FAILED],
    variants={
        "never": Variant(),
        "in-place": Variant(Feature.RESTART_IN_PLACE, job=JobRequest(restart="in-place")),
    },
)
def test_out_of_memory(trial: Trial) -> None:
    """An out-of-memory kill is a failure like any other, and follows the restart policy."""
    job = trial.submit()
    job.wait_until_running()
    job.fatal_workers[-1].exhaust_memory()
    if job.trace.shape.options.restart == "never":
        job.ends("failed")
    else:
        job.fatal_workers[-1].is_retried()
        job.succeeds()


@case(
    "retries-stop-at-the-limit",
    "retries-are-not-cut-short",
    needs=[Feature.RETRY_LIMIT],
    slow=True,
    premise=[Premise.RETRIES_USED_UP],
    variants={
        f"{restart}-limit-{limit}": Variant(feature, job=JobRequest(restart=restart, retry_limit=limit))
        for restart, feature in RESTART_FEATURES.items()
        for limit in (0, 2)
    },
)
def test_retry_limit_is_exceeded(trial: Trial) -> None:
    """The failure that exceeds the limit ends the job, whichever workers used the retries."""
    job = trial.submit()
    use_every_retry(trial, job)
    job.fatal_workers[-1].exit(KILLED)
    job.ends("failed", extra_seconds=trial.timeouts.backoff)


@case(
    "retries-are-not-cut-short",
    "retryable-failure-is-retried",
    needs=[Feature.RETRY_LIMIT],
    slow=True,
    job=JobRequest(retry_limit=2),
    premise=[Premise.FAILURE_WAS_RETRYABLE, Premise.WORK_SUCCEEDED],
    variants={
        restart: Variant(feature, job=JobRequest(restart=restart)) for restart, feature in RESTART_FEATURES.items()
    },
)
def test_retry_limit_is_just_met(trial: Trial) -> None:
    """A job that needs every retry that it has still succeeds."""
    job = trial.submit()
    use_every_retry(trial, job)
    job.succeeds()


@case(
    "retries-are-not-cut-short",
    "failure-needs-a-cause",
    needs=[Feature.RETRY_LIMIT, Feature.SUSPEND],
    job=JobRequest(retry_limit=1, suspend=False),
    premise=[Premise.PODS_RAN, Action.SUSPEND, Action.RESUME],
)
def test_suspension_is_no_failure(trial: Trial) -> None:
    """Pods that a suspension stops do not use up the retry limit."""
    job = trial.submit()
    job.wait_until_running()
    job.suspend()
    job.is_suspended()
    job.resume()
    job.is_resumed()
    job.succeeds()


def use_every_retry(trial: Trial, job: Job) -> None:
    job.wait_until_running()
    retries = (trial.contract.failures_that_end(job.trace.shape) or 1) - 1
    workers = job.fatal_workers[-1:] if trial.contract.retry_limit_per == "replica" else job.fatal_workers
    for _, worker in zip(range(retries), cycle(workers), strict=False):
        worker.exit(KILLED)
        worker.is_retried()
        job.wait_until_running()


@case(
    "stopped-pod-is-not-active",
    "retryable-failure-is-retried",
    needs=[Feature.RESTART_BY_REPLACEMENT, Feature.RETRY_LIMIT],
    slow=True,
    job=JobRequest(workers=3, restart="replace", retry_limit=6),
    premise=[Premise.FAILURE_WAS_RETRYABLE, Premise.WORK_SUCCEEDED],
)
def test_status_follows_pods_in_back_off(trial: Trial) -> None:
    """While a replacement waits out a back-off that grows with each failure, the status still follows the pods."""
    job = trial.submit()
    for _ in range(3):
        job.wait_until_running()
        victim = job.fatal_workers[0]
        victim.exit(1)
        job.is_up_to_date()  # first, since the retry would put the counts right
        victim.is_retried()
    run_to(job, "succeeded")
