from conformance.model.features import Feature
from conformance.model.history import Action, Goal
from conformance.model.text import listing
from conformance.rules.rule import Family, Finding, Findings, missed
from conformance.rules.trace import JobTrace, Version

family = Family("Live state is true", "Running, Suspended and the active counts match what the pods are doing.")


@family.rule(
    "A job whose API has a running state MUST report it while all its pods run.",
    reason="Clients wait for Running before they attach, stream logs or start a clock.",
)
def running_is_reported(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.RUNNING):
        yield Finding(at, "All the job's pods were running, and the job did not report Running.")


@family.rule(
    "While all its pods run, a job's active counts MUST equal them.",
    reason="Autoscalers and dashboards read the counts, not the pods.",
)
def active_counts_are_true(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.ACTIVE_COUNT):
        yield Finding(at, f"All the job's pods were running, and it counted {_active(job, at)} as active.")


@family.rule(
    "A job MUST NOT report Running while none of its pods can have started, unless its Running means `deployed`.",
    reason="It hides a job that cannot be scheduled, and starts timers that charge for it.",
    binds=(Feature.PENDING_PODS, Feature.QUOTA),
)
def running_needs_a_started_pod(job: JobTrace) -> Findings:
    denied = [taken for taken in job.taken(Action.DENY_PODS) if taken.step.code == 0]
    if job.contract.terms.running_means == "deployed" or not (job.shape.options.held or denied):
        return
    opened = job.taken(Action.RELEASE_POD if job.shape.options.held else Action.ALLOW_PODS)
    for version in job.versions:
        if "running" in version.status.states and not (opened and opened[0].at < version.at):
            why = "no pod had a node" if job.shape.options.held else "every pod was being denied"
            yield Finding(version.at, f"The job reported Running while {why}.")


@family.rule(
    "A suspended job MUST report that it is suspended, and not that it is running.",
    reason="A queue hands the job's quota to another once it reads Suspended.",
    binds=(Feature.SUSPEND,),
)
def suspension_is_reported(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.SUSPENDED):
        version = _version_before(job, at)
        states = listing(sorted(version.status.states)) if version else ""
        yield Finding(at, f"The job was suspended, and reported itself {states or 'as nothing'}.")


@family.rule(
    "A suspended job MUST stop its pods, and start none.",
    reason="Its quota has gone to another job.",
    binds=(Feature.SUSPEND,),
)
def suspended_job_runs_no_pods(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.PODS_STOPPED):
        yield Finding(at, "The job was suspended, and its pods ran on.")
    resumed = job.taken(Action.RESUME)
    for pod in job.pods.values() if job.submission.shape.options.suspend else ():
        if not resumed or pod.created_at < resumed[0].at:
            yield Finding(pod.created_at, f"The job was created suspended, and {pod.replica} got a pod.")


@family.rule(
    "A resumed job MUST stop reporting that it is suspended.",
    reason="A queue would count the running job as holding nothing.",
    binds=(Feature.SUSPEND,),
)
def resumption_is_reported(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.RESUMED):
        yield Finding(at, "The job was resumed, and went on reporting that it is suspended.")


@family.rule(
    "A pod that is being deleted MUST NOT be counted as active.",
    reason="A pod on a lost node can stay Terminating for hours, doing nothing.",
    binds=(Feature.TERMINATING_PODS,),
)
def terminating_pod_is_not_active(job: JobTrace) -> Findings:
    for at, _ in missed(job, Goal.TERMINATING_UNCOUNTED):
        yield Finding(at, f"A pod was terminating, and the job still counted {_active(job, at)} as active.")


@family.rule(
    "A job MUST NOT report its verdict while a pod that it is stopping still runs.",
    reason="A queue admits the next job on the verdict, onto GPUs that are not free yet.",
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


def _version_before(job: JobTrace, at: int) -> Version | None:
    return next((version for version in reversed(job.versions) if version.at < at), None)


def _active(job: JobTrace, at: int) -> str:
    version = _version_before(job, at)
    return listing(
        f"{version.status.count(role, 'active') if version else 0} of {size} in role {role}"
        for role, size in job.shape_at(at).roles.items()
    )
