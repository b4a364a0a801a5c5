"""A user's own cases and rules run beside the shipped ones, and neither earn nor alter the result."""

import json
import re
from pathlib import Path

import pytest

from conformance.cli import main

MANUAL = (Path(__file__).parents[2] / "docs/own-cases.md").read_text()
EXAMPLE = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]
MORE = """
from conformance.api import Finding, rule

@rule
def success_is_announced_twice(job):
    if job.outcome == "succeeded":
        yield Finding(job.verdict.at, "it was announced once.")

@rule
def careless(job):
    if len(job.shape.replicas()) == 1 and job.outcome == "failed":
        raise KeyError("retries")
"""
OPTIONS = ("--operator=reference", "--cluster=embedded", "--out=out")
SHIPPED = ("all-succeed[one-worker]", "worker-only[others-omitted-failed]")


def report_in(folder):
    report = json.loads((folder / "out/report.json").read_text())
    return report, {case["id"]: case for case in report["cases"]}


@pytest.mark.cluster
def test_the_manuals_example_runs_under_plain_pytest(project):
    project.write("test_mine.py", EXAMPLE)
    status, output = project.pytest("test_mine.py", *OPTIONS, "-n0")
    assert (status, " 1 passed" in output) == (0, True), output
    report, cases = report_in(project.path)
    assert (report["result"], cases["last-retry-fails"]["level"]) == ("partial", "own")


@pytest.mark.cluster
def test_own_rules_fail_the_command_and_leave_the_result(command, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/test_example.py").write_text(EXAMPLE)
    (tmp_path / "mine/test_more.py").write_text(MORE)
    done = command("run", *OPTIONS, "--own=mine", *(f"--case={case}" for case in (*SHIPPED, "last-retry-fails")))
    assert done.returncode == 1, done.stdout + done.stderr
    assert "· success-is-announced-twice (own)" in done.stdout
    assert "--own mine --case 'all-succeed[one-worker]'" in done.stdout
    report, cases = report_in(tmp_path)
    assert [cases[name]["verdict"] for name in (*SHIPPED, "last-retry-fails")] == ["fail", "inconclusive", "pass"]
    assert "The rule careless raised KeyError('retries')" in cases[SHIPPED[1]]["reason"]
    assert (tmp_path / "out" / cases[SHIPPED[1]]["history"]).is_file()
    *_, last, _ = map(json.loads, (tmp_path / "out" / cases[SHIPPED[0]]["history"]).read_text().splitlines())
    assert (last["type"], last["proof"]) == ("checkpoint", "canary")  # so the rule blamed a silence that was proven
    assert (report["result"], "failedCases: []" in (tmp_path / "out/certification.yaml").read_text()) == (
        "partial",
        True,
    )
    assert main(["verify", str(tmp_path / "out")]) == 0


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("x = 1", "has no @case and no @rule"),
        ("import absent", "test_mine.py, line 1: ModuleNotFoundError"),
        ("def (:", "SyntaxError"),
        (
            "from conformance.api import *\n@case('counts-kept')\ndef test_a(trial): ...",
            "line 2: @case: there is no rule",
        ),
        ("from conformance.api import *\n@case\ndef test_a(trial): ...", "needs parentheses"),
        ("from conformance.api import *\n@case()\ndef test_longest_name(trial): ...", "Another case has the id"),
        ("from conformance.api import *\n@rule\ndef counts_are_kept(job): ...", "another rule has the id"),
    ],
)
def test_a_mistake_in_an_own_file_is_named_before_anything_starts(command, tmp_path, text, error):
    (tmp_path / "test_mine.py").write_text(text)
    done = command("run", *OPTIONS, "--own=test_mine.py")
    assert (done.returncode, error in done.stderr, "Traceback" in done.stderr) == (2, True, False), done.stderr
    assert not (tmp_path / "out").exists()
