"""What the user asked of one run."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

ClusterKind = Literal["embedded", "kind", "existing", "none"]

# A repeatable flag is named for one value, and its field for all of them.
_SINGULAR = ("cases", "pull_secrets", "node_selectors", "tolerations", "namespace_labels")


def flag_for(name: str) -> str:
    """The flag that fills this field of Settings."""
    if name == "variables":
        return "--set"
    return "--" + (name.removesuffix("s") if name in _SINGULAR else name).replace("_", "-")


@dataclass(frozen=True)
class Settings:
    operator: str
    cluster: ClusterKind | Literal["auto"] = "auto"
    job: Path | None = None
    kubernetes: str | None = None
    control_plane: Path | None = None
    level: Literal["core", "all"] = "all"
    cases: tuple[str, ...] = ()
    strict: bool = False
    variables: dict[str, str] = field(default_factory=dict)
    upgrade_from: dict[str, str] = field(default_factory=dict)  # variables, as they are for the earlier build
    kueue: bool = False
    kueue_set: dict[str, str] = field(default_factory=dict)
    out: Path | None = None
    new_folder: bool = False
    timeout_scale: float = 1
    node_image: str | None = None
    nodes: int | None = None
    base_image: str | None = None
    kind_name: str | None = None
    keep: bool = False
    context: str | None = None
    allow_disruption: bool = False
    workload_image: str | None = None
    workload_port: int | None = None
    pull_secrets: tuple[str, ...] = ()
    node_selectors: tuple[str, ...] = ()
    tolerations: tuple[str, ...] = ()
    namespace_labels: tuple[str, ...] = ()
    deployment: str | None = None
    allow_open_ports: bool = False
    proxy: Literal["auto", "on", "off"] = "auto"
    scenarios: tuple[Path, ...] = ()
    own: tuple[Path, ...] = ()
    shard: str | None = None
    known_failures: Path | None = None
    known_defects: bool = False
    operator_version: str | None = None
    vendor: str | None = None
    product: str | None = None
    contact: str | None = None
