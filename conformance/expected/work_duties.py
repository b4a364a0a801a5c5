"""What an operator owes after a delay of its own: a back-off, a timer, or the time that pods take to stop.

The history says how long that may be only where a case waited for it. The functions answer as those of
status_duties.py do, and take the replica that the wait was about.
"""

from collections.abc import Callable, Iterator

from conformance.expected import explanations, queue_duties
from conformance.expected.state import WITHOUT_WORK, Expected
from conformance.expected.trace import Moment
from conformance.expected.units import AT_WORK, LIVE, Phase, PodState, Progress, Result, UnitState
from conformance.model.history import FINALIZER, Action, Goal
from conformance.model.shape import ReplicaId
from conformance.model.text import listing

WorkDuty = Callable[[Moment, ReplicaId | None], str | None]
_FATES: dict[Action | None, str] = {
    Action.STOP_WORK: "had its work stopped",
    Action.FLIP_PHASE: "had its pod turn from Succeeded to Failed",
    Action.KILL_ADDED_CONTAINER: "lost a container that the operator had added",
}


def without_pod(state: Expected) -> list[ReplicaId]:
    """The units that have work left and no pod to do it in, as far as the parallelism leaves room for them."""
    groups = (each for each in state.unit_groups if each.state is not UnitState.BLOCKED)
    if all(group.has_live_pod or (group.result and group.result.is_final) for group in groups):
        return []
    left = [each for each in state.in_spec() if not each.is_finished and each.unit.runs_in != "created"]
    left = [each for each in left if each.result is not Result.LOST or not state.may_keep_losses]
    waiting = [each.unit.id for each in left if not each.has_live_pod and not each.is_blocked]
    most = state.contract.policy.parallelism
    return waiting if most is None else waiting[: max(most - sum(each.has_live_pod for each in left), 0)]


def may_await_its_leader(state: Expected) -> bool:
    """An operator may start some pods first, and create the others only once those run."""
    return any(group.state is UnitState.STARTING for group in state.unit_groups) and bool(
        state.count_pods(Phase.STARTING)
    )


def _pods(now: Moment, _: ReplicaId | None) -> str | None:
    state = now.expected
    if not (missing := without_pod(state)):
        return ""
    if now.job.refusal or may_await_its_leader(state) or state.is_suspended:
        return None
    return f"No pod was created for {listing(missing)}, while the operator served other jobs."


def _resized(now: Moment, _: ReplicaId | None) -> str | None:
    state = now.expected
    if surplus := sorted(p.unit.id for p in state.units.values() if not p.is_in_spec and p.pod and p.pod.phase in LIVE):
        return f"The job was resized, but {listing(surplus)} ran on."
    missing = without_pod(state)
    if missing and (may_await_its_leader(state) or state.is_suspended):
        return None
    return f"The job was resized, but {listing(missing)} got no pod." if missing else ""


def _submitted(now: Moment, replica: ReplicaId | None) -> str | None:
    progress = _progress(now, replica)
    if now.expected.verdict or (progress and progress.pod and progress.pod.work != "absent"):
        return ""
    if now.expected.shape.options.held and now.expected.count_pods(Phase.STARTING):
        return None  # the operator may wait for a pod to which no step has given a node
    if progress and progress.last_loss:
        return f"{replica} lost its pod, and the job neither failed nor submitted its work again."
    return f"All the job's pods were running, and no work was submitted to {replica}."


def _verdict(now: Moment, _: ReplicaId | None) -> str | None:
    state, fatal = now.expected, now.expected.fatal
    if state.verdict:
        return ""
    if not state.due:
        ran, deadline = state.seconds_unsuspended(state.seconds), state.shape.options.deadline
        return f"The job was unfinished after {ran:.0f} s, with a deadline of {deadline} s." if state.is_late else None
    if state.shut_down:
        return f"The job was {shutdown_word(state)}, and reported no verdict."
    if fatal and fatal.result is Result.OVER_LIMIT:
        return f"The retry limit of {state.shape.options.retry_limit} was used up, and the job did not fail."
    cause = f"{fatal.replica} failed with exit code {fatal.code}" if fatal else "its work succeeded"
    return f"The job reported no verdict after {cause}, while the operator served other jobs."


def shutdown_word(state: Expected) -> str:
    return "stopped" if state.shape.options.shutdown == "stop" else "cancelled"


def _shut_down(now: Moment, _: ReplicaId | None) -> str:
    state = now.expected
    running = listing(
        each.unit.id for each in state.in_spec() if each.is_given_up and each.pod and each.pod.phase in AT_WORK
    )
    return running and f"The job was {shutdown_word(state)}, and {running} ran on."


def _retry(now: Moment, replica: ReplicaId | None) -> str | None:
    state, progress = now.expected, _progress(now, replica)
    if progress is None or not (progress.result and progress.result.may_be_retried):
        return "" if progress and progress.retries else None
    if progress.result is Result.RETRY_OR_FAIL and (state.verdict or _waits_for_others(state)):
        return "" if state.verdict else None
    if _has_no_room(state) or progress.is_blocked:
        return ""
    return None if state.is_suspended else f"{replica} failed with retries left, and was not run again."


def _replacement(now: Moment, replica: ReplicaId | None) -> str | None:
    state, progress = now.expected, _progress(now, replica)
    if (
        state.verdict
        or _has_no_room(state)
        or (progress and (progress.result is not Result.LOST or progress.is_blocked))
    ):
        return ""
    if progress is None or state.is_suspended or (state.may_keep_losses and state.has_work_left):
        return None
    fate = _FATES.get(progress.last_loss, "lost its pod")
    return f"{replica} {fate}, and the job neither replaced it nor failed."


def _waits_for_others(state: Expected) -> bool:
    others = (group for group in state.unit_groups if group.result is not Result.RETRY_OR_FAIL)
    return state.contract.terms.failure == "after-all-end" and any(each.state not in WITHOUT_WORK for each in others)


def _has_no_room(state: Expected) -> bool:
    """Under a limit on parallelism, the free place may go to another replica first."""
    return state.pods_at_work == state.contract.policy.parallelism


def _cleanup(now: Moment, _: ReplicaId | None) -> str:
    state, policy = now.expected, now.expected.cleanup
    left = sorted(
        pod.replica
        for pod in _pods_left(state)
        if pod.replica
        and not pod.status.deleting
        and (policy == "all" or (policy == "running" and pod.holds_resources))
    )
    return (
        f"The job has {state.verdict} under clean-up policy {policy!r}, and left the pod of {listing(left)}."
        if left
        else ""
    )


def _expiry(now: Moment, _: ReplicaId | None) -> str:
    state, verdict = now.expected, now.job.verdict
    age = state.seconds - verdict.seconds if verdict else 0
    ttl = state.shape.options.ttl
    return "" if state.is_deleted else f"The job was still there {age:.0f} s after it ended, with a TTL of {ttl} s."


def _pods_gone(now: Moment, _: ReplicaId | None) -> str:
    uids = {pod.uid for pod in _pods_left(now.expected)}
    left = listing(pod.name for pod in now.job.all_pods if pod.uid in uids)
    return left and f"The job was deleted, and left {left} behind."


def _finalizers_gone(now: Moment, _: ReplicaId | None) -> str | None:
    """Of what is being deleted. A job's may wait for its pods."""
    state, names = now.expected, {pod.uid: pod.name for pod in now.job.all_pods}
    left = list(_pods_left(state))
    for pod in (each for each in left if each.status.deleting and each.status.ended):
        if theirs := [name for name in pod.status.finalizers if name != FINALIZER]:
            return f"Pod {names[pod.uid]} had ended and was deleted, and kept the finalizer {listing(theirs)}."
    is_gone = now.job.deleted is not None and now.job.deleted.at <= now.at
    if is_gone or not state.was_told_to_go:
        return ""
    theirs = (now.version.raw["metadata"].get("finalizers") or []) if now.version else []
    if not theirs or any(not pod.status.ended or FINALIZER in pod.status.finalizers for pod in left):
        return None
    return f"The job was deleted and had no pod at work, and kept the finalizer {listing(theirs)}."


def _block_explained(now: Moment, _: ReplicaId | None) -> str:
    denied = explanations.what_is_denied(now.job)
    problem = f"A quota denied the job's {denied}, and neither its status nor its Events say so."
    return "" if explanations.names_the_quota(now.job, now.at) else problem


def _invalid_explained(now: Moment, _: ReplicaId | None) -> str:
    is_explained = now.expected.verdict or explanations.names_a_problem(now.job, now.at)
    return "" if is_explained else "The job was accepted and cannot run, and it neither ended nor said why."


def _started_or_finished(now: Moment, _: ReplicaId | None) -> str:
    state = now.expected
    if state.total("pods") or state.verdict or now.status.queue.finished:
        return ""
    if state.was_denied:
        return "The job's first pod had been denied, and it neither failed nor started once it could."
    return "The job was accepted and got no pod, and a queue would not have read it as finished."


def _pods_left(state: Expected) -> Iterator[PodState]:
    return (pod for pod in state.pods.values() if not pod.is_gone)


def _progress(now: Moment, replica: ReplicaId | None) -> Progress | None:
    return now.expected.units.get(replica) if replica else None


WORK_DUTIES: dict[Goal, WorkDuty] = {
    Goal.PODS: _pods,
    Goal.RESIZED: _resized,
    Goal.SHUT_DOWN: _shut_down,
    Goal.SUBMITTED: _submitted,
    Goal.VERDICT: _verdict,
    Goal.RETRY: _retry,
    Goal.REPLACEMENT: _replacement,
    Goal.CLEANUP: _cleanup,
    Goal.EXPIRY: _expiry,
    Goal.PODS_GONE: _pods_gone,
    Goal.FINALIZERS_GONE: _finalizers_gone,
    Goal.BLOCK_EXPLAINED: _block_explained,
    Goal.INVALID_EXPLAINED: _invalid_explained,
    Goal.STARTED_OR_FINISHED: _started_or_finished,
    Goal.ADMITTED: queue_duties.admitted,
    Goal.PREEMPTED: queue_duties.preempted,
    Goal.QUOTA_RETURNED: queue_duties.quota_returned,
    Goal.READINESS_NOTED: queue_duties.readiness_noted,
}
