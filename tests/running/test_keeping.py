"""`--keep` on the embedded cluster."""

import os
import signal

import pytest

from conformance.kube.waiting import wait_until
from tests.running.processes import started

RUN = ("--operator", "reference", "--cluster", "embedded", "--keep", "-n", "0")
ONE_CASE = (*RUN, "--case", "all-succeed[one-worker]")


@pytest.fixture
def env(tmp_path, command):
    own_state = {"XDG_STATE_HOME": str(tmp_path / "state")}
    yield own_state
    command("clean", env=own_state)


@pytest.mark.slow
@pytest.mark.cluster
def test_each_run_takes_the_last_ones_control_plane_if_it_lives_and_clean_ends_the_chain(tmp_path, command, env):
    with started(tmp_path, *ONE_CASE, env=env) as first:
        assert first.end() == 0, first.output
        assert "A control plane is kept" in first.output

        with started(tmp_path, *RUN, "--case", "worker-only", "--timeout-scale", "0.4", env=env) as second:
            second.await_line("PASS")
            assert "kube-apiserver" not in str(second.processes())
            os.kill(first.pid_of("kube-apiserver"), signal.SIGKILL)
            assert second.end() == 3, second.output
            assert "kube-apiserver was ended by SIGKILL" in (second.out / "report.json").read_text()
            assert first.leftovers() == []

            wait_until(lambda: "kube-apiserver" in str(second.processes()), 60, "the next API server")
            os.kill(second.pid_of("embedded.spare"), signal.SIGKILL)
            assert second.leftovers() == []

    with started(tmp_path, *ONE_CASE, env=env) as third:
        assert third.end() == 0, third.output
        assert command("clean", env=env).stdout.count("Done: stop the control plane that --keep left.") == 1
        assert third.leftovers() == []
