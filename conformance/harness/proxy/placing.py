"""Put the fault proxy between an operator and its API server, until `undo` is closed."""

from contextlib import ExitStack, suppress
from pathlib import Path

from conformance.clusters.base import Cluster
from conformance.clusters.rerouting import Route
from conformance.clusters.waiting import Say
from conformance.errors import SetupError
from conformance.harness.proxy.server import FaultProxy, PodClient
from conformance.harness.proxy.switchboard import Switchboard
from conformance.harness.proxy.tunnel import start_relay
from conformance.harness.site import Site
from conformance.operators.in_pods import DeploymentOperator
from conformance.profiles.profile import Profile


def before_host_process(cluster: Cluster, profile: Profile, undo: ExitStack) -> FaultProxy:
    proxy = _start(cluster, profile, None, undo)
    cluster.detour = proxy.endpoint
    return proxy


def before_deployment(
    cluster: Cluster, site: Site, operator: DeploymentOperator, say: Say, undo: ExitStack
) -> FaultProxy:
    undo.callback(_clear, site)
    relay = start_relay(site, say)
    proxy = _start(cluster, site.profile, PodClient(relay, operator.user()), undo)
    # With the cluster's own, for whatever else the operator trusts that file for.
    files = filter(None, [proxy.endpoint.ca_file, cluster.access.endpoint.ca_file])
    authorities = "".join(Path(file).read_text(encoding="ascii", errors="ignore") for file in files)
    operator.reroute(Route(operator.container(), relay.address, relay.port, authorities))
    return proxy


def _start(cluster: Cluster, profile: Profile, pod: PodClient | None, undo: ExitStack) -> FaultProxy:
    proxy = FaultProxy(cluster.api, Switchboard(profile.document), cluster.workspace.folder("proxy"), pod)
    proxy.start()
    undo.callback(proxy.close)
    return proxy


def _clear(site: Site) -> None:
    with suppress(SetupError):  # it goes with the cluster, or with the run's other namespaces
        site.clear()
