"""What the real queue owes a job. The functions answer as those of work_duties.py do.

Each is owed only once the job says what the queue waits for. Until then the operator is the one that owes something.
"""

from conformance.expected.trace import Moment
from conformance.model.kueue import WorkloadStatus
from conformance.model.shape import ReplicaId

AT_FAULT = "The queue is at fault, and not the operator:"


def _workload(now: Moment) -> WorkloadStatus:
    return now.expected.workload or WorkloadStatus()


def admitted(now: Moment, _: ReplicaId | None) -> str | None:
    workload = _workload(now)
    if not now.expected.awaits_queue:
        return ""
    if now.expected.workload is None:
        return f"{AT_FAULT} it made no Workload for the job."
    if workload.is_evicted and now.status.queue.active:
        return None
    if workload.is_admitted and not workload.is_evicted:
        return f"{AT_FAULT} it admitted the job's Workload, and left the job suspended."
    return f"{AT_FAULT} it had room for the job, whose Workload stayed {workload}."


def preempted(now: Moment, _: ReplicaId | None) -> str:
    if not now.expected.awaits_queue:
        return ""
    return f"{AT_FAULT} it did not suspend the job for one of higher priority. Its Workload was {_workload(now)}."


def quota_returned(now: Moment, _: ReplicaId | None) -> str | None:
    said = now.status.queue
    if not (quota := _workload(now).quota):
        return ""
    if said.finished or (said.suspended and not said.active):
        state = "finished" if said.finished else "suspended and inactive"
        return f"{AT_FAULT} the job read as {state}, and its Workload kept a quota of {quota}."
    return None


def readiness_noted(now: Moment, _: ReplicaId | None) -> str | None:
    if _workload(now).has_ready_pods:
        return ""
    problem = f"{AT_FAULT} the job's pods read as ready, and its Workload did not say so."
    return problem if now.status.queue.pods_ready else None
