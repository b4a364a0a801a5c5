from conformance.expected.duties import missed
from conformance.expected.trace import JobTrace
from conformance.expected.units import Phase, Result
from conformance.model.features import Feature
from conformance.model.history import Goal
from conformance.rules.rule import Family, Finding, Findings, Remarks, overdue, pods_are_missing
from conformance.rules.situations import (
    has_pods,
    owed,
)
from conformance.rules.snapshot import Snapshot
from conformance.rules.snapshot_checks import overdue_since
from conformance.rules.sources import api_conventions, batch_api, job_guide, upstream_report

family = Family("Progress to a verdict", "The job does not wedge: once its outcome is decided, it says so.")


@family.rule(
    "Once its outcome is decided, a job MUST report it in bounded time, with no further event.",
    reason="A job that says Running for ever holds its quota, and nobody is told that it needs attention.",
    source=batch_api("`conditions`: a Job that has completed or failed has the condition that says so."),
    when=owed(Goal.VERDICT),
)
def reaches_a_verdict(job: JobTrace) -> Findings:
    for moment, message in missed(job, Goal.VERDICT):
        state = moment.expected
        is_at_limit = state.fatal is not None and state.fatal.result is Result.OVER_LIMIT
        if state.due and not is_at_limit and not state.shut_down:
            yield Finding(moment.at, message)


@family.snapshot_form(reaches_a_verdict, any_policy=True)
def _(job: Snapshot) -> Remarks:
    if job.decided and not job.status.outcomes:
        yield from overdue_since(
            job, f"The job's own status says that it ended at {job.decided:%F %T}, and it has no verdict", job.decided
        )
    if job.status.outcomes or job.spec.suspended or job.spec.own_settings or job.decided:
        return
    due = None if job.history.expected.cannot_run else job.history.expected.due
    if due and (job.spec.indexed or all(pod.stopped for pod in job.pods)):  # without indexes, any pod may matter
        cause = job.ended_as(Result.FATAL)[0] if due == "failed" else None
        what = f"{cause.replica} {cause.failure}" if cause else "its work succeeded"
        yield from overdue_since(job, f"The job reported no verdict after {what}", job.last_exit)
    elif not job.has_every_deciding_pod or any(pod.fate == "unclear" for pod in job.pods):
        yield pods_are_missing(job)


@family.rule(
    "A job that is valid, unfinished and not suspended MUST get a pod for every replica with work left. "
    "Some may wait until the pods that it has are running.",
    reason="A job that was accepted and never starts looks queued, and waits for ever.",
    source=job_guide('"Suspending a Job": unless suspended, a Job gets pods from its creation until it is complete.'),
    when=owed(Goal.PODS),
)
def replicas_are_started(job: JobTrace) -> Findings:
    yield from overdue(job, Goal.PODS)
    if job.expected.was_denied:
        yield from overdue(job, Goal.STARTED_OR_FINISHED)


@family.rule(
    "Work that is hosted in a pod MUST be submitted once all the job's pods run, and again to a pod that replaces "
    "that one, unless the job fails.",
    reason="A cluster that has no work says Running, and holds its GPUs, for ever.",
    source=upstream_report(
        "ray-project/kuberay", 3860, "A bug of top priority: a replaced head had no work, and the cluster stayed."
    ),
    when=lambda job: any(pod.submitted_at for pod in job.hosts),
)
def hosted_work_is_submitted(job: JobTrace) -> Findings:
    return overdue(job, Goal.SUBMITTED)


@family.rule(
    "When a live pod is deleted, evicted, pre-empted, rejected by its node or lost with it, "
    "or the work that it hosts is stopped, the job MUST replace it or report failure. "
    "Under `failure: after-all-end` that may wait for the other replicas.",
    reason="Nodes are drained and pre-empted every day. The replica's work cannot finish by itself.",
    source=job_guide(
        '"Handling Pod and container failures": a pod that is put off its node has failed, and is replaced.'
    ),
    binds=(Feature.POD_LOSS, Feature.WORK_API),
    when=owed(Goal.REPLACEMENT),
)
def lost_pod_is_handled(job: JobTrace) -> Findings:
    return overdue(job, Goal.REPLACEMENT)


@family.rule(
    "After a resize, a job MUST run exactly the replicas that its spec now names.",
    reason="Success is judged against the new size, so the pods must follow it.",
    source=api_conventions('"Spec and Status": the system drives towards the latest spec.'),
    binds=(Feature.RESIZE,),
    when=owed(Goal.RESIZED),
)
def resize_is_followed(job: JobTrace) -> Findings:
    return overdue(job, Goal.RESIZED)


@family.rule(
    "A job whose policy limits its parallelism MUST NOT have more live pods than that.",
    reason="Its owner sized a quota, a licence or a database for that many.",
    source=batch_api("`parallelism` is the most pods that the Job should run at any time."),
    binds=(Feature.POLICIES,),
    when=lambda job: job.pods and job.contract.policy.parallelism,
)
def parallelism_is_kept(job: JobTrace) -> Findings:
    most = job.contract.policy.parallelism
    for pod in job.pods.values():
        if most and (live := pod.before_creation.pods_at_work + 1) > most:
            yield Finding(pod.created_at, f"The job had {live} live pods, with a parallelism of {most}.")


@family.rule(
    "A job MUST NOT create a pod for a replica that its spec does not name.",
    reason="Nobody asked for that pod's GPUs, and its rank is one that the other replicas do not expect.",
    source=api_conventions('"Spec and Status": the spec is the whole of the desired state.'),
    when=has_pods,
)
def pods_follow_the_spec(job: JobTrace) -> Findings:
    for pod in job.operators_pods:
        state, earlier = pod.before_creation, pod.previous
        progress = state.units.get(pod.replica) if pod.replica else None
        # An operator that removed a replica's pod for a resize knows of that resize.
        was_removed = earlier is not None and not earlier.steps and (earlier.deleting_at or -1) > state.edited_at
        if progress is None or (not progress.is_in_spec and was_removed and not state.may_be_restarting):
            yield Finding(pod.created_at, f"The job's spec has no {pod.replica}, which got the pod {pod.name}.")


@family.rule(
    "A pod that an operator creates SHOULD have an owner that is its controller.",
    reason="`kubectl drain` refuses a node with any other pod, and another controller may adopt it.",
    advisory=True,
    when=lambda job: bool(job.operators_pods),
)
def pods_have_a_controller(job: JobTrace) -> Findings:
    for pod in job.operators_pods:
        if pod.owner is None:
            yield Finding(pod.created_at, f"Pod {pod.name} has no owner reference with `controller: true`.")


@family.rule(
    "An unfinished job MUST NOT stop a running pod, except for a suspension, a resize that drops its replica, "
    "or a restart of the whole job that its contract allows.",
    reason="The work since the last checkpoint is lost, and the status goes on saying that all is well.",
    source=job_guide('"Job termination and cleanup": running pods are stopped at a limit, or with the Job.'),
    when=lambda job: job.expected.has_run,
)
def running_pods_are_left_alone(job: JobTrace) -> Findings:
    for pod in job.operators_pods:
        state = pod.before_deletion
        was = state.pods.get(pod.uid) if state else None
        if state is None or was is None or was.phase is not Phase.RUNNING or state.may_stop(was) or state.is_over:
            continue
        # A job may stop its pods first and fail next. One that goes on has no such excuse.
        went_on = pod.replica is not None and job.pod(pod.replica) is not pod
        if pod.deleting_at is not None and (went_on or not state.may_fail):
            yield Finding(
                pod.deleting_at, f"The running pod of {pod.replica} was deleted, and nothing called for that."
            )
