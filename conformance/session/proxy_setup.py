"""Put the fault proxy between an operator and its API server, until `undo` is closed."""

from contextlib import ExitStack, suppress
from pathlib import Path

from conformance.assets import IMAGES
from conformance.clusters.base import Cluster
from conformance.errors import SetupError
from conformance.harness.job_client import JobClient
from conformance.kube.client import PODS
from conformance.kube.pending_pods import Obstacles, why_waiting
from conformance.kube.rerouting import Route
from conformance.kube.waiting import Say, wait_until
from conformance.model.shape import JobOptions
from conformance.model.status import PodStatus
from conformance.operators.in_pods import DeploymentOperator
from conformance.profiles.profile import Profile
from conformance.profiles.workload_pod import workload_pod
from conformance.proxy.fault_table import FaultTable
from conformance.proxy.server import FaultProxy, PodClient
from conformance.proxy.tunnel import Relay


def before_host_process(cluster: Cluster, profile: Profile, undo: ExitStack) -> FaultProxy:
    proxy = _start(cluster, profile, None, undo)
    cluster.detour = proxy.endpoint
    return proxy


def before_deployment(
    cluster: Cluster, job_client: JobClient, operator: DeploymentOperator, say: Say, undo: ExitStack
) -> FaultProxy:
    undo.callback(_clear, job_client)
    relay = _start_relay(job_client, say)
    proxy = _start(cluster, job_client.profile, PodClient(relay, operator.user()), undo)
    # With the cluster's own, for whatever else the operator trusts that file for.
    files = filter(None, [proxy.endpoint.ca_file, cluster.access.endpoint.ca_file])
    authorities = "".join(Path(file).read_text(encoding="ascii", errors="ignore") for file in files)
    operator.reroute(Route(operator.container(), relay.address, relay.port, authorities))
    return proxy


def _start_relay(job_client: JobClient, say: Say) -> Relay:
    placement, timeouts = job_client.access.placement, job_client.access.timeouts
    spec = workload_pod(0, "relay", JobOptions(), placement)["spec"] | {"restartPolicy": "Always"}
    program = (IMAGES / "relay" / "relay.py").read_text(encoding="utf-8")
    ports = placement.port, placement.sidecar_port
    spec["containers"][0]["command"] = ["python3", "-I", "-S", "-c", program, *map(str, ports)]
    pod = job_client.api.create(
        PODS.path(job_client.new_namespace()), {"metadata": {"name": "proxy-relay"}, "spec": spec}
    )
    obstacles = Obstacles()

    def runs() -> bool:
        pod.update(job_client.api.get(PODS.path_of(pod)))
        obstacles.note_pods([pod])
        if obstacle := obstacles.older_than(timeouts.stuck):
            raise SetupError(obstacle)
        return PodStatus.of(pod).running and "podIP" in pod["status"]

    wait_until(runs, timeouts.pod, lambda: f"the fault proxy's relay pod to run{why_waiting(pod)}", say)
    return Relay(job_client.api, pod, *ports)


def _start(cluster: Cluster, profile: Profile, pod: PodClient | None, undo: ExitStack) -> FaultProxy:
    proxy = FaultProxy(cluster.api, FaultTable(profile.document), cluster.workspace.folder("proxy"), pod)
    proxy.start()
    undo.callback(proxy.close)
    return proxy


def _clear(job_client: JobClient) -> None:
    with suppress(SetupError):  # it goes with the cluster, or with the run's other namespaces
        job_client.clear()
