from conformance.expected import causes, goals
from conformance.expected.trace import JobTrace
from conformance.model.features import Feature
from conformance.model.history import Action, Goal
from conformance.model.text import listing
from conformance.rules import evidence
from conformance.rules.rule import Family, Finding, Findings, Remarks, missed
from conformance.rules.snapshot import Snapshot
from conformance.rules.sources import api_conventions, batch_api, job_guide, upstream_report

family = Family("Progress to a verdict", "The job does not wedge: once its outcome is decided, it says so.")


@family.rule(
    "Once its outcome is decided, a job MUST report it in bounded time, with no further event.",
    reason="A job that says Running for ever holds its quota, and nobody is told that it needs attention.",
    source=batch_api("`conditions`: a Job that has completed or failed has the condition that says so."),
)
def reaches_a_verdict(job: JobTrace) -> Findings:
    fatal = causes.first_fatal_exit(job)
    if not causes.verdict_is_due(job) or (fatal and fatal.kind == "over-limit"):
        return
    cause = f"{fatal.replica} failed with exit code {fatal.code}" if fatal else "its work succeeded"
    for at, _ in missed(job, Goal.VERDICT):
        yield Finding(at, f"The job reported no verdict after {cause}, while the operator served other jobs.")


@family.snapshot_form(reaches_a_verdict)
def _(job: Snapshot) -> Remarks:
    if job.status.outcomes or job.spec.suspended:
        return
    if cause := evidence.pod_that_decided(job):
        what = "its work succeeded" if cause.fate == "succeeded" else f"{cause.replica} {cause.failure}"
        ends = [pod.finished for pod in job.pods if pod.finished]
        yield from evidence.owed(job, f"The job reported no verdict after {what}", max(ends, default=None))
    elif not job.has_every_pod or any(pod.fate == "unclear" for pod in job.pods):
        yield evidence.for_want_of_pods(job)


@family.rule(
    "A job that is valid, unfinished and not suspended MUST get a pod for every replica with work left.",
    reason="A job that was accepted and never starts looks queued, and waits for ever.",
    source=job_guide('"Suspending a Job": unless suspended, a Job gets pods from its creation until it is complete.'),
)
def replicas_are_started(job: JobTrace) -> Findings:
    for at, _ in () if causes.refusal(job) else missed(job, Goal.PODS):
        missing = listing(goals.without_pod(job)) or "some replicas"
        yield Finding(at, f"No pod was created for {missing}, while the operator served other jobs.")
    for at, _ in missed(job, Goal.STARTED_OR_FINISHED) if job.taken(Action.DENY_PODS) else ():
        yield Finding(at, "The job's first pod had been denied, and it neither failed nor started once it could.")


@family.rule(
    "Work that is hosted in a pod MUST be submitted once all the job's pods run, and again to a pod that replaces "
    "that one, unless the job fails.",
    reason="A cluster that has no work says Running, and holds its GPUs, for ever.",
    source=upstream_report(
        "ray-project/kuberay", 3860, "A bug of top priority: a replaced head had no work, and the cluster stayed."
    ),
)
def hosted_work_is_submitted(job: JobTrace) -> Findings:
    for at, expectation in missed(job, Goal.SUBMITTED):
        if any(taken.step.replica == expectation.replica for taken in causes.losses(job, at)):
            yield Finding(
                at, f"{expectation.replica} lost its pod, and the job neither failed nor submitted its work again."
            )
        else:
            yield Finding(at, f"All the job's pods were running, and no work was submitted to {expectation.replica}.")


@family.rule(
    "When a live pod is deleted, evicted, pre-empted, rejected by its node or lost with it, "
    "or the work that it hosts is stopped, the job MUST replace it or report failure.",
    reason="Nodes are drained and pre-empted every day. The replica's work cannot finish by itself.",
    source=job_guide(
        '"Handling Pod and container failures": a pod that is put off its node has failed, and is replaced.'
    ),
    binds=(Feature.POD_LOSS, Feature.WORK_API),
)
def lost_pod_is_handled(job: JobTrace) -> Findings:
    if causes.stops_like_successes(job) and any(pod.live for pod in job.pods.values()):
        return  # the job may have counted that pod as done, and be waiting for the others
    for at, expectation in missed(job, Goal.REPLACEMENT):
        fate = "had its work stopped" if job.taken(Action.STOP_WORK) else "lost its pod"
        yield Finding(at, f"{expectation.replica} {fate}, and the job neither replaced it nor failed.")


@family.rule(
    "After a resize, a job MUST run exactly the replicas that its spec now names.",
    reason="Success is judged against the new size, so the pods must follow it.",
    source=api_conventions('"Spec and Status": the system drives towards the latest spec.'),
    binds=(Feature.RESIZE,),
)
def resize_is_followed(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.RESIZED):
        surplus = listing(pod.replica for pod in goals.surplus_pods(job))
        problem = f"{surplus} ran on" if surplus else f"{listing(goals.without_pod(job))} got no pod"
        yield Finding(at, f"The job was resized, but {problem}.")


@family.rule(
    "A job whose policy limits its parallelism MUST NOT have more live pods than that.",
    reason="Its owner sized a quota, a licence or a database for that many.",
    source=batch_api("`parallelism` is the most pods that the Job should run at any time."),
    binds=(Feature.POLICIES,),
)
def parallelism_is_kept(job: JobTrace) -> Findings:
    most = job.contract.policy.parallelism
    for new in job.pods.values() if most else ():
        live = sum(pod.was_at_work(new.created_at) for pod in job.pods.values())
        if most and live > most:
            yield Finding(new.created_at, f"The job had {live} live pods, with a parallelism of {most}.")
