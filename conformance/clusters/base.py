"""What the rest of the suite needs from a cluster."""

import signal
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from conformance.clusters.capabilities import CAPABILITIES, Capabilities
from conformance.clusters.spare_node import SpareNode
from conformance.errors import NotApplicable
from conformance.host.workspace import Workspace
from conformance.kube.client import Api, Endpoint
from conformance.kube.namespaces import NamespaceContents
from conformance.kube.waiting import Say, wait_until
from conformance.model.base import Json
from conformance.model.settings import ClusterKind
from conformance.model.timeouts import Timeouts
from conformance.profiles.workload_pod import Placement


@dataclass(frozen=True)
class ClusterAccess:
    """All that a case needs to use the cluster."""

    kind: ClusterKind
    version: str
    endpoint: Endpoint
    placement: Placement
    timeouts: Timeouts
    workload_sockets: Path | None = None  # None: workloads are reached through the pod proxy
    outlives_run: bool = False  # so each case must delete its namespaces
    contents: NamespaceContents = field(default_factory=NamespaceContents)

    @property
    def can(self) -> Capabilities:
        return CAPABILITIES[self.kind]

    @property
    def minor(self) -> int:
        return int(self.version.split(".")[1])


@dataclass(frozen=True)
class Launch:
    """How to run a controller on this machine."""

    command: list[str]
    env: dict[str, str]


class StaticPod(Protocol):
    """A controller that the cluster itself runs."""

    def stop(self, how: signal.Signals) -> None: ...

    def start(self) -> None: ...

    def pod(self) -> Json | None: ...


class Cluster(ABC):
    api: Api
    access: ClusterAccess
    kubeconfig: Path

    def __init__(self, workspace: Workspace, timeouts: Timeouts) -> None:
        self.workspace = workspace
        self.timeouts = timeouts
        self.detour: Endpoint | None = None  # the fault proxy, set before the operator is installed
        self.say: Say = lambda _: None  # for long waits
        self.spare_nodes: list[SpareNode] = []

    def temporary_name(self) -> str | None:
        """By which `clean` can delete it, if it is to end with the run and could outlive a killed one."""
        return None

    @abstractmethod
    def start(self) -> None:
        """On return the API server answers. `close` is due even if this fails."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def built_in_controller(self, name: str) -> Launch | StaticPod:
        """One of kube-controller-manager's controllers, to be put under test."""

    def start_controllers(self, *, without: str | None) -> None:  # noqa: B027 - most clusters bring their own
        """Called once the CRDs are in, since the garbage collector is slow to learn of later ones."""

    def operator_endpoint(self) -> Endpoint:
        """Where an operator that runs on this machine sends its requests."""
        return self.detour or self.access.endpoint

    def check_health(self) -> None:
        """Raise SetupError if the cluster is in no state to be a witness."""
        self.api.text("/readyz/etcd")

    def ride_out_stall(self) -> bool:
        """Whether it had to wait. The API server calls etcd unhealthy after 2 s, which a busy disk can cause."""
        checks = 0

        def is_healthy() -> bool:
            nonlocal checks
            checks += 1
            self.check_health()
            return True

        wait_until(is_healthy, self.timeouts.request, "the cluster to be healthy again")
        return checks > 1

    def build_image(self, folder: Path) -> str:
        """Build a Dockerfile, make the image available to the nodes, and return its name."""
        raise NotApplicable(f"Images cannot be built for the {self.access.kind} cluster.")

    def load_image(self, image: str) -> str:
        """Make a local image available to the nodes, and return its name there. Other nodes pull what they need."""
        return image

    def signal_pod(self, pod: Json, number: signal.Signals, container: str | None = None) -> bool:
        """Signal the processes of a pod, or of one of its containers; False if the nodes are out of reach."""
        return False
