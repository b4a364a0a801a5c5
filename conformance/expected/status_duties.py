"""What a job's status owes at once: it must say this whenever its operator has caught up.

Each function gives what is wrong, an empty text if nothing is, and None where the duty does not arise.
"""

from collections.abc import Callable, Iterable

from conformance.expected import counts
from conformance.expected.state import FINISHED, Expected
from conformance.expected.trace import Moment
from conformance.expected.units import NOT_STOPPED, Phase, Result, UnitState
from conformance.model.features import Feature
from conformance.model.history import Goal
from conformance.model.shape import ReplicaId
from conformance.model.status import OUTCOMES, Readable
from conformance.model.text import counted, listing

Duty = Callable[[Moment], str | None]


def _is_unfinished(state: Expected) -> bool:
    return state.verdict is None and not state.is_deleted and not state.was_told_to_go


def _is_under_way(state: Expected) -> bool:
    """An operator may stop following the pods of a job that is over, or that it is about to start again."""
    is_restarting = state.may_be_restarting and not state.all_run
    return _is_unfinished(state) and not (
        state.may_be_over or state.is_suspended or state.is_api_silent or is_restarting
    )


def _all_run(now: Moment) -> bool:
    return _is_under_way(now.expected) and now.expected.all_run


def _reads(now: Moment, what: Readable) -> bool:
    return now.job.reader.reads(what)


def _claims(now: Moment, feature: Feature) -> bool:
    return feature in now.expected.contract.features


def _first(problems: Iterable[str]) -> str:
    return next(iter(problems), "")


def _unless(is_met: object, problem: str) -> str:
    return "" if is_met else problem


def _too_many_active(now: Moment, most: Callable[[Expected, str], int]) -> str:
    roles = [role for role, each in now.status.counts.items() if each.active > most(now.expected, role)]
    return _active(now) if roles else ""


def _active(now: Moment) -> str:
    sizes = now.expected.shape.roles
    return listing(f"{now.status.count(role, 'active')} of {size} in role {role}" for role, size in sizes.items())


def _running(now: Moment) -> str | None:
    if not _all_run(now) or not _reads(now, "running"):
        return None
    if "restarting" in now.status.states:
        return "All the job's pods were running, and the job still reported Restarting."
    return _unless(
        "running" in now.status.states, "All the job's pods were running, and the job did not report Running."
    )


def _not_running(now: Moment) -> str | None:
    state = now.expected
    applies = _reads(now, "running") and state.contract.terms.running_means == "a-pod-runs"
    if not applies or not _claims(now, Feature.PENDING_PODS) or not _is_unfinished(state) or state.is_over:
        return None
    if state.is_suspended or state.count_pods(Phase.RUNNING, Phase.EXITING, Phase.TERMINATING):
        return None
    # Until a pod has ended running-needs-a-started-pod watches, and a job that is partly done may call that Running.
    if not state.last_ending or state.states.intersection(FINISHED):
        return None
    problem = "No pod ran any more, and the job still said Running. If it means to, declare `runningMeans: started`."
    return _unless("running" not in now.status.states, problem)


def _active_count(now: Moment) -> str | None:
    state = now.expected
    if not _is_under_way(state) or not _reads(now, "active-count"):
        return None
    most = counts.live_pods if state.all_run else counts.most_active_now
    if not state.count_pods(Phase.TERMINATING, Phase.STOPPED) and _too_many_active(now, most):
        return f"The job counted {_active(now)} as active, with {counted(state.count_pods(*NOT_STOPPED), 'pod')}."
    if UnitState.RUNNING not in state.states:
        return None
    return _first(
        f"The job counted {_active(now)} as active, with {counted(least, 'pod')} of role {role} running."
        for role in state.shape.roles
        if now.status.count(role, "active") < (least := counts.least_now(state, role).active)
    )


def _stopped_uncounted(now: Moment) -> str | None:
    state = now.expected
    has_stopped = state.is_suspended or state.count_pods(Phase.STOPPED)
    if not _is_unfinished(state) or not has_stopped or state.due or not _reads(now, "active-count"):
        return None
    active = _too_many_active(now, counts.most_active_now)
    return active and f"A pod had stopped, and the job still counted {active} as active."


def _terminating_uncounted(now: Moment) -> str | None:
    state = now.expected
    if (
        not _is_unfinished(state)
        or not state.count_pods(Phase.TERMINATING)
        or not _claims(now, Feature.TERMINATING_PODS)
    ):
        return None
    active = _too_many_active(now, counts.live_pods)
    return active and f"A pod was terminating, and the job still counted {active} as active."


def _endings_counted(now: Moment) -> str | None:
    state = now.expected
    if not _is_unfinished(state) or state.due or state.is_late:
        return None
    owed = [
        (role, outcome, least)
        for role in state.shape.roles
        for outcome in OUTCOMES
        if (least := counts.least_now(state, role).of(outcome))
        and _reads(now, "succeeded-count" if outcome == "succeeded" else "failed-count")
    ]
    if not owed:
        return None
    return _first(
        f"The running job counts {count} {outcome} in role {role}, where {least} had {outcome}."
        for role, outcome, least in owed
        if (count := now.status.count(role, outcome)) < least
    )


def _suspended(now: Moment) -> str | None:
    state, said = now.expected, now.status.states
    if not _is_held_back(state) or not _reads(now, "suspended"):
        return None
    if said.isdisjoint({"suspended", "running"}) and _awaits_deletion(state):
        return None
    problem = f"The job was suspended, and reported itself {listing(sorted(said)) or 'as nothing'}."
    return _unless("suspended" in said and "running" not in said, problem)


def _awaits_deletion(state: Expected) -> bool:
    """An operator may keep a job's quota until the last pod has gone."""
    return any(group.is_being_deleted for group in state.pod_groups)


def _is_held_back(state: Expected) -> bool:
    return _is_unfinished(state) and state.is_suspended and not state.may_be_over


def _pods_stopped(now: Moment) -> str | None:
    state = now.expected
    if not (roles := {group.role for group in state.pod_groups if group.holds_resources}):
        return ""
    # A pod that belongs to another goes only once that has.
    may_be_owned = all(role is None or state.contract.role_of(ReplicaId(role, 0)).created_by for role in roles)
    if not _is_held_back(state) or (may_be_owned and state.count_pods(Phase.TERMINATING)):
        return None
    return "The job was suspended, and its pods ran on."


def _resumed(now: Moment) -> str | None:
    state = now.expected
    if state.resumed_at is None or state.is_suspended or not _reads(now, "suspended"):
        return None
    if not _all_run(now) and not (state.verdict and state.decided and state.decided.at > state.resumed_at):
        return None
    problem = "The job was resumed, and went on reporting that it is suspended."
    return _unless("suspended" not in now.status.states, problem)


def _start_time(now: Moment) -> str | None:
    if not _all_run(now) or not _reads(now, "start-time"):
        return None
    return _unless(now.status.started, "All the job's pods were running, and it had no start time.")


def _phase(now: Moment) -> str | None:
    shown = now.status.phase if now.status.conditions else None
    return _contradiction(now, "Its phase was", shown)


def _column(now: Moment) -> str | None:
    printed = now.job.reader.printed_state(now.version.columns) if now.version else None
    return _contradiction(now, "`kubectl get` printed", printed[0] if printed else None)


def _contradiction(now: Moment, source: str, shown: str | None) -> str | None:
    """Only of words whose meaning is known: the profile's condition types, and Kubernetes' own Pending."""
    if not shown or not (_all_run(now) or _is_held_back(now.expected)):
        return None
    meant = next((each.state for each in now.status.conditions if each.type == shown), None)
    said = "running" if _all_run(now) else "suspended"
    is_wrong = meant in ("running", "suspended", "restarting") and meant != said
    is_wrong |= shown == "Pending" and said == "running"
    return f"The job said that it was {said}. {source} {shown!r}." if is_wrong and said in now.status.states else ""


def _created(now: Moment) -> str | None:
    said = next((each for each in now.status.conditions if each.state == "created"), None)
    if said is None or not _all_run(now):
        return None
    return _unless(said.holds, f"All the job's pods were running, and it said {said.type}={said.status}.")


def _event_confirmed(now: Moment) -> str | None:
    state = now.expected
    if state.announced is None or state.is_deleted:
        return None
    return _unless(
        state.verdict, f"An Event announced that the job had {state.announced}, and its status had no verdict."
    )


def _block_withdrawn(now: Moment) -> str | None:
    if not now.expected.was_denied or not (_all_run(now) or now.expected.verdict == "succeeded"):
        return None
    return _first(
        f"The job had got its pods, and {each.type}={each.status} still said that a quota denies them."
        for each in now.status.conditions
        if each.blames_a_quota and each.status == now.expected.blocks.get(each.type, "True")
    )


def _generation_observed(now: Moment) -> str | None:
    """A finished job need not follow a spec that was changed once its outcome was decided."""
    state, fields = now.expected, now.status.conventional
    verdicts = [each for each in now.status.conditions if each.holds and each.state in OUTCOMES]
    observed = next(
        (each.observed_generation for each in verdicts if each.observed_generation), fields.observed_generation
    )
    was_edited_late = state.edited_at > state.decided.at if state.decided else state.is_late and state.edited_at >= 0
    if not observed or fields.generation is None or state.is_deleted or was_edited_late:
        return None
    if not verdicts and not _all_run(now) and not _is_held_back(state):
        return None
    problem = f"The job's generation was {fields.generation}, and its observedGeneration stayed at {observed}."
    return _unless(observed >= fields.generation, problem)


def _ready_count(now: Moment) -> str | None:
    """A count of 0 may be left out, so only a count that is there can be too low."""
    state, fields = now.expected, now.status.conventional
    if not _is_unfinished(state) or state.due or not (fields.ready or fields.terminating):
        return None
    if state.contract.terms.count_unit != "pod":
        return None
    for role, count in fields.ready.items():
        ready = [(group.phase, n) for group, n in state.pod_groups.items() if group.role == role and group.is_ready]
        least = sum(n for phase, n in ready if phase is Phase.RUNNING and _all_run(now) and not state.may_recount)
        most = sum(n for phase, n in ready if phase in NOT_STOPPED)
        if not least <= count <= most:
            return f"The job counted {count} ready in role {role}, with {counted(most, 'pod')} ready."
    return _first(
        f"The job counted {count} terminating in role {role}, with {counted(most, 'pod')} terminating."
        for role, count in fields.terminating.items()
        if count > (most := state.count_pods(Phase.TERMINATING, role=role))
    )


def _indexes_listed(now: Moment) -> str | None:
    state = now.expected
    lists = {
        role: spans for (role, outcome), spans in now.status.conventional.indexes.items() if outcome == "succeeded"
    }
    if not lists or not _is_unfinished(state) or state.is_over:
        return None
    return _first(
        f"The job lists {counted(listed, 'completed index')} in role {role}, where {least} had succeeded."
        for role, spans in lists.items()
        if (listed := sum(map(len, spans))) < (least := state.count_remembered(role, Result.SUCCESS))
    )


def _active_for_a_queue(now: Moment) -> str | None:
    if not _claims(now, Feature.QUEUEING) or not _all_run(now):
        return None
    problem = "All the job's pods were running, and a queue would have read it as inactive."
    return _unless(now.status.queue.active, problem)


def _inactive_for_a_queue(now: Moment) -> str | None:
    state = now.expected
    if not _claims(now, Feature.QUEUEING) or not _is_held_back(state):
        return None
    if now.status.queue.active and _awaits_deletion(state):
        return None
    return _unless(
        not now.status.queue.active, "The job was suspended, and a queue would still have read it as active."
    )


def _ready_for_a_queue(now: Moment) -> str | None:
    state = now.expected
    if not _claims(now, Feature.QUEUEING) or not _all_run(now) or state.states != {UnitState.RUNNING}:
        return None
    if any(group.phase is Phase.RUNNING and not group.is_ready for group in state.pod_groups):
        return None
    return _unless(
        now.status.queue.pods_ready, "All the job's pods were ready, and a queue would not have read them so."
    )


def _finished_for_a_queue(now: Moment) -> str | None:
    state = now.expected
    if not _claims(now, Feature.QUEUEING) or not now.status.outcomes or state.is_deleted:
        return None
    if not now.status.queue.finished and _awaits_deletion(state):
        return None
    problem = f"The job has {state.verdict}, and a queue would not have read it as finished."
    return _unless(now.status.queue.finished, problem)


STATUS_DUTIES: dict[Goal, Duty] = {
    Goal.RUNNING: _running,
    Goal.NOT_RUNNING: _not_running,
    Goal.ACTIVE_COUNT: _active_count,
    Goal.STOPPED_UNCOUNTED: _stopped_uncounted,
    Goal.TERMINATING_UNCOUNTED: _terminating_uncounted,
    Goal.SUCCESSES_COUNTED: _endings_counted,
    Goal.SUSPENDED: _suspended,
    Goal.PODS_STOPPED: _pods_stopped,
    Goal.RESUMED: _resumed,
    Goal.START_TIME: _start_time,
    Goal.PHASE: _phase,
    Goal.COLUMN: _column,
    Goal.CREATED: _created,
    Goal.EVENT_CONFIRMED: _event_confirmed,
    Goal.BLOCK_WITHDRAWN: _block_withdrawn,
    Goal.GENERATION_OBSERVED: _generation_observed,
    Goal.READY_COUNT: _ready_count,
    Goal.INDEXES_LISTED: _indexes_listed,
    Goal.ACTIVE: _active_for_a_queue,
    Goal.INACTIVE: _inactive_for_a_queue,
    Goal.PODS_READY: _ready_for_a_queue,
    Goal.FINISHED: _finished_for_a_queue,
}
