"""The composite action's shell steps, run here."""

import json
import re
import shutil

import pytest

from conformance.host.conda import cache_folder
from tests.actions.runner import ROOT, WORKFLOWS, Runner
from tests.actions.wheels import wheel

ONE_BAD_CASE = {
    "operator": "reference",
    "cluster": "embedded",
    "set": "\n  defect=counts-wiped\r\n",
    "arguments": "--case=all-succeed[one-worker]\n-n0\n",
    "out": "my results",
}


@pytest.fixture(scope="module")
def failed_run(tmp_path_factory):
    runner = Runner(tmp_path_factory.mktemp("action"), ONE_BAD_CASE, JOB_CONFORMANCE_CACHE=str(cache_folder()))
    return runner, runner.run("run")


@pytest.mark.cluster
def test_a_broken_rule_fails_the_step_and_still_gives_the_summary_and_the_result(failed_run):
    runner, done = failed_run
    assert done.returncode == 1, done.stdout
    assert (runner.output("result"), runner.output("artifact")) == ("nonconformant", "job-conformance")
    assert runner.summary == (runner.workspace / "my results/summary.md").read_text()
    assert "counts-are-kept" in runner.summary


@pytest.mark.cluster
def test_the_runner_takes_no_commands_from_the_runs_output(failed_run):
    first, *_, last = failed_run[1].stdout.splitlines()
    token = re.fullmatch(r"::stop-commands::([0-9a-f]{32})", first).group(1)
    assert last == f"::{token}::"


@pytest.mark.cluster
def test_the_matrix_step_packs_verifies_and_tabulates_the_runs(failed_run, tmp_path):
    runner = Runner(tmp_path, {}, PROGRAM=failed_run[0].context["steps.install.outputs.program"])
    run = runner.workspace / "matrix/runs/run-reference"
    shutil.copytree(failed_run[0].workspace / "my results", run)
    (runner.workspace / ".github").symlink_to(ROOT / ".github")
    steps = WORKFLOWS["matrix"]["jobs"]["page"]["steps"]

    done = runner.run("page", steps)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "VERIFIED: matrix/run-reference.tar.gz" in done.stdout
    assert "all-succeed" in runner.summary
    assert 'href="runs/run-reference/report.html' in (runner.workspace / "matrix/matrix.html").read_text()

    (run / "report.json").write_text((run / "report.json").read_text().replace('"fail"', '"pass"'))
    assert runner.run("page", steps).returncode == 1


@pytest.fixture
def print_arguments(tmp_path):
    program = tmp_path / "print-arguments"
    program.write_text("#!/bin/sh\nprintf '%s\\n' \"$@\"\n")
    program.chmod(0o755)
    return str(program)


def test_each_input_reaches_the_command_as_text(tmp_path, print_arguments):
    text = "$(touch a); `touch b` \"'* \\"
    names = ("operator", "cluster", "level", "out", "kubernetes", "known-failures", "own", "shard")
    inputs = dict.fromkeys(names, text) | {"set": f"a={text}\nb=2", "arguments": f"{text}\n--vendor {text}"}
    runner = Runner(tmp_path, inputs, PROGRAM=print_arguments)
    expected = [*(f"--{name}={text}" for name in names), f"--set=a={text}", "--set=b=2", text, "--vendor", text]
    assert runner.run("run").stdout.splitlines()[1:-1] == ["run", *expected]
    assert list(runner.workspace.iterdir()) == []


def test_an_options_value_may_follow_a_space(tmp_path, print_arguments):
    inputs = {"operator": "reference", "arguments": "--shard 1/2\r\n  -n \t2 \n--strict\n--product=My operator"}
    given = Runner(tmp_path, inputs, PROGRAM=print_arguments).run("run").stdout.splitlines()
    assert given[-7:-1] == ["--shard", "1/2", "-n", "2", "--strict", "--product=My operator"]


def test_bad_usage_fails_the_step_and_an_older_report_is_not_taken_for_its_result(tmp_path):
    runner = Runner(tmp_path, {"operator": "no-such-operator", "out": "."})
    (runner.workspace / "report.json").write_text(json.dumps({"result": "conformant"}))
    done = runner.run("run")
    assert (done.returncode, runner.summary) == (2, "")
    assert "Unknown operator 'no-such-operator'" in done.stdout
    assert "steps.run.outputs.result" not in runner.context


@pytest.mark.frameworks  # like those tests, it installs packages
def test_the_action_installs_a_command_that_has_its_profiles(tmp_path):
    # Compiling every dependency would be most of the work, for a command that runs once.
    inputs = ONE_BAD_CASE | {"packages": str(wheel(tmp_path, "my_sdk", requires=["pyyaml"]))}
    runner = Runner(tmp_path, inputs, JOB_CONFORMANCE_CACHE=str(cache_folder()), PIP_COMPILE="false")
    for step in ("lock", "install", "packages"):
        done = runner.run(step)
        assert done.returncode == 0, done.stderr
    assert len(runner.context["steps.lock.outputs.digest"]) == 16
    assert runner.context["steps.install.outputs.program"].startswith(str(tmp_path))
    assert runner.run("run").returncode == 1
    assert runner.context["steps.run.outputs.result"] == "nonconformant"
