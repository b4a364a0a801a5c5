"""Run one case in this process, on an environment that is up."""

from conformance.harness.conducting import Conductor
from conformance.harness.coordinator import Seat
from conformance.rules.judge import judge


def record(coordinator, case, body=None):
    """`body` takes the place of the case's own steps."""
    conductor = Conductor(coordinator.environment.plan.profile, Seat(coordinator))
    return conductor.conduct(case.info, body or case.play).history


def conduct(coordinator, case, body=None):
    profile = coordinator.environment.plan.profile
    return judge(record(coordinator, case, body), profile.contract, profile.reader)
