"""A history as lanes of states: the job's conditions and counts, each pod, and the operator."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from conformance.model.history import JOB_LABEL, Action, Crash, History, Observation, Step, Submission
from conformance.model.shape import ReplicaId
from conformance.model.status import OUTCOMES, JobStatus, PodStatus, Reader
from conformance.model.text import listing
from conformance.reports.timeline import describe_pod

_PODS_SHOWN_SINGLY = 10
_MOST_LANES = 16  # of pods, and of the jobs' status
_COUNT_SIGNS = {"active": "●", "succeeded": "✓", "failed": "✕"}  # the picture's caption explains them
_LONGEST_TEXT = 160
_OPERATOR_STATES = {
    Action.STOP_OPERATOR: ("off", "stopped"),
    Action.START_OPERATOR: ("quiet", "restarted"),
    Action.CHANGE_LEADER: ("quiet", "new leader"),
}


class Change(NamedTuple):
    at: int
    look: str  # a class of the style sheet; empty where the lane is blank
    text: str


@dataclass
class Lane:
    name: str
    changes: list[Change] = field(default_factory=list)
    kin: str = ""  # pods of one job and role may share a lane

    def note(self, at: int, look: str, text: str = "") -> None:
        if (look, text) != (self.changes[-1][1:] if self.changes else ("", "")):
            self.changes.append(Change(at, look, text))


def state_lanes(history: History, reader: Reader, marked: int | None) -> dict[str, list[Lane]]:
    """By group. Canary jobs are left out, and so is whatever kind of entry is not known here."""
    orders = {str(e.job): e.shape.dependencies() for e in history.entries if isinstance(e, Submission) and not e.canary}
    numbers = list(orders)
    prefixes = {job: f"{n}: " if len(numbers) > 1 else "" for n, job in enumerate(numbers, 1)}
    jobs: dict[str, dict[str, Lane]] = {job: {} for job in numbers}
    pods: dict[str, Lane] = {}
    operator = Lane("operator", [Change(0, "quiet", "running")])
    marked_pod = None
    for at, entry in enumerate(history.entries):
        if isinstance(entry, Observation):
            metadata = entry.object["metadata"]
            job = (metadata.get("labels") or {}).get(JOB_LABEL, "")
            if job in jobs and entry.resource == "job":
                _note_status(jobs[job], prefixes[job], at, None if entry.deleted else reader.status(entry.object))
            elif job in jobs and entry.resource == "pod":
                if metadata["uid"] not in pods:
                    replica = reader.replica(entry.object)
                    kin = prefixes[job] + (replica.role.lower() if replica else "pod")
                    pods[metadata["uid"]] = Lane(prefixes[job] + _name(replica, metadata["name"], orders[job]), kin=kin)
                pods[metadata["uid"]].note(at, *(("", "") if entry.deleted else _pod_state(PodStatus.of(entry.object))))
                marked_pod = pods[metadata["uid"]] if at == marked else marked_pod
        elif isinstance(entry, Step) and entry.action in _OPERATOR_STATES:
            operator.note(at, *_OPERATOR_STATES[entry.action])
        elif isinstance(entry, Crash):
            operator.note(at, "failed", "crashed")
    status = [lane for lanes in jobs.values() for lane in sorted(lanes.values(), key=lambda lane: lane.kin)]
    return {
        "operator": [operator] if numbers else [],
        "pods": at_most(_condensed(list(pods.values()), marked_pod)),
        "job": at_most([lane for lane in status if lane.changes]),
    }


def _name(replica: ReplicaId | None, pod: str, order: dict[ReplicaId, list[ReplicaId]]) -> str:
    """An arrow leads from the workers that it waits for."""
    awaited = order.get(replica) if replica else None
    return f"{replica} ← {', '.join(str(each.number) for each in awaited)}" if awaited else str(replica or pod)


def _note_status(lanes: dict[str, Lane], prefix: str, at: int, status: JobStatus | None) -> None:
    now: dict[str, tuple[str, str]] = {}
    if status is None:
        now["job"] = ("off", "deleted")
    else:
        for condition in status.conditions:
            look = (condition.state or "quiet") if condition.holds else "off"
            why = [condition.reason, condition.message if condition.state in OUTCOMES else ""]
            now[condition.type] = (look, " · ".join(filter(None, [condition.status, *why]))[:_LONGEST_TEXT])
        for state in sorted(status.states - {condition.state for condition in status.conditions}):
            now[state] = (state, "yes")
        for role, counts in status.counts.items():
            if text := " ".join(f"{number}{_COUNT_SIGNS[name]}" for name, number in vars(counts).items() if number):
                now[f"{role} count"] = ("count", text)
    for name, (style, _) in now.items():
        lanes.setdefault(name, Lane(prefix + name, kin="counts" if style == "count" else ""))
    for name, lane in lanes.items():
        lane.note(at, *now.get(name, ("off", "0") if status and lane.kin else ("", "")))


def _pod_state(status: PodStatus) -> tuple[str, str]:
    if status.deleting and not status.ended:
        return "restarting", describe_pod(status)
    look = {"Running": "running", "Succeeded": "succeeded", "Failed": "failed"}.get(status.phase, "quiet")
    return "restarting" if look == "running" and status.exit_code else look, describe_pod(status)


def _condensed(pods: list[Lane], marked: Lane | None) -> list[Lane]:
    """In a large job, pods with the same states share a lane. It begins with the first, and changes with the last."""
    if len(pods) <= _PODS_SHOWN_SINGLY:
        return sorted(pods, key=lambda pod: (pod.kin, len(pod.name), pod.name))
    groups: dict[object, list[Lane]] = defaultdict(list)
    for pod in pods:
        groups[pod is marked, pod.kin, *(change.text for change in pod.changes)].append(pod)
    return [
        Lane(
            members[0].name if len(members) == 1 else f"{len(members)} {members[0].kin} pods",
            [max(each) if n else min(each) for n, each in enumerate(zip(*(m.changes for m in members), strict=True))],
        )
        for members in sorted(groups.values(), key=lambda members: (members[0] is not marked, len(members)))
    ]


def at_most(lanes: list[Lane]) -> list[Lane]:
    if len(lanes) <= _MOST_LANES:
        return lanes
    rest = lanes[_MOST_LANES - 1 :]
    note = Change(0, "off", f"not drawn: {listing(lane.name for lane in rest)}")
    return [*lanes[: _MOST_LANES - 1], Lane(f"{len(rest)} more", [note])]
