from conformance.expected.trace import JobTrace, Version
from conformance.expected.units import Phase
from conformance.model.features import Feature
from conformance.model.history import ADMISSION_SELECTOR, ADMISSION_TOLERATION, Goal
from conformance.model.text import listing
from conformance.rules.rule import Family, Finding, Findings, overdue
from conformance.rules.situations import (
    owed,
)
from conformance.rules.sources import kueue_interface, kueue_reconciler, upstream_report

family = Family("Safe under a queue", "What a queue reads of a job is true, and what it sets reaches the pods.")

_BINDS = (Feature.QUEUEING,)


@family.rule(
    "An unfinished job MUST NOT read as inactive while a pod of it runs that is not being deleted.",
    reason="A queue gives a suspended job's GPUs to another as soon as it reads inactive.",
    source=kueue_interface("`IsActive` is true if any pod is running."),
    binds=_BINDS,
    when=owed(Goal.ACTIVE),
)
def active_while_pods_run(job: JobTrace) -> Findings:
    yield from overdue(job, Goal.ACTIVE)
    for listed in (job.moment_at(at) for at, mark in job.checkpoints if mark.proof == "listing"):
        queue = listed.status.queue
        running = sorted(
            pod.replica for pod in listed.expected.pods.values() if pod.replica and pod.phase is Phase.RUNNING
        )
        if running and not (queue.active or queue.finished):
            yield Finding(listed.at, f"The job read as inactive while {listing(running)} ran on.")


@family.rule(
    "A suspended job MUST read as inactive in bounded time.",
    reason="Until then a queue keeps its quota, and the job that pre-empted it cannot start.",
    source=kueue_reconciler('"Handle eviction": a stopped job keeps its quota until `IsActive` is false.'),
    binds=_BINDS,
    when=owed(Goal.INACTIVE),
)
def inactive_once_suspended(job: JobTrace) -> Findings:
    return overdue(job, Goal.INACTIVE)


@family.rule(
    "A job MUST read as finished once it can never run again, and not before, and MUST stay so. It may first wait for "
    "pods that are being deleted.",
    reason="A queue frees the quota for good on that word, and holds it for ever without it.",
    source=upstream_report(
        "kubernetes-sigs/kueue", 13413, "A bug, since fixed: a job that could never run held its quota."
    ),
    binds=_BINDS,
    when=owed(Goal.FINISHED, Goal.STARTED_OR_FINISHED),
)
def finished_means_never_again(job: JobTrace) -> Findings:
    yield from overdue(job, Goal.FINISHED)
    if not job.expected.was_denied:
        yield from overdue(job, Goal.STARTED_OR_FINISHED)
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
    when=owed(Goal.PODS_READY),
)
def pods_ready_is_true(job: JobTrace) -> Findings:
    yield from overdue(job, Goal.PODS_READY)
    for version in job.versions if job.shape.options.held and not job.shape.options.policy else ():
        state = version.expected
        if (
            version.status.queue.pods_ready
            and not state.verdict
            and not all(g.may_have_started for g in state.unit_groups)
        ):
            waiting = listing(each.unit.id for each in state.in_spec() if not each.may_have_started)
            yield Finding(version.at, f"The job's pods read as ready while {waiting} had no node.")


@family.rule(
    "The node selector and tolerations that a job is given while it is suspended MUST reach its pods.",
    reason="They are how a queue puts the job on the nodes whose quota it has charged.",
    source=kueue_interface("`RunWithPodSetsInfo` puts the admitted placement into the job as it resumes it."),
    binds=_BINDS,
    when=lambda job: job.pods and job.shape.options.admitted,
)
def placement_reaches_the_pods(job: JobTrace) -> Findings:
    for pod in job.pods.values():
        if pod.before_creation.shape.options.admitted:
            if not ADMISSION_SELECTOR.items() <= (pod.spec.get("nodeSelector") or {}).items():
                yield Finding(pod.created_at, f"The pod of {pod.replica} lacks the node selector of its admission.")
            elif ADMISSION_TOLERATION not in (pod.spec.get("tolerations") or []):
                yield Finding(pod.created_at, f"The pod of {pod.replica} lacks the toleration of its admission.")


def _verdict_follows(job: JobTrace, version: Version) -> bool:
    """With nothing run in between, as when one state says that a submission failed and the next gives up."""
    if job.verdict is None:
        return False
    return not any(each.expected.pods_at_work for each in job.moments if version.at <= each.at < job.verdict.at)
