from conformance.api import (
    Action,
    Company,
    Feature,
    Goal,
    JobRequest,
    Level,
    Outcome,
    Premise,
    Requirement,
    Trial,
    Variant,
    case,
)
from conformance.cases.common import EACH_OUTCOME, bring_about, run_to


@case(
    "reaches-a-verdict",
    "failure-needs-a-cause",
    level=Level.CORE,
    premise=[Premise.PODS_RAN, Premise.WORK_SUCCEEDED],
    variants={
        "one-worker": Variant(job=JobRequest(workers=1, others="required")),
        "every-role": Variant(job=JobRequest(workers=3, support=True, others="every-role")),
    },
)
def test_all_succeed(trial: Trial) -> None:
    """A job whose work all exits with 0 succeeds."""
    run_to(trial.submit(), "succeeded")


@case(
    "reaches-a-verdict",
    "failure-needs-a-cause",
    level=Level.CORE,
    job=JobRequest(support=True),
    applies=[Requirement.SUPPORT_ROLE],
    premise=[Premise.SUPPORT_EXITED, Premise.REPLICA_FAILED],
    variants={"first": Variant(victim=0), "last": Variant(victim=-1)},
)
def test_support_fails(trial: Trial, victim: int) -> None:
    """A dead scheduler or parameter server fails the job, unless the contract tolerates it."""
    job = trial.submit()
    job.wait_until_running()
    job.support[victim].exit(1)
    if job.support[victim].is_fatal:
        job.ends("failed")
    else:
        job.stays_unfinished()
        job.succeeds()


@case(
    "reaches-a-verdict",
    needs=[Feature.PENDING_PODS],
    company=Company.SIGKILL,
    job=JobRequest(workers=1, held=True),
    applies=[Requirement.WORK_IN_PODS],
    premise=[Premise.REPLICA_WAITED, Action.OPERATOR_STOPPED],
    variants=EACH_OUTCOME,
)
def test_ends_before_seen_running(trial: Trial, outcome: Outcome) -> None:
    """A job can be over before its operator has seen a pod run."""
    job = trial.submit()
    job.gets_pods()
    with trial.operator_down():
        for replica in job.replicas:
            replica.release()
        bring_about(job, outcome)
    job.ends(outcome)


@case(
    "lost-pod-is-handled",
    "success-needs-finished-work",
    needs=[Feature.POD_LOSS],
    slow=True,
    variants={
        "worker-deleted": Variant(premise=[Action.DELETE_POD], how="delete_pod", of_support=False),
        "worker-evicted": Variant(premise=[Action.EVICT_POD], how="evict_pod", of_support=False),
        "worker-failed-by-node": Variant(premise=[Action.FAIL_POD], how="fail_pod", of_support=False),
        "support-deleted": Variant(
            job=JobRequest(support=True),
            applies=[Requirement.SUPPORT_ROLE],
            premise=[Action.DELETE_POD],
            how="delete_pod",
            of_support=True,
        ),
    },
)
def test_live_pod_is_lost(trial: Trial, how: str, of_support: bool) -> None:
    """A replica that loses its pod gets another, or the job fails."""
    job = trial.submit()
    job.wait_until_running()
    victim = job.support[0] if of_support else job.fatal_workers[0]
    getattr(victim, how)()
    if job.gets_over_loss(victim):
        run_to(job, "succeeded")
    else:
        job.ends("failed")


@case("reaches-a-verdict", needs=[Feature.SIDECARS], job=JobRequest(workers=1, sidecar=True), variants=EACH_OUTCOME)
def test_sidecar_lingers(trial: Trial, outcome: Outcome) -> None:
    """A sidecar that exits with 0 after the main container does not change the result."""
    job = trial.submit()
    job.wait_until_running()
    bring_about(job, outcome)
    job.stays_as_it_is()
    for worker in job.workers:
        if not worker.is_live:
            worker.exit_sidecar()
    job.ends(outcome)


@case(
    "reaches-a-verdict",
    "completion-time-is-set",
    needs=[Feature.MAIN_CONTAINER_DECIDES],
    job=JobRequest(workers=1, sidecar=True),
    variants=EACH_OUTCOME,
)
def test_sidecar_never_exits(trial: Trial, outcome: Outcome) -> None:
    """The main container's exit ends the job, although its pod stays Running."""
    job = trial.submit()
    job.wait_until_running()
    trial.await_catching_up(job)  # or a pass that is still queued sees the exit, although nothing announces it
    run_to(job, outcome)


@case(
    "resize-is-followed",
    "success-needs-finished-work",
    needs=[Feature.RESIZE],
    premise=[Action.RESIZE, Premise.WORK_SUCCEEDED],
    variants={
        "up": Variant(job=JobRequest(workers=2), change=1),
        "down": Variant(job=JobRequest(workers=3), change=-1),
    },
)
def test_resize(trial: Trial, change: int) -> None:
    """After a resize the job runs, and waits for, the workers that its spec now names."""
    job = trial.submit()
    job.wait_until_running()
    job.resize(job.trace.shape.roles[job.workers[-1].id.role] + change)
    job.reaches(Goal.RESIZED)
    job.await_deleted_pods()
    run_to(job, "succeeded")


@case("reaches-a-verdict", needs=[Feature.CONCURRENT_WRITERS], premise=[Action.ANNOTATE], variants=EACH_OUTCOME)
def test_second_writer(trial: Trial, outcome: Outcome) -> None:
    """Another client that keeps annotating the job costs it no status update."""
    job = trial.submit()
    with job.being_annotated():
        job.wait_until_running()
        bring_about(job, outcome)
    job.ends(outcome)


@case(
    "replicas-are-started",
    "reaches-a-verdict",
    needs=[Feature.LONG_NAMES],
    job=JobRequest(support=True, others="every-role", longest_name=True),
    premise=[Premise.WORK_SUCCEEDED],
)
def test_longest_name(trial: Trial) -> None:
    """A job with the longest name that the API accepts runs like any other."""
    job = trial.submit()
    if len(job.deciders) == len(job.workers):
        return run_to(job, "succeeded")
    # The other workers may wait for ever to find their master, by a name that the operator has made too long.
    job.gets_pods()
    job.exit_together(job.deciders)
    return job.ends("succeeded")
