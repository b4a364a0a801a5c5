from itertools import dropwhile

from conformance.expected import causes
from conformance.expected.trace import JobTrace
from conformance.model.features import Feature
from conformance.model.history import Action, Goal
from conformance.model.text import listing
from conformance.rules import evidence
from conformance.rules.rule import Family, Finding, Findings, Remarks, missed
from conformance.rules.snapshot import Snapshot
from conformance.rules.sources import batch_api, kubeflow_api, upstream_report

family = Family("Live state is true", "Running, Suspended and the active counts match what the pods are doing.")


@family.rule(
    "A job whose API has a running state MUST report it while all its pods run.",
    reason="Clients wait for Running before they attach, stream logs or start a clock.",
    source=kubeflow_api("`JobRunning` is the state of a job whose pods have all been scheduled and launched."),
)
def running_is_reported(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.RUNNING):
        yield Finding(at, "All the job's pods were running, and the job did not report Running.")


@family.rule(
    "While all its pods run, a job's active counts MUST equal them.",
    reason="Autoscalers and dashboards read the counts, not the pods.",
    source=kubeflow_api("`ReplicaStatus`: `active` is the number of pods that are running."),
)
def active_counts_are_true(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.ACTIVE_COUNT):
        yield Finding(at, f"All the job's pods were running, and it counted {_active(job, at)} as active.")


@family.rule(
    "A job MUST NOT report Running while none of its pods can have started, unless its Running means `deployed`.",
    reason="It hides a job that cannot be scheduled, and starts timers that charge for it.",
    source=kubeflow_api("`JobCreated`, not `JobRunning`, covers the time before the pods are launched."),
    binds=(Feature.PENDING_PODS, Feature.QUOTA),
)
def running_needs_a_started_pod(job: JobTrace) -> Findings:
    if job.contract.terms.running_means != "deployed" and (wait := _wait_to_start(job)):
        until, why = wait
        for version in job.versions:
            if "running" in version.status.states and version.at < until:
                yield Finding(version.at, f"The job reported Running while {why}.")


@family.rule(
    "A job MUST stop reporting Running while all its pods wait to start again, "
    "unless its Running means `started` or `deployed`.",
    reason="A replacement can wait for a node for days, and nobody looks into a job that says Running.",
    source=kubeflow_api("`JobRunning` means that the pods are launched and that training is under way."),
    binds=(Feature.PENDING_PODS,),
)
def running_ends_with_the_last_pod(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.NOT_RUNNING):
        yield Finding(
            at, "No pod ran any more, and the job still said Running. If it means to, declare `runningMeans: started`."
        )


@family.snapshot_form(running_ends_with_the_last_pod)
def _(job: Snapshot) -> Remarks:
    says_running = job.status.states >= {"running"} and job.contract.terms.running_means == "a-pod-runs"
    if says_running and not job.outcome and job.has_every_pod and all(pod.fate == "pending" for pod in job.pods):
        since = max((pod.created for pod in job.pods if pod.created), default=None)
        yield from evidence.owed(job, "All the job's pods wait to start, and it says Running", since)


@family.rule(
    "An unfinished job, suspended or not, MUST NOT go on counting as active a replica whose pod has stopped.",
    reason="A queue keeps a job's quota until its active counts are 0, and a dashboard shows work that nobody does.",
    source=batch_api("`active` counts only pods that are pending or running."),
)
def stopped_pod_is_not_active(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.STOPPED_UNCOUNTED):
        yield Finding(at, f"A pod had stopped, and the job still counted {_active(job, at)} as active.")


@family.rule(
    "A job that has run, and that nobody has suspended, MUST NOT report that it is suspended.",
    reason="A queue hands the job's quota to another once it reads Suspended.",
    source=batch_api("`JobSuspended` means that the Job has been suspended, which `spec.suspend` does."),
    binds=(Feature.SUSPEND,),
)
def suspension_needs_a_request(job: JobTrace) -> Findings:
    if job.submission.shape.options.suspend:
        return
    asked_at = min((taken.at for taken in job.taken(Action.SUSPEND)), default=float("inf"))
    # Some jobs begin in that state, and their watch may be behind that of their pods.
    left_it = dropwhile(lambda version: version.status.states <= {"created", "suspended"}, job.versions)
    for version in left_it:
        if "suspended" in version.status.states and version.at < asked_at:
            yield Finding(version.at, "The job reported that it is suspended, and nobody had suspended it.")


@family.rule(
    "A suspended job MUST report that it is suspended, and not that it is running.",
    reason="A queue hands the job's quota to another once it reads Suspended.",
    source=batch_api("`conditions`: a suspended Job has the condition Suspended, with the status True."),
    binds=(Feature.SUSPEND,),
)
def suspension_is_reported(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.SUSPENDED):
        version = job.version_before(at)
        states = listing(sorted(version.status.states)) if version else ""
        yield Finding(at, f"The job was suspended, and reported itself {states or 'as nothing'}.")


@family.rule(
    "A suspended job MUST stop its pods, and start none.",
    reason="Its quota has gone to another job.",
    source=batch_api("`suspend`: the controller creates no pods, and deletes the active ones."),
    binds=(Feature.SUSPEND,),
)
def suspended_job_runs_no_pods(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.PODS_STOPPED):
        yield Finding(at, "The job was suspended, and its pods ran on.")
    resumed = job.taken(Action.RESUME)
    for pod in job.pods.values() if job.submission.shape.options.suspend else ():
        if not resumed or pod.created_at < resumed[0].at:
            yield Finding(pod.created_at, f"The job was created suspended, and {pod.replica} got a pod.")
    for at, _ in job.taken(Action.SUSPEND):
        until = min((taken.at for taken in resumed if taken.at > at), default=float("inf"))
        at_rest = min((seen for seen, mark in job.checkpoints if mark.quiet and at < seen < until), default=until)
        for pod in causes.operators_pods(job):
            if at_rest < pod.created_at < until:
                yield Finding(pod.created_at, f"The job was suspended, and {pod.replica} got a pod.")


@family.snapshot_form(suspended_job_runs_no_pods, any_policy=True)
def _(job: Snapshot) -> Remarks:
    if not job.spec.suspended or job.status.outcomes:
        return
    since = next((c.changed for c in job.status.conditions if c.state == "suspended" and c.holds), None)
    if live := [pod.name for pod in job.pods if pod.live]:
        yield from evidence.owed(job, f"The job is suspended, and has left {listing(live)}", since)
    elif not job.pods and any(counts.active for counts in job.status.counts.values()):
        yield evidence.for_want_of_pods(job)


@family.rule(
    "A resumed job MUST stop reporting that it is suspended.",
    reason="A queue would count the running job as holding nothing.",
    source=batch_api("`conditions`: Suspended becomes False when the Job is resumed."),
    binds=(Feature.SUSPEND,),
)
def resumption_is_reported(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.RESUMED):
        yield Finding(at, "The job was resumed, and went on reporting that it is suspended.")


@family.rule(
    "A pod that is being deleted MUST NOT be counted as active.",
    reason="A pod on a lost node can stay Terminating for hours, doing nothing.",
    source=batch_api("`active` leaves out the pods that have a `deletionTimestamp`."),
    binds=(Feature.TERMINATING_PODS,),
)
def terminating_pod_is_not_active(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.TERMINATING_UNCOUNTED):
        yield Finding(at, f"A pod was terminating, and the job still counted {_active(job, at)} as active.")


@family.rule(
    "A job MUST NOT report its verdict while a pod that it is stopping still runs.",
    reason="A queue admits the next job on the verdict, onto GPUs that are not free yet.",
    source=upstream_report(
        "kubernetes/kubernetes", 123775, "Led the Job controller to hold its verdict back until the pods have stopped."
    ),
    binds=(Feature.VERDICT_AFTER_TERMINATION,),
)
def verdict_waits_for_terminating_pods(job: JobTrace) -> Findings:
    if job.verdict is None:
        return
    for pod in job.pods.values():
        stubborn = [
            t for t in pod.taken(Action.IGNORE_SIGTERM, Action.OBEY_SIGTERM, Action.EXIT) if t.at < job.verdict.at
        ]
        held = stubborn and stubborn[-1].step.action is Action.IGNORE_SIGTERM and job.shape.options.slow_shutdown
        if held and pod.deleting_at is not None:
            yield Finding(job.verdict.at, f"The job reported its verdict while {pod.replica} was still shutting down.")


def _wait_to_start(job: JobTrace) -> tuple[float, str] | None:
    """Until where no pod can have started, and why."""
    options = job.shape.options

    def first(*actions: Action) -> float:
        return min((taken.at for taken in job.taken(*actions)), default=float("inf"))

    if options.hindrance in ("missing-image", "missing-secret"):
        return float("inf"), "no container could start"
    if options.held:
        return first(Action.RELEASE_POD, Action.REJECT_POD, Action.LOSE_NODE), "no pod had a node"
    # Only a quiet window shows that the pods' watch was not merely behind.
    quiet_until = max((at for at, mark in job.checkpoints if mark.quiet), default=0)
    if options.hindrance and not any(pod.status.node for pod in job.pods.values()):
        return quiet_until, "no node had room for it"
    if any(taken.step.code == 0 for taken in job.taken(Action.DENY_PODS)):
        return first(Action.ALLOW_PODS), "every pod was being denied"
    return None


def _active(job: JobTrace, at: int) -> str:
    version = job.version_before(at)
    return listing(
        f"{version.status.count(role, 'active') if version else 0} of {size} in role {role}"
        for role, size in job.shape_at(at).roles.items()
    )
