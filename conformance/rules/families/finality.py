from dataclasses import replace
from itertools import pairwise

from conformance.expected.trace import JobTrace
from conformance.model.base import Json
from conformance.model.history import Goal
from conformance.model.status import JobStatus
from conformance.model.text import listing
from conformance.rules.blame import wrong_blame
from conformance.rules.rule import ANYWHERE, Family, Finding, Findings, Remarks, as_remarks, overdue
from conformance.rules.situations import (
    all_of,
    has_settled,
)
from conformance.rules.snapshot import Snapshot
from conformance.rules.sources import batch_api, upstream_report

family = Family("Terminal is final", "Nothing rewrites a verdict or its times, and no Event contradicts it.")

# Heartbeats: they say when the operator last looked, not what it saw.
_HEARTBEATS = frozenset(
    {"lastUpdateTime", "lastProbeTime", "lastHeartbeatTime", "lastReconcileTime", "observedGeneration"}
)


@family.also_for_snapshots
@family.rule(
    "A verdict MUST NOT be changed, nor withdrawn before the job is being deleted.",
    reason="Clients stop watching at the first verdict, and act on it.",
    source=batch_api("`conditions`: Complete and Failed are terminal, and cannot be turned off."),
    when=has_settled,
    any_settings=True,
)
def verdict_is_final(job: JobTrace) -> Findings:
    for version in job.since_verdict():
        if job.outcome not in version.status.states and not job.has_withdrawn(version):
            now = listing(sorted(version.status.states)) or "nothing"
            yield Finding(version.at, f"The job had {job.outcome}, and then reported {now}.")


@family.also_for_snapshots
@family.rule(
    "A job's completion time MUST NOT change.",
    reason="A duration that keeps growing is wrong, and a TTL measured from it never passes.",
    source=batch_api("`completionTime` cannot be changed or removed."),
    when=all_of(has_settled, lambda job: job.status.completed),
    any_settings=True,
)
def completion_time_is_final(job: JobTrace) -> Findings:
    for before, after in pairwise(job.since_verdict()):
        was, now = before.status.completed, after.status.completed
        if was is not None and now != was and not job.has_withdrawn(after):
            yield Finding(
                after.at, f"The completion time changed from {was:%T} to {f'{now:%T}' if now else 'nothing'}."
            )


@family.rule(
    "Once a finished job has settled, its states, counts and times MUST NOT change, not even when the operator "
    "restarts. Where the contract has `afterVerdict: frozen`, nor may anything else in its status.",
    reason="Reports and bills are made from finished jobs, and each start of an operator revisits every one of them.",
    source=upstream_report(
        "volcano-sh/volcano", 3719, "Fixes a finished job's duration, which changed when the controller restarted."
    ),
    when=JobTrace.at_rest_since,
)
def finished_status_is_frozen(job: JobTrace) -> Findings:
    if job.verdict is None:
        return
    settled_at = job.at_rest_since()
    # Counts may follow a pod that stops later, and counts-are-kept watches over them.
    pods_at_rest = all((pod.ended_at or 0) < (settled_at or 0) for pod in job.pods.values())
    for before, after in pairwise(job.since_verdict()):
        if settled_at is None or after.at < settled_at or job.has_withdrawn(after):
            continue
        may_recount = not pods_at_rest or not after.expected.counts_bind
        if before.status.counts != after.status.counts and may_recount:
            continue
        if job.contract.terms.after_verdict == "bookkeeping" and _as_read(before.status) == _as_read(after.status):
            continue
        old, new = (_without_heartbeats(version.raw.get("status") or {}) for version in (before, after))
        if isinstance(old, dict) and isinstance(new, dict) and old != new:
            keys = tuple(key for key in sorted({*old, *new}) if old.get(key) != new.get(key))
            changed = listing(f"status.{key}" for key in keys)
            yield Finding(after.at, f"The job had finished and settled, and then {changed} changed.", keys)


@family.rule(
    "An Event MUST NOT announce the opposite of the job's verdict, a verdict that would not be true yet "
    "or that the status then does not give, or a cause that the failure cannot have had.",
    reason="Alerts and `kubectl describe` are fed by Events.",
    source=upstream_report(
        "kubeflow/trainer", 1111, "Fixes an Event that announced the failure of a job that had succeeded."
    ),
    when=lambda job: any(job.reader.event_outcome(each.raw) for each in job.notices),
)
def events_agree_with_the_verdict(job: JobTrace) -> Findings:
    yield from _contrary_events(job)
    yield from _misleading_events(job)
    for each in overdue(job, Goal.EVENT_CONFIRMED):
        yield each._replace(seen=(f"unconfirmed-{job.moment_at(each.at).expected.announced}",), told_by=ANYWHERE)
    for at, event in job.notices:
        announced, then = job.reader.event_outcome(event), job.moment_at(at)
        # A deleted job's pods are stopped, and the operator's cache may show that before it shows the deletion.
        if announced is None or (announced == "failed" and then.expected.was_told_to_go):
            continue
        # If the status was as early, the rules of the verdict say so.
        reported = job.first_with(announced)
        if not job.permits(announced, then) and (not reported or job.permits(announced, reported)):
            yield _untrue_event(at, f"had not {announced}", event)


@family.snapshot_form(events_agree_with_the_verdict, any_policy=True)
def _(job: Snapshot) -> Remarks:
    return as_remarks(_contrary_events(job.history))


@family.rule(
    "An Event that announces success SHOULD NOT be a Warning.",
    reason="Event exporters and `kubectl events --types=Warning` take it for trouble.",
    advisory=True,
    when=lambda job: any(job.reader.event_outcome(each.raw) == "succeeded" for each in job.notices),
)
def success_is_no_warning(job: JobTrace) -> Findings:
    for at, event in job.notices:
        if job.reader.event_outcome(event) == "succeeded" and event.get("type") == "Warning":
            yield Finding(at, f"The Event {event.get('reason')} announces success, and is a Warning.")


def _contrary_events(job: JobTrace) -> Findings:
    reported = {outcome for version in job.versions for outcome in version.status.outcomes}
    for at, event in job.notices:
        announced = job.reader.event_outcome(event)
        if announced and job.verdict and announced not in reported:
            yield _untrue_event(max(at, job.verdict.at), f"has {job.outcome}", event)


def _misleading_events(job: JobTrace) -> Findings:
    """One that repeats the status is left to failure-names-its-cause."""
    version = job.first_with("failed")
    if version is None or "failed" not in version.expected.permitted:
        return
    in_status = {each.message for each in version.status.failed_conditions}
    for seen_at, event in job.notices:
        at, reason, message = max(seen_at, version.at), str(event.get("reason")), str(event.get("message"))
        is_its_own = job.reader.event_outcome(event) == "failed" and message not in in_status
        if is_its_own and (problem := wrong_blame(job, job.moment_at(at).expected, reason, message)):
            yield _untrue_event(at, f"failed when {problem}", event)


def _untrue_event(at: int, truth: str, event: Json) -> Finding:
    """Its reason says which part of the operator sent it."""
    reason = str(event.get("reason"))
    message = f"The job {truth}, and an Event says {reason}: {event.get('message')}"
    return Finding(at, message, seen=(reason,), told_by=ANYWHERE)


def _as_read(status: JobStatus) -> JobStatus:
    return replace(status, conditions=tuple(each for each in status.conditions if each.state))


def _without_heartbeats(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_heartbeats(item) for key, item in value.items() if key not in _HEARTBEATS}
    return [_without_heartbeats(item) for item in value] if isinstance(value, list) else value
