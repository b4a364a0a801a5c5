"""A job under the real Kueue. test_queueing.py plays that part itself, for any kind of job."""

from conformance.api import (
    Action,
    Feature,
    Job,
    JobRequest,
    Outcome,
    Premise,
    Requirement,
    RivalWorkload,
    Trial,
    case,
)
from conformance.cases.common import EACH_OUTCOME, bring_about, start_all_but_the_last

QUEUED = JobRequest(support=True, queued=True, suspend=True)


def admitted(trial: Trial) -> Job:
    with trial.during(RivalWorkload()):
        return trial.submit()


def runs(job: Job) -> None:
    job.is_resumed()
    job.holds_its_quota()


@case(
    "pods-stay-within-the-quota",
    "admitted-job-is-resumed",
    "replicas-are-started",
    "placement-reaches-the-pods",
    faults=[RivalWorkload()],
    job=QUEUED,
    premise=[Action.RESUME, Premise.PODS_RAN],
)
def test_kueue_admits_job(trial: Trial) -> None:
    """A job runs nothing while its queue is full, and starts where Kueue places it once there is room."""
    with trial.during(RivalWorkload()):
        job = trial.submit()
        job.stays_as_it_is()
        job.gives_up_its_quota()
    runs(job)


@case(
    "pods-stay-within-the-quota",
    "inactive-once-suspended",
    "quota-is-given-back",
    faults=[RivalWorkload()],
    job=QUEUED,
    slow=True,
    premise=[Action.SUSPEND, Premise.WORK_SUCCEEDED],
)
def test_kueue_preempts_job(trial: Trial) -> None:
    """A job that is pre-empted stops its pods before its quota goes to the rival, and runs again after that."""
    runs(job := admitted(trial))
    with trial.during(RivalWorkload()):
        job.gives_up_its_quota()
        job.is_suspended()
    runs(job)
    job.succeeds()


@case(
    "replicas-are-started",
    "failure-needs-a-cause",
    "admitted-job-is-resumed",
    faults=[RivalWorkload()],
    job=QUEUED,
    slow=True,
    premise=[Action.SUSPEND, Premise.WORK_SUCCEEDED],
)
def test_kueue_readmits_job_at_once(trial: Trial) -> None:
    """The rival is withdrawn as soon as the job is suspended. The job gets all its pods again, and does not fail."""
    runs(job := admitted(trial))
    with trial.during(RivalWorkload()):
        pass
    job.stays_as_it_is()
    runs(job)
    job.succeeds()


@case(
    "pods-ready-is-true",
    "queue-learns-of-ready-pods",
    needs=[Feature.PENDING_PODS],
    faults=[RivalWorkload()],
    job=QUEUED | JobRequest(held=True),
    applies=[Requirement.SECOND_REPLICA],
    premise=[Premise.REPLICA_WAITED, Premise.PODS_RAN],
)
def test_kueue_waits_for_every_pod(trial: Trial) -> None:
    """Kueue takes a job's pods for ready once all of them run, and not while one has no node."""
    job = admitted(trial)
    start_all_but_the_last(job)
    job.awaits_a_pod_in_its_queue()
    runs(job)


@case("finished-means-never-again", "quota-is-given-back", faults=[RivalWorkload()], job=QUEUED, variants=EACH_OUTCOME)
def test_kueue_sees_job_end(trial: Trial, outcome: Outcome) -> None:
    """A job that has ended gives its quota back."""
    runs(job := admitted(trial))
    bring_about(job, outcome)
    job.ends(outcome)
    job.gives_up_its_quota()
