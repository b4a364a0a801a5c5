from contextlib import nullcontext

from conformance.api import (
    OUTCOMES,
    Action,
    Company,
    Feature,
    Goal,
    JobRequest,
    LeaderChange,
    Outcome,
    Premise,
    Requirement,
    Trial,
    Variant,
    case,
)
from conformance.cases.common import bring_about, run_to

NO_RERUN = ("finished-work-is-not-rerun", "failure-needs-a-cause", "exits-are-counted")


@case(
    *NO_RERUN,
    needs=[Feature.POD_COLLECTION],
    job=JobRequest(workers=3),
    applies=[Requirement.SPARE_WORKER],
    premise=[Premise.WORKER_FINISHED_EARLY, Action.REMOVE_POD],
    variants={
        "once-counted": Variant(unseen=False),
        "unseen": Variant(premise=[Action.OPERATOR_STOPPED], unseen=True, company=Company.SIGKILL),
    },
)
def test_finished_pod_is_collected(trial: Trial, unseen: bool) -> None:
    """A worker stays finished when its pod is garbage-collected."""
    job = trial.submit()
    job.wait_until_running()
    worker = job.spare_worker
    with trial.operator_down() if unseen else nullcontext():
        worker.exit(0)
        worker.remove_pod()
    job.stays_as_it_is()
    job.succeeds()


@case(
    *NO_RERUN,
    "reaches-a-verdict",
    needs=[Feature.POD_COLLECTION],
    company=Company.SIGKILL,
    job=JobRequest(workers=1),
    premise=[Action.OPERATOR_STOPPED, Premise.WORK_SUCCEEDED, Action.REMOVE_POD],
)
def test_deciding_pods_are_collected_unseen(trial: Trial) -> None:
    """A job has succeeded, although the pods that did its work were gone before its operator looked."""
    job = trial.submit()
    job.wait_until_running()
    with trial.operator_down():
        job.finish_work()
        job.collect_finished_pods()
    job.ends("succeeded")


@case(
    *NO_RERUN,
    needs=[Feature.CHILD_COLLECTION],
    job=JobRequest(workers=3),
    applies=[Requirement.CHILD_JOBS, Requirement.SPARE_WORKER],
    premise=[Premise.WORKER_FINISHED_EARLY, Action.REMOVE_CHILD],
)
def test_finished_child_is_collected(trial: Trial) -> None:
    """A worker stays finished when the child Job that ran it is deleted."""
    job = trial.submit()
    job.wait_until_running()
    worker = job.spare_worker
    worker.exit(0)
    worker.remove_child()
    job.stays_as_it_is()
    job.succeeds()


@case(
    *NO_RERUN,
    "replicas-are-started",
    needs=[Feature.RESTART_BY_REPLACEMENT],
    slow=True,
    job=JobRequest(workers=3, restart="replace"),
    applies=[Requirement.RETRY_SCOPE, Requirement.SPARE_WORKER],
    premise=[Premise.WORKER_FINISHED_EARLY, Premise.FAILURE_WAS_RETRYABLE],
)
def test_retry_beside_finished_worker(trial: Trial) -> None:
    """A retry runs again what the contract says: the failed replica alone, or the whole job."""
    job = trial.submit()
    job.wait_until_running()
    job.spare_worker.exit(0)
    victim = next(worker for worker in job.fatal_workers if worker.is_live)
    victim.exit(1)
    victim.is_retried()
    job.wait_until_running()
    job.succeeds()


@case(
    "finished-work-is-not-rerun",
    needs=[Feature.PENDING_PODS],
    job=JobRequest(workers=3, held=True),
    applies=[Requirement.SPARE_WORKER],
    premise=[Premise.WORKER_FINISHED_EARLY, Premise.REPLICA_WAITED],
)
def test_worker_finishes_while_others_are_pending(trial: Trial) -> None:
    """A worker that succeeds before its peers have a node is not started again."""
    job = trial.submit()
    job.gets_pods()
    worker = job.spare_worker
    for replica in job.workers:
        if replica.id.role != worker.id.role:
            replica.release()  # a worker's init container may wait for its master
    worker.exit(0)
    job.stays_as_it_is()
    job.succeeds()


@case(
    "finished-work-is-not-rerun",
    "exits-are-counted",
    needs=[Feature.SUSPEND, Feature.SUSPEND_KEEPS_PROGRESS],
    job=JobRequest(workers=3, suspend=False),
    applies=[Requirement.SPARE_WORKER],
    premise=[Premise.WORKER_FINISHED_EARLY, Action.SUSPEND, Action.RESUME],
)
def test_suspension_keeps_progress(trial: Trial) -> None:
    """A worker that succeeded before a suspension is not run again after it."""
    job = trial.submit()
    job.wait_until_running()
    job.spare_worker.exit(0)
    job.suspend()
    job.is_suspended()
    job.resume()
    job.is_resumed()
    job.succeeds()


@case(
    "success-needs-finished-work",
    "failure-needs-a-cause",
    "deleted-job-leaves-no-pods",
    needs=[Feature.NAME_REUSE],
    premise=[Action.DELETE_JOB, Premise.SECOND_JOB, Premise.JOBS_ACCEPTED],
    variants={"while-running": Variant(first=None), **{f"after-it-{o}": Variant(first=o) for o in OUTCOMES}},
)
def test_delete_and_recreate(trial: Trial, first: Outcome | None) -> None:
    """A new job inherits nothing from a deleted one of the same name."""
    old = trial.submit()
    old.wait_until_running()
    if first:
        bring_about(old, first)
        old.reports(first)
    old.delete()
    new = trial.submit()
    old.reaches(Goal.PODS_GONE, extra_seconds=trial.timeouts.backoff)
    new.gets_pods(extra_seconds=trial.timeouts.backoff)
    run_to(new, "failed" if first == "succeeded" else "succeeded")


@case(
    "one-pod-per-replica",
    "reaches-a-verdict",
    faults=[LeaderChange()],
    slow=True,
    job=JobRequest(workers=3),
    premise=[Premise.WORK_SUCCEEDED],
)
def test_leader_change(trial: Trial) -> None:
    """A second replica of the operator stands by, and then carries on where the leader died."""
    with trial.during(LeaderChange()):
        job = trial.submit()
        job.wait_until_running()
        if job.has_spare_worker:
            job.spare_worker.exit(0)
    job.succeeds()
