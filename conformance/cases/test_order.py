"""Jobs whose workers wait for each other, as the steps of a workflow do."""

from collections.abc import Callable
from typing import Any

from conformance.api import (
    Action,
    Company,
    Feature,
    Job,
    JobRequest,
    Premise,
    Requirement,
    Trial,
    Variant,
    case,
)
from conformance.cases.common import KILLED, retrying_in_a_new_pod, submit_unusable_job

# For each worker, those that it waits for.
ORDERS = {
    "chain": [[], [0], [1]],
    "fan-out": [[], [0], [0]],
    "fan-in": [[], [], [0, 1]],
    "diamond": [[], [0], [0], [1, 2]],
}
IN_ORDER = ("dependencies-come-first", "replicas-are-started", "each-workers-state-is-true")


def in_order(order: str, **options: Any) -> JobRequest:
    return JobRequest(depends_on=ORDERS[order], **options)


def succeed_in_turn(job: Job, *workers: int) -> None:
    """Before each exit, the operator has every chance to start a worker too early."""
    for number in workers:
        job.wait_until_running()
        job.stays_as_it_is()
        job.workers[number].exit(0)


@case(
    *IN_ORDER,
    needs=[Feature.DEPENDENCIES],
    slow=True,
    premise=[Premise.WORKER_WAITED, Premise.WORK_SUCCEEDED],
    variants={
        "chain": Variant(job=in_order("chain"), turns=(0, 1)),
        "fan-out": Variant(job=in_order("fan-out"), turns=(0,)),
        "fan-in": Variant(job=in_order("fan-in"), turns=(0, 1)),
        "diamond": Variant(job=in_order("diamond"), turns=(0, 2, 1)),
    },
)
def test_order_is_followed(trial: Trial, turns: tuple[int, ...]) -> None:
    """Each worker starts once all those that it waits for have succeeded, and no sooner."""
    job = trial.submit()
    succeed_in_turn(job, *turns)
    job.wait_until_running()
    job.succeeds()


@case(
    *IN_ORDER,
    needs=[Feature.START_ORDER, Feature.PENDING_PODS],
    slow=True,
    premise=[Premise.WORKER_WAITED, Premise.WORK_SUCCEEDED],
    variants={order: Variant(job=in_order(order, awaits_start=True, held=True)) for order in ("chain", "fan-in")},
)
def test_start_order_is_followed(trial: Trial) -> None:
    """Each worker starts once all those that it waits for are running, and no sooner."""
    job = trial.submit()
    for worker in job.workers:
        job.gets_pods()
        job.stays_as_it_is()
        worker.await_running()
    job.wait_until_running()
    job.succeeds()


@case(
    "nothing-follows-a-failure",
    "each-workers-state-is-true",
    "reaches-a-verdict",
    needs=[Feature.DEPENDENCIES],
    premise=[Premise.WORKER_WAITED, Premise.REPLICA_FAILED],
    variants={
        "chain": Variant(job=in_order("chain"), done=(), victim=0),
        "fan-in": Variant(job=in_order("fan-in"), done=(0,), victim=1),
        "diamond": Variant(job=in_order("diamond"), done=(0,), victim=1),
    },
)
def test_dependency_fails(trial: Trial, done: tuple[int, ...], victim: int) -> None:
    """A worker that waits for a failed one never runs, and the job fails without it."""
    job = trial.submit()
    succeed_in_turn(job, *done)
    job.wait_until_running()
    job.workers[victim].exit(1)
    job.ends("failed")
    job.stays_as_it_is()


def restart(trial: Trial, _: Job) -> None:
    trial.restart_operator()


def outage(trial: Trial, job: Job) -> None:
    with trial.operator_down():
        job.workers[2].exit(0)


def suspension(_: Trial, job: Job) -> None:
    job.suspend()
    job.is_suspended()
    job.resume()
    job.is_resumed()


def retry(_: Trial, job: Job) -> None:
    job.workers[2].exit(KILLED)
    job.workers[2].is_retried()


@case(
    "finished-work-is-not-rerun",
    *IN_ORDER,
    needs=[Feature.DEPENDENCIES],
    slow=True,
    job=in_order("diamond"),
    premise=[Premise.WORKER_WAITED, Premise.WORK_SUCCEEDED],
    variants={
        "restart": Variant(premise=[Action.OPERATOR_STOPPED], company=Company.SIGTERM, disturb=restart),
        "outage": Variant(premise=[Action.OPERATOR_STOPPED], company=Company.SIGKILL, disturb=outage),
        "collection": Variant(
            Feature.POD_COLLECTION, premise=[Premise.POD_COLLECTED], disturb=lambda _, job: job.collect_finished_pods()
        ),
        "suspension": Variant(
            Feature.SUSPEND_KEEPS_PROGRESS,
            job=JobRequest(suspend=False),
            premise=[Action.SUSPEND, Action.RESUME],
            disturb=suspension,
        ),
        "retry": Variant(
            job=JobRequest(retrying_in_a_new_pod),
            applies=[Requirement.RETRY_OF_ONE_REPLICA],
            premise=[Premise.FAILURE_WAS_RETRYABLE],
            disturb=retry,
        ),
    },
)
def test_order_is_disturbed(trial: Trial, disturb: Callable[[Trial, Job], None]) -> None:
    """Halfway through a diamond, no disturbance runs a finished worker again, or lets the last one start early."""
    job = trial.submit()
    succeed_in_turn(job, 0, 1)
    disturb(trial, job)
    job.wait_until_running()
    job.stays_as_it_is()
    job.succeeds()


WITH_EXIT_HANDLER = JobRequest(depends_on=[[], [0], []], exit_handler=True)
HANDLED = ("exit-handler-runs-last", "success-needs-finished-work", "each-workers-state-is-true")


@case(
    *HANDLED,
    needs=[Feature.DEPENDENCIES, Feature.EXIT_HANDLER],
    slow=True,
    job=WITH_EXIT_HANDLER,
    premise=[Premise.WORKER_WAITED],
    variants={
        "after-success": Variant(premise=[Premise.WORK_SUCCEEDED], codes=(0, 0), own_code=0),
        "after-failure": Variant(premise=[Premise.REPLICA_FAILED], codes=(0, 1), own_code=0),
        "after-skipped-worker": Variant(premise=[Premise.REPLICA_FAILED], codes=(1,), own_code=0),
        "and-fails": Variant(premise=[Premise.REPLICA_FAILED], codes=(0, 0), own_code=1),
    },
)
def test_exit_handler_runs(trial: Trial, codes: tuple[int, ...], own_code: int) -> None:
    """The exit handler runs last, however the work has ended, and the job succeeds only if both have."""
    job = trial.submit()
    for worker, code in zip(job.workers, codes, strict=False):
        job.wait_until_running()
        job.stays_as_it_is()
        worker.exit(code)
    job.runs_its_exit_handler(own_code)
    job.ends("failed" if any((*codes, own_code)) else "succeeded")


@case(
    *HANDLED,
    "finished-work-is-not-rerun",
    needs=[Feature.DEPENDENCIES, Feature.EXIT_HANDLER],
    slow=True,
    job=WITH_EXIT_HANDLER,
    company=Company.SIGKILL,
    premise=[Premise.REPLICA_FAILED, Action.OPERATOR_STOPPED],
)
def test_exit_handler_ends_unseen(trial: Trial) -> None:
    """An exit handler that ends while the operator is down does not run again, and hides no failure."""
    job = trial.submit()
    job.wait_until_running()
    job.workers[0].exit(1)
    job.gets_pods()
    job.workers[-1].await_ready()
    with trial.operator_down():
        job.workers[-1].exit(0)
    job.ends("failed")
    job.stays_as_it_is()


@case(
    "invalid-job-says-why",
    "operator-survives",
    "dependencies-come-first",
    needs=[Feature.DEPENDENCIES, Feature.INVALID_SPECS],
    company=Company.ALONE,
    premise=[Premise.UNUSABLE_JOB],
    variants={
        "cycle": Variant(job=JobRequest(depends_on=[[1], [0]])),
        "missing-worker": Variant(job=JobRequest(depends_on=[[1]])),
    },
)
def test_impossible_order(trial: Trial) -> None:
    """A job whose workers could never start is refused, ended or explained, and the operator lives on."""
    submit_unusable_job(trial)
