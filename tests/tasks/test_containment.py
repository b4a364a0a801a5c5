"""A driver reaches no network but its own, and ends with the run."""

import fcntl
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from conformance.kube.waiting import wait_until
from tests.running.processes import needs_namespaces
from tests.tasks.running import CONTROL, judge_case, script_profile

LOOKS_AROUND = """
import json, os, socket
def reaches(port): return socket.socket().connect_ex(("127.0.0.1", port)) == 0
seen = {"host": reaches(int(os.environ["HOST_PORT"])), "env": dict(os.environ)}
own = socket.create_server(("127.0.0.1", 0))
json.dump({**seen, "itself": reaches(own.getsockname()[1])}, open(os.environ["SEEN"], "w"))
"""
# The driver and its child share a lock, which is free again only when both have ended.
HOLDS_A_LOCK = """
import fcntl, os, time
lock = open(os.environ["LOCK"], "a")  # a second driver must not wipe what the first wrote
fcntl.flock(lock, fcntl.LOCK_EX)
if not os.fork():
    print("held", file=lock, flush=True)
    time.sleep(300)
while not os.path.getsize(lock.name) or os.environ["DRIVER"] == "stays":
    time.sleep(0.05)
"""


def look_around(folder, private):
    with socket.create_server(("127.0.0.1", 0)) as host:
        env = {"HOST_PORT": str(host.getsockname()[1]), "SEEN": str(folder / "seen")}
        judge_case(script_profile(folder, LOOKS_AROUND, privateNetwork=private, env=env))
    return json.loads((folder / "seen").read_text())


def await_release(lock):
    def is_free():
        with lock.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        return True

    wait_until(is_free, 60, "the driver's processes to end")


@needs_namespaces
@pytest.mark.parametrize("private", [True, False])
def test_a_private_network_has_a_loopback_of_its_own(tmp_path, private):
    seen = look_around(tmp_path, private)
    assert (seen["itself"], seen["host"]) == (True, not private)


def test_the_users_environment_does_not_reach_the_driver(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    env = look_around(tmp_path, private=False)["env"]
    assert "KUBECONFIG" not in env
    assert env["HOME"] != str(Path.home())


@needs_namespaces
def test_without_namespaces_dlrover_is_refused_before_anything_is_installed(tmp_path):
    # The limit is that of the namespace which this test makes, not the machine's.
    forbidding = ["unshare", "-Ur", "sh", "-c", 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"', "sh"]
    done = subprocess.run(
        [*forbidding, sys.executable, "-m", "conformance", "run", "--operator=dlrover", "-n0", f"--case={CONTROL}"],
        cwd=tmp_path,
        env={**os.environ, "JOB_CONFORMANCE_CACHE": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 3
    assert "unprivileged user namespaces" in " ".join((done.stdout + done.stderr).split())
    assert not (tmp_path / "cache").exists()


def test_what_a_driver_leaves_running_ends_with_its_case(tmp_path):
    lock = tmp_path / "lock"
    judge_case(script_profile(tmp_path, HOLDS_A_LOCK, env={"LOCK": str(lock), "DRIVER": "leaves"}))
    assert lock.read_text() == "held\n"
    await_release(lock)


@pytest.mark.parametrize("workers", [0, 2])
def test_no_driver_process_outlives_a_killed_run(tmp_path, workers):
    lock = tmp_path / "lock"
    profile = script_profile(tmp_path, HOLDS_A_LOCK, env={"LOCK": str(lock), "DRIVER": "stays"})
    arguments = ["run", f"--operator={profile}", f"-n{workers}", f"--case={CONTROL}", "--case=task-always-fails"]
    run = subprocess.Popen([sys.executable, "-m", "conformance", *arguments], cwd=tmp_path, stderr=subprocess.DEVNULL)
    try:
        wait_until(lambda: lock.exists() and lock.read_text(), 120, "the driver to start")
    finally:
        run.kill()
        run.wait()
    await_release(lock)
