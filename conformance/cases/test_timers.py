from conformance.api import OUTCOMES, Cleanup, Company, Feature, Goal, Outcome, Trial, Variant, case
from conformance.cases.common import bring_about, run_to

_DAY = 24 * 3600


@case(
    "deadline-is-enforced",
    needs=[Feature.DEADLINE],
    slow=True,
    variants={"running": Variant(held=False), "pending": Variant(Feature.PENDING_PODS, held=True)},
)
def test_deadline_passes(trial: Trial, held: bool) -> None:
    """A job that nothing touches fails at its deadline."""
    # It must pass after the last pod has started, or that start would wake the operator.
    deadline = round(trial.timeouts.short_timer if held else trial.timeouts.roomy_deadline)
    trial.submit(deadline=deadline, held=held).ends("failed", extra_seconds=deadline)


@case("failure-needs-a-cause", "deadline-is-enforced", needs=[Feature.DEADLINE, Feature.SUSPEND], slow=True)
def test_deadline_waits_for_resumption(trial: Trial) -> None:
    """The time that a job spends suspended does not count towards its deadline."""
    deadline = round(trial.timeouts.short_timer)
    job = trial.submit(deadline=deadline, suspend=True)
    job.is_suspended()
    job.outlives(deadline + 1)
    job.stays_as_it_is()
    job.resume()
    job.ends("failed", extra_seconds=deadline)


@case("deadline-is-enforced", "failure-needs-a-cause", needs=[Feature.DEADLINE, Feature.NAME_REUSE], slow=True)
def test_deadline_of_a_recreated_job(trial: Trial) -> None:
    """A job's deadline is its own, not that of a deleted job of the same name."""
    deadline = round(trial.timeouts.roomy_deadline)
    old = trial.submit(workers=1, deadline=deadline)
    old.gets_pods()  # a job that the operator has not started has no timer to leave behind
    old.runs_for(trial.timeouts.short_timer)
    old.delete()
    trial.submit(workers=1, deadline=deadline).ends("failed", extra_seconds=deadline)


@case(
    "ttl-is-enforced",
    "ttl-is-not-early",
    "deleted-job-leaves-no-pods",
    needs=[Feature.TTL],
    slow=True,
    variants={
        **{outcome: Variant(outcome=outcome, timers=2) for outcome in OUTCOMES},
        "zero": Variant(outcome="succeeded", timers=0),
    },
)
def test_ttl_passes(trial: Trial, outcome: Outcome, timers: int) -> None:
    """A finished job that nothing touches is deleted one TTL after its end, not after its start."""
    ttl = round(timers * trial.timeouts.short_timer)
    job = trial.submit(workers=1, ttl=ttl)
    job.wait_until_running()
    job.runs_for(ttl * 3 / 4)
    bring_about(job, outcome)
    job.reports(outcome)
    job.reaches(Goal.EXPIRY, extra_seconds=ttl)
    job.expect(Goal.PODS_GONE, extra_seconds=trial.timeouts.backoff)


@case(
    "ttl-is-not-early",
    "cleanup-removes-pods",
    needs=[Feature.TTL],
    variants={
        "cleanup-default": Variant(outcome="succeeded", cleanup=None),
        "cleanup-running": Variant(Feature.CLEANUP_RUNNING, outcome="failed", cleanup="running"),
        "cleanup-all": Variant(Feature.CLEANUP_ALL, outcome="succeeded", cleanup="all"),
    },
)
def test_ttl_is_far_off(trial: Trial, outcome: Outcome, cleanup: Cleanup | None) -> None:
    """A job with a TTL of a day gets its final status and its clean-up without waiting for that."""
    run_to(trial.submit(support=True, cleanup=cleanup, ttl=_DAY), outcome)


@case("ttl-is-not-early", "operator-survives", needs=[Feature.TTL, Feature.SUSPEND], slow=True)
def test_suspended_job_has_no_ttl_yet(trial: Trial) -> None:
    """A suspended job has not finished, so its TTL does not run."""
    job = trial.submit(workers=1, ttl=0, suspend=False)
    job.wait_until_running()
    job.suspend()
    job.is_suspended()
    job.stays_as_it_is()
    job.resume()
    job.is_resumed()


@case("timely-work-beats-the-deadline", needs=[Feature.DEADLINE], company=Company.SIGKILL, slow=True)
def test_work_ends_in_time_during_outage(trial: Trial) -> None:
    """A job that beat its deadline has succeeded, even if its operator comes back only after the deadline."""
    trial.await_company()
    deadline = round(trial.timeouts.roomy_deadline)
    job = trial.submit(workers=1, deadline=deadline)
    job.wait_until_running()
    with trial.operator_down():
        job.finish_work()
        job.release_verdict()
        job.outlives(deadline + 2)
    job.ends("succeeded")
