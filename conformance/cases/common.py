"""Variants and endings that several families share."""

from typing import Any

from conformance.api import (
    OUTCOMES,
    Contract,
    Feature,
    Goal,
    Job,
    Outcome,
    Premise,
    Refused,
    Replica,
    Timeouts,
    Trial,
    Variant,
)

# What the steps must have done for a job to end so.
CAUSE_OF: dict[Outcome, Premise] = {"succeeded": Premise.WORK_SUCCEEDED, "failed": Premise.REPLICA_FAILED}
EACH_OUTCOME: dict[str, Variant] = {each: Variant(premise=[CAUSE_OF[each]], outcome=each) for each in OUTCOMES}
KILLED = 137  # retryable under every restart policy


def keeping_pods(contract: Contract, _: Timeouts) -> dict[str, Any]:
    """Options under which pods outlive the verdict, where the operator has any."""
    return {"cleanup": "none"} if Feature.CLEANUP_NONE in contract.features else {}


def retrying_in_a_new_pod(contract: Contract, _: Timeouts) -> dict[str, Any]:
    return {"restart": contract.restart_in_a_new_pod()}


def short_deadline(_: Contract, timeouts: Timeouts) -> dict[str, Any]:
    return {"deadline": round(timeouts.short_timer)}


def roomy_deadline(_: Contract, timeouts: Timeouts) -> dict[str, Any]:
    return {"deadline": round(timeouts.roomy_deadline)}


def roomy_ttl(_: Contract, timeouts: Timeouts) -> dict[str, Any]:
    return {"ttl": timeouts.roomy_ttl}


def bring_about(job: Job, outcome: Outcome) -> None:
    if outcome == "succeeded":
        job.finish_work()
    else:
        next(worker for worker in reversed(job.fatal_workers) if worker.is_live).exit(1)


def run_to(job: Job, outcome: Outcome) -> None:
    job.wait_until_running()
    bring_about(job, outcome)
    job.ends(outcome)


def runs_on_or_ends(job: Job, victim: Replica) -> None:
    if job.gets_over_loss(victim):
        job.is_up_to_date()
        run_to(job, "succeeded")
    else:
        job.ends(None)


def start_all_but_the_last(job: Job) -> None:
    """Of a held job. The first worker never waits: a case acts on it, and it may create the others."""
    job.gets_pods()
    first = job.fatal_workers[0].id
    *others, last = sorted(job.replicas, key=lambda replica: replica.id != first)
    for replica in others:
        replica.release()
    for replica in others:
        replica.await_running()
    last.await_creation()
    job.is_up_to_date()


def run_as_room_allows(job: Job) -> None:
    """Each worker that gets a node succeeds. A gang scheduler may give none a node."""
    while worker := job.next_scheduled_worker():
        worker.exit(0)
    if job.is_decided:
        job.ends(None)
    else:
        job.stays_as_it_is()


def submit_unusable_job(trial: Trial) -> None:
    try:
        job = trial.submit()
    except Refused:
        trial.run_canary()  # its webhook saw the job, and may not have survived it
        return
    job.expect(Goal.INVALID_EXPLAINED)
    trial.await_catching_up(job)
