from collections.abc import Iterator

from conformance.expected.queue_duties import AT_FAULT
from conformance.expected.trace import JobTrace, Moment
from conformance.expected.units import Phase
from conformance.model.features import Feature
from conformance.model.history import Goal
from conformance.model.text import counted
from conformance.rules.rule import Family, Finding, Findings, overdue
from conformance.rules.situations import owed
from conformance.rules.sources import kueue_reconciler

family = Family(
    "Under the real Kueue",
    "The job and its queue keep to the quota together. What the queue owes is advisory: it is not under test.",
)


@family.rule(
    "A job MUST NOT run more pods than its Workload has a quota for, where its queue has gone by the job's word.",
    reason="Two jobs then hold the same GPUs, and the one that was admitted stays Pending.",
    source=kueue_reconciler('"Handle eviction": the quota is freed as soon as the suspended job is not active.'),
    binds=(Feature.QUEUEING,),
    when=lambda job: any(_listings(job)),
)
def pods_stay_within_the_quota(job: JobTrace) -> Findings:
    for moment, excess in _excesses(job):
        if not _queue_was_hasty(job, moment):
            yield Finding(moment.at, f"The operator is at fault, and not the queue: {excess}.")


@family.rule(
    "A queue SHOULD NOT let a job run that has no quota, nor take the quota of one that reads as active.",
    reason="Two jobs then hold the same GPUs, whatever the operator does.",
    advisory=True,
    when=lambda job: any(_listings(job)),
)
def queue_keeps_to_its_quota(job: JobTrace) -> Findings:
    for moment, excess in _excesses(job):
        if _queue_was_hasty(job, moment):
            said = "read as active" if moment.status.queue.suspended else "was not suspended"
            yield Finding(moment.at, f"{AT_FAULT} {excess}, and it {said}.")


@family.rule(
    "A queue that has room for a job SHOULD admit it and resume it in bounded time.",
    reason="A job that is admitted and stays suspended holds a quota that nobody uses.",
    advisory=True,
    when=owed(Goal.ADMITTED),
)
def admitted_job_is_resumed(job: JobTrace) -> Findings:
    return overdue(job, Goal.ADMITTED)


@family.rule(
    "A queue SHOULD suspend a job that it pre-empts, and take back the quota of one that reads as finished, or as "
    "suspended and inactive.",
    reason="The next job waits for hours, beside idle GPUs.",
    advisory=True,
    when=owed(Goal.PREEMPTED, Goal.QUOTA_RETURNED),
)
def quota_is_given_back(job: JobTrace) -> Findings:
    return overdue(job, Goal.PREEMPTED, Goal.QUOTA_RETURNED)


@family.rule(
    "A queue SHOULD note that a job's pods are ready once they read so, and not before.",
    reason="It evicts a job whose pods it does not take for ready, and admits the next once it does.",
    advisory=True,
    when=owed(Goal.READINESS_NOTED),
)
def queue_learns_of_ready_pods(job: JobTrace) -> Findings:
    yield from overdue(job, Goal.READINESS_NOTED)
    for moment in _listings(job):
        was_said = any(each.status.queue.pods_ready for each in job.versions if each.at < moment.at)
        if moment.expected.workload and moment.expected.workload.has_ready_pods and not was_said:
            yield Finding(moment.at, f"{AT_FAULT} it took the job's pods for ready, which they had never read as.")


def _listings(job: JobTrace) -> Iterator[Moment]:
    """Only there can the pods and the Workload be compared, since each has a watch of its own."""
    marks = job.checkpoints if job.shape.options.queued else ()
    return (job.moment_at(at) for at, mark in marks if mark.proof == "listing")


def _excesses(job: JobTrace) -> Iterator[tuple[Moment, str]]:
    """A finished job's pods are its clean-up policy's business."""
    for moment in _listings(job):
        state = moment.expected
        running, quota = state.count_pods(Phase.RUNNING), state.workload.quota if state.workload else 0
        if running > quota and not (state.verdict or state.was_stale):
            yield moment, f"the job ran {counted(running, 'pod')} with a quota of {quota}"


def _queue_was_hasty(job: JobTrace, moment: Moment) -> bool:
    state = moment.expected
    if state.workload and state.workload.quota:
        return False
    since_suspension = job.moments[job.index_of(max(state.edited_at, 0)) : job.index_of(moment.at) + 1]
    return not moment.status.queue.suspended or all(each.status.queue.active for each in since_suspension)
