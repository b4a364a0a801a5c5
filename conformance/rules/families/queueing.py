from conformance.expected.trace import JobTrace, Version
from conformance.model.features import Feature
from conformance.model.history import ADMISSION_SELECTOR, ADMISSION_TOLERATION, Action, Goal
from conformance.model.text import listing
from conformance.rules.rule import Family, Finding, Findings, missed
from conformance.rules.sources import kueue_interface, kueue_reconciler, upstream_report

family = Family("Safe under a queue", "What a queue reads of a job is true, and what it sets reaches the pods.")

_BINDS = (Feature.QUEUEING,)


@family.rule(
    "An unfinished job MUST NOT read as inactive while a pod of it runs that is not being deleted.",
    reason="A queue gives a suspended job's GPUs to another as soon as it reads inactive.",
    source=kueue_interface("`IsActive` is true if any pod is running."),
    binds=_BINDS,
)
def active_while_pods_run(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.ACTIVE):
        yield Finding(at, "All the job's pods were running, and a queue would have read it as inactive.")
    for at, mark in job.checkpoints:
        status = version.status if (version := job.version_before(at)) else None
        if mark.proof == "listing" and status and not (status.queue.active or status.queue.finished):
            running = [pod for pod in job.pods.values() if pod.was_at_work(at) and (pod.running_at or at) < at]
            if running:
                yield Finding(at, f"The job read as inactive while {listing(pod.replica for pod in running)} ran on.")


@family.rule(
    "A suspended job MUST read as inactive in bounded time.",
    reason="Until then a queue keeps its quota, and the job that pre-empted it cannot start.",
    source=kueue_reconciler('"Handle eviction": a stopped job keeps its quota until `IsActive` is false.'),
    binds=_BINDS,
)
def inactive_once_suspended(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.INACTIVE):
        yield Finding(at, "The job was suspended, and a queue would still have read it as active.")


@family.rule(
    "A job MUST read as finished once it can never run again, and not before, and MUST stay so.",
    reason="A queue frees the quota for good on that word, and holds it for ever without it.",
    source=upstream_report(
        "kubernetes-sigs/kueue", 13413, "A bug, since fixed: a job that could never run held its quota."
    ),
    binds=_BINDS,
)
def finished_means_never_again(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.FINISHED):
        yield Finding(at, f"The job has {job.outcome}, and a queue would not have read it as finished.")
    for at, _ in () if job.taken(Action.DENY_PODS) else missed(job, Goal.STARTED_OR_FINISHED):
        yield Finding(at, "The job was accepted and got no pod, and a queue would not have read it as finished.")
    was_finished = False
    for version in job.versions:
        is_finished = version.status.queue.finished
        if is_finished and not version.status.outcomes and not _verdict_follows(job, version):
            yield Finding(version.at, "The job read as finished, and had no verdict.")
        elif was_finished and not is_finished and not job.has_withdrawn(version):
            yield Finding(version.at, "The job had read as finished, and then did not.")
        was_finished |= is_finished


@family.rule(
    "A job's pods MUST read as ready while they all run, and MUST NOT while one of them has never had a node.",
    reason="A queue waits for that word before it admits the next job, and takes back a job that never gives it.",
    source=kueue_interface("`PodsReady` says whether all the job's pods are ready."),
    binds=_BINDS,
)
def pods_ready_is_true(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.PODS_READY):
        yield Finding(at, "All the job's pods were ready, and a queue would not have read them so.")
    if not job.shape.options.held or job.shape.options.policy:
        return
    # A resize may not have reached the status yet.
    lasting = [r for r in job.shape.replicas() if all(r.number < s.roles.get(r.role, 0) for _, s in job.shapes)]
    placing = job.taken(Action.RELEASE_POD, Action.REJECT_POD, Action.LOSE_NODE)
    for version in job.versions:
        if version.status.queue.pods_ready and not version.status.outcomes:
            placed = {step.replica for at, step in placing if at < version.at}
            if waiting := [replica for replica in lasting if replica not in placed]:
                yield Finding(version.at, f"The job's pods read as ready while {listing(waiting)} had no node.")


@family.rule(
    "The node selector and tolerations that a job is given while it is suspended MUST reach its pods.",
    reason="They are how a queue puts the job on the nodes whose quota it has charged.",
    source=kueue_interface("`RunWithPodSetsInfo` puts the admitted placement into the job as it resumes it."),
    binds=_BINDS,
)
def placement_reaches_the_pods(job: JobTrace) -> Findings:
    admitted_at = next((at for at, shape in job.shapes if shape.options.admitted), None)
    for pod in job.pods.values():
        if admitted_at is not None and pod.created_at > admitted_at:
            if not ADMISSION_SELECTOR.items() <= (pod.spec.get("nodeSelector") or {}).items():
                yield Finding(pod.created_at, f"The pod of {pod.replica} lacks the node selector of its admission.")
            elif ADMISSION_TOLERATION not in (pod.spec.get("tolerations") or []):
                yield Finding(pod.created_at, f"The pod of {pod.replica} lacks the toleration of its admission.")


def _verdict_follows(job: JobTrace, version: Version) -> bool:
    """With nothing run in between, as when one state says that a submission failed and the next gives up."""
    if job.verdict is None:
        return False
    return not any(pod.was_at_work(at) for pod in job.pods.values() for at in range(version.at, job.verdict.at))
