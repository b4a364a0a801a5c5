from conformance.api import Action, Feature, Goal, JobRequest, Premise, Requirement, Trial, Variant, case
from conformance.cases.common import run_as_room_allows, run_to

SUSPENSION = (
    "suspension-is-reported",
    "suspended-job-runs-no-pods",
    "resumption-is-reported",
    "running-is-reported",
)


@case(
    "running-needs-a-started-pod",
    needs=[Feature.PENDING_PODS],
    job=JobRequest(support=True, others="every-role", held=True),
    premise=[Premise.REPLICA_WAITED, Premise.WORK_SUCCEEDED],
)
def test_pods_stay_pending(trial: Trial) -> None:
    """A job whose pods have no node is not running yet."""
    job = trial.submit()
    job.gets_pods()
    job.stays_as_it_is()
    for replica in job.replicas:
        replica.release()
    run_to(job, "succeeded")


@case(
    "running-needs-a-started-pod",
    "success-needs-finished-work",
    needs=[Feature.PENDING_PODS],
    slow=True,
    job=JobRequest(others="required"),
    premise=[Premise.REPLICA_WAITED],
    variants={
        "no-room": Variant(job=JobRequest(hindrance="no-room")),
        "room-for-one": Variant(
            job=JobRequest(hindrance="room-for-one"), applies=[Requirement.WORK_IN_PODS, Requirement.SECOND_REPLICA]
        ),
    },
)
def test_cluster_is_too_small(trial: Trial) -> None:
    """A job that its scheduler never admits is not running, and one that runs in part has not finished."""
    run_as_room_allows(trial.submit())


@case(
    *SUSPENSION, needs=[Feature.SUSPEND], job=JobRequest(suspend=True), premise=[Action.RESUME, Premise.WORK_SUCCEEDED]
)
def test_created_suspended(trial: Trial) -> None:
    """A job that is created suspended starts nothing until it is resumed."""
    job = trial.submit()
    job.is_suspended()
    job.stays_as_it_is()
    job.resume()
    job.is_resumed()
    job.succeeds()


@case(
    *SUSPENSION,
    needs=[Feature.SUSPEND],
    job=JobRequest(support=True, suspend=False),
    premise=[Action.SUSPEND, Action.RESUME],
    variants={
        "once": Variant(cycles=1, fails=False),
        "once-then-fails": Variant(cycles=1, fails=True),
        "three-times": Variant(cycles=3, fails=False, slow=True),
    },
)
def test_suspended_mid_run(trial: Trial, cycles: int, fails: bool) -> None:
    """A running job stops when it is suspended, and runs again when it is resumed."""
    job = trial.submit()
    job.wait_until_running()
    for _ in range(cycles):
        job.suspend()
        job.is_suspended()
        job.resume()
        job.is_resumed()
    run_to(job, "failed" if fails else "succeeded")


@case(
    "terminating-pod-is-not-active",
    needs=[Feature.TERMINATING_PODS],
    job=JobRequest(slow_shutdown=True),
    premise=[Action.IGNORE_SIGTERM, Action.DELETE_POD],
)
def test_pod_stays_terminating(trial: Trial) -> None:
    """A pod that is stuck in deletion does no work, and is not counted as active."""
    job = trial.submit()
    job.wait_until_running()
    stuck = job.workers[-1]
    stuck.ignore_sigterm()
    stuck.delete_pod()
    job.is_up_to_date()
    stuck.obey_sigterm()
    job.stays_as_it_is()


@case(
    "verdict-waits-for-terminating-pods",
    needs=[Feature.VERDICT_AFTER_TERMINATION],
    job=JobRequest(slow_shutdown=True),
    applies=[Requirement.REPLICA_AFTER_FIRST_WORKER, Requirement.FAILS_AT_ONCE],
    premise=[Action.IGNORE_SIGTERM, Premise.REPLICA_FAILED],
)
def test_pod_is_slow_to_stop(trial: Trial) -> None:
    """A failed job says so only once the pods that it stops have stopped."""
    job = trial.submit()
    job.wait_until_running()
    victim, slow = job.fatal_workers[0], job.replicas[-1]
    slow.ignore_sigterm()
    victim.exit(1)
    job.expect(Goal.PODS_STOPPED)
    job.stays_as_it_is()
    slow.obey_sigterm()
    job.ends("failed")
