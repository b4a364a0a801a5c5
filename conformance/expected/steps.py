"""What each step does to the expected state. A new kind of step is one row of EFFECTS."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from conformance.expected.state import Expected, Point
from conformance.expected.units import Ending, PodState, Progress, Result, WorkUnit, units_of
from conformance.model.features import Feature
from conformance.model.history import BY_FORCE, EARLY, Action, Step
from conformance.model.shape import FIRST_RETRYABLE_EXIT_CODE

Effect = Callable[[Expected, Step], Expected]
_WRITES = "writes"
EVICTIONS = (Action.EVICT_POD, Action.PREEMPT_POD)  # the pod gets the condition DisruptionTarget


def with_units(state: Expected, units: Iterable[WorkUnit], *, may_have_started: bool = True) -> Expected:
    """These in place of those that the spec had."""
    wanted = {unit.id: unit for unit in units}
    for progress in state.units.values():
        if progress.is_in_spec and progress.unit.id not in wanted:
            state = replace(state, may_recount=True).with_unit(progress._replace(is_in_spec=False))
            state = _with_pod(state, progress.pod, may_be_removed=True)
    for replica, unit in wanted.items():
        progress = state.units.get(replica, Progress(unit, may_have_started=may_have_started))
        if not progress.is_in_spec:  # operators differ on whether a replica that comes back starts afresh
            progress = _kept_only_in_its_pod(progress)
        state = state.with_unit(progress._replace(unit=unit, is_in_spec=True))
    state = state.with_dependencies()
    largest = {role: max(size, state.largest.get(role, 0)) for role, size in state.shape.roles.items()}
    needed = state.contract.deciders(state.shape).needed
    return _checking_success(replace(state, largest={**state.largest, **largest}, successes_needed=needed))


def restarted(state: Expected, since: int) -> Expected:
    """The whole job starts again: every pod from before that position is to be replaced."""
    for progress in state.units.values():
        if progress.pod and progress.pod.seen_at < since:
            ending = None if progress.is_finished and not _ends_job(progress) else progress.ending
            state = state.with_unit(progress._replace(ending=ending, is_outdated=True))
    return state


def _ends_job(progress: Progress) -> bool:
    return progress.result is not None and progress.result.ends_job


def _exit(state: Expected, step: Step) -> Expected:
    pod = _pod_of(state, step)
    state = _with_pod(state, pod, is_told_to_end=True, ignores_sigterm=False)
    if state.contract.role_of(step.replica).kept_up:
        return _with_pod(state, pod, may_be_removed=True)
    progress = state.units.get(pod.replica) if pod and pod.replica else None
    if progress is None or step.code is None:
        return state
    if progress.ending and (progress.ending.action, progress.ending.pod) == (Action.EXIT_SIDECAR, step.pod):
        return state  # the pod has failed already, however its main container ends
    return _failure(state, step, progress) if step.code else _success(state, step, progress)


def _exit_init(state: Expected, step: Step) -> Expected:
    state = _may_start(state, step)
    return _exit(state, step) if step.code else state


def _exit_sidecar(state: Expected, step: Step) -> Expected:
    return _exit(state, step) if step.code and not state.contract.main_container_decides else state


def _obey_sigterm(state: Expected, step: Step) -> Expected:
    pod = _pod_of(state, step)
    is_its_own_exit = pod is not None and not pod.status.deleting and not pod.is_told_to_end
    if is_its_own_exit:
        return _exit(state, step)
    state = _with_pod(state, pod, ignores_sigterm=False, is_told_to_end=True)
    if step.code:
        return state
    progress = state.unit_in(pod) if pod else None
    if progress and progress.result is Result.LOST and _may_look_finished(state, progress.last_loss):
        state = _checking_success(state.with_unit(progress._replace(may_pass_for_succeeded=True)))
    return replace(state, stops_with_zero=True)


def _may_look_finished(state: Expected, loss: Action | None) -> bool:
    """After a plain deletion, a pod whose program exits with 0 looks like a finished one that was collected."""
    return loss is Action.DELETE_POD or (loss in EVICTIONS and state.contract.terms.eviction_may_succeed)


def _success(state: Expected, step: Step, progress: Progress) -> Expected:
    state = _ended(state, step, progress._replace(has_succeeded=True), Result.SUCCESS)
    return _checking_success(state.with_one_more(progress.unit.id.role, "successes"))


def _failure(state: Expected, step: Step, progress: Progress) -> Expected:
    restart, role = state.shape.options.restart, state.contract.role_of(step.replica)
    is_retryable = restart != "never" and (restart != "by-exit-code" or (step.code or 0) >= FIRST_RETRYABLE_EXIT_CODE)
    if is_retryable and not role.created_by:  # the restart policy is about the operator's pods
        return _retryable_failure(state, step, progress)
    is_spare = (
        role.does == "work" and not role.created_by and state.tolerated < state.contract.policy.tolerated_failures
    )
    result = Result.FATAL if role.fatal and not role.created_by and not is_spare else Result.TOLERATED
    state = _ended(replace(state, tolerated=state.tolerated + is_spare), step, progress, result)
    return state.with_one_more(progress.unit.id.role, "failures")


def _retryable_failure(state: Expected, step: Step, progress: Progress) -> Expected:
    most, per = state.contract.failures_that_end(state.shape), state.contract.retry_limit_per
    is_news = not progress.is_outdated and not (state.may_be_restarting and Result.RETRY in state.results)
    progress = progress._replace(retries=progress.retries + 1)
    state = state.with_one_more(progress.unit.id.role, "retries")
    state = replace(state, certain_retries=state.certain_retries + is_news)
    least = state.certain_retries if per == "job" else progress.retries
    at_most = progress.retries if per == "replica" else state.total("retries")
    if most is not None and least >= most:
        result = Result.OVER_LIMIT
    else:
        result = Result.RETRY_OR_FAIL if most is not None and at_most >= most else Result.RETRY
    state = _with_pod(_disturbed(_ended(state, step, progress, result)), _pod_of(state, step), may_be_removed=True)
    if result is Result.RETRY_OR_FAIL:
        state = _in_doubt(state, may_fail=True)
    if result is Result.OVER_LIMIT or state.shape.options.restart == "in-place":
        return state
    state = _may_restart(state)
    return restarted(state, state.at) if state.contract.terms.retry_restarts == "job" else state


def _loss(state: Expected, step: Step) -> Expected:
    terms, pod = state.contract.terms, _pod_of(state, step)
    state = _with_pod(_may_start(state, step), pod, is_told_to_end=True, may_be_removed=True)
    if step.detail == BY_FORCE:  # nothing is left for the operator to wait for
        state = _with_pod(state, pod, ignores_sigterm=False)
    state = _in_doubt(_disturbed(state), may_fail=terms.eviction_may_fail or step.action not in EVICTIONS)
    progress = state.unit_in(pod) if pod else None
    if progress and not progress.is_finished and progress.result is not Result.LOST:
        may_pass = state.shape.options.graceful and _may_look_finished(state, step.action)
        passes = progress.may_pass_for_succeeded or may_pass
        progress = progress._replace(last_loss=step.action, may_pass_for_succeeded=passes)
        state = _checking_success(_ended(state, step, progress, Result.LOST))
        if not (pod and pod.is_cut_off):
            state = state.with_one_more(progress.unit.id.role, "losses")
    return _may_restart(state)


def _cut_off(state: Expected, step: Step) -> Expected:
    """An operator may take that for a loss at once, and need not."""
    pod = _pod_of(state, step)
    state = _in_doubt(_disturbed(_with_pod(state, pod, is_cut_off=True, may_be_removed=True)), may_fail=True)
    return _may_restart(state.with_one_more(pod.replica.role, "losses") if pod and pod.replica else state)


def _flip_phase(state: Expected, step: Step) -> Expected:
    """A loss, of work that has succeeded. An operator may go by either phase."""
    pod = _pod_of(state, step)
    if state.verdict or pod is None:
        return state
    if progress := state.unit_in(pod):
        state = state.with_unit(progress._replace(ending=None))
    return _loss(replace(state, may_recount=True), step)


def _kill_added_container(state: Expected, step: Step) -> Expected:
    """A loss, since that has not reported. An operator may go by the program's own exit all the same."""
    pod = _pod_of(state, step)
    if not step.code and (progress := state.unit_in(pod) if pod else None):
        state = state.with_unit(progress._replace(has_succeeded=True))
        state = state.with_one_more(progress.unit.id.role, "successes")
    return _loss(_with_pod(state, pod, ignores_sigterm=False), step)


def _ended(state: Expected, step: Step, progress: Progress, result: Result) -> Expected:
    ending = Ending(state.at, state.seconds, progress.unit.id, step.pod or "", step.action, step.code or 0, result)
    state, is_newest = replace(state, last_ending=ending), progress.pod is not None and progress.pod.uid == step.pod
    if not is_newest or progress.is_outdated:  # the operator may have written this attempt off
        state = replace(state, may_recount=True).with_unit(progress)
        return _in_doubt(state, may_fail=True) if result.ends_job else state
    is_unsure = state.may_be_restarting or state.is_suspended or not progress.is_in_spec or progress.is_given_up
    state = state.with_unit(progress._replace(ending=ending, may_be_forgotten=is_unsure))
    if result.ends_job and state.exit_handler and not state.fatal:
        state = _giving_up(state, with_exit_handler=False)
    fatal = state.fatal or (ending if result.ends_job else None)
    return replace(state, fatal=fatal, may_recount=state.may_recount or is_unsure)


def _checking_success(state: Expected) -> Expected:
    done = sum(n for group, n in state.unit_groups.items() if group.decides and group.may_count_as_success)
    is_earned = state.earned is None and done >= state.successes_needed
    return replace(state, earned=Point(state.at, state.seconds)) if is_earned else state


def _in_doubt(state: Expected, *, may_fail: bool) -> Expected:
    first = state.first_doubt or Point(state.at, state.seconds)
    return replace(state, first_doubt=first, may_fail=state.may_fail or may_fail)


def _disturbed(state: Expected) -> Expected:
    return replace(state, is_disturbed=state.is_disturbed or state.verdict is None)


def _may_restart(state: Expected) -> Expected:
    if state.contract.terms.retry_restarts == "replica":
        return state
    state = replace(state, may_restart_at=state.at, may_stop_pods_at=state.at, may_recount=True)
    for progress in state.units.values():
        if progress.is_finished and not _ends_job(progress):
            state = state.with_unit(progress._replace(may_be_forgotten=True))
    return state


def _suspend(state: Expected, step: Step) -> Expected:
    state = replace(_switched(state, step), is_suspended=True, may_stop_pods_at=state.at)
    keeps_progress = Feature.SUSPEND_KEEPS_PROGRESS in state.contract.features
    for progress in state.units.values() if state.verdict is None else ():
        is_sure = progress.ending and progress.ending.seen_at is not None and state.held.isdisjoint(("pods", _WRITES))
        if progress.result is Result.SUCCESS and keeps_progress and is_sure:
            continue
        if progress.is_finished:
            state = replace(state, may_recount=True).with_unit(_kept_only_in_its_pod(progress))
    return state


def _kept_only_in_its_pod(progress: Progress) -> Progress:
    if _ends_job(progress):
        return progress._replace(may_be_forgotten=True)
    is_gone = progress.pod is None or progress.pod.is_gone
    return progress._replace(ending=None if is_gone else progress.ending, may_be_forgotten=True, goes_with_its_pod=True)


def _resume(state: Expected, step: Step) -> Expected:
    since = state.seconds if state.counting_since is None else state.counting_since
    state = _switched(state, step)
    return replace(state, is_suspended=False, forbids_pods=False, resumed_at=state.at, counting_since=since)


def _switched(state: Expected, step: Step) -> Expected:
    """Under a queue, the step permits all that the switch does, and nothing is owed until the queue has made it."""
    return replace(_edited(state, step), switches=state.switches + 1, awaits_queue=state.shape.options.queued)


def _shut_down(state: Expected, step: Step) -> Expected:
    state = replace(_edited(state, step), may_stop_pods_at=state.at)
    if state.verdict:
        return state
    state = _giving_up(state, with_exit_handler=step.action is Action.CANCEL_JOB)
    return replace(_in_doubt(state, may_fail=True), shut_down=state.shut_down or Point(state.at, state.seconds))


def _giving_up(state: Expected, *, with_exit_handler: bool) -> Expected:
    for progress in state.units.values():
        if with_exit_handler or not progress.unit.is_exit_handler:
            state = state.with_unit(progress._replace(is_given_up=True))
    return state


def _resize(state: Expected, step: Step) -> Expected:
    state = _edited(state, step)
    state = _without_dropped_failures(with_units(state, units_of(state.contract, state.shape)))
    for progress in state.units.values():
        if progress.is_finished and progress.result is not Result.SUCCESS:  # the new spec may ask for a fresh start
            state = state.with_unit(progress._replace(may_be_forgotten=True))
    return _may_restart(_in_doubt(state, may_fail=True) if state.cannot_run else state)


def _without_dropped_failures(state: Expected) -> Expected:
    """An operator that finds a failure and a spec without that replica together need not count the failure."""
    retries = min(state.certain_retries, sum(progress.retries for progress in state.in_spec()))
    state = replace(state, certain_retries=retries)
    return state if state.fatal is None or state.units[state.fatal.replica].is_in_spec else without_fatal(state)


def without_fatal(state: Expected) -> Expected:
    """The job may fail for that failure, and need not. Another may take its place."""
    if state.verdict or state.fatal is None:
        return state
    doubt = min(filter(None, [state.first_doubt, Point(state.fatal.at, state.fatal.seconds)]))
    fatal = min((each.ending for each in state.in_spec() if each.ending and _ends_job(each)), default=None)
    seen = fatal if fatal and fatal.seen_at is not None and state.forbids_success else None
    return replace(state, fatal=fatal, forbids_success=seen, first_doubt=doubt, may_fail=True)


def _edited(state: Expected, step: Step) -> Expected:
    return replace(_disturbed(state), shape=step.shape or state.shape, edited_at=state.at)


def _release_pod(state: Expected, step: Step) -> Expected:
    options = state.shape.options
    can_start = not options.init_container and not options.containers_cannot_start
    return _may_start(state, step) if can_start else state


def _may_start(state: Expected, step: Step) -> Expected:
    progress = state.units.get(step.replica) if step.replica else None
    state = state.with_unit(progress._replace(may_have_started=True)) if progress else state
    return replace(state, may_have_started=True)


def _delete_children(state: Expected, _: Step) -> Expected:
    claim = Feature.POD_COLLECTION if state.contract.terms.count_unit == "pod" else Feature.CHILD_COLLECTION
    return replace(state, children_were_deleted=True, counts_bind=claim in state.contract.features)


def _hold(state: Expected, what: str) -> Expected:
    return replace(state, held=state.held | {what}, was_stale=True)


def _release(state: Expected, what: str) -> Expected:
    return replace(state, held=state.held - {what})


def _release_watch(state: Expected, step: Step) -> Expected:
    return _release(state, step.detail or "")


def _pod_of(state: Expected, step: Step) -> PodState | None:
    return state.pods.get(step.pod or "")


def _with_pod(state: Expected, pod: PodState | None, **changes: Any) -> Expected:
    return state.with_pod(state.pods[pod.uid]._replace(**changes)) if pod else state


def _its_pod(**changes: Any) -> Effect:
    return lambda state, step: _with_pod(state, _pod_of(state, step), **changes)


def _sets(**changes: Any) -> Effect:
    return lambda state, _: replace(state, **changes)


_NOTHING = _sets()  # the operator owes just what it did before

EFFECTS: dict[Action, Effect] = {
    Action.EXIT: _exit,
    Action.EXIT_INIT: _exit_init,
    Action.EXIT_SIDECAR: _exit_sidecar,
    Action.DELETE_POD: _loss,
    Action.EVICT_POD: _loss,
    Action.PREEMPT_POD: _loss,
    Action.FAIL_POD: _loss,
    Action.REJECT_POD: _loss,
    Action.LOSE_NODE: _loss,
    Action.STOP_WORK: _loss,
    Action.KILL_ADDED_CONTAINER: _kill_added_container,
    Action.CUT_OFF_NODE: _cut_off,
    Action.RESTORE_NODE: _its_pod(is_cut_off=False),
    Action.DRAIN_NODE: _NOTHING,
    Action.RELEASE_POD: _release_pod,
    Action.FLIP_PHASE: _flip_phase,
    Action.REMOVE_POD: _its_pod(may_be_removed=True),
    Action.REMOVE_CHILD: _its_pod(may_be_removed=True),
    Action.IGNORE_SIGTERM: _its_pod(ignores_sigterm=True),
    Action.RESTORE_SIGTERM: _its_pod(ignores_sigterm=False),
    Action.OBEY_SIGTERM: _obey_sigterm,
    Action.ADD_FINALIZER: _NOTHING,  # what waits for such a pod is owed only where a case waited for that
    Action.REMOVE_FINALIZER: _NOTHING,
    Action.SILENCE_API: _sets(is_api_silent=True),
    Action.RESTORE_API: _sets(is_api_silent=False),
    Action.HANG_SUBMITTER: _NOTHING,
    Action.EXIT_SUBMITTER: lambda state, step: replace(state, may_fail=state.may_fail or step.detail == EARLY),
    Action.DELETE_SUBMITTER: _sets(may_fail=True),
    Action.SUSPEND: _suspend,
    Action.RESUME: _resume,
    Action.TAKE_QUOTA: _NOTHING,
    Action.RETURN_QUOTA: _NOTHING,
    Action.RESIZE: _resize,
    Action.CANCEL_JOB: _shut_down,
    Action.STOP_JOB: _shut_down,
    Action.ANNOTATE: _NOTHING,
    Action.AWAIT_TIMER: _NOTHING,
    Action.DELETE_JOB: _sets(was_told_to_go=True, may_recount=True),
    Action.DELETE_CHILDREN: _delete_children,
    Action.DENY_PODS: lambda state, step: replace(state, pods_allowed=step.code or 0, was_denied=True),
    # The pods may come all the same, or only after those children.
    Action.DENY_CHILDREN: lambda state, _: replace(state, pods_allowed=len(state.units), was_denied=True),
    Action.ALLOW_PODS: _sets(pods_allowed=None),
    Action.STOP_OPERATOR: _sets(is_down=True),
    Action.OPERATOR_STOPPED: _NOTHING,
    Action.START_OPERATOR: _sets(is_down=False),
    Action.UPGRADE: _NOTHING,
    Action.CHANGE_LEADER: _NOTHING,
    Action.ARM_FAULT: _NOTHING,
    Action.FAULT: _NOTHING,
    Action.HOLD_WATCH: lambda state, step: _hold(state, step.detail or ""),
    Action.RELEASE_WATCH: _release_watch,
    Action.EXPIRE_WATCH: _release_watch,
    Action.HOLD_WRITES: lambda state, _: _hold(state, _WRITES),
    Action.RELEASE_WRITES: lambda state, _: _release(state, _WRITES),
    Action.REFUSED: _NOTHING,
    Action.PASS_OVER: _NOTHING,
}
LOSSES = tuple(action for action, effect in EFFECTS.items() if effect in (_loss, _flip_phase, _kill_added_container))
