from conformance.expected import causes, goals
from conformance.expected.trace import JobTrace
from conformance.model.features import Feature
from conformance.model.history import Action, Goal
from conformance.model.shape import CLEANUP_FEATURES
from conformance.model.text import listing
from conformance.rules import evidence
from conformance.rules.rule import Family, Finding, Findings, Remarks, missed
from conformance.rules.snapshot import Snapshot
from conformance.rules.sources import job_guide, kubeflow_api, upstream_report

family = Family("Cleanup follows policy", "On every route to a verdict, the right pods go and the right ones stay.")

_POLICIES = tuple(CLEANUP_FEATURES.values())


@family.rule(
    "A finished job MUST delete the pods that its clean-up policy names, Pending ones included.",
    reason="Pods left behind by a finished job hold GPUs that nobody is using.",
    source=kubeflow_api("`cleanPodPolicy` says which pods are killed once the job has ended: All, Running or None."),
    binds=_POLICIES,
)
def cleanup_removes_pods(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.CLEANUP):
        left = listing(pod.replica for pod in goals.awaiting_cleanup(job)) or "some replicas"
        policy = job.cleanup
        yield Finding(at, f"The job has {job.outcome} under clean-up policy {policy!r}, and left the pod of {left}.")


@family.snapshot_form(cleanup_removes_pods)
def _(job: Snapshot) -> Remarks:
    policy = job.contract.cleanup(None, job.outcome) if job.spec.cleanup == "default" else job.spec.cleanup
    left = [pod.name for pod in job.pods if pod.live or (policy == "all" and pod.stopped and pod.fate != "unclear")]
    if job.outcome and policy in ("running", "all") and left:
        fact = f"The job has {job.outcome} under clean-up policy {policy!r}, and left {listing(left)}"
        yield from evidence.owed(job, fact, job.announced)


@family.rule(
    "A finished job MUST NOT delete the pods that its clean-up policy keeps.",
    reason="A failed pod's log is often the only clue to what went wrong.",
    source=upstream_report(
        "kubeflow/trainer", 3420, "Fixes the deletion of a failed job's pods under `cleanPodPolicy: None`."
    ),
    binds=_POLICIES,
)
def cleanup_keeps_pods(job: JobTrace) -> Findings:
    policy = job.cleanup
    others_delete = job.taken(
        Action.SUSPEND, Action.RESIZE, Action.DELETE_JOB, Action.REMOVE_CHILD, Action.DELETE_CHILDREN
    )
    if job.verdict is None or policy not in ("none", "running") or job.shape.options.ttl is not None or others_delete:
        return
    exits = causes.exits(job)
    retried = {exit_.pod.uid for exit_ in exits if exit_.kind in ("retry", "over-limit")}
    # A pod whose sidecar runs on is live, whatever became of its main container.
    runs_on = job.shape.options.sidecar or job.shape.options.native_sidecar or job.contract.hosts_work
    known = [] if runs_on else causes.exits_known_at_verdict(job)
    known_ended = {exit_.pod.uid for exit_ in known}
    # Stopping the pods that still run is how a deadline is enforced, under any policy.
    timed_out = job.outcome == "failed" and causes.deadline_may_have_passed(job, job.verdict.seconds)
    wanted = set(job.shape.replicas())  # a pod that the spec never asked for is not the policy's to keep
    for pod in (each for each in job.pods.values() if each.replica in wanted):
        if pod.deleting_at is None or pod.uid in retried or pod.taken(Action.REMOVE_POD, *causes.LOSSES):
            continue
        if job.contract.role_of(pod.replica).kept_up and pod.taken(Action.EXIT):
            continue
        if pod.replica and job.pod(pod.replica) is not pod and causes.may_restart_after(job, pod.created_at):
            continue
        if (policy == "none" and not timed_out) or pod.uid in known_ended:
            yield Finding(pod.deleting_at, f"The pod of {pod.replica} was deleted under clean-up policy {policy!r}.")


@family.rule(
    "When a job is deleted, by a user or by its TTL, its pods MUST go too.",
    reason="Orphans hold resources, and a new job of the same name may take them for its own.",
    source=job_guide('"TTL mechanism for finished Jobs": the pods go with the Job, as under `kubectl delete`.'),
    binds=(Feature.NAME_REUSE, Feature.TTL),
)
def deleted_job_leaves_no_pods(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.PODS_GONE):
        left = listing(pod.name for pod in job.all_pods if pod.gone_at is None or pod.gone_at > at)
        yield Finding(at, f"The job was deleted, and left {left} behind.")
