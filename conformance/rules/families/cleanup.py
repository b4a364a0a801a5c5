from conformance.expected.trace import JobTrace
from conformance.model.features import Feature
from conformance.model.history import Goal
from conformance.model.shape import CLEANUP_FEATURES
from conformance.model.text import listing
from conformance.rules.rule import Family, Finding, Findings, Remarks, overdue
from conformance.rules.situations import (
    all_of,
    has_pods,
    has_settled,
    owed,
)
from conformance.rules.snapshot import Snapshot
from conformance.rules.snapshot_checks import overdue_since
from conformance.rules.sources import job_guide, kubeflow_api, upstream_report

family = Family("Cleanup follows policy", "On every route to a verdict, the right pods go and the right ones stay.")

_POLICIES = tuple(CLEANUP_FEATURES.values())


@family.rule(
    "A finished job MUST delete the pods that its clean-up policy names, Pending ones included.",
    reason="Pods left behind by a finished job hold GPUs that nobody is using.",
    source=kubeflow_api("`cleanPodPolicy` says which pods are killed once the job has ended: All, Running or None."),
    binds=_POLICIES,
    when=all_of(
        owed(Goal.CLEANUP),
        lambda job: job.expected.cleanup in ("running", "all") and any(pod.deleting_at for pod in job.pods.values()),
    ),
)
def cleanup_removes_pods(job: JobTrace) -> Findings:
    return overdue(job, Goal.CLEANUP)


@family.snapshot_form(cleanup_removes_pods)
def _(job: Snapshot) -> Remarks:
    policy = job.contract.cleanup(None, job.outcome) if job.spec.cleanup == "default" else job.spec.cleanup
    left = [pod.name for pod in job.pods if pod.live or (policy == "all" and pod.stopped and pod.fate != "unclear")]
    if job.outcome and policy in ("running", "all") and left:
        fact = f"The job has {job.outcome} under clean-up policy {policy!r}, and left {listing(left)}"
        yield from overdue_since(job, fact, job.announced)


@family.rule(
    "A finished job MUST NOT delete the pods that its clean-up policy keeps.",
    reason="A failed pod's log is often the only clue to what went wrong.",
    source=upstream_report(
        "kubeflow/trainer", 3420, "Fixes the deletion of a failed job's pods under `cleanPodPolicy: None`."
    ),
    binds=_POLICIES,
    when=all_of(has_settled, has_pods, lambda job: job.expected.cleanup in ("none", "running")),
)
def cleanup_keeps_pods(job: JobTrace) -> Findings:
    policy = job.expected.cleanup
    if job.verdict is None or policy not in ("none", "running"):
        return
    at_verdict, options = job.verdict.expected, job.shape.options
    # A pod whose sidecar runs on is live, whatever became of its main container.
    runs_on = options.sidecar or options.native_sidecar or job.contract.hosts_work
    known_ended = set() if runs_on else {ending.pod for ending in at_verdict.must_count}
    # Stopping the pods that still run is how a deadline is enforced, under any policy.
    keeps_all = policy == "none" and not (job.outcome == "failed" and at_verdict.is_late)
    for pod in job.pods.values():
        state = pod.before_deletion
        # So is one with a container that the operator added, until that has ended too.
        was_live = (
            state and pod.uid in state.pods and state.pods[pod.uid].holds_resources and pod.spec["containers"][1:]
        )
        if state is None or pod.deleting_at is None or not (keeps_all or (pod.uid in known_ended and not was_live)):
            continue
        if pod.uid in state.pods and not state.may_stop(state.pods[pod.uid]) and not state.may_have_expired:
            yield Finding(pod.deleting_at, f"The pod of {pod.replica} was deleted under clean-up policy {policy!r}.")


@family.rule(
    "When a job is deleted, by a user or by its TTL, its pods MUST go too.",
    reason="Orphans hold resources, and a new job of the same name may take them for its own.",
    source=job_guide('"TTL mechanism for finished Jobs": the pods go with the Job, as under `kubectl delete`.'),
    binds=(Feature.NAME_REUSE, Feature.TTL),
    when=owed(Goal.PODS_GONE),
)
def deleted_job_leaves_no_pods(job: JobTrace) -> Findings:
    return overdue(job, Goal.PODS_GONE)


def _had_a_finalizer(job: JobTrace) -> bool:
    of_pods = any(job.moment_at(pod.created_at).expected.pods[pod.uid].status.finalizers for pod in job.all_pods)
    return of_pods or any(each.raw["metadata"].get("finalizers") for each in job.versions)


@family.rule(
    "A finalizer MUST come off a deleted pod once that has ended, and off a deleted job once its pods have.",
    reason="The object stays Terminating for ever, and so does its namespace. A new one cannot take its name.",
    source=upstream_report("kubernetes/kubernetes", 109485, "A bug: a failed Job left its finalizer on its pods."),
    binds=(Feature.NAME_REUSE,),
    when=all_of(owed(Goal.FINALIZERS_GONE), _had_a_finalizer),
)
def finalizers_come_off(job: JobTrace) -> Findings:
    return overdue(job, Goal.FINALIZERS_GONE)
