from itertools import permutations

from conformance.cases import Variant, case
from conformance.cases.common import keeping_pods, run_to
from conformance.errors import NotApplicable
from conformance.harness.trial import Trial
from conformance.model.case import Company
from conformance.model.status import OUTCOMES, Outcome
from conformance.profiles.arranging import Others

NO_FALSE_SUCCESS = ("success-needs-finished-work", "fatal-failure-forbids-success")


@case(
    *NO_FALSE_SUCCESS,
    "reaches-a-verdict",
    variants={
        "first-worker": Variant(workers=2, victim=0),
        "last-worker": Variant(workers=2, victim=-1),
        "only-worker": Variant(workers=1, victim=0),
    },
)
def test_missing_data_file(trial: Trial, workers: int, victim: int) -> None:
    """A worker that dies of a missing data file fails the job."""
    job = trial.submit(workers=workers, support=True)
    job.wait_until_running()
    job.fatal_workers[victim].read_missing_file()
    job.ends("failed")


@case(
    *NO_FALSE_SUCCESS,
    "reaches-a-verdict",
    variants={
        f"others-{others}-{outcome}": Variant(others=others, outcome=outcome)
        for others in ("omitted", "zero")
        for outcome in OUTCOMES
    },
)
def test_worker_only(trial: Trial, others: Others, outcome: Outcome) -> None:
    """A job with one worker and no other replica ends as that worker does, and no sooner."""
    run_to(trial.submit(workers=1, others=others), outcome)


@case(
    *NO_FALSE_SUCCESS,
    variants={
        "before-a-worker-fails": Variant(when="before"),
        "after-a-worker-fails": Variant(when="after"),
        "both-while-operator-is-down": Variant(when="unseen", company=Company.SIGKILL),
        "workers-succeed": Variant(when="harmless"),
    },
)
def test_scheduler_exits_early(trial: Trial, when: str) -> None:
    """A scheduler that leaves with code 0 says nothing about the workers."""
    trial.require_support_role()
    job = trial.submit(support=True, **keeping_pods(trial))
    job.wait_until_running()
    scheduler, worker = job.support[0], job.fatal_workers[0]
    if when == "unseen":
        with trial.operator_down():
            scheduler.exit(0)
            worker.read_missing_file()
    elif when == "after":
        worker.read_missing_file()
        job.exit_in_turn([scheduler])
    else:
        scheduler.exit(0)
        job.stays_unfinished()
        if when == "harmless":
            return job.succeeds()
        worker.exit_if_live(1, missing_file=True)
    return job.ends("failed")


@case(
    *NO_FALSE_SUCCESS,
    "reaches-a-verdict",
    variants={
        f"{'-'.join(order)}-{outcome}": Variant(order=order, outcome=outcome)
        for order in permutations(("scheduler", "server", "worker"))
        for outcome in OUTCOMES
    },
)
def test_exit_order(trial: Trial, order: tuple[str, ...], outcome: Outcome) -> None:
    """In whatever order the roles exit, the work decides."""
    trial.require_support_role()
    if len(trial.contract.roles_that("support")) == 1 and order[-1] != "server":
        raise NotApplicable("The job API has only one support role.")
    job = trial.submit(workers=1, support=True, **keeping_pods(trial))
    job.wait_until_running()
    groups = {"scheduler": job.support[:1], "server": job.support[1:], "worker": job.workers}
    for role in order:
        job.exit_in_turn(groups[role], int(role == "worker" and outcome == "failed"))
    job.ends(outcome)


@case(*NO_FALSE_SUCCESS, slow=True, variants={outcome: Variant(outcome=outcome) for outcome in OUTCOMES})
def test_one_worker_finishes_early(trial: Trial, outcome: Outcome) -> None:
    """One finished worker is not a finished job."""
    job = trial.submit(workers=3, others="every-role")
    job.wait_until_running()
    job.spare_worker.exit(0)
    job.stays_unfinished()
    run_to(job, outcome)


@case(
    "fatal-failure-forbids-success",
    "verdicts-exclude-each-other",
    company=Company.SIGKILL,
    variants={"failure-first": Variant(failure_first=True), "success-first": Variant(failure_first=False)},
)
def test_two_outcomes_at_once(trial: Trial, failure_first: bool) -> None:
    """An operator that finds a fatal failure and the deciding success together reports one verdict."""
    job = trial.submit(support=True, others="every-role")
    job.wait_until_running()
    deciding = [worker.id for worker in job.deciders]
    bystanders = [each for each in job.replicas if each.id not in deciding and each.is_fatal]
    if not bystanders:
        raise NotApplicable("Success needs every replica that can fail the job.")
    with trial.operator_down():
        if failure_first:
            bystanders[-1].exit(1)
        job.exit_together(job.deciders)
        if not failure_first:
            bystanders[-1].exit(1)
    job.ends("failed" if failure_first else None)
