from conformance.api import OUTCOMES, Action, Company, Feature, Job, JobRequest, Outcome, Premise, Trial, Variant, case
from conformance.cases.common import CAUSE_OF, bring_about, roomy_deadline, roomy_ttl, run_to, short_deadline

_DAY = 24 * 3600


@case(
    "deadline-is-enforced",
    needs=[Feature.DEADLINE],
    slow=True,
    premise=[Premise.DEADLINE_PASSED],
    variants={
        # It must pass after the last pod has started, or that start would wake the operator.
        "running": Variant(job=JobRequest(roomy_deadline), premise=[Premise.STARTED_BEFORE_DEADLINE]),
        "pending": Variant(
            Feature.PENDING_PODS, job=JobRequest(short_deadline, held=True), premise=[Premise.REPLICA_WAITED]
        ),
    },
)
def test_deadline_passes(trial: Trial) -> None:
    """A job that nothing touches fails at its deadline."""
    job = trial.submit()
    job.ends("failed", extra_seconds=job.trace.shape.options.deadline or 0)


@case(
    "failure-needs-a-cause",
    "deadline-is-enforced",
    needs=[Feature.DEADLINE, Feature.SUSPEND],
    slow=True,
    job=JobRequest(roomy_deadline, suspend=True),
    premise=[Action.RESUME, Premise.STEPS_BEFORE_DEADLINE, Premise.DEADLINE_PASSED],
)
def test_deadline_waits_for_resumption(trial: Trial) -> None:
    """The time that a job spends suspended does not count towards its deadline."""
    job, deadline = trial.submit(), trial.timeouts.roomy_deadline
    job.is_suspended()
    job.outlives(deadline + 1)
    job.stays_as_it_is()
    job.resume()
    job.ends("failed", extra_seconds=deadline)


@case(
    "deadline-is-enforced",
    "failure-needs-a-cause",
    needs=[Feature.DEADLINE, Feature.NAME_REUSE],
    slow=True,
    job=JobRequest(roomy_deadline, workers=1),
    premise=[Action.DELETE_JOB, Premise.STEPS_BEFORE_DEADLINE, Premise.SECOND_JOB, Premise.DEADLINE_PASSED],
)
def test_deadline_of_a_recreated_job(trial: Trial) -> None:
    """A job's deadline is its own, not that of a deleted job of the same name."""
    old = trial.submit()
    old.gets_pods()  # a job that the operator has not started has no timer to leave behind
    old.runs_for(trial.timeouts.short_timer)
    old.delete()
    trial.submit().ends("failed", extra_seconds=trial.timeouts.roomy_deadline)


@case(
    "ttl-is-enforced",
    "ttl-is-not-early",
    "deleted-job-leaves-no-pods",
    needs=[Feature.TTL],
    slow=True,
    job=JobRequest(workers=1),
    variants={
        **{
            outcome: Variant(
                job=JobRequest(roomy_ttl), premise=[CAUSE_OF[outcome], Premise.SETTLED_BEFORE_TTL], outcome=outcome
            )
            for outcome in OUTCOMES
        },
        "zero": Variant(job=JobRequest(ttl=0), premise=[Premise.WORK_SUCCEEDED], outcome="succeeded"),
    },
)
def test_ttl_passes(trial: Trial, outcome: Outcome) -> None:
    """A finished job that nothing touches is deleted one TTL after its end, not after its start."""
    job = trial.submit()
    ttl = job.trace.shape.options.ttl or 0
    job.wait_until_running()
    job.runs_for(ttl / 2)
    bring_about(job, outcome)
    job.reports(outcome)
    if ttl:
        job.stays_as_it_is()
    job.expires()


@case(
    "ttl-is-not-early",
    "cleanup-removes-pods",
    needs=[Feature.TTL],
    job=JobRequest(support=True, ttl=_DAY),
    premise=[Premise.PODS_RAN, Action.EXIT],
    variants={
        "cleanup-default": Variant(outcome="succeeded"),
        "cleanup-running": Variant(Feature.CLEANUP_RUNNING, job=JobRequest(cleanup="running"), outcome="failed"),
        "cleanup-all": Variant(Feature.CLEANUP_ALL, job=JobRequest(cleanup="all"), outcome="succeeded"),
    },
)
def test_ttl_is_far_off(trial: Trial, outcome: Outcome) -> None:
    """A job with a TTL of a day gets its final status and its clean-up without waiting for that."""
    run_to(trial.submit(), outcome)


@case(
    "ttl-is-not-early",
    "operator-survives",
    needs=[Feature.TTL, Feature.SUSPEND],
    slow=True,
    job=JobRequest(workers=1, ttl=0, suspend=False),
    premise=[Action.SUSPEND, Action.RESUME],
)
def test_suspended_job_has_no_ttl_yet(trial: Trial) -> None:
    """A suspended job has not finished, so its TTL does not run."""
    job = trial.submit()
    job.wait_until_running()
    job.suspend()
    job.is_suspended()
    job.stays_as_it_is()
    job.resume()
    job.is_resumed()


TIMELY = (Action.OPERATOR_STOPPED, Premise.WORK_BEFORE_DEADLINE, Premise.DEADLINE_PASSED)


@case(
    "timely-work-beats-the-deadline",
    needs=[Feature.DEADLINE],
    job=JobRequest(roomy_deadline, workers=1),
    premise=TIMELY,
    company=Company.SIGKILL,
    slow=True,
)
def test_work_ends_in_time_during_outage(trial: Trial) -> None:
    """A job that beat its deadline gets one verdict, even if its operator comes back only after the deadline."""
    finish_during_outage(trial).ends(None)


@case(
    "timely-work-beats-the-deadline",
    needs=[Feature.DEADLINE, Feature.TIMELY_WORK],
    job=JobRequest(roomy_deadline, support=True, others="every-role"),
    premise=TIMELY,
    company=Company.SIGKILL,
    slow=True,
)
def test_timely_work_succeeds(trial: Trial) -> None:
    """A job that beat its deadline has succeeded, although its support roles ran on past it."""
    finish_during_outage(trial).ends("succeeded")


def finish_during_outage(trial: Trial) -> Job:
    trial.await_company()
    job = trial.submit()
    job.wait_until_running()
    with trial.operator_down():
        job.finish_work()
        job.release_verdict()
        job.outlives(trial.timeouts.roomy_deadline + 2)
    return job
