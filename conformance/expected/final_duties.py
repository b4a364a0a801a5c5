"""What the status of a finished job owes in the end. The functions answer as those of status_duties.py do."""

from conformance.expected import counts
from conformance.expected.status_duties import Duty
from conformance.expected.trace import Moment
from conformance.expected.units import NOT_STOPPED
from conformance.model.history import Goal
from conformance.model.status import OUTCOMES
from conformance.model.text import counted, listing


def _counts(now: Moment) -> str | None:
    state, reader = now.expected, now.job.reader
    outcomes = [each for each in OUTCOMES if reader.reads("succeeded-count" if each == "succeeded" else "failed-count")]
    if not state.counts_bind or not state.must_count or not outcomes:
        return None
    problems = (
        f"The finished job counts {count} {outcome} in role {role}, where {least} had {outcome}."
        for role in state.shape.roles
        for outcome in outcomes
        if (count := now.status.count(role, outcome)) < (least := counts.least_at_verdict(state, role).of(outcome))
    )
    return next(problems, "")


def _active_count(now: Moment) -> str | None:
    if now.expected.is_deleted or not now.job.reader.reads("active-count"):
        return None
    problems = (
        f"The finished job counts {each.active} active in role {role}, with {counted(up, 'pod')} up."
        for role, each in now.status.counts.items()
        if each.active > (up := now.expected.count_pods(*NOT_STOPPED, role=role))
    )
    return next(problems, "")


def _state(now: Moment) -> str | None:
    outcomes, unfinished = now.status.outcomes, sorted(now.status.states & {"running", "restarting"})
    if not outcomes or not now.job.reader.reads("running"):
        return None
    return f"The job has {outcomes[0]} and still says that it is {unfinished[0]}." if unfinished else ""


def _second_field(now: Moment) -> str | None:
    said, outcomes = now.status.field_outcomes, set(now.status.outcomes)
    if said is None or said == outcomes:
        return None if said is None else ""
    return (
        f"The job {'has ' + listing(sorted(outcomes)) if outcomes else 'is unfinished'}, "
        f"and the field that repeats that says {listing(sorted(said)) or 'unfinished'}."
    )


def _column(now: Moment) -> str | None:
    printed = now.job.reader.printed_state(now.version.columns) if now.version else None
    if printed is None:
        return None
    (text, meaning), outcomes = printed, now.status.outcomes
    if meaning in outcomes or not (meaning or outcomes):
        return ""
    return f"`kubectl get` prints {text!r} for a job that {f'has {outcomes[0]}' if outcomes else 'is unfinished'}."


def _start_time(now: Moment) -> str | None:
    state = now.expected
    # A suspension may remove it, and a job that was over by then does not start again.
    stays_suspended = state.is_suspended or bool(state.shut_down and (state.resumed_at or -1) > state.shut_down.at)
    if not state.has_run or stays_suspended or not now.job.reader.reads("start-time"):
        return None
    return "" if now.status.started else f"The job ran and has {state.verdict}, with no start time."


def _completion_time(now: Moment) -> str | None:
    state = now.expected
    if not now.job.reader.reads("completion-time") or state.verdict not in state.contract.terms.completion_time_on:
        return None
    return "" if now.status.completed else f"The job has {state.verdict}, with no completion time."


FINAL_DUTIES: dict[Goal, Duty] = {
    Goal.FINAL_COUNTS: _counts,
    Goal.FINAL_ACTIVE_COUNT: _active_count,
    Goal.FINAL_STATE: _state,
    Goal.FINAL_SECOND_FIELD: _second_field,
    Goal.FINAL_COLUMN: _column,
    Goal.FINAL_START_TIME: _start_time,
    Goal.COMPLETION_TIME: _completion_time,
}
