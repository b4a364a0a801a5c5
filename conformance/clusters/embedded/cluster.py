"""etcd, kube-apiserver and kube-controller-manager as child processes."""

import time
from pathlib import Path

from conformance.clusters.api import NAMESPACES, Api, Endpoint
from conformance.clusters.base import Cluster, ClusterAccess, Launch
from conformance.clusters.embedded import releases
from conformance.clusters.embedded.node import Node
from conformance.clusters.embedded.pki import Authority
from conformance.clusters.kubeconfig import write_kubeconfig
from conformance.clusters.waiting import wait_until
from conformance.clusters.workspace import Process, Workspace, free_port
from conformance.errors import SetupError
from conformance.model.timeouts import Timeouts
from conformance.profiles.workload_pod import Placement

# The old spellings, which every release accepts.
_CONTROLLERS = ("garbagecollector", "namespace", "resourcequota", "ttl-after-finished", "job")
# The garbage collector of a Go program otherwise takes a third of its start-up.
_GO_TUNING = {"GOGC": "400", "GOMEMLIMIT": "600MiB"}
# A killed process drops its connections a moment before it can be seen to have ended.
_SECONDS_TO_DIE = 1


class EmbeddedCluster(Cluster):
    def __init__(self, workspace: Workspace, timeouts: Timeouts, version: str) -> None:
        super().__init__(workspace, timeouts)
        self._version = version
        self._minor = int(version.split(".")[1])
        self._node: Node | None = None
        self.processes: dict[str, Process] = {}

    def start(self) -> None:
        self._programs = releases.programs(self._version)
        pki = self.workspace.folder("pki")
        authority = Authority(pki, "cluster")
        admin = authority.issue("admin", group="system:masters")
        port = free_port()
        self._start_etcd()
        self._start_api_server(authority, port)

        endpoint = Endpoint(f"https://127.0.0.1:{port}", str(authority.cert), str(admin.cert), str(admin.key))
        self.api = Api(endpoint, self.timeouts.request)
        self.kubeconfig = write_kubeconfig(endpoint, self.workspace.path / "kubeconfig")
        wait_until(self._is_ready, self.timeouts.startup, "the API server to be ready")

        sockets = self.workspace.folder("pods")
        self._node = Node(self.api, sockets)
        self._node.start()
        version = self.api.get("/version")["gitVersion"]
        self.access = ClusterAccess("embedded", version, endpoint, Placement(), self.timeouts, sockets)

    def start_controllers(self, *, without: str | None) -> None:
        if "kube-controller-manager" in self.processes:
            return
        controllers = [name for name in _CONTROLLERS if name != without]
        self._spawn(
            "kube-controller-manager", [*self._manager_command(controllers, self.kubeconfig), "--leader-elect=false"]
        )

    def built_in_controller(self, name: str) -> Launch:
        # A process of its own, so that garbage collection goes on while it is down.
        kubeconfig = write_kubeconfig(self.operator_endpoint(), self.workspace.path / "operator.kubeconfig")
        return Launch(
            [*self._manager_command([name], kubeconfig), f"--leader-elect-resource-name={name}-controller"], _GO_TUNING
        )

    def check_health(self) -> None:
        self._check_processes()
        try:
            if self._node:
                self._node.check_health()
            self.api.text("/healthz/etcd")
        except SetupError:
            time.sleep(_SECONDS_TO_DIE)
            self._check_processes()
            raise

    def close(self) -> None:
        if self._node:
            self._node.stop()
        for process in reversed(self.processes.values()):
            process.stop()

    def _start_etcd(self) -> None:
        # Unix sockets in the run's private folder: no other user can connect. etcd wants their names in the
        # form host:port, and puts them in its working directory.
        self._spawn(
            "etcd",
            [
                str(self._programs / "etcd"),
                "--data-dir=etcd",
                "--listen-client-urls=unix://etcd-client:0",
                "--advertise-client-urls=unix://etcd-client:0",
                "--listen-peer-urls=unix://etcd-peer:0",
                "--initial-advertise-peer-urls=unix://etcd-peer:0",
                "--initial-cluster=default=unix://etcd-peer:0",
                "--heartbeat-interval=10",
                "--election-timeout=50",
                "--unsafe-no-fsync",
            ],
        )
        wait_until(self._etcd_listens, self.timeouts.startup, "etcd to listen")

    def _etcd_listens(self) -> bool:
        self.processes["etcd"].check_alive()
        return (self.workspace.path / "etcd-client:0").exists()

    def _start_api_server(self, authority: Authority, port: int) -> None:
        serving = authority.issue("apiserver")
        signing = authority.issue("service-accounts")
        self._spawn(
            "kube-apiserver",
            [
                str(self._programs / "kube-apiserver"),
                "--etcd-servers=unix://etcd-client:0",
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                f"--secure-port={port}",
                *(["--insecure-port=0"] if self._minor < 20 else []),
                f"--tls-cert-file={serving.cert}",
                f"--tls-private-key-file={serving.key}",
                f"--client-ca-file={authority.cert}",
                "--anonymous-auth=false",
                "--authorization-mode=RBAC",
                "--service-account-issuer=https://kubernetes.default.svc",
                f"--service-account-key-file={signing.key}",
                f"--service-account-signing-key-file={signing.key}",
                "--service-cluster-ip-range=10.96.0.0/16",
                # No pod here uses a token, and no controller runs that would clear a node's taint.
                "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
                "--profiling=false",
            ],
        )

    def _manager_command(self, controllers: list[str], kubeconfig: Path) -> list[str]:
        return [
            str(self._programs / "kube-controller-manager"),
            f"--kubeconfig={kubeconfig}",
            f"--controllers={','.join(controllers)}",
            "--secure-port=0",
            *(["--port=0"] if self._minor < 22 else []),
            *(["--feature-gates=TTLAfterFinished=true"] if self._minor < 21 else []),
            "--kube-api-qps=1000",
            "--kube-api-burst=1000",
        ]

    def _spawn(self, name: str, command: list[str]) -> None:
        self.processes[name] = self.workspace.spawn(name, command, _GO_TUNING)

    def _check_processes(self) -> None:
        for process in self.processes.values():
            process.check_alive()

    def _is_ready(self) -> bool:
        self._check_processes()
        return self.api.text("/readyz") == "ok" and self.api.find(NAMESPACES.path(name="default")) is not None
