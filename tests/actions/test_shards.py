"""Shards of the action, and the action that merges them."""

import json
import shutil

import pytest

from tests.actions.runner import MERGE_ACTION, Runner
from tests.actions.wheels import wheel

pytestmark = pytest.mark.cluster

OWN_CASE = '''
from my_sdk import WORKERS

from conformance.api import Trial, case


@case()
def test_mine(trial: Trial) -> None:
    """A job of the size that a package gives is started."""
    trial.submit(workers=WORKERS).wait_until_running()
'''
SHIPPED_CASE = "all-succeed[one-worker]"


def run_shards(installed_runner, folder, inputs, arguments):
    """One shard has the input, and the other the option."""
    sdk = wheel(folder, "my_sdk", text="WORKERS = 1")
    inputs = {"cluster": "embedded", "packages": str(sdk), "arguments": arguments, **inputs}
    shards = []
    for number, more in enumerate([{"shard": "1/2"}, {"arguments": f"{arguments}\n--shard 2/2"}], 1):
        runner = installed_runner(folder / str(number), inputs | more)
        (runner.workspace / "test_mine.py").write_text(OWN_CASE)
        if "own" in inputs:
            assert runner.run("packages").returncode == 0
        done = runner.run("run")
        assert runner.summary, done.stdout + done.stderr
        runner.upload(folder / "artifacts")
        shards.append((runner, done))
    return shards, folder / "artifacts"


def merged(folder, artifacts, **inputs):
    runner = Runner(folder / "merge", inputs, MERGE_ACTION)
    runner.download(artifacts)
    return runner, runner.run("merge")


@pytest.fixture(scope="module")
def one_failed(installed_runner, tmp_path_factory):
    inputs = {"operator": "reference", "set": "defect=counts-wiped", "own": "test_mine.py"}
    arguments = f"--case {SHIPPED_CASE}\n--case mine"
    return run_shards(installed_runner, tmp_path_factory.mktemp("shards"), inputs, arguments)


def test_each_shard_has_its_own_status_result_upload_and_summary(one_failed):
    shards, _ = one_failed
    assert [(done.returncode, runner.output("result"), runner.output("artifact")) for runner, done in shards] == [
        (1, "nonconformant", "job-conformance-shard-1-of-2"),
        (0, "partial", "job-conformance-shard-2-of-2"),
    ]
    assert shards[0][0].summary.startswith("<details><summary>Shard 1/2: nonconformant.")
    assert "counts-are-kept" in shards[0][0].summary


def test_the_merge_fails_as_the_whole_run_and_has_the_own_case_without_its_package(one_failed, tmp_path):
    runner, done = merged(tmp_path, one_failed[1])
    assert (done.returncode, runner.output("result")) == (1, "nonconformant"), done.stdout
    assert runner.summary == (runner.workspace / "conformance-results/summary.md").read_text()
    runner.upload(tmp_path / "whole")
    report = json.loads((tmp_path / "whole/job-conformance/report.json").read_text())
    assert {case["id"]: case["verdict"] for case in report["cases"]} == {SHIPPED_CASE: "fail", "mine": "pass"}


def test_the_merge_fails_if_only_the_shard_that_passed_is_there(one_failed, tmp_path):
    shutil.copytree(one_failed[1], tmp_path / "some", ignore=shutil.ignore_patterns("*-1-of-2"))
    runner, done = merged(tmp_path, tmp_path / "some")
    assert (done.returncode, runner.summary) == (2, "")
    assert "The shards lack 1/2" in done.stdout


def test_the_merge_fails_if_no_shard_has_its_name(one_failed, tmp_path):
    _, done = merged(tmp_path, one_failed[1], artifact="other")
    assert done.returncode == 2
    assert "No shard uploaded a report as other-shard-I-of-N" in done.stderr


@pytest.mark.slow
def test_a_shard_in_which_no_case_applies_leaves_the_decision_to_the_merge(installed_runner, tmp_path):
    arguments = f"--case {SHIPPED_CASE}\n--case work-is-stopped"
    shards, artifacts = run_shards(installed_runner, tmp_path, {"operator": "reference"}, arguments)
    assert [done.returncode for _, done in shards] == [0, 0]
    assert "Nothing was judged" in shards[1][0].summary
    runner, done = merged(tmp_path, artifacts)
    assert (done.returncode, runner.output("result")) == (0, "partial"), done.stdout


@pytest.mark.slow
def test_an_inconclusive_case_fails_its_shard_and_the_merge(installed_runner, tmp_path):
    (tmp_path / "test_broken.py").write_text(OWN_CASE.replace("workers=WORKERS", "workers=1 / 0"))
    inputs = {"operator": "reference", "own": str(tmp_path / "test_broken.py")}
    shards, artifacts = run_shards(installed_runner, tmp_path, inputs, f"--case {SHIPPED_CASE}\n--case mine")
    assert [done.returncode for _, done in shards] == [0, 3]
    assert merged(tmp_path, artifacts)[1].returncode == 3
