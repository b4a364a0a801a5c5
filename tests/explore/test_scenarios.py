import json
from itertools import islice
from typing import get_args

import pytest

from conformance.assets import MANIFESTS
from conformance.cases.scenarios import format_scenario, read_scenario, scenario_case, scenario_cases
from conformance.cases.steps_in_states.pairs import all_pairs
from conformance.errors import UsageError
from conformance.explore.generating import Generator
from conformance.explore.shrinking import shrink
from conformance.explore.sweep import basic_scenarios, crash_points
from conformance.model.case import Equipment
from conformance.model.fault import EFFECTS
from conformance.model.scenario import Scenario, ScenarioJob, Verb
from conformance.profiles.loading import load_profile

PROFILE = load_profile("reference")
BY_HAND = """\
# The scheduler leaves first.
rules: [success-needs-finished-work]
job: {workers: 1, support: true}
steps:
  - {do: exit, replica: support 0}
  - {do: exit, replica: worker 0, code: 1}
"""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps:\n  - {do: exti}", r"line 2: .*Did you mean 'exit'\?"),
        ("steps:\n  - {do: exit}", "line 2: .*`exit` needs `replica`"),
        ("steps:\n  - {do: suspend, code: 1}", "line 2: .*`suspend` takes no `code`"),
        ("steps:\n  - {do: exit, replica: worker 2}", "there is no worker 2"),
        ("steps:\n  - {do: suspend}\n  - {do: submit}", "`suspend` comes before `submit`"),
        ("job: {wokers: 1}", r"line 1: .*Did you mean 'workers'\?"),
        ("rules: [counts-are-kep]", r"Did you mean 'counts-are-kept'\?"),
        ("steps:\n  - {do: fail-init, replica: worker 0}", "`fail-init` needs `container: init`"),
        ("steps:\n  - {do: resize}", "line 2: .*`resize` needs `by`"),
        ("job: {policy: two-of-three, restart: replace}", "a policy sets the job's size and retries"),
        ("job: {dependsOn: [[1], [0]]}", "line 1: job: the workers 0, 1 wait in a cycle; correct `dependsOn`"),
        ("job: {dependsOn: [[], [7]]}", "worker 1 waits for worker 7, which does not exist"),
        ("job: {dependsOn: [[1], []]}", "waits for a later one"),
        ("job: {dependsOn: [[], [0], [1]]}", "3 lists for 2 workers"),
        ("job: {awaitsStart: true}", "`awaitsStart` needs `dependsOn`"),
        ("job: {dependsOn: [[], [0]]}\nsteps: [{do: resize, by: 1}]", "remove `resize`"),
        ("- just a list", "is not a scenario"),
        ("steps:\n" + "  - {do: annotate}\n" * 201, "at most 200"),
    ],
)
def test_a_mistake_in_a_scenario_is_named(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_scenario(tmp_path / "mine.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_scenario_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "plain.yaml").write_text(BY_HAND)
    (tmp_path / "windows.yaml").write_text(BY_HAND, encoding=encoding, newline="\r\n")
    assert read_scenario(tmp_path / "windows.yaml") == read_scenario(tmp_path / "plain.yaml")


def test_two_files_cannot_be_one_case(tmp_path):
    for name in ("same.yaml", "same.yml"):
        (tmp_path / name).write_text(BY_HAND)
    with pytest.raises(UsageError, match="Rename"):
        scenario_cases([tmp_path])


def test_a_seed_gives_the_same_scenarios_and_each_reads_back_from_its_file(tmp_path):
    first, again, other = (list(islice(Generator(PROFILE, s, with_proxy=True), 15)) for s in (1, 1, 2))
    assert first == again != other
    for scenario in first:
        (tmp_path / "found.yaml").write_text(format_scenario(scenario))
        assert read_scenario(tmp_path / "found.yaml") == scenario


def test_random_scenarios_ask_only_for_what_is_there():
    profile = load_profile("tfjob-v1alpha2")
    for scenario in islice(Generator(profile, 1, with_proxy=False), 30):
        assert not scenario.needs_proxy
        assert set(scenario_case(scenario, "").info.needs) <= profile.contract.features


def test_random_scenarios_reach_every_step_and_every_key_of_a_job(variant):
    profiles = {
        "reference-added-container": 3000,
        "reference-submitter": 600,
        variant("features: {child-collection: {source: mine}}"): 600,
    }
    generators = ((Generator(load_profile(p), 1, with_proxy=True, equipment=Equipment), n) for p, n in profiles.items())
    scenarios = [each for generator, number in generators for each in islice(generator, number)]
    assert {step.do for each in scenarios for step in each.steps} == {*get_args(Verb), *EFFECTS} - {
        "change-leader",
        "upgrade",
    }
    keys = {key for each in scenarios for key in each.job.model_dump(exclude_defaults=True)}
    assert keys == ScenarioJob.model_fields.keys() - {"without_containers", "longest_name"}


def test_a_search_goes_first_to_what_it_has_not_reached():
    generator = Generator(PROFILE, 1, with_proxy=True)
    generator.reached |= {pair.premise for pair in all_pairs() if not pair.why_impossible and pair.step != "evicted"}
    for scenario in islice(generator, 0, 6, 2):
        assert "evict-pod" in [step.do for step in scenario.steps[:4]]


def test_what_a_search_has_reached_changes_only_the_order_of_its_scenarios():
    pairs = [pair for pair in all_pairs() if not pair.why_impossible]
    plain, guided = (Generator(PROFILE, 1, with_proxy=True) for _ in range(2))
    guided.reached |= {pair.premise for pair in pairs[::2]}
    first, second = ([each.model_dump_json() for each in islice(g, 2 * len(pairs))] for g in (plain, guided))
    assert first != second
    assert len(set(first) - set(second)) < 10  # each went on a little into the next round, in place of its repeats


def test_the_sweep_crashes_at_every_write():
    points = crash_points(basic_scenarios(PROFILE.contract)[0], [("job", "child", "job"), ("job",)])
    found = [next((at, s.do, s.write, s.of) for at, s in enumerate(each.steps) if s.needs_proxy) for each in points]
    assert found == [
        (0, "crash-before", 1, "any"),
        (0, "crash-after", 1, "job"),
        (0, "crash-after", 1, "child"),
        (0, "crash-after", 2, "job"),
        (1, "crash-before", 1, "any"),
        (1, "crash-after", 1, "job"),
    ]


def test_shrinking_keeps_only_what_the_failure_needs():
    exit_badly = {"do": "exit", "replica": "worker 1", "code": 1}
    steps = [{"do": "error", "write": 3}, {"do": "submit"}, {"do": "annotate"}, exit_badly, {"do": "suspend"}]
    large = Scenario.model_validate({"job": {"workers": 3, "support": True, "cleanup": "all"}, "steps": steps})
    small = shrink(large, lambda scenario: {"error", "exit"} <= {step.do for step in scenario.steps})
    assert small.to_file() == {"schemaVersion": 1, "steps": [{"do": "error"}, {"do": "submit"}, exit_badly]}


@pytest.mark.slow
@pytest.mark.cluster
def test_explore_finds_a_crash_window_and_replay_shows_it_again(command, tmp_path):
    operator = ("--operator", "reference", "--set", "defect=second-submission-fails")
    done = command("explore", *operator, "--max-findings", 1, "--seed", 1, "--out", "out")
    assert done.returncode == 1, done.stdout + done.stderr
    assert "stopped at --max-findings" in done.stdout
    assert "--minutes" not in done.stdout
    (finding,) = json.loads((tmp_path / "out/findings.json").read_text())["findings"]
    assert "failure-needs-a-cause" in finding["rules"]
    file = tmp_path / "out" / finding["scenario"]
    assert [step.do for step in read_scenario(file).steps] == ["crash-after", "submit"]

    again = command("replay", file, *operator, "--tries", 2)
    assert (again.returncode, "Failed in 2 of 2 tries" in again.stdout) == (1, True), again.stdout + again.stderr


@pytest.mark.cluster
def test_a_folder_of_scenarios_joins_a_run(command, tmp_path):
    (tmp_path / "ours").mkdir()
    (tmp_path / "ours/scheduler first.yaml").write_text(BY_HAND)
    (tmp_path / "ours/lost.yaml").write_text("steps: [{do: lose-reply, of: child}, {do: submit}]")
    options = ("--set", "defect=scheduler-decides", "--scenarios", "ours", "--case", "scenario", "-n", 2)
    done = command("run", "--operator", "reference", "--cluster", "embedded", *options, "--out", "out")
    assert done.returncode == 1, done.stdout + done.stderr
    cases = json.loads((tmp_path / "out/report.json").read_text())["cases"]
    assert {case["id"]: case["verdict"] for case in cases} == {
        "scenario[lost]": "pass",
        "scenario[scheduler_first]": "fail",
    }
    assert command("verify", "out").returncode == 0


@pytest.mark.cluster
def test_a_killed_pod_is_collected_only_once_the_operator_can_have_seen_it(command):
    scenario = MANIFESTS.parent / "docs/scenarios/killed-pod-is-collected.yaml"
    done = command("replay", scenario, "--operator=reference", "--tries=2")
    assert (done.returncode, "Failed in 0 of 2 tries." in done.stdout) == (0, True), done.stdout + done.stderr


@pytest.mark.cluster
def test_a_findings_case_is_repeated_and_counted(command):
    case = "worker-only[others-zero-succeeded]"
    done = command("replay", "--case", case, "--operator=reference", "--set=defect=empty-role-succeeds", "--tries=2")
    assert done.returncode == 1, done.stdout + done.stderr
    assert "Failed in 2 of 2 tries (success-needs-finished-work 2" in done.stdout
    assert f"job-conformance replay --case '{case}' --operator reference" in done.stdout
    assert "Did you mean" in command("replay", "--case=longest-nam", "--operator=reference").stderr
