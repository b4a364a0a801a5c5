"""The suite signals only what it still owns, and keeps a bounded but useful log."""

import os
import signal
import sys
from contextlib import closing

import pytest

from conformance.host import log_tail
from conformance.host.workspace import Workspace
from conformance.kube.waiting import wait_until
from tests.running.processes import started

# The first time it floods its log and panics, with a long stack. From then on it is the reference operator.
PANICKING = """
import os, sys
if not os.path.exists("panicked"):
    open("panicked", "w").close()
    for _ in range(100): print("noise " * 200_000)
    print("panic: assignment to entry in nil map")
    for number in range(20_000): print(f"goroutine {number} [running]:")
    sys.exit(2)
os.execv(sys.executable, [sys.executable, "-B", "-m", "reference_operator"])
"""


@pytest.fixture
def workspace():
    with closing(Workspace()) as workspace:
        yield workspace


@pytest.mark.parametrize("first", [signal.SIGTERM, signal.SIGKILL])
def test_a_group_is_signalled_only_while_its_leaders_id_is_ours(workspace, monkeypatch, first):
    leader_was_ours = []

    def killpg(group, number, killpg=os.killpg):
        try:
            os.waitid(os.P_PID, group, os.WEXITED | os.WNOWAIT | os.WNOHANG)
        except ChildProcessError:
            return leader_was_ours.append(False)
        leader_was_ours.append(True)
        return killpg(group, number)

    monkeypatch.setattr(os, "killpg", killpg)
    process = workspace.spawn("brief", ["true"])
    assert process.wait() == 0
    process.stop(first)
    assert leader_was_ours == [True]


def test_what_a_leader_leaves_in_its_group_ends_with_it(workspace):
    os.mkfifo(fifo := workspace.path / "fifo")
    process = workspace.spawn("parent", ["sh", "-c", 'exec 3>"$0"; sleep 600 &', fifo])
    with fifo.open() as held_by_the_child:
        assert process.wait() == 0
        assert held_by_the_child.read() == ""


def test_a_foreign_programs_output_is_bounded(workspace):
    process = workspace.spawn("flood", [sys.executable, "-c", "print('x' * 50_000_000, 'end')"], foreign=True)
    process.wait()
    wait_until(lambda: process.log_text().endswith("end\n"), 60, "the end of the output")
    assert len(process.log_text(1 << 30)) == log_tail.MOST_BYTES
    assert sum(file.stat().st_size for file in workspace.folder("logs").iterdir()) == 0


def write_profile_that_runs(folder, script):
    (folder / "operator_script.py").write_text(script)
    command = f'["{{{{ python }}}}", {folder / "operator_script.py"}]'
    (folder / "mine.yaml").write_text(f"extends: reference\ninstall: {{process: {{command: {command}}}}}")


@pytest.mark.cluster
def test_a_crashs_whole_report_outlives_the_restart(tmp_path):
    write_profile_that_runs(tmp_path, PANICKING)
    with started(tmp_path, "--operator=./mine.yaml", "--cluster=embedded", "--case=all-succeed[one-worker]") as run:
        assert run.end() == 0, run.output
    log = (run.out / "operator.log").read_text()
    assert "panic: assignment to entry in nil map\ngoroutine 0 [running]:" in log
    assert "goroutine 19999 [running]:" in log
    assert len(log) < 2_000_000


# It names each job once, and then says more than the end of a log holds.
TALKATIVE = """
import runpy
from reference_operator.reconciler import Reconciler
seen = set()
def reconcile(self, namespace, name, reconcile=Reconciler.reconcile):
    if (namespace, name) not in seen:
        seen.add((namespace, name))
        print(f"first sight of {namespace}/{name}\\n" + "noise\\n" * 20_000, flush=True)
    return reconcile(self, namespace, name)
Reconciler.reconcile = reconcile
runpy.run_module("reference_operator", run_name="__main__")
"""


@pytest.mark.cluster
def test_a_finding_has_the_log_lines_that_later_ones_pushed_out(tmp_path):
    write_profile_that_runs(tmp_path, TALKATIVE)
    case = "--case=scheduler-exits-early[workers-succeed]"
    with started(
        tmp_path, "--operator=./mine.yaml", "--cluster=embedded", "--set=defect=scheduler-decides", case
    ) as run:
        assert run.end() == 1, run.output
    assert "first sight of jc-" in (run.out / "findings/1.md").read_text()
