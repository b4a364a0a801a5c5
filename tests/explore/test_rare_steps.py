"""Steps and jobs that only scenario files have, played against the reference operator."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from conformance.cases.scenarios import scenario_case
from conformance.model.history import Step
from conformance.model.scenario import Scenario
from conformance.session.case_runner import CaseRunner
from conformance.session.coordinator import Coordinator

# Each with a text that its history must hold.
SCENARIOS = {
    "no-workers": ("job: {workers: 0}", "InvalidSpec"),
    "empty-and-suspended": ("job: {workers: 0, suspended: true}", "InvalidSpec"),
    "resize-to-0": ("steps: [{do: resize, to: 0}]", "InvalidSpec"),
    "flip": ("steps: [{do: exit, replica: worker 1}, {do: flip-phase, replica: worker 1}]", "flip-phase"),
    "oom": ("steps: [{do: exit, replica: worker 0, cause: out-of-memory}]", "OOMKilled"),
    "admitted": ("{job: {suspended: true}, steps: [{do: resume, admitted: true}]}", "job-conformance/admitted"),
    "earlier-pod": (
        """{job: {restart: replace}, steps: [{do: exit, replica: worker 0, code: 1},
            {do: collect-pod, replica: worker 0, earlier: true}]}""",
        "remove-pod",
    ),
    "forced-off-a-node": (
        "steps: [{do: cut-off-node, evict: true}, {do: delete-pod, replica: last worker, force: true}]",
        "by force",
    ),
    "suspended-off-a-node": ("steps: [{do: cut-off-node}, {do: suspend, now: true}, {do: restore-node}]", "stand-in-"),
}


@pytest.fixture(scope="module")
def runs(reference_environment):
    runner = CaseRunner(Coordinator(reference_environment, at_once=len(SCENARIOS)), strict=True)
    cases = [scenario_case(Scenario.model_validate(yaml.safe_load(text)), n) for n, (text, _) in SCENARIOS.items()]
    with ThreadPoolExecutor(len(cases)) as pool:
        return dict(zip(SCENARIOS, pool.map(runner.run_case, cases), strict=True))


@pytest.mark.cluster
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_correct_operator_passes_and_the_history_shows_the_step(runs, name):
    result, entries = runs[name].result, runs[name].history.entries
    assert (result.verdict, result.reason, result.rules) == ("pass", None, [])
    assert any(SCENARIOS[name][1] in entry.model_dump_json() for entry in entries)


@pytest.mark.cluster
def test_a_step_at_an_earlier_pod_leaves_the_present_one_alone(runs):
    failure, collection = [each for each in runs["earlier-pod"].history.entries if isinstance(each, Step)][:2]
    assert (collection.action, collection.pod) == ("remove-pod", failure.pod)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("steps: [{do: resize}]", "needs `by` or `to`"),
        ("steps: [{do: resize, by: 1, to: 2}]", "needs `by` or `to`"),
        ("steps: [{do: take-quota}, {do: suspend}]", "Kueue suspends and resumes this job"),
        ("steps: [{do: return-quota}]", "needs a `take-quota`"),
        ("{job: {hindrance: no-room}, steps: [{do: kill-node}]}", "needs pods that run there"),
        ("steps: [{do: release-pod, replica: worker 0}]", "needs `held: true`"),
        ("steps: [{do: exit, replica: worker 0, cause: missing-file, code: 2}]", "remove `code`"),
    ],
)
def test_a_scenario_that_cannot_be_played_is_refused(text, said):
    with pytest.raises(ValueError, match=said):
        Scenario.model_validate(yaml.safe_load(text))
