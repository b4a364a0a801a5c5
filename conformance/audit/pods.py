"""What one look at a pod says about the replica that it ran."""

from collections import defaultdict
from datetime import UTC, datetime

from conformance.model.base import Json
from conformance.model.seen import Fate, SeenPod
from conformance.model.shape import ReplicaId
from conformance.model.status import parse_time

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


def see_pod(pod: Json, replica: ReplicaId | None, container: str, *, main_decides: bool) -> SeenPod:
    status = pod.get("status") or {}
    phase, regular = status.get("phase"), status.get("containerStatuses") or []
    every = [*regular, *(status.get("initContainerStatuses") or [])]
    # A service mesh may put its proxy first, so the main container is found by name.
    mains = [each for each in regular if each.get("name") == container] or regular
    # A native sidecar is an init container, and is killed once the others have ended.
    deciding = every if not any(map(_end, regular)) else mains if main_decides or phase != "Failed" else regular
    culprit = next(filter(_failed, [*mains, *deciding]), None)
    failed = [culprit, *every] if culprit else []
    is_uncertain = len(mains) > 1 and (main_decides or phase not in ("Succeeded", "Failed"))
    fate = (
        "unclear" if _was_disturbed(pod) else _fate(phase, mains, has_failed=bool(culprit), is_uncertain=is_uncertain)
    )
    inits = (pod.get("spec") or {}).get("initContainers") or []
    sidecars = [each.get("name") for each in inits if each.get("restartPolicy")]  # which restart at no cost
    counted = [each for each in every if each in regular or each.get("name") not in sidecars]
    starts = (_state(each, "running").get("startedAt") or _last_end(each).get("startedAt") for each in counted)
    return SeenPod(
        name=pod["metadata"]["name"],
        replica=replica,
        fate=fate,
        codes=tuple(dict.fromkeys(filter(None, (_end(each).get("exitCode") for each in failed)))),
        created=parse_time(pod["metadata"].get("creationTimestamp")),
        finished=_latest([_end(each).get("finishedAt") for each in (deciding if culprit else mains)]),
        restarts=sum(each.get("restartCount") or 0 for each in counted),
        restarted=_latest(list(starts)),
        ran=phase in ("Running", "Succeeded") or any(_end(each) and not _failed(each) for each in mains),
        stopped=phase in ("Succeeded", "Failed"),
        troubled=any(each.get("restartCount") or _failed(each) for each in every),
        passes_for_success=phase == "Succeeded" and fate == "failed",
    )


def as_one_pod_each(pods: list[SeenPod], completions: dict[str, int], *, retries: bool) -> list[SeenPod]:
    """For replicas that need several pods to succeed: the pods that tell what became of each as a whole."""
    of_replica: dict[ReplicaId | None, list[SeenPod]] = defaultdict(list)
    for pod in sorted(pods, key=lambda pod: pod.finished or pod.created or _LONG_AGO):
        of_replica[pod.replica].append(pod)
    telling = []
    for replica, own in of_replica.items():
        needed = completions.get(replica.role, 1) if replica else 1
        done = [pod for pod in own if pod.fate == "succeeded"]
        failed = [pod for pod in own if pod.fate in ("failed", "crashed")]
        unclear = [pod for pod in own if pod.fate == "unclear"]
        live = sorted((pod for pod in own if pod.live), key=lambda pod: (pod.fate == "running", pod.troubled))
        if needed == 1:
            telling += own
        elif failed and not retries:
            telling += failed[:1]  # which ends the replica, whatever its other pods do
        else:
            telling += [*failed, *unclear[:1], *(done[needed - 1 : needed] or live[-1:])]
    return telling


def _fate(phase: str | None, mains: list[Json], *, has_failed: bool, is_uncertain: bool) -> Fate:
    """`is_uncertain`: any of several containers may be the one that matters."""
    ends = [_failed(each) for each in mains if _end(each)]
    all_did_well = bool(mains) and ends == [False] * len(mains)
    if is_uncertain and ends and not all_did_well and ends != [True] * len(mains):
        return "unclear"
    if phase in ("Succeeded", "Failed"):
        return "failed" if has_failed else "succeeded" if phase == "Succeeded" or all_did_well else "unclear"
    if phase not in ("Pending", "Running"):
        return "unclear"
    if ends:
        return "succeeded" if all_did_well else "crashed"
    return "running" if phase == "Running" else "pending"


def _was_disturbed(pod: Json) -> bool:
    """A program may answer an eviction or a deletion with any exit code, 0 included."""
    status = pod.get("status") or {}
    is_target = any(each.get("type") == "DisruptionTarget" for each in status.get("conditions") or [])
    return is_target or bool(status.get("reason") or pod["metadata"].get("deletionTimestamp"))


def _state(container: Json, name: str) -> Json:
    return (container.get("state") or {}).get(name) or {}


def _end(container: Json) -> Json:
    return _state(container, "terminated")


def _last_end(container: Json) -> Json:
    return _end(container) or (container.get("lastState") or {}).get("terminated") or {}


def _failed(container: Json) -> bool:
    end = _end(container)
    return bool(end["exitCode"]) if "exitCode" in end else end.get("reason") not in (None, "Completed")


def _latest(times: list[object]) -> datetime | None:
    return max(filter(None, map(parse_time, times)), default=None)
