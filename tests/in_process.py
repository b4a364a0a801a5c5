"""Run one case in this process, on an environment that is up."""

from dataclasses import replace

from conformance.session.case_runner import CaseRunner
from conformance.session.coordinator import WorkerClient


def run(coordinator, case, body=None):
    """`body` takes the place of the case's own steps."""
    runner = CaseRunner(coordinator.environment.plan.profile, WorkerClient(coordinator))
    return runner.run_case(replace(case, play=body or case.play))


def record(coordinator, case, body=None):
    return run(coordinator, case, body).history


def result_of(coordinator, case, body=None):
    return run(coordinator, case, body).result
