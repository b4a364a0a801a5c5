"""An operator as a host process, with the certificates, files, webhooks and helpers that its pod would have."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from conformance.clusters.base import Cluster, Launch
from conformance.clusters.capabilities import Capabilities
from conformance.errors import NotApplicable, SetupError, UsageError
from conformance.host import isolation
from conformance.host.ports import ReservedPort
from conformance.kube.kubeconfig import write_kubeconfig
from conformance.model.base import Json
from conformance.model.history import Trouble
from conformance.operators.base import Incident
from conformance.operators.process import ProcessOperator, digest_of
from conformance.operators.programs import ProcessPaths, Program, programs_of
from conformance.operators.service_proxy import ServiceProxy
from conformance.operators.webhooks import WebhookRelay, services_in
from conformance.profiles.profile import Profile
from conformance.profiles.schema import LeaderLock

_REPLICAS_AT_ONCE = 2  # the leader and a standby


def check_programs(profile: Profile, can: Capabilities, *, allow_open_ports: bool) -> None:
    if profile.document.workload.api and not can.is_on_host:
        raise UsageError(
            f"{profile.name} talks to its pods, which a process on this machine cannot reach in this cluster. "
            "Use --cluster embedded, or give --set image= in place of --set binary=."
        )
    for program in programs_of(profile):
        program.launch(ProcessPaths())
        program.files(ProcessPaths())
        if program.process.webhook and not can.is_on_host:
            raise UsageError(
                f"{profile.name} serves webhooks, and this cluster cannot call a process on this machine. "
                "Use --cluster embedded, or give --set image= in place of --set binary=."
            )
        if program.process.opens_ports and not allow_open_ports and (obstacle := isolation.obstacle()):
            raise UsageError(
                f"{Path(program.executable()).name} listens on all of this machine's interfaces, and cannot be given "
                f"a network of its own ({obstacle}). Use --cluster kind without --set binary=, or accept the open "
                "ports with --allow-open-ports."
            )


def assign_services(profile: Profile, objects: list[Json]) -> dict[str, dict[str, str]]:
    """For each program that serves webhooks, the Services that it stands in for."""
    left = services_in(objects)
    servers = {each.name: each.process.webhook for each in programs_of(profile) if each.process.webhook}
    assigned = {}
    for name, server in sorted(servers.items(), key=lambda pair: pair[1].service is None):
        assigned[name] = {service: left.pop(service) for service in list(left) if server.service in (None, service)}
        if not assigned[name]:
            raise UsageError(
                f"{profile.name}'s {name} serves webhooks, and the manifests register none"
                f"{f' for the Service {server.service}' if server.service else ''}. "
                "Give all of the operator's manifests, not only its CRDs."
            )
    return assigned


@dataclass(frozen=True)
class _Serving(Launch):
    webhook_port: int


class HostOperator(ProcessOperator):
    def __init__(
        self, cluster: Cluster, program: Program, services: Mapping[str, dict[str, str]], lock: LeaderLock | None
    ) -> None:
        super().__init__(cluster, self._prepare, lock, program.name)
        self._program = program
        self._undo = ExitStack()
        self._ports: list[ReservedPort] = []
        self._certs = cluster.workspace.folder(f"host/{program.name}/certs")
        self._exposed = program.process.opens_ports and bool(isolation.obstacle())
        self.webhook_relays: list[WebhookRelay] = []
        if webhook := program.process.webhook:
            webhook_relay = WebhookRelay(cluster.api, webhook, services[program.name], self._certs)
            webhook_relay.serve(self._webhook_port)
            self._undo.callback(webhook_relay.close)
            self.webhook_relays.append(webhook_relay)
        self._proxy_env: dict[str, str] = {}
        if program.profile.document.workload.api and cluster.access.workload_sockets and not program.helper:
            proxy = ServiceProxy(cluster.api, cluster.access.workload_sockets)
            self._undo.callback(proxy.close)
            self._proxy_env = proxy.env
        others = [] if program.helper else programs_of(program.profile)[1:]
        self._helpers = [HostOperator(cluster, each, services, None) for each in others]
        self.webhook_relays += [webhook_relay for helper in self._helpers for webhook_relay in helper.webhook_relays]
        self._known: list[Incident] = []
        self._counts: dict[HostOperator, int] = {}

    def start(self) -> None:
        for helper in self._helpers:
            if helper.latest_launch() is None:
                helper.start()
        super().start()

    def incidents(self) -> list[Incident]:
        """A helper's end is trouble for the case, and no fault of the operator."""
        with self._mutex:
            for each in (self, *self._helpers):
                for incident in ProcessOperator.incidents(each)[self._counts.get(each, 0) :]:
                    of_helper = Trouble(detail=f"The helper {each._program.name} ended: {incident.detail}")
                    self._known.append(incident if each is self else of_helper)
                    self._counts[each] = self._counts.get(each, 0) + 1
            return list(self._known)

    def identity(self) -> str:
        return " with ".join(digest_of(Path(each._program.executable())) for each in (self, *self._helpers))

    def start_standby(self) -> None:
        if self._exposed:
            raise NotApplicable("Two replicas would want the same open ports, and cannot be isolated here.")
        super().start_standby()

    def close(self) -> None:
        super().close()
        for helper in self._helpers:
            helper.close()
        self._undo.close()
        for port in self._ports:
            port.close()

    def _reserve_port(self) -> int:
        self._ports.append(ReservedPort())
        if len(self._ports) > _REPLICAS_AT_ONCE:  # or a crash loop would use up the run's file descriptors
            self._ports.pop(0).close()
        return self._ports[-1].number

    def _webhook_port(self) -> int:
        launch = self.latest_launch()
        if not isinstance(launch, _Serving):
            raise ConnectionRefusedError
        return launch.webhook_port

    def _prepare(self) -> Launch:
        """Each replica gets its own port and files, so that a standby can run beside the leader."""
        process, port, endpoint = self._program.process, self._reserve_port(), self._cluster.operator_endpoint()
        folder = self._cluster.workspace.folder(f"host/{self._program.name}/{port}")
        if self._program.helper:  # faults are for the operator alone
            endpoint = self._cluster.access.endpoint
        fixed_port = process.webhook.port if process.webhook else None
        process_paths = ProcessPaths(
            write_kubeconfig(endpoint, folder / ".kubeconfig"), folder, self._certs, fixed_port or port, endpoint.server
        )
        for name, text in self._program.files(process_paths).items():
            (folder / name).write_text(text, encoding="utf-8")
        launch = self._program.launch(process_paths)

        # controller-runtime looks here unless it is told otherwise.
        temp = folder / ".tmp"
        _link(temp / "k8s-webhook-server/serving-certs", self._certs)
        env = {"TMPDIR": str(temp), **self._proxy_env, **launch.env}
        fixed = process.webhook.cert_dir if process.webhook else None
        if process.opens_ports and not self._exposed:
            command = isolation.wrap(
                launch.command,
                outbound=urlsplit(endpoint.server).port,
                inbound=(port, fixed_port or port) if process.webhook else None,
                links={fixed: str(self._certs)} if fixed else {},
            )
            return _Serving(command, env, port)
        if fixed and _link(Path(fixed), self._certs):
            self._undo.callback(Path(fixed).unlink, missing_ok=True)
        return _Serving(launch.command, env, fixed_port or port)


def _link(path: Path, target: Path) -> bool:
    """Whether the link is new. One that a killed run left leads nowhere, and is replaced."""
    if path.resolve() == target.resolve():
        return False
    try:
        if path.is_symlink() and not path.exists():
            path.unlink()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(target)
    except OSError as error:
        raise SetupError(
            f"The operator wants its certificates in {path}: {error.strerror}. "
            "Move that away, or end the run that has it."
        ) from error
    return True
