"""What one look at a pod says about the replica that it ran."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from conformance.model.base import Json
from conformance.model.shape import ReplicaId
from conformance.model.status import PodStatus, parse_time

# unclear: it was evicted, is being deleted, or its containers disagree. Another pod may have done its work.
Fate = Literal["succeeded", "failed", "running", "pending", "unclear"]


@dataclass(frozen=True)
class SeenPod:
    name: str
    replica: ReplicaId | None
    fate: Fate
    code: int | None
    created: datetime | None
    finished: datetime | None
    ran: bool
    stopped: bool
    troubled: bool  # some container of it has failed or restarted

    @property
    def live(self) -> bool:
        return self.fate in ("running", "pending")


def see_pod(pod: Json, replica: ReplicaId | None, container: str) -> SeenPod:
    status = pod.get("status") or {}
    mains = _main_candidates(pod, container)
    # A service mesh may put its proxy first, so the main container is found by name.
    views = [PodStatus.of({**pod, "spec": {"containers": [{"name": name}]}}) for name in mains]
    exits = [view for view in views if view.exit_code is not None]
    last_exit = max(exits, key=lambda view: view.finished.timestamp() if view.finished else 0, default=None)
    every = [*(status.get("containerStatuses") or []), *(status.get("initContainerStatuses") or [])]
    return SeenPod(
        name=pod["metadata"]["name"],
        replica=replica,
        fate=_fate(views, _was_disrupted(status)),
        code=next((view.exit_code for view in exits if view.exit_code), None),
        created=parse_time(pod["metadata"].get("creationTimestamp")),
        finished=last_exit.finished if last_exit else None,
        ran=views[0].phase in ("Running", "Succeeded") or any(view.running or view.exit_code == 0 for view in views),
        stopped=views[0].ended,
        troubled=any(each.get("restartCount") or _exit_code(each) for each in every),
    )


def _main_candidates(pod: Json, container: str) -> list[str | None]:
    listed = (pod.get("spec") or {}).get("containers") or (pod.get("status") or {}).get("containerStatuses") or [{}]
    names = [each.get("name") for each in listed]
    return [container] if container in names else names


def _fate(views: list[PodStatus], disrupted: bool) -> Fate:
    pod, codes = views[0], {view.exit_code for view in views}
    if pod.phase == "Succeeded" or codes == {0}:
        return "succeeded"
    if disrupted or pod.deleting or pod.phase == "Unknown" or 0 in codes:
        return "unclear"
    if pod.phase == "Failed":
        return "failed"
    if codes != {None}:
        return "unclear"  # about to restart, or held up by a sidecar
    return "running" if pod.phase == "Running" else "pending"


def _was_disrupted(status: Json) -> bool:
    conditions = status.get("conditions") or []
    return bool(status.get("reason")) or any(each.get("type") == "DisruptionTarget" for each in conditions)


def _exit_code(container_status: Json) -> int | None:
    code: int | None = ((container_status.get("state") or {}).get("terminated") or {}).get("exitCode")
    return code
