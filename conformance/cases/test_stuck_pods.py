"""A pod that has ended stays Terminating for a while, wherever an operator may wait for it to go."""

from conformance.api import Action, Feature, Goal, JobRequest, Outcome, Premise, StuckPod, Trial, case
from conformance.cases.common import EACH_OUTCOME, KILLED, bring_about, retrying_in_a_new_pod


@case(
    "retryable-failure-is-retried",
    "one-pod-per-replica",
    faults=[StuckPod()],
    job=JobRequest(retrying_in_a_new_pod),
    slow=True,
    premise=[Premise.FAILURE_WAS_RETRYABLE, Premise.WORK_SUCCEEDED],
)
def test_pod_is_stuck_at_a_retry(trial: Trial) -> None:
    """A retry, of one replica or of the whole job, comes once the old pods can go."""
    job = trial.submit()
    job.wait_until_running()
    victim, other = job.fatal_workers[-1], job.replicas[0]
    with victim.stuck(), other.stuck():
        victim.exit(KILLED)
        job.stays_as_it_is()
    victim.is_retried()
    job.wait_until_running(trial.timeouts.backoff)
    job.succeeds()


@case(
    "replicas-are-started",
    "failure-needs-a-cause",
    needs=[Feature.SUSPEND],
    faults=[StuckPod()],
    job=JobRequest(suspend=False),
    slow=True,
    premise=[Action.SUSPEND, Action.RESUME, Premise.WORK_SUCCEEDED],
)
def test_pod_is_stuck_at_a_suspension(trial: Trial) -> None:
    """A job that is resumed while a stopped pod of it is still there gets all its pods in the end."""
    job = trial.submit()
    job.wait_until_running()
    with job.workers[-1].stuck():
        job.suspend()
        job.reaches(Goal.PODS_STOPPED)
        job.await_deleted_pods()
        job.stays_as_it_is()
        job.resume()
        job.stays_as_it_is()
    job.is_resumed()
    job.succeeds()


@case(
    "finalizers-come-off",
    "reaches-a-verdict",
    needs=[Feature.CLEANUP_ALL, Feature.NAME_REUSE],
    faults=[StuckPod()],
    job=JobRequest(cleanup="all"),
    variants=EACH_OUTCOME,
)
def test_pod_is_stuck_at_the_cleanup(trial: Trial, outcome: Outcome) -> None:
    """A finished job lets go of every pod that it deletes, also of one that another controller keeps."""
    job = trial.submit()
    job.wait_until_running()
    with job.workers[0].stuck():
        bring_about(job, outcome)
        job.release_verdict()
        job.stays_as_it_is()
    job.ends(outcome)
    job.leaves_no_finalizers()


@case(
    "finalizers-come-off",
    "deleted-job-leaves-no-pods",
    needs=[Feature.NAME_REUSE],
    faults=[StuckPod()],
    premise=[Action.DELETE_JOB],
)
def test_pod_is_stuck_at_the_deletion(trial: Trial) -> None:
    """A deleted job and its pods go once another controller has let go of one of them."""
    job = trial.submit()
    job.wait_until_running()
    with (victim := job.workers[0]).stuck():
        job.ask_for_deletion()
        victim.await_deletion()
        job.await_deleted_pods()
        trial.await_catching_up(job)
    job.leaves_no_finalizers()
    job.expect(Goal.PODS_GONE, extra_seconds=trial.timeouts.backoff)
