from conformance.expected import explanations
from conformance.expected.trace import JobTrace
from conformance.model.features import Feature
from conformance.model.history import Action, Goal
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
    "A job whose pods are denied MUST say so, in its status or in an Event about the job.",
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
    when=lambda job: job.expected.was_denied and any(mark.quiet for _, mark in job.checkpoints),
)
def blocked_reason_is_in_status(job: JobTrace) -> Findings:
    for denied in job.taken(Action.DENY_PODS)[:1]:
        waited = [at for at, mark in job.checkpoints if at > denied.at and mark.quiet]
        if waited and not explanations.status_names_the_quota(job, job.expected.at):
            yield Finding(waited[0], "A quota denied the job's pods, and its status does not say so.")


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
