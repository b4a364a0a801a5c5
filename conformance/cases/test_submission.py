"""Jobs whose work is submitted: to an HTTP API in one of their pods, or by a program that makes the first pod."""

from conformance.api import Action, Company, Feature, Goal, Outcome, Premise, Requirement, Trial, case
from conformance.cases.common import EACH_OUTCOME, bring_about, run_to

FOLLOWED = ("reaches-a-verdict", "failure-needs-a-cause", "success-needs-finished-work", "state-field-agrees")


@case(*FOLLOWED, needs=[Feature.WORK_API], slow=True, premise=[Action.SILENCE_API], variants=EACH_OUTCOME)
def test_work_api_is_unreachable(trial: Trial, outcome: Outcome) -> None:
    """An API that does not answer for a while says nothing about the work, which meanwhile ends."""
    job = trial.submit()
    job.wait_until_running()
    with job.workers[0].api_silent():
        job.stays_as_it_is()
        bring_about(job, outcome)
        job.stays_as_it_is()
    job.ends(outcome)


@case("success-needs-finished-work", "lost-pod-is-handled", needs=[Feature.WORK_API], premise=[Action.STOP_WORK])
def test_work_is_stopped(trial: Trial) -> None:
    """Work that a user stops has not succeeded. It is run again, or the job ends."""
    job = trial.submit()
    job.wait_until_running()
    job.workers[0].stop_work()
    if job.gets_over_loss(job.workers[0]):
        run_to(job, "succeeded")
    else:
        job.ends("failed")


@case(
    "hosted-work-is-submitted-once",
    needs=[Feature.WORK_API],
    company=Company.SIGKILL,
    premise=[Action.OPERATOR_STOPPED, Premise.WORK_SUCCEEDED],
)
def test_operator_restart_after_submission(trial: Trial) -> None:
    """A restarted operator finds the work that it had submitted."""
    job = trial.submit()
    job.wait_until_running()
    trial.restart_operator()
    job.stays_as_it_is()
    job.succeeds()


@case(
    *FOLLOWED,
    "hosted-work-is-submitted-once",
    needs=[Feature.SUBMITTER],
    slow=True,
    applies=[Requirement.SUBMITTER_POD],
    premise=[Action.DELETE_SUBMITTER],
)
def test_submitter_is_lost(trial: Trial) -> None:
    """The work runs on without the pod that submitted it. The job follows it to its end, or fails."""
    job = trial.submit()
    job.wait_until_running()
    job.delete_submitter()
    job.stays_as_it_is()
    if not job.is_decided:
        job.finish_work()
    job.ends(None, extra_seconds=trial.timeouts.backoff + trial.contract.terms.submitter_grace)


@case(*FOLLOWED, "work-outlives-its-submitter", needs=[Feature.SUBMITTER], slow=True, premise=[Action.EXIT_SUBMITTER])
def test_submitter_exits_early(trial: Trial) -> None:
    """The submitter exits with 0 while the work runs. That is no success: the job follows the work, or fails."""
    job = trial.submit()
    job.wait_until_running()
    job.exit_submitter()
    job.runs_on_for(trial.contract.terms.submitter_timeout)
    job.stays_as_it_is()
    if not job.is_decided:
        job.finish_work()
    job.ends(None, extra_seconds=trial.timeouts.backoff + trial.contract.terms.submitter_grace)


@case(*FOLLOWED, needs=[Feature.SUBMITTER], slow=True, premise=[Action.HANG_SUBMITTER], variants=EACH_OUTCOME)
def test_submitter_hangs(trial: Trial, outcome: Outcome) -> None:
    """A job whose work has ended says so, although its submitter never exits."""
    job = trial.submit()
    job.wait_until_running()
    job.hang_submitter()
    bring_about(job, outcome)
    job.ends(outcome, extra_seconds=trial.contract.terms.submitter_grace)


@case(
    "replicas-are-started",
    "success-needs-finished-work",
    needs=[Feature.FAILED_SUBMISSION],
    slow=True,
    premise=[Premise.PODS_DENIED, Action.ALLOW_PODS],
)
def test_submission_fails(trial: Trial) -> None:
    """A job whose first pod is denied fails, or starts once it can. It does not wait for ever."""
    trial.deny_pods()
    job = trial.submit()
    trial.await_catching_up(job)
    trial.allow_pods()
    job.reaches(Goal.STARTED_OR_FINISHED, extra_seconds=2 * trial.timeouts.backoff)
    if job.is_decided:
        job.ends("failed")
    else:
        run_to(job, "succeeded")
