"""What the user asked of one run."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

ClusterKind = Literal["embedded", "kind", "existing"]


@dataclass(frozen=True)
class Settings:
    operator: str
    cluster: ClusterKind | Literal["auto"] = "auto"
    kubernetes: str | None = None
    level: Literal["core", "all"] = "all"
    cases: tuple[str, ...] = ()
    strict: bool = False
    variables: dict[str, str] = field(default_factory=dict)
    out: Path | None = None
    timeout_scale: float = 1
    node_image: str | None = None
    base_image: str | None = None
    kind_name: str | None = None
    keep: bool = False
