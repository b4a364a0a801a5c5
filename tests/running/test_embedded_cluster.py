import json
import os
import queue
import signal
import socket
import stat
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from conformance.clusters.embedded import releases
from conformance.clusters.embedded.cluster import EmbeddedCluster
from conformance.errors import SetupError
from conformance.host import conda
from conformance.host.workspace import Workspace
from conformance.kube.client import NAMESPACES, PODS, Api, ApiError, Kind
from conformance.kube.waiting import wait_until
from conformance.kube.watch import Watch
from conformance.model.timeouts import EMBEDDED
from tests.running import pod_needs

LISTENING = "0A"


def listening_addresses(pid):
    inodes = {link.readlink().name for link in Path(f"/proc/{pid}/fd").iterdir() if link.is_symlink()}
    rows = [line.split() for table in ("tcp", "tcp6") for line in Path(f"/proc/net/{table}").read_text().splitlines()]
    ours = [bytes.fromhex(r[1].split(":")[0]) for r in rows if r[3] == LISTENING and f"socket:[{r[9]}]" in inodes]
    return {socket.inet_ntoa(raw[::-1]) if len(raw) == 4 else raw.hex() for raw in ours}


def test_only_the_api_server_listens_and_only_on_loopback(reference_environment):
    cluster = reference_environment.cluster
    processes = {**cluster.control_plane.processes, "kube-controller-manager": cluster.manager}
    assert {name: listening_addresses(process.pid) for name, process in processes.items()} == {
        "etcd": set(),
        "kube-apiserver": {"127.0.0.1"},
        "kube-controller-manager": set(),
    }


def test_its_programs_are_scheduled_in_batches(reference_environment):
    processes = reference_environment.cluster.control_plane.processes.values()
    assert {os.sched_getscheduler(process.pid) for process in processes} == {os.SCHED_BATCH}


def test_the_api_server_has_a_reserved_port(reference_environment):
    assert urlsplit(reference_environment.cluster.access.endpoint.server).port in range(20_000, 30_000)


def test_etcd_and_the_keys_are_closed_to_other_users(reference_environment):
    folder = reference_environment.workspace.path
    assert (folder / "etcd-client:0").is_socket()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


@pytest.mark.parametrize("authorization", [None, "Bearer guessed"])
def test_the_api_server_wants_the_runs_credential(reference_environment, authorization):
    stranger = Api(replace(reference_environment.cluster.access.endpoint, authorization=authorization))
    with pytest.raises(ApiError) as refusal:
        stranger.get(NAMESPACES.path())
    assert refusal.value.status == 401


@pytest.mark.parametrize("query", [{}, {"allowWatchBookmarks": "true"}, {"resourceVersion": "0"}])
def test_a_watch_that_has_not_listed_begins_with_what_exists(reference_environment, query):
    api = reference_environment.cluster.api
    api.create(Kind("v1", "configmaps").path("default"), {"metadata": {"generateName": "newer-than-any-namespace-"}})
    query = query | {"watch": "true", "timeoutSeconds": "1", "fieldSelector": "metadata.name=default"}
    assert json.loads(api.text(NAMESPACES.path(), **query).splitlines()[0])["type"] == "ADDED"


def test_a_streamed_list_is_refused_before_its_stream_begins(reference_environment):
    """Only then does every client go on with a plain list."""
    query = {"sendInitialEvents": "true", "resourceVersionMatch": "NotOlderThan", "allowWatchBookmarks": "true"}
    with pytest.raises(ApiError, match="WatchList"):
        reference_environment.cluster.api.text(NAMESPACES.path(), watch="true", **query)


def test_the_node_never_runs_a_pods_own_command(reference_environment, tmp_path):
    api, job_client = reference_environment.cluster.api, reference_environment.new_job_client()
    container = {"name": "main", "image": "any", "command": ["touch", str(tmp_path / "ran")]}
    spec = {"containers": [container], "initContainers": [{**container, "name": "init"}]}
    pod = api.create(PODS.path(job_client.new_namespace()), {"metadata": {"name": "stranger"}, "spec": spec})
    wait_until(lambda: api.get(PODS.path_of(pod))["status"]["phase"] == "Running", 60, "the pod to run")
    job_client.clear()
    assert not (tmp_path / "ran").exists()


def test_a_pod_with_a_long_grace_period_is_seen_to_end_before_it_goes(reference_environment):
    api, job_client = reference_environment.cluster.api, reference_environment.new_job_client()
    spec = {"containers": [{"name": "main", "image": "any"}], "terminationGracePeriodSeconds": 600}
    path = PODS.path_of(api.create(PODS.path(job_client.new_namespace()), {"metadata": {"name": "slow"}, "spec": spec}))
    wait_until(lambda: api.get(path)["status"]["phase"] == "Running", 60, "the pod to run")
    api.delete(path)
    wait_until(lambda: api.get(path)["status"]["phase"] != "Running", 60, "the pod to end")
    wait_until(lambda: not api.find(path), 60, "the pod to go")


def test_a_pod_waits_for_what_it_needs_and_gets_an_address_on_loopback(reference_environment):
    statuses = pod_needs.check_that_pods_wait_for_what_they_need(reference_environment)
    assert all(ip_address(each[key]).is_loopback for each in statuses for key in ("podIP", "hostIP"))


def test_a_container_does_not_restart_without_what_it_needs(reference_environment):
    pod_needs.check_that_a_restart_needs_it_again(reference_environment)


def test_a_pod_that_is_deleted_before_its_volume_is_mounted_fails(reference_environment):
    pod_needs.check_that_a_pod_that_never_started_ends_failed(reference_environment)


def test_a_watch_that_is_cut_misses_nothing(reference_environment):
    api, seen = reference_environment.cluster.api, queue.SimpleQueue()
    path = Kind("v1", "configmaps").path(reference_environment.new_job_client().new_namespace())
    watch = Watch(api, path, lambda change: seen.put(change.object["metadata"]["name"]), seen.put)
    watch.start()
    try:
        for name in ("first", "second", "third"):
            api.create(path, {"metadata": {"name": name}})
            assert seen.get(timeout=60) == name
            watch.disconnect()
    finally:
        watch.stop()


@pytest.mark.cluster
def test_controllers_wait_for_the_api_server_and_never_take_the_blame_for_it():
    with closing(Workspace()) as workspace:
        cluster = EmbeddedCluster(workspace, EMBEDDED, releases.DEFAULT_VERSION)
        with closing(cluster):
            cluster.start()
            cluster.start_controllers(without=None)
            assert cluster.api.text("/healthz") == "ok"

            cluster.manager.stop()
            with pytest.raises(SetupError, match="kube-controller-manager was ended by SIGKILL"):
                cluster.check_health()

            os.kill(cluster.control_plane.processes["kube-apiserver"].pid, signal.SIGSTOP)
            cluster.api = Api(cluster.access.endpoint, 1)
            with pytest.raises(SetupError, match="The API server did not answer"):
                cluster.check_health()


@pytest.mark.cluster
def test_a_damaged_or_unfinished_download_is_done_again_and_once_for_two_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("JOB_CONFORMANCE_CACHE", str(tmp_path))
    (tmp_path / "repodata").symlink_to(conda.user_cache_path("job-conformance") / "repodata")
    (conda.user_cache_path("job-conformance") / "repodata").mkdir(parents=True, exist_ok=True)
    program = tmp_path / "programs/etcd/bin/etcd"
    program.parent.mkdir(parents=True)
    program.write_bytes(b"cut")
    assert not conda.is_installed(["etcd"])  # it has no receipt
    (tmp_path / "programs/etcd/job-conformance.json").write_text('{"etcd": 1000}')
    install = [sys.executable, "-c", "from conformance.host import conda; print(conda.install(['etcd']))"]
    both = [subprocess.Popen(install, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    folders, messages = zip(*(each.communicate() for each in both), strict=True)
    assert folders == (f"{program.parent}\n",) * 2, messages
    assert "".join(messages).count("Installing etcd") == 1
    assert subprocess.check_output([program, "--version"]).startswith(b"etcd Version")


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("JOB_CONFORMANCE_CACHE", str(tmp_path / "file"))
    with pytest.raises(SetupError, match="Set JOB_CONFORMANCE_CACHE to a folder that you can write"):
        conda.install(["etcd"])
