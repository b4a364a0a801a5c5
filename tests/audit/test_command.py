import json
from pathlib import Path

import pytest
import yaml

from conformance.cli import main
from tests.audit.fixtures import condition, tfjob, tfpod

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"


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


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the samples are not part of the repository")
def test_each_bad_sample_exits_with_1_and_each_good_one_with_0():
    statuses = {path.name: main(["audit", str(path)]) for path in SAMPLES.glob("*-*")}
    assert statuses
    assert statuses == {name: int(name.startswith("bad-")) for name in statuses}
