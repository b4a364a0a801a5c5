"""The short history that a snapshot's pods tell: each was created, and some have ended.

The cost follows the pods that are there, never the size of the job.
"""

from dataclasses import replace
from itertools import count
from math import inf

from conformance.expected.fold import PodSeen, submitted
from conformance.expected.pod_life import PodLife
from conformance.expected.trace import JobTrace
from conformance.expected.units import Ending, Result, units_of
from conformance.model.contract import Contract
from conformance.model.history import Action, Step, Submission
from conformance.model.seen import CLOCK_SLACK, SeenPod
from conformance.model.shape import ReplicaId
from conformance.model.status import PodStatus, Reader


def trace_of(
    submission: Submission,
    reader: Reader,
    contract: Contract,
    pods: list[SeenPod],
    *,
    retries: bool,
    may_rerun: bool,
) -> JobTrace:
    """A pod's uid is its place in the list. `may_rerun`: finished work may have been started afresh."""
    sizes, present = submission.shape.roles, dict.fromkeys(pod.replica for pod in pods if pod.replica)
    # One unit that never gets a pod stands for all of its role that have none.
    absent = [next(each for n in count() if (each := ReplicaId(role, n)) not in present) for role in sizes]
    replicas = [*present, *(each for each in absent if each.number < sizes[each.role])]
    state = submitted(contract, 0, submission, units_of(contract, submission.shape, replicas))
    job = JobTrace(submission, reader, replace(state, may_restart_at=0) if may_rerun else state)
    for at, (_, is_end, number) in enumerate(_in_order(pods), start=1):
        if not is_end:
            _add_pod(job, at, str(number), pods[number])
        elif not (retries and pods[number].fate == "failed"):  # the status counts those, also once they are gone
            _add_ending(job, at, job.pods[str(number)], pods[number])
    return job


def _in_order(pods: list[SeenPod]) -> list[tuple[float, bool, int]]:
    """An end comes before a creation only if it clearly did, by any machine's clock."""
    events = []
    for number, pod in enumerate(pods):
        created = pod.created.timestamp() if pod.created else -inf
        events.append((created, False, number))
        if pod.stopped or pod.fate == "succeeded":
            events.append((max(pod.finished.timestamp() + CLOCK_SLACK, created) if pod.finished else inf, True, number))
    return sorted(events)


def _add_pod(job: JobTrace, at: int, uid: str, pod: SeenPod) -> None:
    phase = "Running" if not pod.stopped else "Succeeded" if pod.fate == "succeeded" else "Failed"
    is_leaving = not (pod.live or pod.stopped)
    status = PodStatus(phase, None, is_leaving, pod.fate == "running", pod.restarts, None, pod.finished)
    job.pods[uid] = life = PodLife(uid, pod.name, pod.replica, at, 0, None, status, before_creation=job.expected)
    assert pod.replica
    earlier = job.pods_of.setdefault(pod.replica, [])
    if pod.live:  # of any other, nobody knows for how long it was
        life.previous = job.pod(pod.replica)
        earlier.append(life)
    else:
        earlier.insert(0, life)
    job.advance(at, PodSeen(0, uid, pod.replica, status, is_gone=False))


def _add_ending(job: JobTrace, at: int, life: PodLife, pod: SeenPod) -> None:
    assert pod.replica
    before = job.expected.units[pod.replica]
    if pod.fate == "unclear":
        if job.expected.unit_in(job.expected.pods[life.uid]):
            loss = Ending(at, 0, pod.replica, life.uid, Action.FAIL_POD, 0, Result.LOST)
            job.expected = job.expected.with_unit(before._replace(ending=loss))
        return
    # The first result stands, whichever of the replica's pods is the newest.
    if not before.is_finished:
        job.expected = job.expected.with_unit(before._replace(pod=job.expected.pods[life.uid]))
    code = 0 if pod.fate == "succeeded" else next(iter(pod.codes), 1)
    job.advance(at, Step(action=Action.EXIT, replica=pod.replica, pod=life.uid, code=code))
    after = job.expected.units[pod.replica]
    if after.ending and after.ending.at == at:
        job.expected = job.expected.with_unit(after._replace(ending=after.ending._replace(seen_at=at)))
