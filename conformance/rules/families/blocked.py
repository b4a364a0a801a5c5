from conformance.expected import explanations
from conformance.expected.trace import JobTrace
from conformance.expected.units import UnitState
from conformance.expected.work_duties import may_await_its_leader, without_pod
from conformance.model.features import Feature
from conformance.model.history import Goal
from conformance.rules.rule import Family, Finding, Findings, Remarks, overdue
from conformance.rules.situations import (
    owed,
)
from conformance.rules.snapshot import Snapshot
from conformance.rules.snapshot_checks import overdue_status
from conformance.rules.sources import api_conventions, upstream_report

family = Family(
    "Blocked jobs say why",
    "A job that cannot create its pods does not just look idle. What a healthy job says too is no explanation.",
)


@family.rule(
    "A job whose pods are denied, or a child without which it has none, MUST say so, in its status or in an Event "
    "about the job.",
    reason="Otherwise the cause is only in the operator's log, which its users cannot read.",
    source=upstream_report(
        "kubernetes-sigs/jobset", 448, "Adds an Event for a child that cannot be created, which only the log had shown."
    ),
    binds=(Feature.BLOCKED_REASON,),
    when=owed(Goal.BLOCK_EXPLAINED),
)
def blocked_job_says_why(job: JobTrace) -> Findings:
    return overdue(job, Goal.BLOCK_EXPLAINED)


@family.rule(
    "A job whose pods are denied SHOULD say so in its status.",
    reason="Events expire after an hour, and programs do not read them.",
    advisory=True,
    when=lambda job: _watched_while_denied(job),
)
def blocked_reason_is_in_status(job: JobTrace) -> Findings:
    denied_at = _watched_while_denied(job)
    if denied_at is not None and not explanations.status_names_the_quota(job, job.expected.at):
        denied = explanations.what_is_denied(job)
        yield Finding(denied_at, f"A quota denied the job's {denied}, and its status does not say so.")


@family.rule(
    "A job that was accepted but cannot run MUST end, or say why in a condition or a warning Event.",
    reason="It otherwise waits for ever, and holds its place in a queue.",
    source=upstream_report(
        "kubeflow/trainer", 815, "Makes a job with an invalid spec fail, with a condition that says why."
    ),
    binds=(Feature.INVALID_SPECS,),
    when=owed(Goal.INVALID_EXPLAINED),
)
def invalid_job_says_why(job: JobTrace) -> Findings:
    return overdue(job, Goal.INVALID_EXPLAINED)


@family.rule(
    "A condition that says that a quota denies the job's pods MUST NOT stay as it is once they all run.",
    reason="People ask for more quota, and alerts go on firing, for a job that is running.",
    source=api_conventions(
        '"Typical status properties": a condition is the latest observation of the object\'s state.'
    ),
    binds=(Feature.QUOTA,),
    when=owed(Goal.BLOCK_WITHDRAWN),
)
def block_is_withdrawn(job: JobTrace) -> Findings:
    return overdue(job, Goal.BLOCK_WITHDRAWN)


@family.snapshot_form(block_is_withdrawn)
def _(job: Snapshot) -> Remarks:
    last_start = max((pod.restarted for pod in job.pods if pod.restarted), default=None)
    return overdue_status(job, Goal.BLOCK_WITHDRAWN, job.announced if job.outcome else last_start)


def _watched_while_denied(job: JobTrace) -> int | None:
    """Where a pod was due under a quota. An operator that is backing off has not asked for one yet."""
    for state in (job.moment_at(at).expected for at, mark in job.checkpoints if mark.quiet):
        is_due = any(state.state_of(each) is UnitState.DUE for each in without_pod(state))
        if state.pods_allowed is not None and is_due and not state.may_be_over and not may_await_its_leader(state):
            return state.at
    return None
