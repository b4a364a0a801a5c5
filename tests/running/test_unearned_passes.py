"""What was not judged, or was judged in haste, is no pass."""

import json
import subprocess
import sys

import pytest

from conformance.cli import main

pytestmark = pytest.mark.cluster

EMBEDDED = ("--cluster=embedded", "--out=out")
ONE_CASE = "--case=all-succeed[one-worker]"
OWN_CASES = """
from conformance.api import case

@case("reaches-a-verdict")
def test_mine_passes(trial):
    job = trial.submit()
    job.wait_until_running()
    job.succeeds()

@case("reaches-a-verdict")
def test_mine_raises(trial):
    raise RuntimeError("not written yet")

@case("reaches-a-verdict")
def test_longest_name(trial):
    pass

def test_ordinary():
    pass
"""


def report_in(tmp_path):
    return json.loads((tmp_path / "out/report.json").read_text())


def verdicts_in(tmp_path):
    return {case["id"]: case["verdict"] for case in report_in(tmp_path)["cases"]}


@pytest.fixture
def plain_pytest(tmp_path):
    def run(*arguments):
        done = subprocess.run(
            [sys.executable, "-m", "pytest", *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        return done.returncode, done.stdout + done.stderr

    return run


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


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_a_users_own_cases_run_and_are_reported(plain_pytest, tmp_path, workers):
    (tmp_path / "test_mine.py").write_text(OWN_CASES)
    status, output = plain_pytest("test_mine.py", "--operator=reference", *EMBEDDED, workers)
    assert (status, "2 failed, 2 passed" in output) == (1, True), output
    assert "Another case has the id longest-name" in output
    assert verdicts_in(tmp_path) == {"mine-passes": "pass", "mine-raises": "inconclusive"}
    assert main(["verify", str(tmp_path / "out")]) == 0


def test_pytest_does_not_exit_0_beside_a_report_that_judged_nothing(plain_pytest, tmp_path):
    (tmp_path / "test_mine.py").write_text(OWN_CASES)
    assert plain_pytest("test_mine.py::test_ordinary", "--operator=reference", *EMBEDDED, "-n0")[0] == 1
    assert set(verdicts_in(tmp_path).values()) == {"inconclusive"}
    assert plain_pytest("--operator=reference", *EMBEDDED, "--case=other-shapes[all-succeed]")[0] == 5


def test_a_projects_own_options_keep_their_meaning(plain_pytest, tmp_path):
    (tmp_path / "test_mine.py").write_text("def test_it(request): assert request.config.getoption('cluster') == 'mine'")
    conftest = "def pytest_addoption(parser):\n    parser.addoption('--cluster')\n"
    (tmp_path / "conftest.py").write_text(conftest + "    parser.addoption('--operator')\n")
    assert plain_pytest("--cluster=mine", "--operator=theirs")[0] == 0

    (tmp_path / "conftest.py").write_text(conftest)
    assert plain_pytest("--cluster=mine")[0] == 0
    assert plain_pytest("--operator", "reference", "--cluster", "embedded", "--out=out", ONE_CASE)[0] == 0
    assert verdicts_in(tmp_path) == {"all-succeed[one-worker]": "pass"}
