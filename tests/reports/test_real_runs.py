"""Two shards against a real API server, one through the command and one through plain pytest."""

import json
import shutil
import subprocess
import sys

import pytest
import yaml

from conformance.model.text import printable
from tests.reports.runs import FAILING, HOSTILE, PASSING, RULE

GIVEN, INHERITED = "given-5ecret-value", "inherited-5ecret-value"
# The operator prints both secrets, and the job carries one of them into the history.
PROFILE = {
    "extends": "reference",
    "variables": {"licenseKey": None},
    "job": {"manifest": {"metadata": {"annotations": {"note": "about {{ licenseKey }}"}}}},
    "install": {
        "process": {
            "command": [
                *("sh", "-c", 'echo "I saw $0 $CI_TOKEN $LOUD"; exec "$@"', "{{ licenseKey }}"),
                *("{{ python }}", "-B", "-m", "reference_operator"),
            ]
        }
    },
}


@pytest.mark.cluster
def test_shards_with_known_failures_and_secrets_merge_into_one_run_that_verifies(command, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CI_TOKEN", INHERITED)
    monkeypatch.setenv("LOUD", HOSTILE)
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(PROFILE))
    (tmp_path / "known.txt").write_text(f"{FAILING}\n{PASSING}\n")
    options = [
        *("--operator=./mine.yaml", "--cluster=embedded", "--timeout-scale=2", "--known-failures=known.txt"),
        *("--set=defect=scheduler-decides", f"--set=licenseKey={GIVEN}", f"--vendor={HOSTILE}"),
        *(f"--case={FAILING}", f"--case={PASSING}"),
    ]
    first = command("run", *options, "--shard=1/2", "--out=one")
    pytest = [sys.executable, "-m", "pytest", "--noconftest", *options, "--shard=2/2", "--out=two"]
    second = subprocess.run(pytest, capture_output=True, text=True, check=False)

    assert first.returncode == 0, first.stdout + first.stderr
    assert "PARTIAL (1 pass)" in first.stdout
    assert f"Known failure: {PASSING} now passes" in first.stdout
    assert second.returncode == 0, second.stdout + second.stderr
    assert "1 xfailed" in second.stdout
    assert "NONCONFORMANT (1 fail; 1 known failure)" in second.stdout
    assert cli("verify", "one")[0] == 0

    check_bad_merges(cli, tmp_path)
    assert cli("merge", shutil.make_archive("two", "zip", "two"), "one", "--out", "whole")[0] == 0
    status, output = cli("verify", "whole")
    assert status == 0, output
    report = json.loads((tmp_path / "whole/report.json").read_text())
    assert {case["id"]: case["verdict"] for case in report["cases"]} == {PASSING: "pass", FAILING: "fail"}
    assert (report["result"], "shard" in report, "--shard" in report["command"]) == ("nonconformant", False, False)

    written = [path for name in ("one", "two", "whole") for path in (tmp_path / name).rglob("*") if path.is_file()]
    for name, text in {**{path: path.read_text() for path in written}, 1: first.stdout, 2: second.stdout}.items():
        assert "5ecret" not in text, name
        assert text == printable(text), name
    assert "I saw REDACTED REDACTED </title>" in (tmp_path / "whole/operator.log").read_text()
    assert "about REDACTED" in (tmp_path / "whole" / report["cases"][0]["history"]).read_text()
    check_allure_results(tmp_path / "whole/allure-results")


def check_bad_merges(cli, folder):
    shutil.copytree("two", "edited")
    (folder / "edited/operator.log").write_text("")
    refusals = {
        ("one", "--out", "whole"): "lack 2/2",
        ("one", "two", "two", "--out", "whole"): "2/2 more than once",
        ("one", "edited", "--out", "whole"): "edited does not verify",
        ("one", "two", "--out", "two"): "is one of the shards",
    }
    for arguments, refusal in refusals.items():
        status, output = cli("merge", *arguments)
        assert (status, refusal in output, (folder / "whole").exists()) == (2, True, False), output


def check_allure_results(folder):
    results = {each["name"]: each for each in (json.loads(path.read_text()) for path in folder.glob("*-result.json"))}
    assert {name: each["status"] for name, each in results.items()} == {PASSING: "passed", FAILING: "failed"}
    failed = results[FAILING]
    assert {"name": "tag", "value": RULE} in failed["labels"]
    assert ["Succeeded=True" in step["name"] for step in failed["steps"] if step["status"] == "failed"] == [True]
    attached = {each["name"]: (folder / each["source"]).read_text() for each in failed["attachments"]}
    assert attached["history"].startswith('{"type":"header"')
    assert "I saw" in attached["operator log"]
    assert f"Breaks {RULE}" in (folder / "categories.json").read_text()
    assert "Result=nonconformant, cannot certify" in (folder / "environment.properties").read_text()
