"""Whatever ends a run or breaks under it, nothing is left, and the operator is not blamed."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from conformance.cli import main
from conformance.host.workspace import Workspace
from tests.running.processes import started

RUN = ("--operator", "reference", "--cluster", "embedded", "--level", "core", "-n", "2")


def verdicts(run):
    cases = json.loads((run.out / "report.json").read_text())["cases"]
    seen = {case["verdict"] for case in cases} - {"not-applicable"}  # which takes no cluster to know
    return seen, " ".join(case.get("reason", "") for case in cases)


@pytest.mark.cluster
@pytest.mark.parametrize(
    ("number", "stage"),
    [
        (signal.SIGINT, "Starting the embedded cluster"),
        (signal.SIGINT, "PASS"),
        (signal.SIGTERM, "PASS"),
        (signal.SIGHUP, "PASS"),
        (signal.SIGKILL, "PASS"),
    ],
)
def test_a_signal_leaves_no_process_and_no_file(tmp_path, number, stage):
    with started(tmp_path, *RUN) as run:
        run.await_line(stage)
        # A terminal sends Ctrl-C to the whole group, and `kill` goes to one process.
        (os.killpg if number is signal.SIGINT else os.kill)(run.process.pid, number)
        status = run.end()
        assert run.leftovers() == []
    if number is not signal.SIGKILL:
        assert status == 130
        assert "Traceback" not in run.output
        assert verdicts(run)[0] == ({"pass", "inconclusive"} if stage == "PASS" else {"inconclusive"})


def test_ctrl_c_right_after_a_fork_leaves_no_child(monkeypatch):
    workspace, children, start = Workspace(), [], subprocess.Popen

    def interrupted(*arguments, **options):
        children.append(start(*arguments, **options))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return children[0]

    monkeypatch.setattr(subprocess, "Popen", interrupted)
    with pytest.raises(KeyboardInterrupt):
        workspace.run("sleeper", ["sleep", "60"])
    workspace.close()
    assert children[0].poll() == -signal.SIGKILL


@pytest.mark.slow
@pytest.mark.cluster
@pytest.mark.parametrize(
    ("program", "number", "cause"),
    [
        ("kube-apiserver", signal.SIGKILL, "kube-apiserver was ended by SIGKILL"),
        ("kube-apiserver", signal.SIGSTOP, "The API server did not answer"),
        ("bin/etcd", signal.SIGKILL, "etcd was ended by SIGKILL"),
        ("spawner.py", signal.SIGKILL, "the process that starts its workloads was ended by SIGKILL"),
    ],
)
def test_a_broken_cluster_is_inconclusive_and_named(tmp_path, program, number, cause):
    with started(tmp_path, *RUN, "--timeout-scale", "0.4") as run:
        run.await_line("PASS")
        os.kill(run.pid_of(program), number)
        assert run.end() == 3, run.output
        assert run.leftovers() == []
    seen, reasons = verdicts(run)
    assert seen == {"pass", "inconclusive"}
    assert cause in reasons


@pytest.mark.cluster
def test_ctrl_c_again_and_again_loses_no_report(tmp_path):
    with started(tmp_path, *RUN) as run:
        run.await_line("PASS")
        while not (run.out / "SHA256SUMS").exists() and run.process.poll() is None:
            os.killpg(run.process.pid, signal.SIGINT)
            time.sleep(0.01)
        assert run.end() == 130, run.output
        assert run.leftovers() == []
    assert main(["verify", str(run.out)]) == 0


@pytest.mark.cluster
@pytest.mark.parametrize("front", [["conformance", "run"], ["pytest", "--noconftest"]], ids=" ".join)
def test_a_closed_pipe_loses_neither_the_report_nor_the_failure(tmp_path, closed_pipe, front):
    options = ["--operator=reference", "--cluster=embedded", "--set=defect=scheduler-decides"]
    command = [sys.executable, "-m", *front, *options, "--case=scheduler-exits-early[before-a-worker-fails]"]
    assert subprocess.run(command, cwd=tmp_path, stdout=closed_pipe, stderr=closed_pipe).returncode == 1
    assert json.loads((tmp_path / "results/reference/report.json").read_text())["result"] == "nonconformant"
