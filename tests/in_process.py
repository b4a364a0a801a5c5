"""Run one case in this thread, on an environment that is up."""

from dataclasses import replace

from conformance.session.case_runner import CaseRunner


def run(coordinator, case, body=None):
    """`body` takes the place of the case's own steps."""
    return CaseRunner(coordinator).run_case(replace(case, play=body or case.play))


def record(coordinator, case, body=None):
    return run(coordinator, case, body).history


def result_of(coordinator, case, body=None):
    return run(coordinator, case, body).result
