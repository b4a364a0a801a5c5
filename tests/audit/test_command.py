import json
import resource
import subprocess
from functools import partial
from pathlib import Path

import pytest
import yaml

from conformance.cli import main
from tests.audit.fixtures import condition, tfjob, tfpod


@pytest.fixture
def run(tmp_path, capsys):
    def audit_objects(objects, *arguments):
        (tmp_path / "jobs.json").write_text(json.dumps(objects))
        return main(["audit", str(tmp_path / "jobs.json"), *arguments]), capsys.readouterr().out

    return audit_objects


def test_a_piped_job_is_explained_with_its_rule_and_what_is_left_open(command):
    done = command("audit", "-", input=yaml.safe_dump(tfjob(counts={})))
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.startswith("FAIL TFJob ml/mnist · rule counts-are-kept (core)\nThe finished job counts 0")
    assert "Why it matters: Once the pods are cleaned up" in done.stdout
    assert "NOT JUDGED for TFJob ml/mnist\nThe job's pods are not there." in done.stdout


def test_advice_changes_the_exit_status_only_when_strict(run):
    objects = [tfjob(), tfpod("worker", 0, 0), tfpod("worker", 1)]
    (status, text), (strict_status, strict_text) = run(objects), run(objects, "--strict")
    assert (status, text.split()[0], strict_status, strict_text.split()[0]) == (0, "ADVISORY", 1, "FAIL")


def test_json_names_each_job_and_finding(run):
    status, text = run([tfjob(), tfjob(counts={}, name="wiped")], "--json")
    jobs = {job["name"]: [each["rule"] for each in job["findings"]] for job in json.loads(text)["jobs"]}
    assert (status, jobs) == (1, {"mnist": [], "wiped": ["counts-are-kept"]})


def test_a_profile_of_ones_own_replaces_the_shipped_one(run, tmp_path):
    (tmp_path / "all.yaml").write_text("extends: tfjob\ncontract: {success: []}\n")
    objects = [tfjob(), tfpod("worker", 0, 0), tfpod("worker", 1)]
    status, text = run(objects, "--operator", str(tmp_path / "all.yaml"))
    assert (run(objects)[0], status) == (0, 1)
    assert "Succeeded while worker 1 was still running" in text


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ([], "Give either a file"),
        (["a.yaml", "--context", "c"], "Give either a file"),
        (["--context", "c"], "Give both"),
        (["--context", "c", "--namespace", ".."], "not a namespace's name"),
        (["missing.yaml"], "Cannot read missing.yaml"),
        (["."], "Cannot read .: Is a directory"),
    ],
)
def test_bad_usage_exits_with_2_and_says_why(capsys, arguments, error):
    assert main(["audit", *arguments]) == 2
    assert error in capsys.readouterr().err


def test_escapes_and_line_breaks_in_a_job_stay_text(run):
    conditions = [condition("\x1b[2J", 0), condition("Created", 0)]
    job = tfjob(None, name="a\n::error::b", status={"conditions": conditions})
    first, second, *_ = run(job)[1].split("\n")
    assert first.startswith(r"FAIL TFJob ml/a\n::error::b")
    assert r"[\x1b[2J, Created]" in second


def test_the_last_line_says_when_an_outcome_was_not_judged(run):
    pods = [tfpod("ps", 0), tfpod("worker", 0, 0), tfpod("worker", 1, 0)]
    status, text = run([tfjob(spec={"enableDynamicWorker": True}), *pods])
    assert (status, text.splitlines()[-1].endswith("Its outcome was NOT judged.")) == (0, True)
    assert run([tfjob(), *pods])[1].splitlines()[-1].endswith("Its outcome was judged.")


def test_a_finding_names_its_case_and_the_defect_that_is_known_of_that_kind(run):
    text = run([tfjob(status={"conditions": [condition("Failed", 300), condition("Succeeded", 300)]})])[1]
    assert "To provoke it: job-conformance run --operator tfjob --case two-outcomes-at-once" in text
    assert "Known in training-operator v1.9.4 (--case two-outcomes-at-once): The job is Succeeded and Failed" in text
    assert "Known in" not in run([tfjob(counts={})])[1]


def test_a_part_that_cannot_be_read_is_no_pass_but_hides_no_finding(tmp_path, capsys):
    for counts, expected in ((None, 2), ({}, 1)):
        (tmp_path / "issue.md").write_text(
            f"```\n{yaml.safe_dump(tfjob(counts=counts))}```\n```\napiVersion: v1\nkind: [\n```"
        )
        assert main(["audit", str(tmp_path / "issue.md")]) == expected
        assert "Not read: " in capsys.readouterr().out


@pytest.mark.parametrize("count", ["two", [2], 1.5, True, {"n": 2}], ids=repr)
def test_a_count_that_is_no_number_is_named_and_not_taken_for_0(run, count):
    status, text = run([tfjob(counts={"Worker": {"succeeded": count}})])
    assert (status, "which is not a count" in text, "FAIL" in text) == (2, True, False)


def test_a_count_below_0_is_the_operators_fault(run):
    status, text = run([tfjob(counts={"Worker": {"active": -2}})])
    assert (status, "The job counts -2 active in role Worker." in text) == (1, True)


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_closed_pipe_does_not_turn_a_finding_into_a_success(command, tmp_path, closed_pipe, form):
    (tmp_path / "jobs.json").write_text(json.dumps([tfjob(counts={}, name=f"job-{n}") for n in range(300)]))
    done = command("audit", "jobs.json", *form, capture_output=False, stdout=closed_pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, "")


def test_output_that_cannot_be_written_is_no_success(command):
    with Path("/dev/full").open("wb") as full:
        done = command("list", "rules", capture_output=False, stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, "No space left on device" in done.stderr) == (3, True)


def test_a_file_of_countless_tiny_values_is_refused_before_it_is_parsed(command, tmp_path):
    (tmp_path / "lists.json").write_bytes(b"[" + b"[]," * 20_000_000 + b"[]]")
    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (1 << 30, 1 << 30))
    done = command("audit", "lists.json", preexec_fn=cap)
    assert (done.returncode, "past the limit of 25,000,000 values" in done.stderr) == (2, True), done.stderr
