"""A kind cluster: a real kubelet and real containers."""

import math
import os
import secrets
import signal
import sys
from contextlib import AbstractContextManager, closing
from pathlib import Path

import yaml

from conformance.assets import MANIFESTS, WORKLOAD
from conformance.clusters.base import Cluster, ClusterAccess
from conformance.clusters.kind.engine import engine, inotify_advice, output
from conformance.clusters.kind.images import KindImages
from conformance.clusters.kind.spare_node import FIRST_MINOR, KindWorker
from conformance.clusters.spare_node import SPARE
from conformance.errors import SetupError, UsageError
from conformance.host.ports import ReservedPort
from conformance.host.workspace import Process, Workspace, tail
from conformance.kube.client import LEASES, NODES, PODS, Api
from conformance.kube.kubeconfig import read_kubeconfig
from conformance.kube.waiting import wait_until
from conformance.model.base import Json
from conformance.model.settings import Settings
from conformance.model.timeouts import Timeouts
from conformance.profiles.templates import merge
from conformance.profiles.workload_pod import Placement
from conformance.profiles.yaml_source import read_document

NAME_PREFIX = "job-conformance"
EXAMPLE_VERSION = "1.34.8"  # not an early patch release, whose Job controller cannot resume a Job
_MANAGER = "kube-controller-manager"
# $1 is a signal and $2 a container id, which the cgroup of each of the container's processes names.
_SIGNAL_SCRIPT = """
for file in $(grep -l "$2" /proc/[0-9]*/cgroup); do kill -"$1" "$(echo "$file" | cut -d/ -f3)"; done
true
"""
# With SCHED_BATCH a process that wakes waits its turn, which halves the context switches of a busy node. The pods
# inherit it. It only saves time: a node works without it.
_SCHEDULE_IN_BATCHES = """
for process in /proc/[0-9]*; do chrt --all-tasks --batch --pid 0 "${process#/proc/}"; done
true
"""


def node_image(settings: Settings) -> str | None:
    """None leaves the choice to kind."""
    if settings.node_image or not settings.kubernetes:
        return settings.node_image
    if settings.kubernetes.count(".") != 2:
        raise UsageError(
            f"kind's node images are named by full versions, and {settings.kubernetes} is not one. "
            f"Give one that the notes of your kind release list, such as --kubernetes {EXAMPLE_VERSION}, "
            "or --node-image."
        )
    return f"kindest/node:v{settings.kubernetes}"


class KindCluster(Cluster):
    def __init__(self, workspace: Workspace, timeouts: Timeouts, settings: Settings) -> None:
        super().__init__(workspace, timeouts)
        self._settings = settings
        self.name = settings.kind_name or (NAME_PREFIX if settings.keep else f"{NAME_PREFIX}-{secrets.token_hex(3)}")
        self.control_plane_node = f"{self.name}-control-plane"
        self.kubeconfig = workspace.path / "kubeconfig"
        self._images = KindImages(workspace, self.name, settings.base_image)
        self._engine = engine()
        self._created = False
        self._usable = False
        self._workers: list[KindWorker] = []

    def temporary_name(self) -> str | None:
        """A cluster that the user named may be, or become, the user's own."""
        return None if self._settings.keep or self._settings.kind_name else self.name

    def start(self) -> None:
        if advice := inotify_advice():
            self.say(advice)
        if self.name in output("kind", "get", "clusters").split():
            self._kind("export", "kubeconfig")
        else:
            with closing(ReservedPort()) as port:
                try:
                    self._create(port.number)
                except SetupError as error:
                    raise SetupError("\n".join(filter(None, [str(error), inotify_advice()]))) from error
        endpoint = read_kubeconfig(self.kubeconfig, None, self.workspace.folder("pki"))
        self.api = Api(endpoint, self.timeouts.request)
        # An earlier run on this cluster may have been killed during an outage, or while a node was down.
        ControllerManagerPod(self).restore_manifest()
        for node in self.api.items(NODES.path(), labelSelector=SPARE):
            self._workers.append(worker := KindWorker(self.api, node["metadata"]["name"], self.timeouts.startup))
            worker.is_harmed = not self._created
            worker.restore()
        placement = Placement(image=self.build_image(WORKLOAD))
        wait_until(self._nodes_take_pods, self.timeouts.startup, "kind's node to be ready", self.say)
        version = self.api.get("/version")["gitVersion"]
        outlives_run = self._settings.keep or not self._created
        self.access = ClusterAccess("kind", version, endpoint, placement, self.timeouts, outlives_run=outlives_run)
        if self.access.minor >= FIRST_MINOR:
            self.spare_nodes = list(self._workers[: (self._settings.nodes or 1) - 1])
        self._usable = True

    def close(self) -> None:
        if self._created and not (self._settings.keep and self._usable):
            self._kind("delete", "cluster")
        elif self._usable:
            ControllerManagerPod(self).restore_manifest()
            for worker in self._workers:
                worker.close()
            print(
                f"The kind cluster is kept. Delete it with: kind delete cluster --name {self.name}",
                file=sys.stderr,
            )

    def built_in_controller(self, name: str) -> "ControllerManagerPod":
        return ControllerManagerPod(self)

    def build_image(self, folder: Path) -> str:
        return self._images.provide(folder, self.api)

    def load_image(self, image: str) -> str:
        return self._images.load_if_local(image)

    def signal_pod(self, pod: Json, number: signal.Signals, container: str | None = None) -> bool:
        for status in pod["status"].get("containerStatuses") or []:
            if container in (None, status["name"]) and (its_id := status.get("containerID", "").rpartition("/")[2]):
                self.on_node(pod["spec"]["nodeName"], _SIGNAL_SCRIPT, number.name.removeprefix("SIG"), its_id)
        return True

    def on_node(self, node: str, script: str, *arguments: str) -> str:
        return output(self._engine, "exec", node, "sh", "-c", script, "sh", *arguments)

    def _create(self, port: int) -> None:
        self._created = True
        image = node_image(self._settings)
        config = self.workspace.path / "kind.yaml"
        shipped = read_document(MANIFESTS / "kind.yaml").value
        if workers := (self._settings.nodes or 1) - 1:
            shipped = _with_workers(shipped, workers)
        config.write_text(yaml.safe_dump(merge(shipped, {"networking": {"apiServerPort": port}})))
        options = [f"--config={config}", *([f"--image={image}"] if image else [])]
        with self._running_kind("create", "cluster", *options) as creation:
            wait_until(
                lambda: creation.exit_status() is not None,
                math.inf,
                lambda: f"kind: {tail(creation.log_text(), 1).strip(' •.')}",
                self.say,
            )
        self.on_node(self.control_plane_node, _SCHEDULE_IN_BATCHES)

    def _kind(self, *arguments: str) -> None:
        with self._running_kind(*arguments):
            pass

    def _running_kind(self, *arguments: str) -> AbstractContextManager[Process]:
        command = ["kind", *arguments, f"--name={self.name}", f"--kubeconfig={self.kubeconfig}"]
        return self.workspace.running(f"kind {arguments[0]}", command, {"KUBECONFIG": os.devnull})

    def _nodes_take_pods(self) -> bool:
        nodes = self.api.items(NODES.path())
        unready = any(
            taint["key"].endswith("not-ready") for node in nodes for taint in node["spec"].get("taints") or []
        )
        return bool(nodes) and not unready


def _with_workers(config: Json, workers: int) -> Json:
    more = read_document(MANIFESTS / "kind-workers.yaml").value
    control_plane, worker = more["nodes"]
    patches = [*config["kubeadmConfigPatches"], *more["kubeadmConfigPatches"]]
    return config | {"nodes": [control_plane, *[worker] * workers], "kubeadmConfigPatches": patches}


class ControllerManagerPod:
    """Stopped by moving its manifest to where the kubelet does not look."""

    _ACTIVE = f"/etc/kubernetes/manifests/{_MANAGER}.yaml"
    _PARKED = f"/etc/kubernetes/{_MANAGER}.parked"

    def __init__(self, cluster: KindCluster) -> None:
        self._cluster = cluster
        self._node = cluster.control_plane_node

    def pod(self) -> Json | None:
        return self._cluster.api.find(PODS.path("kube-system", f"{_MANAGER}-{self._node}"))

    def stop(self, how: signal.Signals) -> None:
        cluster = self._cluster
        wait_until(self._is_running, cluster.timeouts.startup, f"{_MANAGER} to run")
        pod = self.pod() or {}
        # Frozen first, or it would see the kubelet's SIGTERM; killed last, or the kubelet would restart it.
        if how is signal.SIGKILL:
            cluster.signal_pod(pod, signal.SIGSTOP)
        cluster.on_node(self._node, 'mv "$1" "$2"', self._ACTIVE, self._PARKED)
        if how is signal.SIGKILL:
            cluster.signal_pod(pod, signal.SIGKILL)
        wait_until(lambda: self.pod() is None, cluster.timeouts.startup, f"{_MANAGER} to stop")

    def start(self) -> None:
        self._cluster.api.delete(LEASES.path("kube-system", _MANAGER))
        self.restore_manifest()
        wait_until(self._is_running, self._cluster.timeouts.startup, f"{_MANAGER} to start")

    def restore_manifest(self) -> None:
        self._cluster.on_node(self._node, '[ ! -e "$1" ] || mv "$1" "$2"', self._PARKED, self._ACTIVE)

    def _is_running(self) -> bool:
        statuses = ((self.pod() or {}).get("status") or {}).get("containerStatuses") or []
        return any("running" in status["state"] for status in statuses)
