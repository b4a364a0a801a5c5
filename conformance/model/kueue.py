"""What Kueue says of a job, in the Workload that stands for it."""

from dataclasses import dataclass
from typing import Self

from conformance.model.base import Json

QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
QUEUE_NAME = "job-conformance"  # not `default`, which would take every job of its namespace


@dataclass(frozen=True)
class WorkloadStatus:
    quota: int = 0  # the pods for which it is charged
    is_admitted: bool = False
    is_evicted: bool = False
    is_finished: bool = False
    has_ready_pods: bool = False

    @classmethod
    def of(cls, workload: Json) -> Self:
        status = workload.get("status") or {}
        true = {each["type"] for each in status.get("conditions") or [] if each["status"] == "True"}
        assigned = sum(each.get("count", 0) for each in (status.get("admission") or {}).get("podSetAssignments", []))
        reclaimed = sum(each["count"] for each in status.get("reclaimablePods") or [])
        return cls(
            quota=assigned - reclaimed if "QuotaReserved" in true and "Finished" not in true else 0,
            is_admitted="Admitted" in true,
            is_evicted="Evicted" in true,
            is_finished="Finished" in true,
            has_ready_pods="PodsReady" in true,
        )

    def __str__(self) -> str:
        stage = (
            "finished" if self.is_finished else "evicted" if self.is_evicted else "admitted" if self.is_admitted else ""
        )
        ready = ", its pods ready" * (self.has_ready_pods and stage == "admitted")
        return f"{stage or 'waiting'}, with a quota of {self.quota}{ready}"
