from itertools import permutations

from conformance.api import (
    OUTCOMES,
    Action,
    Company,
    Job,
    JobRequest,
    Level,
    Outcome,
    Premise,
    Requirement,
    Trial,
    Variant,
    case,
)
from conformance.cases.common import CAUSE_OF, EACH_OUTCOME, keeping_pods, run_to

NO_FALSE_SUCCESS = ("success-needs-finished-work", "fatal-failure-forbids-success")
EITHER_FIRST = {"failure-first": Variant(failure_first=True), "success-first": Variant(failure_first=False)}
OTHER_SHAPES = JobRequest(workers=3, each="other-shape")
TWO_OUTCOMES = (Action.OPERATOR_STOPPED, Premise.REPLICA_FAILED, Premise.WORK_SUCCEEDED)


@case(
    *NO_FALSE_SUCCESS,
    "reaches-a-verdict",
    level=Level.CORE,
    job=JobRequest(support=True),
    premise=[Premise.PODS_RAN, Premise.REPLICA_FAILED],
    variants={
        "first-worker": Variant(victim=0),
        "last-worker": Variant(victim=-1),
        "only-worker": Variant(job=JobRequest(workers=1, others="required"), victim=0),
    },
)
def test_missing_data_file(trial: Trial, victim: int) -> None:
    """A worker that dies of a missing data file fails the job."""
    job = trial.submit()
    job.wait_until_running()
    job.fatal_workers[victim].read_missing_file()
    job.ends("failed")


@case(
    *NO_FALSE_SUCCESS,
    "reaches-a-verdict",
    level=Level.CORE,
    variants={
        f"others-{others}-{outcome}": Variant(
            job=JobRequest(workers=1, others=others),
            premise=[CAUSE_OF[outcome], *[Premise.EMPTY_ROLE] * (others == "zero")],
            outcome=outcome,
        )
        for others in ("omitted", "zero")
        for outcome in OUTCOMES
    },
)
def test_worker_only(trial: Trial, outcome: Outcome) -> None:
    """A job with one worker and no other replica ends as that worker does, and no sooner."""
    run_to(trial.submit(), outcome)


@case(
    *NO_FALSE_SUCCESS,
    level=Level.CORE,
    job=JobRequest(keeping_pods, support=True),
    applies=[Requirement.SUPPORT_ROLE],
    variants={
        "before-a-worker-fails": Variant(premise=[Premise.SUPPORT_EXITED, Premise.REPLICA_FAILED], when="before"),
        "after-a-worker-fails": Variant(
            premise=[Premise.REPLICA_FAILED, Premise.REPLICA_OUTLIVED_DECISION], when="after"
        ),
        "both-while-operator-is-down": Variant(
            premise=[Action.OPERATOR_STOPPED, Premise.SUPPORT_EXITED, Premise.REPLICA_FAILED],
            when="unseen",
            company=Company.SIGKILL,
        ),
        "workers-succeed": Variant(premise=[Premise.SUPPORT_EXITED, Premise.WORK_SUCCEEDED], when="harmless"),
    },
)
def test_scheduler_exits_early(trial: Trial, when: str) -> None:
    """A scheduler that leaves with code 0 says nothing about the workers."""
    job = trial.submit()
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
    level=Level.CORE,
    job=JobRequest(keeping_pods, workers=1, support=True),
    applies=[Requirement.SUPPORT_ROLE],
    variants={
        f"{'-'.join(order)}-{outcome}": Variant(
            applies=[Requirement.TWO_SUPPORT_ROLES] * (order[-1] != "server"),
            premise=[
                CAUSE_OF[outcome],
                Premise.REPLICA_OUTLIVED_DECISION if order[0] == "worker" else Premise.SUPPORT_EXITED,
            ],
            order=order,
            outcome=outcome,
        )
        for order in permutations(("scheduler", "server", "worker"))
        for outcome in OUTCOMES
    },
)
def test_exit_order(trial: Trial, order: tuple[str, ...], outcome: Outcome) -> None:
    """In whatever order the roles exit, the work decides."""
    job = trial.submit()
    job.wait_until_running()
    groups = {"scheduler": job.support[:1], "server": job.support[1:], "worker": job.workers}
    for role in order:
        job.exit_in_turn(groups[role], int(role == "worker" and outcome == "failed"))
    job.ends(outcome)


@case(
    *NO_FALSE_SUCCESS,
    level=Level.CORE,
    slow=True,
    job=JobRequest(workers=3, others="every-role"),
    applies=[Requirement.SPARE_WORKER],
    premise=[Premise.WORKER_FINISHED_EARLY],
    variants=EACH_OUTCOME,
)
def test_one_worker_finishes_early(trial: Trial, outcome: Outcome) -> None:
    """One finished worker is not a finished job."""
    job = trial.submit()
    job.wait_until_running()
    job.spare_worker.exit(0)
    job.stays_unfinished()
    run_to(job, outcome)


@case(
    "fatal-failure-forbids-success",
    "verdicts-exclude-each-other",
    level=Level.CORE,
    company=Company.SIGKILL,
    # An operator that loops over a Go map may meet each job's roles in another order.
    job=JobRequest(support=True, others="every-role", copies=5),
    applies=[Requirement.FATAL_BYSTANDER],
    premise=TWO_OUTCOMES,
    variants=EITHER_FIRST,
)
def test_two_outcomes_at_once(trial: Trial, failure_first: bool) -> None:
    """An operator that finds a fatal failure and the deciding success together reports one verdict."""
    meet_two_outcomes(trial, trial.submit_each(), failure_first)


@case(
    *NO_FALSE_SUCCESS,
    "reaches-a-verdict",
    level=Level.CORE,
    job=OTHER_SHAPES,
    variants={
        "all-succeed": Variant(premise=[Premise.WORK_SUCCEEDED], one_is_early=False, victim=None),
        "first-worker-fails": Variant(premise=[Premise.REPLICA_FAILED], one_is_early=False, victim=0),
        "last-worker-fails": Variant(premise=[Premise.REPLICA_FAILED], one_is_early=False, victim=-1),
        "one-finishes-early-succeeded": Variant(
            applies=[Requirement.SPARE_WORKER],
            premise=[Premise.WORKER_FINISHED_EARLY],
            one_is_early=True,
            victim=None,
            slow=True,
        ),
        "one-finishes-early-failed": Variant(
            applies=[Requirement.SPARE_WORKER],
            premise=[Premise.WORKER_FINISHED_EARLY],
            one_is_early=True,
            victim=0,
            slow=True,
        ),
    },
)
def test_other_shapes(trial: Trial, one_is_early: bool, victim: int | None) -> None:
    """A job whose success the contract decides otherwise than the usual job's, such as one without a master."""
    for job in trial.submit_each():
        job.wait_until_running()
        if one_is_early and job.has_spare_worker:
            job.spare_worker.exit(0)
            job.stays_unfinished()
        if victim is None:
            job.succeeds()
        else:
            [worker for worker in job.fatal_workers if worker.is_live][victim].read_missing_file()
            job.ends("failed")


@case(
    "fatal-failure-forbids-success",
    "verdicts-exclude-each-other",
    level=Level.CORE,
    company=Company.SIGKILL,
    job=OTHER_SHAPES,
    applies=[Requirement.FATAL_BYSTANDER],
    premise=TWO_OUTCOMES,
    variants=EITHER_FIRST,
)
def test_two_outcomes_in_other_shapes(trial: Trial, failure_first: bool) -> None:
    """Whichever replicas decide, a fatal failure beside their success gives one verdict."""
    meet_two_outcomes(trial, trial.submit_each(), failure_first)


def meet_two_outcomes(trial: Trial, jobs: list[Job], failure_first: bool) -> None:
    victims = {job: each for job in jobs for each in job.bystanders if each.is_fatal}  # the last of each job
    for job in victims:
        job.wait_until_running()
    with trial.operator_down():
        for job, victim in victims.items():
            if failure_first:
                victim.exit(1)
            job.exit_together(job.deciders)
            if not failure_first:
                victim.exit(1)
    for job in victims:
        job.ends("failed" if failure_first else None)
