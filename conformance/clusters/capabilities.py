"""What each type of cluster can do. Code outside this package asks that, and not which type it is."""

from dataclasses import dataclass

from conformance.model.settings import ClusterKind


@dataclass(frozen=True)
class Capabilities:
    has_api: bool = True
    real_nodes: bool = False  # so it runs Deployments and pulls images, and its pods can be stuck
    # Its control plane is processes of this machine: it can call a host process, and lend out a controller.
    is_on_host: bool = False
    # It is other people's too: a run installs nothing, reaches no node, and disturbs only with consent.
    is_shared: bool = False

    @property
    def runs_our_images(self) -> bool:
        return self.real_nodes and not self.is_shared


CAPABILITIES: dict[ClusterKind, Capabilities] = {
    "embedded": Capabilities(is_on_host=True),
    "kind": Capabilities(real_nodes=True),
    "existing": Capabilities(real_nodes=True, is_shared=True),
    "none": Capabilities(has_api=False),
}
