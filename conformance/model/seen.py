"""What one look at a job's spec, or at one of its pods, tells."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from conformance.model.shape import Cleanup, ReplicaId, Restart

# Times come from several machines' clocks, and a kubelet reports an exit a moment after it.
CLOCK_SLACK = 5

# crashed: its program has failed, and the pod goes on, to restart it or because of a sidecar.
# unclear: it was evicted, is being deleted, or its containers disagree. Another pod may have done its work.
Fate = Literal["succeeded", "failed", "crashed", "running", "pending", "unclear"]


@dataclass(frozen=True)
class Spec:
    sizes: dict[str, int]
    own_settings: list[str]  # which may change what success and failure mean
    retries: bool  # a failed replica may be run again
    restart: Restart | None  # how, if all roles do it in one way that the profile knows
    retry_limit: int | None
    indexed: bool  # a pod's role and index name its replica
    may_time_out: bool
    deadline: int | None
    ttl: int | None
    suspended: bool
    cleanup: Cleanup | Literal["default"] | None  # None: one that the profile does not know
    may_restart_in_place: bool = True
    retry_settings: list[str] = field(default_factory=list)  # which retry in a way that the profile does not know
    order: dict[str, list[str]] = field(default_factory=dict)  # each step, and those that must succeed first


@dataclass(frozen=True)
class SeenPod:
    name: str
    replica: ReplicaId | None
    fate: Fate
    codes: tuple[int, ...]  # of its failure, the deciding container's first; a table of pods shows none
    created: datetime | None
    finished: datetime | None
    restarts: int  # of its containers, init containers too
    restarted: datetime | None  # last
    ran: bool
    stopped: bool
    troubled: bool  # some container of it has failed or restarted
    passes_for_success: bool  # its phase is Succeeded, and a container of it has failed
    step: str | None = None

    @property
    def live(self) -> bool:
        return self.fate in ("running", "pending")

    @property
    def is_healthy(self) -> bool:
        return self.fate in ("succeeded", "running") and not self.troubled

    @property
    def failure(self) -> str:
        return f"failed with exit code {self.codes[0]}" if self.codes else "failed"


def clearly_before(earlier: datetime | None, later: datetime | None, seconds: float = CLOCK_SLACK) -> bool:
    return earlier is not None and later is not None and (later - earlier).total_seconds() > seconds
