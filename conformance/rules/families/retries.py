from collections import defaultdict
from datetime import datetime, timedelta

from conformance.expected.duties import missed
from conformance.expected.trace import JobTrace
from conformance.expected.units import Ending, Result
from conformance.model.features import Feature
from conformance.model.history import Goal
from conformance.model.seen import SeenPod, clearly_before
from conformance.model.shape import RESTART_FEATURES, ReplicaId
from conformance.model.text import counted
from conformance.rules.rule import ANYWHERE, Broken, Family, Finding, Findings, Remarks, overdue
from conformance.rules.situations import (
    all_of,
    had,
    owed,
)
from conformance.rules.snapshot import Snapshot
from conformance.rules.snapshot_checks import failures_that_end, overdue_since, retries_were_cut_short
from conformance.rules.sources import batch_api, job_guide, kubeflow_api

family = Family("Retry budget is exact", "Restarts follow the policy, stop at the limit, and only failures use it up.")

_RESTARTS = (*RESTART_FEATURES.values(), Feature.POLICIES)
_FIRST_BACK_OFF, _LONGEST_BACK_OFF = 10, 60  # a kubelet's, in seconds; most wait up to 300


@family.also_for_pods_of_snapshots
@family.rule(
    "A replica whose failure the restart policy calls final MUST NOT be run again.",
    reason="A job with a permanent fault would fail in a loop, and never say so.",
    source=kubeflow_api("`RestartPolicyExitCode`: a permanent error is not restarted."),
    when=had(Result.FATAL, Result.TOLERATED),
)
def final_failure_is_not_retried(job: JobTrace) -> Findings:
    final = (Result.FATAL, Result.TOLERATED)
    again = [(ending, at) for _, ending, at in job.reruns()]
    again += [(each, at) for each in job.exits if (at := job.pods[each.pod].restarted_at or -1) > each.at]
    for ending, at in again:
        if ending.result in final:
            yield Finding(at, f"{ending.replica} failed for good with exit code {ending.code}, and was run again.")


@family.rule(
    "A replica whose failure the restart policy calls retryable MUST be run again while retries are left.",
    reason="The job neither makes progress nor fails.",
    source=kubeflow_api("`RestartPolicyExitCode`: a retryable error restarts the pod."),
    binds=_RESTARTS,
    when=owed(Goal.RETRY),
)
def retryable_failure_is_retried(job: JobTrace) -> Findings:
    return overdue(job, Goal.RETRY)


@family.rule(
    "A container that is to restart in place MUST NOT take its pod with it when it fails.",
    reason="The replica loses its node, its address and the checkpoint in its scratch space.",
    source=job_guide('"Handling Pod and container failures": under `OnFailure` the pod stays on its node.'),
    binds=(Feature.RESTART_IN_PLACE,),
    when=all_of(had(Result.RETRY), lambda job: job.shape.options.restart == "in-place"),
)
def restart_in_place_keeps_the_pod(job: JobTrace) -> Findings:
    for ending in job.exits if job.shape.options.restart == "in-place" else ():
        pod = job.pods[ending.pod]
        if ending.result is Result.RETRY and pod.spec.get("restartPolicy") == "Never" and pod.ended_at is not None:
            yield Finding(pod.ended_at, f"{pod.replica} was to restart in place, and its pod had the policy Never.")


@family.rule(
    "A job MUST NOT report failure for a retryable exit while retries are left.",
    reason="People set a retry budget so that one pre-emption does not cost them the run.",
    source=batch_api("`backoffLimit` is the number of retries that come before the Job is marked failed."),
    binds=_RESTARTS,
    when=had(Result.RETRY),
)
def retries_are_not_cut_short(job: JobTrace) -> Findings:
    version = job.first_with("failed")
    if version and not job.permits("failed", version) and version.expected.was_retrying:
        failures = version.expected.total("retries")
        limit = job.shape.options.retry_limit
        budget = "no retry limit" if limit is None else f"a retry limit of {limit}"
        yield Finding(
            version.at,
            f"The job reported Failed after {counted(failures, 'retryable failure')}, with {budget}.",
        )


@family.snapshot_form(retries_are_not_cut_short)
def _(job: Snapshot) -> Remarks:
    if had := retries_were_cut_short(job):
        failures = ("" if had.least == had.most else "at most ") + counted(had.most, "retryable failure")
        yield Broken(f"The job reported Failed after {failures}, with a retry limit of {job.spec.retry_limit}.")


@family.rule(
    "A job MUST report failure, and start no further pod, once its retry limit is used up.",
    reason="The limit is what stops a broken job from burning a cluster's time.",
    source=job_guide('"Job termination and cleanup": at its `backoffLimit` a Job fails, and its pods are stopped.'),
    binds=(Feature.RETRY_LIMIT, Feature.POLICIES),
    when=had(Result.OVER_LIMIT, Result.RETRY_OR_FAIL),
)
def retries_stop_at_the_limit(job: JobTrace) -> Findings:
    for pod, ending, at in job.reruns():
        if ending.result is Result.OVER_LIMIT and ending.seen_at is not None:
            limit = job.shape.options.retry_limit
            message = f"The retry limit of {limit} was used up, and {pod.replica} got a new pod."
            if _knew_of_the_limit(job, ending, at):  # and acted on a stale job, or lost its write
                yield Finding(at, message, seen=("pod-after-failure",), told_by=ANYWHERE)
            else:
                yield Finding(at, message, seen=("no-failure",))
            return
    for moment, message in missed(job, Goal.VERDICT):
        if moment.expected.due and (fatal := moment.expected.fatal) and fatal.result is Result.OVER_LIMIT:
            yield Finding(moment.at, message, seen=("no-failure",))


def _knew_of_the_limit(job: JobTrace, ending: Ending, at: int) -> bool:
    """It had said so, or begun to clean up. An Event may arrive late, and then counts until a further replica ends."""
    until = min((each.at for each in job.endings if each.at > at), default=job.now.at)
    others = (pod for pod in job.pods.values() if pod.replica != ending.replica and not pod.steps)
    has_stopped_others = any(ending.at < (pod.deleting_at or 0) < at for pod in others)
    has_said_so = "failed" in (job.moment_at(at).expected.verdict, job.moment_at(until).expected.announced)
    return has_said_so or (has_stopped_others and job.contract.terms.retry_restarts == "replica")


@family.snapshot_form(retries_stop_at_the_limit, any_policy=True)
def _(job: Snapshot) -> Remarks:
    if job.spec.own_settings and job.spec.restart != "in-place":
        return  # a setting may excuse some failed pods, but the kubelet's count says nothing of causes
    ending, limit = failures_that_end(job), job.spec.retry_limit
    spent, size = f"The retry limit of {limit} was used up", sum(job.spec.sizes.values())
    limits = 1 if job.contract.retry_limit_per == "job" else size  # each replica may have one of its own
    # Whatever caused them. Where failures are not retried, a limit of 0 may stand for a default.
    if limit is not None and (limit or ending) and (job.restarts or 0) > limit * limits:
        yield Broken(f"{spent}, and the job counts {counted(job.restarts or 0, 'restart')}.")
    if ending is None or limit is None or job.may_have_been_interrupted:
        return
    # The pods that are live when the limit is reached may be counted as failures too.
    if job.failures is not None and job.failures > limit * limits + size and job.spec.restart != "in-place":
        yield Broken(f"{spent}, and the job counts {counted(job.failures, 'failure')}.")
    is_unfinished = not job.status.outcomes and not job.spec.suspended
    for pods in _sharing_a_limit(job):
        failed = [pod.finished for pod in pods if pod.fate == "failed"]
        if job.spec.restart == "in-place":
            restarts, since = sum(pod.restarts for pod in pods), _restarts_reached(pods, ending)
            if restarts >= ending and is_unfinished:
                yield from overdue_since(job, f"{spent}, and the job runs on after {restarts} restarts", since)
        elif len(failed) >= ending:
            since = sorted(failed, key=lambda time: time.timestamp() if time else 0)[ending - 1]
            late = (pod for pod in pods if clearly_before(since, pod.created))
            yield from (Broken(f"{spent}, and the job got a new pod, {pod.name}.") for pod in late)
            if is_unfinished and job.contract.terms.failure == "at-once":
                yield from overdue_since(job, f"{spent}, and the job did not fail", since)


def _sharing_a_limit(job: Snapshot) -> list[list[SeenPod]]:
    """One restart of a whole job answers the failures of many replicas."""
    apart = job.contract.retry_limit_per != "job" or job.contract.terms.retry_restarts != "replica"
    groups: dict[ReplicaId | None, list[SeenPod]] = defaultdict(list)
    for pod in job.pods if job.spec.indexed or not apart else ():
        if pod.replica and (role := job.contract.roles.get(pod.replica.role)) and role.fatal:
            groups[pod.replica if apart else None].append(pod)
    return list(groups.values())


def _restarts_reached(pods: list[SeenPod], limit: int) -> datetime | None:
    """A time by which the pods had restarted so often. The kubelet spaces the restarts after that."""
    times = [pod.restarted for pod in pods if pod.restarts]
    if not times or None in times:
        return None
    reached = [max(filter(None, times))]
    for pod in pods:
        if pod.restarted and pod.restarts > limit:
            later = pod.restarts - limit
            waited = _FIRST_BACK_OFF * min(later, 3) + _LONGEST_BACK_OFF * max(later - 3, 0)
            reached.append(pod.restarted - timedelta(seconds=waited))
    return min(reached)
