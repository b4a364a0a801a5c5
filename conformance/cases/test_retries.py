from itertools import cycle

from conformance.api import FIRST_RETRYABLE_EXIT_CODE, RESTART_FEATURES, Feature, Job, Restart, Trial, Variant, case
from conformance.cases.common import KILLED

RETRIED = ("retryable-failure-is-retried", "retries-are-not-cut-short", "failure-needs-a-cause")


@case(
    *RETRIED,
    slow=True,
    variants={restart: Variant(feature, restart=restart) for restart, feature in RESTART_FEATURES.items()},
)
def test_crash_heals(trial: Trial, restart: Restart) -> None:
    """A failure that was retried is not the job's result."""
    job = trial.submit(restart=restart)
    job.wait_until_running()
    job.fatal_workers[0].exit(KILLED)
    job.fatal_workers[0].is_retried()
    job.wait_until_running()
    job.succeeds()


@case(
    "final-failure-is-not-retried",
    *RETRIED,
    needs=[Feature.RETRYABLE_EXIT_CODES],
    variants={str(code): Variant(code=code, slow=code >= FIRST_RETRYABLE_EXIT_CODE) for code in (1, 127, 128, 255)},
)
def test_exit_code(trial: Trial, code: int) -> None:
    """Exit codes up to 127 are final, and those from 128 are retried."""
    job = trial.submit(restart="by-exit-code")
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
    variants={
        "never": Variant(restart="never"),
        "in-place": Variant(Feature.RESTART_IN_PLACE, restart="in-place"),
    },
)
def test_out_of_memory(trial: Trial, restart: Restart) -> None:
    """An out-of-memory kill is a failure like any other, and follows the restart policy."""
    job = trial.submit(restart=restart, memory_limit=True)
    job.wait_until_running()
    job.fatal_workers[-1].exhaust_memory()
    if restart == "never":
        job.ends("failed")
    else:
        job.fatal_workers[-1].is_retried()
        job.succeeds()


@case(
    "retries-stop-at-the-limit",
    "retries-are-not-cut-short",
    needs=[Feature.RETRY_LIMIT],
    slow=True,
    variants={
        f"{restart}-limit-{limit}": Variant(feature, restart=restart, limit=limit)
        for restart, feature in RESTART_FEATURES.items()
        for limit in (0, 2)
    },
)
def test_retry_limit_is_exceeded(trial: Trial, restart: Restart, limit: int) -> None:
    """The failure that exceeds the limit ends the job, whichever workers used the retries."""
    job = trial.submit(restart=restart, retry_limit=limit)
    use_every_retry(trial, job)
    job.fatal_workers[-1].exit(KILLED)
    job.ends("failed", extra_seconds=trial.timeouts.backoff)


@case(
    "retries-are-not-cut-short",
    "retryable-failure-is-retried",
    needs=[Feature.RETRY_LIMIT],
    slow=True,
    variants={restart: Variant(feature, restart=restart) for restart, feature in RESTART_FEATURES.items()},
)
def test_retry_limit_is_just_met(trial: Trial, restart: Restart) -> None:
    """A job that needs every retry that it has still succeeds."""
    job = trial.submit(restart=restart, retry_limit=2)
    use_every_retry(trial, job)
    job.succeeds()


@case("retries-are-not-cut-short", "failure-needs-a-cause", needs=[Feature.RETRY_LIMIT, Feature.SUSPEND])
def test_suspension_is_no_failure(trial: Trial) -> None:
    """Pods that a suspension stops do not use up the retry limit."""
    job = trial.submit(retry_limit=1, suspend=False)
    job.wait_until_running()
    job.suspend()
    job.is_suspended()
    job.resume()
    job.is_resumed()
    job.succeeds()


def use_every_retry(trial: Trial, job: Job) -> None:
    job.wait_until_running()
    retries = (trial.contract.failures_that_end(job.trace.shape) or 1) - 1
    for _, worker in zip(range(retries), cycle(job.fatal_workers), strict=False):
        worker.exit(KILLED)
        worker.is_retried()
        job.wait_until_running()
