"""Run one case in this process, on an environment that is up."""

from dataclasses import replace

from conformance.harness.conducting import Conductor
from conformance.harness.coordinator import Seat


def run(coordinator, case, body=None):
    """`body` takes the place of the case's own steps."""
    conductor = Conductor(coordinator.environment.plan.profile, Seat(coordinator))
    return conductor.run_case(replace(case, play=body or case.play))


def record(coordinator, case, body=None):
    return run(coordinator, case, body).history


def conduct(coordinator, case, body=None):
    return run(coordinator, case, body).result
