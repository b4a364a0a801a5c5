from conformance.api import Action, Feature, JobRequest, Level, Outcome, Premise, Requirement, Trial, Variant, case
from conformance.cases.common import EACH_OUTCOME, bring_about, keeping_pods, roomy_deadline, run_to

FINAL = ("verdict-is-final", "verdicts-exclude-each-other", "events-agree-with-the-verdict")


@case(
    *FINAL,
    needs=[Feature.DEADLINE],
    slow=True,
    job=JobRequest(roomy_deadline, workers=1),
    premise=[Premise.WORK_BEFORE_DEADLINE, Premise.DEADLINE_PASSED],
)
def test_deadline_passes_after_success(trial: Trial) -> None:
    """A job that beat its deadline stays successful once the deadline has passed."""
    job = trial.submit()
    run_to(job, "succeeded")
    job.outlives(trial.timeouts.roomy_deadline + 1)
    job.annotate()
    job.stays_as_it_is()


@case(
    *FINAL,
    "counts-are-kept",
    level=Level.CORE,
    slow=True,
    job=JobRequest(keeping_pods, support=True, others="every-role"),
    premise=[Premise.REPLICA_OUTLIVED_DECISION],
    variants={
        "succeeded": Variant(applies=[Requirement.BYSTANDER], outcome="succeeded"),
        "failed": Variant(applies=[Requirement.SECOND_REPLICA], outcome="failed"),
    },
)
def test_contrary_exit_after_verdict(trial: Trial, outcome: Outcome) -> None:
    """Replicas that outlive the verdict cannot change it, however they end."""
    job = trial.submit()
    job.wait_until_running()
    if outcome == "succeeded":
        job.exit_in_turn(job.deciders)
    else:
        bring_about(job, outcome)
    job.reports(outcome)
    job.exit_in_turn(job.replicas, int(outcome == "succeeded"))
    job.stays_as_it_is()


@case(
    *FINAL,
    "counts-are-kept",
    "finished-job-starts-no-pods",
    needs=[Feature.POD_COLLECTION],
    premise=[Premise.POD_COLLECTED],
    variants=EACH_OUTCOME,
)
def test_pods_are_collected_after_verdict(trial: Trial, outcome: Outcome) -> None:
    """A finished job keeps its verdict and its counts when its pods are garbage-collected."""
    job = trial.submit()
    run_to(job, outcome)
    job.collect_finished_pods()
    job.stays_as_it_is()


@case(
    "completion-time-is-final",
    "finished-status-is-frozen",
    needs=[Feature.CONCURRENT_WRITERS],
    premise=[Action.ANNOTATE, Premise.STEPS_FOLLOW_VERDICT],
)
def test_finished_job_is_annotated(trial: Trial) -> None:
    """Waking a finished job rewrites nothing."""
    job = trial.submit()
    run_to(job, "succeeded")
    job.stays_as_it_is()
    job.annotate()
    job.stays_as_it_is()


@case(
    "finished-job-starts-no-pods",
    "finished-work-is-not-rerun",
    *FINAL,
    level=Level.CORE,
    slow=True,
    job=JobRequest(keeping_pods, support=True),
    premise=[Premise.POD_COLLECTED],
    variants=EACH_OUTCOME,
)
def test_children_are_deleted_after_verdict(trial: Trial, outcome: Outcome) -> None:
    """Whatever becomes of a finished job's pods, Jobs, Services and other children, nothing runs again."""
    job = trial.submit()
    run_to(job, outcome)
    job.delete_children()


@case(
    "finished-job-starts-no-pods",
    *FINAL,
    needs=[Feature.SUSPEND],
    job=JobRequest(suspend=False),
    premise=[Action.SUSPEND, Action.RESUME, Premise.STEPS_FOLLOW_VERDICT],
    variants=EACH_OUTCOME,
)
def test_finished_job_is_suspended(trial: Trial, outcome: Outcome) -> None:
    """A queue that suspends and resumes a job which has just finished does not bring it back to life."""
    job = trial.submit()
    run_to(job, outcome)
    job.suspend()
    trial.await_catching_up(job)
    job.resume()
    job.stays_as_it_is()
