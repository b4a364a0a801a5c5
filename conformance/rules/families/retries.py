from conformance.model.features import Feature
from conformance.model.history import Action, Goal
from conformance.model.shape import RESTART_FEATURES
from conformance.model.text import counted
from conformance.rules import causes
from conformance.rules.rule import Family, Finding, Findings, missed
from conformance.rules.trace import JobTrace

family = Family("Retry budget is exact", "Restarts follow the policy, stop at the limit, and only failures use it up.")

_RESTARTS = (*RESTART_FEATURES.values(), Feature.POLICIES)


@family.rule(
    "A replica whose failure the restart policy calls final MUST NOT be run again.",
    reason="A job with a permanent fault would fail in a loop, and never say so.",
)
def final_failure_is_not_retried(job: JobTrace) -> Findings:
    disturbed_at = max((taken.at for taken in job.taken(Action.SUSPEND, Action.RESIZE)), default=-1)
    job_restarted_at = causes.restarted_at(job)
    for exit_ in causes.exits(job):
        is_forgotten = exit_.at < disturbed_at or (exit_.kind == "tolerated" and exit_.at < job_restarted_at)
        if exit_.kind not in ("fatal", "tolerated") or is_forgotten:
            continue
        message = f"{exit_.replica} failed for good with exit code {exit_.code}, and was run again."
        newest = job.pods_of[exit_.replica][-1]
        if newest is not exit_.pod and newest.created_at > exit_.at:
            yield Finding(newest.created_at, message)
        elif (restarted_at := exit_.pod.restarted_at) is not None and restarted_at > exit_.at:
            yield Finding(restarted_at, message)


@family.rule(
    "A replica whose failure the restart policy calls retryable MUST be run again while retries are left.",
    reason="The job neither makes progress nor fails.",
    binds=_RESTARTS,
)
def retryable_failure_is_retried(job: JobTrace) -> Findings:
    for at, expectation in missed(job, Goal.RETRY):
        yield Finding(at, f"{expectation.replica} failed with retries left, and was not run again.")


@family.rule(
    "A job MUST NOT report failure for a retryable exit while retries are left.",
    reason="People set a retry budget so that one pre-emption does not cost them the run.",
    binds=_RESTARTS,
)
def retries_are_not_cut_short(job: JobTrace) -> Findings:
    version = job.first_with("failed")
    if version and not causes.may_fail(job, version.at, version.seconds) and causes.was_retrying(job, version.at):
        failures = sum(exit_.kind == "retry" for exit_ in causes.exits(job, version.at))
        limit = job.shape.options.retry_limit
        budget = "no retry limit" if limit is None else f"a retry limit of {limit}"
        yield Finding(
            version.at,
            f"The job reported Failed after {counted(failures, 'retryable failure')}, with {budget}.",
        )


@family.rule(
    "A job MUST report failure, and start no further pod, once its retry limit is used up.",
    reason="The limit is what stops a broken job from burning a cluster's time.",
    binds=(Feature.RETRY_LIMIT, Feature.POLICIES),
)
def retries_stop_at_the_limit(job: JobTrace) -> Findings:
    last = causes.first_fatal_exit(job)
    if last is None or last.kind != "over-limit":
        return
    spent = f"The retry limit of {job.shape.options.retry_limit} was used up"
    for pod in job.pods_of[last.replica]:
        if last.seen_before(pod.created_at):
            yield Finding(pod.created_at, f"{spent}, and {last.replica} got a new pod.")
    if causes.verdict_is_due(job):
        for at, _ in missed(job, Goal.VERDICT):
            yield Finding(at, f"{spent}, and the job did not fail.")
