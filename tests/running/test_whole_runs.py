import json
import re
from xml.etree import ElementTree

import pytest

from conformance.cases.steps_in_states.pairs import all_pairs
from conformance.cli import main
from conformance.model.history import Action, Step
from conformance.model.history_format import parse_history
from tests.running.processes import started

pytestmark = pytest.mark.cluster

EMBEDDED = ("--cluster", "embedded")


def report_in(folder):
    return json.loads((folder / "report.json").read_text())


def pattern_of(premise):
    replica = "its" if premise.of_own_replica else "(a|its)"
    return f"{premise.step} while the job is {premise.stage or '.*'} and {replica} replica is {premise.state or ''}"


def seconds_suspended(history):
    entries = parse_history(history.read_text(), history.name).entries
    steps = {entry.action: entry.seconds for entry in entries if isinstance(entry, Step)}
    return steps[Action.RESUME] - steps[Action.SUSPEND]


def conformant_run(folder, *options):
    with started(folder, *options, "--timeout-scale=2", *EMBEDDED) as run:
        assert run.end() == 0, run.output
        assert run.leftovers() == []
    report = report_in(run.out)
    assert report["result"] == "conformant"
    assert main(["verify", str(run.out)]) == 0
    passed = {case["id"] for case in report["cases"] if case["verdict"] == "pass"}
    assert {"all-succeed[every-role]", "operator-restart-after-completion[failed]"} <= passed
    return run.out, passed


@pytest.mark.parametrize("operator", [["reference", "--strict"], ["batch-job"]], ids=" ".join)
def test_a_correct_operator_is_conformant_and_nothing_is_left(tmp_path, operator):
    conformant_run(tmp_path, "--level=core", "--operator", *operator)


@pytest.mark.slow
def test_the_reference_operator_passes_the_whole_catalogue(tmp_path):
    out, passed = conformant_run(tmp_path, "--level=all", "--operator=reference", "--strict")
    reached = {case["id"]: case["reached"] for case in report_in(out)["cases"]}
    left_out = reached.keys() - passed
    left_out.remove("while-outlived[added-container-killed]")
    assert {each.partition("[")[0] for each in left_out} == {
        *("finished-child-is-collected", "other-shapes", "two-outcomes-in-other-shapes"),
        *("work-api-is-unreachable", "work-is-stopped", "operator-restart-after-submission"),
        *("submitter-hangs", "submitter-is-lost", "upgraded-while", "added-container-is-killed"),
        *("submitter-exits-early", "kueue-admits-job", "kueue-preempts-job", "kueue-readmits-job-at-once"),
        *("kueue-waits-for-every-pod", "kueue-sees-job-end", "lost-work-stays-lost"),
    }
    for pair in (each for each in all_pairs() if not each.why_impossible and each.case_id in passed):
        assert any(re.match(pattern_of(pair.premise), each) for each in reached[pair.case_id]), pair
    # Any sooner, and a new start time could equal the old one.
    assert seconds_suspended(out / "histories/suspension-is-no-failure.jsonl") > 1


def test_a_failure_reads_like_a_bug_report_and_reaches_every_output(command, tmp_path):
    out = tmp_path / "a folder"
    (out / "histories").mkdir(parents=True)
    (out / "histories" / "mine.jsonl").write_text("mine")
    case = "scheduler-exits-early[before-a-worker-fails]"
    done = command(
        "run", "--operator", "reference", "--set", "defect=scheduler-decides", "--case", case, "--out", out, *EMBEDDED
    )

    assert done.returncode == 1, done.stdout + done.stderr
    lines = done.stdout.splitlines()
    start = lines.index(f"1 of 1 · success-needs-finished-work (core) · {case}")
    assert lines[start + 1].startswith("The job reported Succeeded while worker 0 was still running.")
    (marked,) = [line for line in lines if line.endswith("◀ here")]
    assert "Succeeded=True" in marked
    (again,) = [line for line in lines if line.startswith("Run it again: job-conformance run --operator reference")]
    assert f"--case '{case}'" in again
    assert "--set defect=scheduler-decides" in again

    report = report_in(out)
    (result,) = report["cases"]
    assert (report["result"], result["id"], result["verdict"]) == ("nonconformant", case, "fail")
    assert (out / result["history"]).is_file()
    assert ElementTree.parse(out / "junit.xml").find(".//failure").get("type") == "success-needs-finished-work"
    assert [json.loads(file.read_text())["status"] for file in out.glob("allure-results/*-result.json")] == ["failed"]
    assert (out / "histories" / "mine.jsonl").read_text() == "mine"


def test_a_run_in_which_no_case_applies_exits_2(command, tmp_path):
    done = command("run", "--operator", "batch-job", "--case", "support-fails", *EMBEDDED)
    assert done.returncode == 2
    assert "Nothing was judged" in done.stdout
    assert "no support role" in report_in(tmp_path / "results/batch-job")["cases"][0]["reason"]


def test_an_operator_that_dies_at_start_exits_3_with_the_end_of_its_log(tmp_path):
    program = tmp_path / "operator"
    program.write_text("#!/bin/sh\necho cannot find my licence key >&2\nexit 7\n")
    program.chmod(0o755)
    options = ["--operator", "tfjob-v1beta1", "--kubernetes", "1.34", "--set", f"binary={program}"]
    with started(tmp_path, *options, "--case", "all-succeed") as run:
        assert run.end() == 3
        assert "exited with status 7" in run.output
        assert "    cannot find my licence key" in run.output
        assert "Traceback" not in run.output
        assert run.leftovers() == []
    assert report_in(run.out)["result"] == "inconclusive"
