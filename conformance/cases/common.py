"""Variants and endings that several families share."""

from typing import Any

from conformance.api import OUTCOMES, Contract, Feature, Job, NotApplicable, Others, Outcome, Trial, Variant, arrange

EACH_OUTCOME: dict[str, Variant] = {outcome: Variant(outcome=outcome) for outcome in OUTCOMES}
KILLED = 137  # retryable under every restart policy


def keeping_pods(trial: Trial) -> dict[str, Any]:
    """Options under which pods outlive the verdict, where the operator has any."""
    return {"cleanup": "none"} if Feature.CLEANUP_NONE in trial.contract.features else {}


def crowd(contract: Contract, replicas: int, others: Others = "usual") -> dict[str, int]:
    """Replicas by role for a job of this size. Where one launcher is all the work, those that serve it fill up."""
    roles = arrange(contract, replicas, support=False, others=others)
    unlimited = [name for name in contract.roles_that("support") if contract.roles[name].max is None]
    if (missing := replicas - sum(roles.values())) > 0:
        if not unlimited:
            raise NotApplicable(f"No job can have {replicas} replicas.")
        roles[unlimited[-1]] = roles.get(unlimited[-1], 0) + missing
    return roles


def bring_about(job: Job, outcome: Outcome) -> None:
    if outcome == "succeeded":
        job.finish_work()
    else:
        next(worker for worker in reversed(job.fatal_workers) if worker.is_live).exit(1)


def run_to(job: Job, outcome: Outcome) -> None:
    job.wait_until_running()
    bring_about(job, outcome)
    job.ends(outcome)


def run_as_room_allows(job: Job) -> None:
    """Each worker that gets a node succeeds. A gang scheduler may give none a node."""
    while worker := job.next_scheduled_worker():
        worker.exit(0)
    if job.is_decided:
        job.ends(None)
    else:
        job.stays_as_it_is()
