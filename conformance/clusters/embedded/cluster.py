"""A control plane, kube-controller-manager and the stand-in node, all on this machine."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from conformance.clusters.base import Cluster, ClusterAccess, Launch
from conformance.clusters.embedded import spare
from conformance.clusters.embedded.control_plane import SMALL_PROGRAM_TUNING, ControlPlane
from conformance.clusters.embedded.node import Node
from conformance.clusters.embedded.programs import API_SERVER, ETCD, MANAGER, own_programs, paths_of
from conformance.errors import SetupError
from conformance.host.workspace import Process, Workspace
from conformance.kube.client import Api
from conformance.kube.kubeconfig import write_kubeconfig
from conformance.kube.waiting import wait_until
from conformance.model.timeouts import Timeouts
from conformance.profiles.workload_pod import Placement

# The old spellings, which every release accepts.
_CONTROLLERS = ("garbagecollector", "namespace", "resourcequota", "ttl-after-finished", "job")
# A killed process drops its connections a moment before it can be seen to have ended.
_SECONDS_TO_DIE = 1


class EmbeddedCluster(Cluster):
    def __init__(
        self, workspace: Workspace, timeouts: Timeouts, version: str, *, keep: bool = False, folder: Path | None = None
    ) -> None:
        super().__init__(workspace, timeouts)
        self._version = version
        self._own = own_programs(folder)
        self._keep = keep
        self._node: Node | None = None
        self.control_plane: ControlPlane | spare.Spare | None = None
        self.manager: Process | None = None

    def start(self) -> None:
        _schedule_in_batches()
        self._programs = paths_of(self._version, self._own)
        if self._keep and (taken := spare.take(self._programs[API_SERVER].parent, self.timeouts.startup)):
            self.control_plane, endpoint = taken, taken.endpoint
        else:
            has_old_etcd = ETCD not in self._own or self._own[ETCD].version.startswith("3.4.")
            minor = self._minor_of(API_SERVER)
            self.control_plane = ControlPlane(self.workspace, self._programs, minor, has_old_etcd=has_old_etcd)
            endpoint = self.control_plane.start(self.timeouts)
        self.api = Api(endpoint, self.timeouts.request)
        self.kubeconfig = write_kubeconfig(endpoint, self.workspace.path / "kubeconfig")

        sockets = self.workspace.folder("pods")
        self._node = Node(self.api, sockets)
        self._node.start()
        self.spare_nodes = list(self._node.spares)
        version = self.api.get("/version")["gitVersion"]
        self.access = ClusterAccess("embedded", version, endpoint, Placement(), self.timeouts, sockets)

    def start_controllers(self, *, without: str | None) -> None:
        if self.manager is None:
            # It allows the API server 10 s to become healthy, and then exits. A busy machine needs longer.
            wait_until(self._is_healthy, self.timeouts.startup, "the API server to be healthy")
            controllers = [name for name in _CONTROLLERS if name != without]
            command = [*self._manager_command(controllers, self.kubeconfig), "--leader-elect=false"]
            self.manager = self.workspace.spawn("kube-controller-manager", command, SMALL_PROGRAM_TUNING)

    def built_in_controller(self, name: str) -> Launch:
        # A process of its own, so that garbage collection goes on while it is down.
        kubeconfig = write_kubeconfig(self.operator_endpoint(), self.workspace.path / "operator.kubeconfig")
        return Launch(
            [*self._manager_command([name], kubeconfig), f"--leader-elect-resource-name={name}-controller"], {}
        )

    def check_health(self) -> None:
        """The control plane comes first, since its failure makes its clients fail too."""
        self._check_control_plane()
        try:
            self.api.text("/healthz/etcd")
            if self._node:
                self._node.check_health()
            if self.manager:
                self.manager.check_alive()
        except SetupError:
            time.sleep(_SECONDS_TO_DIE)
            self._check_control_plane()
            raise

    def close(self) -> None:
        if self._node:
            self._node.stop()
        if self.manager:
            self.manager.stop()
        if self.control_plane:
            self.control_plane.close()
        if self._keep and self._node:
            spare.leave(self._programs[API_SERVER].parent, self._minor_of(API_SERVER))

    def _manager_command(self, controllers: list[str], kubeconfig: Path) -> list[str]:
        return [
            str(self._programs[MANAGER]),
            f"--kubeconfig={kubeconfig}",
            f"--controllers={','.join(controllers)}",
            "--secure-port=0",
            *(["--port=0"] if self._minor_of(MANAGER) < 22 else []),
            *(["--feature-gates=TTLAfterFinished=true"] if self._minor_of(MANAGER) < 21 else []),
            "--kube-api-qps=1000",
            "--kube-api-burst=1000",
        ]

    def _minor_of(self, program: str) -> int:
        return int((self._own[program].version if program in self._own else self._version).split(".")[1])

    def _check_control_plane(self) -> None:
        if self.control_plane:
            self.control_plane.check_alive()

    def _is_healthy(self) -> bool:
        self._check_control_plane()
        return self.api.text("/healthz") == "ok"


def _schedule_in_batches() -> None:
    """As on kind's node, a process that wakes waits its turn. The threads and programs started from here inherit it."""
    if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
        with suppress(OSError):  # it only saves time
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
