"""What one look at a job's spec, or at one of its pods, tells."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from conformance.model.shape import Cleanup, ReplicaId, Restart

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


@dataclass(frozen=True)
class SeenPod:
    name: str
    replica: ReplicaId | None
    fate: Fate
    code: int | None  # of its failure; a table of pods does not show it
    created: datetime | None
    finished: datetime | None
    restarts: int
    restarted: datetime | None  # last
    ran: bool
    stopped: bool
    troubled: bool  # some container of it has failed or restarted
    passes_for_success: bool  # its phase is Succeeded, and a container of it has failed

    @property
    def live(self) -> bool:
        return self.fate in ("running", "pending")

    @property
    def failure(self) -> str:
        return f"failed with exit code {self.code}" if self.code else "failed"
