"""Variants and endings that several families share."""

from typing import Any

from conformance.cases.declaring import Variant
from conformance.harness.job import Job
from conformance.harness.trial import Trial
from conformance.model.features import Feature
from conformance.model.status import OUTCOMES, Outcome

EACH_OUTCOME: dict[str, Variant] = {outcome: Variant(outcome=outcome) for outcome in OUTCOMES}


def keeping_pods(trial: Trial) -> dict[str, Any]:
    """Options under which pods outlive the verdict, where the operator has any."""
    return {"cleanup": "none"} if Feature.CLEANUP_NONE in trial.contract.features else {}


def bring_about(job: Job, outcome: Outcome) -> None:
    if outcome == "succeeded":
        job.finish_work()
    else:
        next(worker for worker in reversed(job.fatal_workers) if worker.is_live).exit(1)


def run_to(job: Job, outcome: Outcome) -> None:
    job.wait_until_running()
    bring_about(job, outcome)
    job.ends(outcome)
