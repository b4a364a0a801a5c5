"""Cases and scenarios have the same faults, and a fault's declarations become its case's."""

import inspect
from typing import get_args

import pytest

from conformance import api
from conformance.api import Action, Company, Feature, Outage, PodQuota, WatchHold, WriteFault, case
from conformance.cases.scenarios import scenario_case
from conformance.faults.base import Fault
from conformance.faults.of_steps import CASE_FAULTS, POD_FAULTS
from conformance.model.fault import EFFECTS
from conformance.model.scenario import Scenario, ScenarioStep, Verb
from conformance.session.coordinator import Coordinator
from tests.in_process import result_of, run


def runs(trial):
    trial.submit().wait_until_running()


def test_each_fault_is_open_to_cases_and_to_scenarios():
    starts = {**POD_FAULTS, **CASE_FAULTS}
    said = {type(start(ScenarioStep.model_construct(do=verb))) for verb, start in starts.items()}
    offered = {each for each in vars(api).values() if inspect.isclass(each) and issubclass(each, Fault)}
    kinds = {kind for each in Fault.__subclasses__() for kind in each.__subclasses__() or [each]}
    assert said == offered == kinds


def test_each_step_that_a_case_can_take_can_stand_in_a_scenario_file():
    said = {ScenarioStep.model_construct(do=verb).action for verb in (*get_args(Verb), *EFFECTS)}
    # The suite records these by itself, as what became of another step.
    consequences = {Action.REFUSED, Action.OPERATOR_STOPPED, Action.FAULT, Action.PASS_OVER, Action.RESTORE_SIGTERM}
    assert said - {None} == set(Action) - consequences


@pytest.mark.parametrize(
    ("faults", "company", "needs"),
    [
        ([PodQuota()], Company.SHARED, (Feature.QUOTA,)),
        ([WriteFault("error"), Outage("SIGTERM")], Company.SIGTERM, (Feature.API_FAULTS,)),
        ([Outage(), Outage()], Company.ALONE, ()),
        ([WatchHold("job"), Outage()], Company.ALONE, (Feature.API_FAULTS,)),
    ],
)
def test_a_case_takes_its_needs_and_company_from_its_faults(faults, company, needs):
    (declared,) = case(faults=faults)(runs).cases
    assert (declared.info.company, declared.info.needs) == (company, needs)


def test_a_declared_fault_that_never_starts_is_no_pass(reference_environment):
    (declared,) = case(faults=[PodQuota()])(runs).cases
    result = result_of(Coordinator(reference_environment), declared)
    assert (result.verdict, "'deny-pods' was never taken" in result.reason) == ("inconclusive", True)


def test_a_case_that_shares_its_cluster_cannot_stop_the_operator(reference_environment):
    def restarts(trial):
        trial.restart_operator()

    (declared,) = case()(restarts).cases
    assert "needs the company SIGKILL" in result_of(Coordinator(reference_environment), declared).reason


def test_a_scenario_denies_pods_stops_the_operator_gently_and_deletes_by_force(reference_environment):
    steps = [
        {"do": "deny-pods"},
        {"do": "submit"},
        {"do": "restart-operator", "signal": "SIGTERM"},
        {"do": "allow-pods"},
        {"do": "delete-pod", "replica": "worker 0", "force": True},
    ]
    done = run(Coordinator(reference_environment), scenario_case(Scenario(steps=steps), "mine"))
    details = {entry.action: entry.detail for entry in done.history.entries if entry.type == "step"}
    assert done.result.verdict == "pass", done.result
    assert (details[Action.STOP_OPERATOR], details[Action.DELETE_POD]) == ("SIGTERM", "by force")
