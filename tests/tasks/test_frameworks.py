"""DLRover is run. ElasticDL needs TensorFlow, so the histories that it gave are judged again."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from conformance.errors import SetupError
from conformance.host import conda
from conformance.host.workspace import Workspace
from conformance.kube.waiting import wait_until
from conformance.model.history_format import parse_history
from conformance.profiles.loading import load_profile
from conformance.rules.judge import judge
from conformance.tasks.packages import install_packages
from tests.tasks.running import CONTROL, EVERY_TASK_CASE, judge_case, read_report

PYTHON = load_profile("dlrover").document.tasks.packages.python
DROPPED_ERROR = ["failed-batch-fails-its-task", "worker-stops-failed-task", "success-needs-every-record"]
BROKEN_BY_BOTH = {
    "all-batches-succeed": [],
    "failed-batch-mid-task[first]": DROPPED_ERROR,
    "failed-batch-mid-task[middle]": DROPPED_ERROR,
    "failed-batch-mid-task[last]": [],
    "failed-batch-mid-task[spanning]": DROPPED_ERROR,
    "task-always-fails": ["failed-task-is-handed-out-again", "success-needs-every-record"],
    "worker-killed-mid-task": [],
}


def check(case_id, judgement):
    rules = BROKEN_BY_BOTH[case_id]
    assert judgement["verdict"] == ("fail" if rules else "pass"), judgement
    assert [violation["rule"] for violation in judgement["violations"]] == rules


@pytest.mark.parametrize("case_id", BROKEN_BY_BOTH)
def test_elasticdl_gets_the_same_verdicts_again(case_id):
    path = Path(__file__).with_name("elasticdl") / f"{case_id.replace('[', '.').removesuffix(']')}.jsonl"
    profile = load_profile("elasticdl")
    check(case_id, judge(parse_history(path.read_text(), path.name), profile.contract, profile.reader).to_json())


@pytest.mark.frameworks
def test_dlrover_loses_a_batch_that_fails_before_the_end_of_its_task(command, tmp_path):
    done = command("run", "--operator=dlrover", "--out=out", "-n2", "--case=all-succeed", *EVERY_TASK_CASE)
    assert done.returncode == 1, done.stdout + done.stderr
    report, cases = read_report(tmp_path / "out")
    assert report["operator"]["identity"].startswith("dlrover 0.6.1")
    for case_id in BROKEN_BY_BOTH:
        check(case_id, cases.pop(case_id))
    assert {case["verdict"] for case in cases.values()} == {"not-applicable"}
    assert [each["rule"] for each in report["findings"]] == [DROPPED_ERROR[0], "failed-task-is-handed-out-again"]
    assert "had failed. The job never processed records" in done.stdout


@pytest.mark.frameworks
def test_a_profile_cannot_put_dlrovers_master_on_the_hosts_network(tmp_path):
    # The driver is only told that its network is shared. It still has one of its own, should the guard ever fail.
    command = ["env", "TASK_NETWORK=shared", "{{ python }}", "-m", "dlrover_driver"]
    (tmp_path / "open.yaml").write_text(f"extends: dlrover\ntasks: {{command: {command}}}\n")
    judgement = judge_case(tmp_path / "open.yaml", CONTROL)
    assert judgement.verdict == "inconclusive"
    assert "Keep `tasks.privateNetwork` true" in judgement.reason


@pytest.fixture
def requirements(tmp_path, monkeypatch):
    """A small package list, and an empty cache for it. Only Python itself is shared."""
    conda.install([f"python={PYTHON}"])
    (tmp_path / "programs").symlink_to(conda.cache_folder() / "programs")
    monkeypatch.setenv("JOB_CONFORMANCE_CACHE", str(tmp_path))
    (tmp_path / "requirements.txt").write_text("idna==3.10\n")
    return tmp_path / "requirements.txt"


def install(requirements, say):
    with closing(Workspace()) as workspace:
        return install_packages(PYTHON, requirements, workspace, say)


@pytest.mark.frameworks
def test_after_a_killed_installation_two_runs_at_once_install_once(requirements, tmp_path):
    script = f"from {__name__} import *; install(Path({str(requirements)!r}), print)"
    with subprocess.Popen([sys.executable, "-c", script], cwd=Path(__file__).parents[2]) as killed:
        wait_until(lambda: list(tmp_path.glob("drivers/*/bin/python")), 120, "the installation to begin")
        killed.kill()
    said = []
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(install, [requirements] * 2, [said.append] * 2))
    assert [packages.versions()["idna"] for packages in results] == ["3.10"] * 2
    assert len(said) == 1


@pytest.mark.frameworks
def test_a_failed_installation_shows_what_pip_said(requirements):
    requirements.write_text("idna=3.10\n")
    with pytest.raises(SetupError, match=r"(?s)Cannot install.*Invalid requirement"):
        install(requirements, print)
