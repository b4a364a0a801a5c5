"""etcd and kube-apiserver as child processes."""

import platform
import secrets
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from conformance.host.pki import Authority
from conformance.host.ports import ReservedPort
from conformance.host.workspace import Process, Workspace
from conformance.kube.client import NAMESPACES, Api, Endpoint
from conformance.kube.waiting import wait_until
from conformance.model.timeouts import Timeouts

# A whole run may have two, and must stay under 1.5 GB.
_API_SERVER_TUNING = {"GOGC": "80"}
# With more threads they spend their time waking each other.
SMALL_PROGRAM_TUNING = {"GOMAXPROCS": "1"}
_ARM = ("arm64", "aarch64")  # on which etcd 3.4 starts only when told to
_READY_FOR_ADMIN = (
    "/readyz?exclude=poststarthook/rbac/bootstrap-roles"
    "&exclude=poststarthook/scheduling/bootstrap-system-priority-classes"
)


class ControlPlane:
    def __init__(
        self, workspace: Workspace, programs: Mapping[str, Path], minor: int, *, has_old_etcd: bool = True
    ) -> None:
        self.workspace = workspace
        self.processes: dict[str, Process] = {}
        self._programs = programs
        self._minor = minor
        self._has_old_etcd = has_old_etcd
        self._port = ReservedPort()

    def start(self, timeouts: Timeouts) -> Endpoint:
        """On return it serves its administrator. The roles that other users need follow within a second or two."""
        self._start_etcd()
        self.authority = Authority(self.workspace.folder("pki"), "cluster")
        # A certificate would be verified anew on every request.
        token, port = secrets.token_urlsafe(32), self._port.number
        wait_until(self._etcd_listens, timeouts.startup, "etcd to listen")
        self._start_api_server(token, port)
        endpoint = Endpoint(f"https://127.0.0.1:{port}", str(self.authority.cert), authorization=f"Bearer {token}")
        with closing(Api(endpoint, timeouts.request)) as api:
            wait_until(lambda: self._serves(api), timeouts.startup, "the API server to be ready")
        return endpoint

    def check_alive(self) -> None:
        for process in self.processes.values():
            process.check_alive()

    def close(self) -> None:
        for process in reversed(self.processes.values()):
            process.stop()
        self._port.close()

    def _start_etcd(self) -> None:
        # Unix sockets in the run's private folder: no other user can connect. etcd wants their names in the
        # form host:port, and puts them in its working directory.
        self._spawn(
            "etcd",
            [
                str(self._programs["etcd"]),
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
            SMALL_PROGRAM_TUNING | ({"ETCD_UNSUPPORTED_ARCH": "arm64"} if platform.machine() in _ARM else {}),
        )

    def _etcd_listens(self) -> bool:
        self.processes["etcd"].check_alive()
        return (self.workspace.path / "etcd-client:0").exists()

    def _start_api_server(self, token: str, port: int) -> None:
        serving = self.authority.issue("apiserver")
        signing = self.authority.issue("service-accounts")
        tokens = self.workspace.folder("pki") / "tokens.csv"
        tokens.touch(mode=0o600)
        tokens.write_text(f"{token},admin,admin,system:masters\n")
        self._spawn(
            "kube-apiserver",
            [
                str(self._programs["kube-apiserver"]),
                "--etcd-servers=unix://etcd-client:0",
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                f"--secure-port={port}",
                *(["--insecure-port=0"] if self._minor < 20 else []),
                # It needs a later etcd. With this one, a watch that names no resource version would hang or fail.
                *(["--feature-gates=WatchList=false"] if self._has_old_etcd and self._minor >= 27 else []),
                f"--tls-cert-file={serving.cert}",
                f"--tls-private-key-file={serving.key}",
                f"--client-ca-file={self.authority.cert}",
                f"--token-auth-file={tokens}",
                "--anonymous-auth=false",
                "--authorization-mode=RBAC",
                "--service-account-issuer=https://kubernetes.default.svc",
                f"--service-account-key-file={signing.key}",
                f"--service-account-signing-key-file={signing.key}",
                "--service-cluster-ip-range=10.96.0.0/16",
                # No pod here uses a token, and no controller runs that would clear a node's taint.
                "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
                "--enable-priority-and-fairness=false",  # it has one tenant
                "--profiling=false",
            ],
            _API_SERVER_TUNING,
        )

    def _spawn(self, name: str, command: list[str], env: dict[str, str]) -> None:
        self.processes[name] = self.workspace.spawn(name, command, env)

    def _serves(self, api: Api) -> bool:
        self.check_alive()
        return api.text(_READY_FOR_ADMIN) == "ok" and api.find(NAMESPACES.path(name="default")) is not None
