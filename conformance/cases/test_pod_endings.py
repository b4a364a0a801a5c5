"""The ways in which a pod ends, or never starts, other than by its main container's own exit."""

from contextlib import nullcontext
from typing import get_args

from conformance.api import (
    RESTART_FEATURES,
    Action,
    AddedContainerKill,
    Company,
    Eviction,
    Feature,
    Job,
    JobRequest,
    Level,
    LostNode,
    NodeLoss,
    Outcome,
    PodDeletion,
    PodFailure,
    Preemption,
    Premise,
    Replica,
    Requirement,
    Trial,
    Variant,
    case,
)
from conformance.cases.common import EACH_OUTCOME, KILLED, run_to, runs_on_or_ends, short_deadline

LOSS = ("lost-pod-is-handled", "success-needs-finished-work")


def start_all_but_one(job: Job) -> Replica:
    job.gets_pods()
    victim = job.fatal_workers[-1]
    for replica in job.replicas:
        if replica.id != victim.id and replica.is_live:
            replica.await_running()
    return victim


@case(
    "reaches-a-verdict",
    "success-needs-finished-work",
    "retryable-failure-is-retried",
    level=Level.CORE,
    job=JobRequest(init_container=True),
    premise=[Action.EXIT_INIT, Premise.REPLICA_FAILED],
    variants={
        "never": Variant(),
        **{
            mode: Variant(RESTART_FEATURES[mode], job=JobRequest(restart=mode), slow=True)
            for mode in ("in-place", "replace")
        },
    },
)
def test_init_container_fails(trial: Trial) -> None:
    """A failed init container is its replica's failure, although the main container has no exit code."""
    job = trial.submit()
    victim = start_all_but_one(job)
    victim.fail_init()
    if job.trace.shape.options.restart == "never":
        job.ends("failed")
    else:
        victim.is_retried()
        run_to(job, "succeeded")


@case(
    "retries-stop-at-the-limit",
    needs=[Feature.RESTART_IN_PLACE, Feature.RETRY_LIMIT],
    slow=True,
    job=JobRequest(restart="in-place", retry_limit=1, init_container=True),
    premise=[Action.EXIT_INIT, Premise.RETRIES_USED_UP],
)
def test_init_container_keeps_failing(trial: Trial) -> None:
    """Restarts of an init container use up the retry limit, although the pod stays Pending."""
    job = trial.submit()
    victim = start_all_but_one(job)
    for _ in range((trial.contract.failures_that_end(job.trace.shape) or 1) - 1):
        victim.fail_init()
        victim.is_retried()
    victim.fail_init()
    job.ends("failed", extra_seconds=trial.timeouts.backoff)


@case(
    "failure-needs-a-cause",
    "reaches-a-verdict",
    needs=[Feature.SIDECARS],
    job=JobRequest(workers=1, native_sidecar=True),
    variants=EACH_OUTCOME,
)
def test_native_sidecar_is_stopped(trial: Trial, outcome: Outcome) -> None:
    """A native sidecar ends with 143 once the main container has ended, and that says nothing about the work."""
    run_to(trial.submit(), outcome)


@case(
    "success-needs-finished-work",
    "failure-needs-a-cause",
    "reaches-a-verdict",
    needs=[Feature.SIDECARS],
    job=JobRequest(workers=1, others="required", sidecar=True),
    premise=[Action.EXIT_SIDECAR, Premise.REPLICA_FAILED],
)
def test_second_container_fails(trial: Trial) -> None:
    """A pod fails if any of its containers does, unless the contract lets the main one decide."""
    job = trial.submit()
    job.wait_until_running()
    victim = job.fatal_workers[-1]
    victim.fail_sidecar()
    victim.exit_if_live(0)
    job.ends("succeeded" if trial.contract.main_container_decides else "failed")


@case(
    *LOSS,
    needs=[Feature.POD_LOSS, Feature.PENDING_PODS],
    slow=True,
    job=JobRequest(workers=1, others="required", held=True, hindrance="wrong-node"),
    premise=[Action.REJECT_POD],
)
def test_node_rejects_pod(trial: Trial) -> None:
    """A pod that its kubelet rejects has failed with no container status. It is replaced, or the job fails."""
    job = trial.submit()
    job.gets_pods()
    victim = job.fatal_workers[-1]
    victim.release()
    if job.gets_over_loss(victim):
        job.is_up_to_date()
    else:
        job.ends("failed")


@case(
    "success-needs-finished-work",
    "lost-pod-is-handled",
    "evicted-work-is-not-success",
    slow=True,
    job=JobRequest(workers=1, others="required", graceful=True),
    variants={
        "evicted": Variant(faults=[Eviction()], how="evict_pod"),
        "preempted": Variant(faults=[Preemption()], how="preempt_pod"),
        "failed-by-node": Variant(faults=[PodFailure()], how="fail_pod"),
    },
)
def test_stopped_program_exits_zero(trial: Trial, how: str) -> None:
    """A program that answers SIGTERM with exit code 0 has not done its work."""
    job = trial.submit()
    job.wait_until_running()
    victim = job.fatal_workers[-1]
    getattr(victim, how)()
    runs_on_or_ends(job, victim)


@case(
    "deleted-work-is-not-success",
    *LOSS,
    needs=[Feature.POD_LOSS],
    job=JobRequest(workers=1, others="required", graceful=True, slow_shutdown=True),
    applies=[Requirement.WORK_IN_PODS],
    premise=[Action.DELETE_POD, Action.OBEY_SIGTERM],
    slow=True,
)
def test_deleted_program_exits_zero(trial: Trial) -> None:
    """A program that saves a checkpoint once its pod is deleted, and then exits with 0, has not done its work."""
    job = trial.submit()
    job.wait_until_running()
    victim = job.fatal_workers[-1]
    victim.ignore_sigterm()
    victim.delete_pod()
    job.stays_as_it_is()
    victim.obey_sigterm(0)
    runs_on_or_ends(job, victim)


@case(
    "success-needs-finished-work",
    "replicas-are-started",
    needs=[Feature.SUSPEND],
    job=JobRequest(graceful=True, suspend=False),
    premise=[Premise.PODS_RAN, Action.SUSPEND, Action.RESUME],
)
def test_suspended_program_exits_zero(trial: Trial) -> None:
    """Pods that a suspension stops have not finished, whatever their exit code."""
    job = trial.submit()
    job.wait_until_running()
    for replica in job.replicas:
        replica.await_ready()
    job.suspend()
    job.is_suspended()
    job.resume()
    job.is_resumed()
    job.succeeds()


@case(
    *LOSS,
    "terminating-pod-is-not-active",
    slow=True,
    job=JobRequest(held=True),
    variants={loss: Variant(faults=[LostNode(loss)], loss=loss) for loss in get_args(NodeLoss)},
)
def test_node_is_lost(trial: Trial, loss: NodeLoss) -> None:
    """A pod on a lost node never reports an exit. Once it is given up, it is replaced or the job fails."""
    job = trial.submit()
    victim = start_all_but_one(job)
    victim.lose_node(loss)
    runs_on_or_ends(job, victim)


@case(
    "lost-work-is-not-rerun",
    "lost-pod-is-handled",
    needs=[Feature.LOSS_IS_FINAL],
    faults=[PodDeletion(force=True)],
    job=JobRequest(workers=1, others="required"),
    slow=True,
)
def test_lost_work_stays_lost(trial: Trial) -> None:
    """The pod of a job that allows no retry vanishes in mid-work. The job fails, and its work does not start again."""
    job = trial.submit()
    job.wait_until_running()
    victim = job.fatal_workers[-1]
    victim.delete_pod(force=True)
    runs_on_or_ends(job, victim)


@case(
    "running-needs-a-started-pod",
    "success-needs-finished-work",
    needs=[Feature.PENDING_PODS],
    premise=[Premise.REPLICA_WAITED],
    variants={each: Variant(job=JobRequest(hindrance=each)) for each in ("missing-image", "missing-secret")},
)
def test_container_never_starts(trial: Trial) -> None:
    """A job whose pods have a node and cannot start is not running. It waits, or fails."""
    job = trial.submit()
    job.cannot_start()
    job.stays_as_it_is()


@case(
    "deadline-is-enforced",
    needs=[Feature.PENDING_PODS, Feature.DEADLINE],
    slow=True,
    job=JobRequest(short_deadline, hindrance="missing-image"),
    premise=[Premise.REPLICA_WAITED, Premise.DEADLINE_PASSED],
)
def test_deadline_passes_without_an_image(trial: Trial) -> None:
    """A job whose image never arrives fails at its deadline."""
    trial.submit().ends("failed", extra_seconds=trial.timeouts.short_timer)


@case(
    "running-ends-with-the-last-pod",
    "stopped-pod-is-not-active",
    needs=[Feature.PENDING_PODS],
    slow=True,
    job=JobRequest(workers=1, others="required", held=True),
    variants={
        "after-a-loss": Variant(Feature.POD_LOSS, premise=[Action.DELETE_POD], unseen=False),
        # Only an operator that is down is sure not to see the pod fail.
        "after-an-unseen-loss": Variant(
            Feature.POD_LOSS, premise=[Action.OPERATOR_STOPPED, Action.DELETE_POD], company=Company.SIGKILL, unseen=True
        ),
        **{
            mode: Variant(
                RESTART_FEATURES[mode],
                job=JobRequest(restart=mode),
                premise=[Premise.FAILURE_WAS_RETRYABLE],
                unseen=False,
            )
            for mode in ("replace", "by-exit-code")
        },
    },
)
def test_replacement_stays_pending(trial: Trial, unseen: bool) -> None:
    """A job whose only pod waits for a node again is not running, and says Running once that pod does."""
    job = trial.submit()
    job.wait_until_running()
    victim = job.fatal_workers[-1]
    if job.trace.shape.options.restart == "never":
        with trial.operator_down() if unseen else nullcontext():
            victim.delete_pod(force=unseen)
        if not job.gets_over_loss(victim):
            return job.ends("failed")
    else:
        victim.exit(KILLED)
        victim.is_retried()
    job.await_deleted_pods()
    job.is_up_to_date()
    return run_to(job, "succeeded")


@case(
    "lost-pod-is-handled",
    "success-needs-finished-work",
    job=JobRequest(workers=1, others="required"),
    variants={
        name: Variant(faults=[AddedContainerKill(code)], code=code)
        for name, code in (("alone", 0), ("with-the-program", KILLED))
    },
)
def test_added_container_is_killed(trial: Trial, code: int) -> None:
    """A container that the operator added dies before it reports. The job does not wait for that report for ever."""
    job = trial.submit()
    job.wait_until_running()
    victim = job.fatal_workers[-1]
    victim.inject(AddedContainerKill(code), victim.await_ready())
    if job.gets_over_loss(victim):
        job.wait_until_running()
        job.finish_work()
    job.ends(None)
