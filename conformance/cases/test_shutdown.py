"""Jobs that their owner cancels or stops."""

from conformance.api import Action, Company, Feature, JobRequest, Premise, Trial, Variant, case
from conformance.cases.common import retrying_in_a_new_pod

ENDED = ("cancelled-job-ends", "cancelled-job-is-no-success")


@case(
    *ENDED,
    needs=[Feature.CANCEL],
    premise=[Action.CANCEL_JOB],
    variants={
        "while-running": Variant(),
        "program-exits-zero": Variant(job=JobRequest(graceful=True)),
        "with-retries-left": Variant(job=JobRequest(retrying_in_a_new_pod)),
        "in-a-chain": Variant(Feature.DEPENDENCIES, job=JobRequest(depends_on=[[], [0]], graceful=True)),
    },
)
def test_job_is_cancelled(trial: Trial) -> None:
    """A cancelled job stops its pods, starts no others, and fails."""
    job = trial.submit()
    job.wait_until_running()
    for worker in job.workers:
        if worker.is_live:
            worker.await_ready()
    job.shut_down("cancel")
    job.is_shut_down()
    job.ends("failed")
    job.stays_as_it_is()


@case(
    *ENDED,
    needs=[Feature.CANCEL, Feature.PENDING_PODS],
    job=JobRequest(held=True),
    premise=[Action.CANCEL_JOB, Premise.REPLICA_WAITED],
)
def test_pending_job_is_cancelled(trial: Trial) -> None:
    """A job that is cancelled while its pods wait for a node leaves none that could still start."""
    job = trial.submit()
    job.gets_pods()
    job.shut_down("cancel")
    job.is_shut_down()
    job.ends("failed")


@case(*ENDED, needs=[Feature.CANCEL], company=Company.SIGKILL, premise=[Action.CANCEL_JOB, Action.OPERATOR_STOPPED])
def test_job_is_cancelled_unseen(trial: Trial) -> None:
    """A job that is cancelled while the operator is down ends once that is back."""
    job = trial.submit()
    job.wait_until_running()
    with trial.operator_down():
        job.shut_down("cancel")
    job.is_shut_down()
    job.ends("failed")


@case(
    *ENDED,
    "exit-handler-runs-last",
    needs=[Feature.STOP, Feature.DEPENDENCIES, Feature.EXIT_HANDLER],
    job=JobRequest(depends_on=[[], [0], []], exit_handler=True),
    premise=[Action.STOP_JOB],
    variants={"while-running": Variant(), "program-exits-zero": Variant(job=JobRequest(graceful=True))},
)
def test_job_is_stopped(trial: Trial) -> None:
    """A stopped job stops its work, runs its exit handler, and fails although that succeeds."""
    job = trial.submit()
    job.wait_until_running()
    job.workers[0].await_ready()
    job.shut_down("stop")
    job.is_shut_down()
    job.runs_its_exit_handler()
    job.ends("failed")
    job.stays_as_it_is()
