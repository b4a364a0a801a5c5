"""What was not judged, or was judged in haste, is no pass."""

import json

import pytest

from conformance.cli import main

pytestmark = pytest.mark.cluster

EMBEDDED = ("--cluster=embedded", "--out=out")
ONE_CASE = "--case=all-succeed[one-worker]"


def report_in(tmp_path):
    return json.loads((tmp_path / "out/report.json").read_text())


def verdicts_in(tmp_path):
    return {case["id"]: case["verdict"] for case in report_in(tmp_path)["cases"]}


def test_a_refused_job_names_the_profiles_line_and_the_servers_reason(command, tmp_path):
    typo = """    restartPolicy: "{{ 'never' if does == 'support' else 'Never' }}\""""
    (tmp_path / "typo.yaml").write_text(f"extends: reference\njob:\n  role:\n{typo}\n")
    done = command("run", "--operator=./typo.yaml", *EMBEDDED, ONE_CASE, "--case=scheduler-exits-early")
    assert done.returncode == 3
    assert "typo.yaml, line 4: job.role.restartPolicy: a job that the profile calls valid" in done.stdout
    assert 'Unsupported value: "never"' in done.stdout
    assert "Core cases judged: 1 of the 5 selected." in done.stdout
    assert report_in(tmp_path)["result"] == "inconclusive"


def test_short_windows_pass_no_run_and_no_replay(command, tmp_path):
    done = command("run", "--operator=reference", *EMBEDDED, ONE_CASE, "--timeout-scale=0.9")
    assert (done.returncode, "INCONCLUSIVE (1 pass)" in done.stdout) == (3, True), done.stdout
    assert main(["verify", str(tmp_path / "out")]) == 0
    (tmp_path / "plain.yaml").write_text("job: {workers: 1}")
    done = command("replay", "plain.yaml", "--operator=reference", "--tries=1", "--timeout-scale=0.9")
    assert (done.returncode, "try 1: pass" in done.stdout) == (3, True), done.stdout


def test_fail_fast_ends_at_the_first_new_failure_and_passes_no_case_that_did_not_run(command, tmp_path):
    known, new = "worker-only[others-zero-succeeded]", "worker-only[others-zero-failed]"
    later = "operator-restart-after-completion[failed]"
    (tmp_path / "known.txt").write_text(known)
    options = ["--set=defect=empty-role-succeeds", "--known-failures=known.txt", "--fail-fast", "-n0"]
    done = command("run", "--operator=reference", *EMBEDDED, *options, *(f"--case={c}" for c in (known, new, later)))
    assert (done.returncode, verdicts_in(tmp_path)) == (1, {known: "fail", new: "fail", later: "inconclusive"})
    assert f"--fail-fast ended the run when {new} failed." in [c.get("reason") for c in report_in(tmp_path)["cases"]]
    assert main(["verify", str(tmp_path / "out")]) == 0


def test_a_count_that_is_no_number_makes_its_case_inconclusive(command, tmp_path):
    (tmp_path / "odd.yaml").write_text("extends: reference\nstatus: {counts: {failed: 'status.conditions[].type'}}")
    assert command("run", "--operator=./odd.yaml", *EMBEDDED, ONE_CASE).returncode == 3
    assert "`status.counts.failed (Coordinator)` reads" in report_in(tmp_path)["cases"][0]["reason"]
