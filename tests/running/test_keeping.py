"""`--keep` on the embedded cluster."""

import json
import os
import signal

import pytest

from conformance.clusters.waiting import wait_until
from tests.running.processes import started

RUN = ("--operator", "reference", "--cluster", "embedded", "--keep", "-n", "0")


@pytest.fixture
def env(tmp_path, command):
    own_state = {"XDG_STATE_HOME": str(tmp_path / "state")}
    yield own_state
    command("clean", env=own_state)


@pytest.fixture
def keeping_run(tmp_path, env):
    with started(tmp_path, *RUN, "--case", "all-succeed[one-worker]", env=env) as run:
        assert run.end() == 0, run.output
        assert "A control plane is kept" in run.output
        wait_until(lambda: "kube-apiserver" in str(run.processes()), 60, "the kept API server")
        yield run


def test_the_next_run_takes_the_kept_control_plane_and_clean_stops_the_last(tmp_path, command, env, keeping_run):
    with started(tmp_path, *RUN, "--case", "all-succeed", env=env) as run:
        run.await_line("Running 2 cases")
        assert "kube-apiserver" not in str(run.processes())
        assert run.end() == 0, run.output
        assert keeping_run.leftovers() == []
        assert "Done: stop the control plane that --keep left." in command("clean", env=env).stdout
        assert run.leftovers() == []


def test_a_kept_api_server_that_dies_under_a_run_is_named(tmp_path, env, keeping_run):
    with started(tmp_path, *RUN, "--case", "worker-only", "--timeout-scale", "0.4", env=env) as run:
        run.await_line("PASS")
        os.kill(keeping_run.pid_of("kube-apiserver"), signal.SIGKILL)
        assert run.end() == 3, run.output
    assert (
        "kube-apiserver was ended by SIGKILL"
        in json.loads((run.out / "report.json").read_text())["cases"][-1]["reason"]
    )


def test_a_run_starts_its_own_control_plane_if_the_kept_one_has_gone(tmp_path, env, keeping_run):
    os.kill(keeping_run.pid_of("embedded.spare"), signal.SIGKILL)
    assert keeping_run.leftovers() == []
    with started(tmp_path, *RUN, "--case", "all-succeed[one-worker]", env=env) as run:
        assert run.end() == 0, run.output
