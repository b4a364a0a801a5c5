from itertools import dropwhile, pairwise, takewhile

from conformance.expected.trace import JobTrace, Version
from conformance.expected.units import UnitState
from conformance.model.features import Feature
from conformance.model.history import Action, Goal
from conformance.model.text import counted, listing
from conformance.rules.rule import Family, Finding, Findings, Remarks, overdue, pods_are_missing
from conformance.rules.situations import (
    all_of,
    has_pods,
    has_verdict,
    owed,
    reads,
    took,
)
from conformance.rules.snapshot import Snapshot
from conformance.rules.snapshot_checks import overdue_since
from conformance.rules.sources import batch_api, kubeflow_api, upstream_report

family = Family("Live state is true", "Running, Suspended and the active counts match what the pods are doing.")


@family.rule(
    "A job whose API has a running state MUST report it, and not Restarting, while all its pods run.",
    reason="Clients wait for Running before they attach, stream logs or start a clock.",
    source=kubeflow_api("`JobRunning` is the state of a job whose pods have all been scheduled and launched."),
    when=owed(Goal.RUNNING),
)
def running_is_reported(job: JobTrace) -> Findings:
    yield from overdue(job, Goal.RUNNING)
    for before, after in pairwise(job.versions):
        is_unchanged = after.expected.pods_only_advance and after.expected.last_ending is None
        if is_unchanged and after.expected.all_run and "running" in before.status.states - after.status.states:
            yield Finding(after.at, "The job stopped reporting Running, and nothing had happened to its pods.")


@family.rule(
    "A job that has a Created condition MUST NOT leave it False or Unknown while all its pods run.",
    reason="A client that waits for Created before it looks for the pods never returns.",
    source=kubeflow_api("`JobCreated` means that the system has accepted the job."),
    when=owed(Goal.CREATED),
)
def creation_is_reported(job: JobTrace) -> Findings:
    return overdue(job, Goal.CREATED)


@family.rule(
    "A job's active counts MUST include its running pods and no pod that does not exist, "
    "and equal its pods while they all run.",
    reason="Autoscalers and dashboards read the counts, not the pods.",
    source=kubeflow_api("`ReplicaStatus`: `active` is the number of pods that are running."),
    when=owed(Goal.ACTIVE_COUNT),
)
def active_counts_are_true(job: JobTrace) -> Findings:
    yield from overdue(job, Goal.ACTIVE_COUNT)
    for role in (name for name, each in job.contract.roles.items() if not each.kept_up and not each.created_by):
        peak = 0
        for version in takewhile(lambda each: each.expected.pods_only_advance, job.versions):
            state, active = version.expected, version.status.count(role, "active")
            ended = sum(state.total(what, role) for what in ("successes", "failures", "retries"))
            running = state.count_units(UnitState.RUNNING, role=role)
            if active < min(peak - ended, running):
                fell = f"The job's count of active {role} replicas fell from {peak} to {active}"
                yield Finding(version.at, f"{fell}, although {ended or 'none'} had ended.")
            # An operator may count a pod as it creates it, and then not find it in its cache.
            peak = max(peak, 0 if state.was_stale else min(active, running))


@family.rule(
    "A job MUST NOT report Running while none of its pods can have started, unless its Running means `deployed`.",
    reason="It hides a job that cannot be scheduled, and starts timers that charge for it.",
    source=kubeflow_api("`JobCreated`, not `JobRunning`, covers the time before the pods are launched."),
    binds=(Feature.PENDING_PODS, Feature.QUOTA),
    when=lambda job: (
        job.reader.reads("running")
        and job.contract.terms.running_means != "deployed"
        and any(_why_nothing_runs(job, each) for each in job.versions)
    ),
)
def running_needs_a_started_pod(job: JobTrace) -> Findings:
    for version in job.versions if job.contract.terms.running_means != "deployed" else ():
        if "running" in version.status.states and (why := _why_nothing_runs(job, version)):
            yield Finding(version.at, f"The job reported Running while {why}.")


@family.rule(
    "A job MUST stop reporting Running while all its pods wait to start again, "
    "unless its Running means `started` or `deployed`.",
    reason="A replacement can wait for a node for days, and nobody looks into a job that says Running.",
    source=kubeflow_api("`JobRunning` means that the pods are launched and that training is under way."),
    binds=(Feature.PENDING_PODS,),
    when=owed(Goal.NOT_RUNNING),
)
def running_ends_with_the_last_pod(job: JobTrace) -> Findings:
    # A race decides whether an operator sees a lost pod fail, however it was lost.
    return (each._replace(told_by=frozenset({"loss", "retry"})) for each in overdue(job, Goal.NOT_RUNNING))


@family.snapshot_form(running_ends_with_the_last_pod)
def _(job: Snapshot) -> Remarks:
    says_running = job.status.states >= {"running"} and job.contract.terms.running_means == "a-pod-runs"
    if says_running and not job.outcome and job.has_every_pod and all(pod.fate == "pending" for pod in job.pods):
        since = max((pod.created for pod in job.pods if pod.created), default=None)
        yield from overdue_since(job, "All the job's pods wait to start, and it says Running", since)


@family.rule(
    "An unfinished job, suspended or not, MUST NOT go on counting as active a replica whose pod has stopped.",
    reason="A queue keeps a job's quota until its active counts are 0, and a dashboard shows work that nobody does.",
    source=batch_api("`active` counts only pods that are pending or running."),
    when=owed(Goal.STOPPED_UNCOUNTED),
)
def stopped_pod_is_not_active(job: JobTrace) -> Findings:
    return overdue(job, Goal.STOPPED_UNCOUNTED)


@family.snapshot_form(stopped_pod_is_not_active, any_policy=True)
def _(job: Snapshot) -> Remarks:
    """Only where every replica's pod is there to be seen, and none may be on its way."""
    is_by_pod = job.contract.terms.count_unit == "pod" and not job.spec.retries
    for role, size in job.spec.sizes.items() if is_by_pod and not job.status.outcomes else ():
        pods = [pod for pod in job.pods if pod.replica and pod.replica.role == role]
        up, count = sum(not pod.stopped for pod in pods), job.status.count(role, "active")
        if len(pods) >= max(size, count) and count > up and not job.history.expected.due:
            fact = f"The job counts {count} active in role {role}, with {counted(up, 'pod')} up"
            yield from overdue_since(job, fact, job.last_exit)


@family.rule(
    "A job that has run, and that nobody has suspended, MUST NOT report that it is suspended.",
    reason="A queue hands the job's quota to another once it reads Suspended.",
    source=batch_api("`JobSuspended` means that the Job has been suspended, which `spec.suspend` does."),
    binds=(Feature.SUSPEND,),
    when=all_of(has_pods, reads("suspended")),
)
def suspension_needs_a_request(job: JobTrace) -> Findings:
    # Some jobs begin in that state, and their watch may be behind that of their pods.
    left_it = dropwhile(lambda version: version.status.states <= {"created", "suspended"}, job.versions)
    for version in left_it:
        if "suspended" in version.status.states and not (version.expected.is_suspended or version.expected.switches):
            yield Finding(version.at, "The job reported that it is suspended, and nobody had suspended it.")


@family.rule(
    "A job MUST NOT report that it is restarting unless a pod of it has failed, or was lost or stopped.",
    reason="Alerts count restarts, and people look for a crash that never happened.",
    source=kubeflow_api("`JobRestarting` means that a pod has failed, and is to be restarted."),
    when=all_of(has_pods, reads("restarting")),
)
def restart_needs_a_cause(job: JobTrace) -> Findings:
    for version in job.versions:
        state = version.expected
        if "restarting" in version.status.states and state.is_untroubled and not (state.is_disturbed or state.is_late):
            yield Finding(version.at, "The job reported Restarting, and no pod of it had failed.")


@family.rule(
    "A suspended job MUST report that it is suspended, at the latest when its pods have gone, and not that it is "
    "running.",
    reason="A queue hands the job's quota to another once it reads Suspended.",
    source=batch_api("`conditions`: a suspended Job has the condition Suspended, with the status True."),
    binds=(Feature.SUSPEND,),
    when=owed(Goal.SUSPENDED),
)
def suspension_is_reported(job: JobTrace) -> Findings:
    return overdue(job, Goal.SUSPENDED)


@family.rule(
    "A suspended job MUST stop its pods, and start none.",
    reason="Its quota has gone to another job.",
    source=batch_api("`suspend`: the controller creates no pods, and deletes the active ones."),
    binds=(Feature.SUSPEND,),
    when=lambda job: job.expected.is_suspended or job.expected.switches,
)
def suspended_job_runs_no_pods(job: JobTrace) -> Findings:
    yield from overdue(job, Goal.PODS_STOPPED)
    for pod in job.operators_pods:
        if pod.before_creation.forbids_pods:
            yield Finding(pod.created_at, f"The job was suspended, and {pod.replica} got a pod.")


@family.snapshot_form(suspended_job_runs_no_pods, any_policy=True)
def _(job: Snapshot) -> Remarks:
    if not job.spec.suspended or job.status.outcomes:
        return
    since = next((c.changed for c in job.status.conditions if c.state == "suspended" and c.holds), None)
    if live := [pod.name for pod in job.pods if pod.live]:
        yield from overdue_since(job, f"The job is suspended, and has left {listing(live)}", since)
    elif not job.pods and any(counts.active for counts in job.status.counts.values()):
        yield pods_are_missing(job)


@family.rule(
    "A resumed job MUST stop reporting that it is suspended.",
    reason="A queue would count the running job as holding nothing.",
    source=batch_api("`conditions`: Suspended becomes False when the Job is resumed."),
    binds=(Feature.SUSPEND,),
    when=owed(Goal.RESUMED),
)
def resumption_is_reported(job: JobTrace) -> Findings:
    return overdue(job, Goal.RESUMED)


@family.rule(
    "A pod that is being deleted MUST NOT be counted as active.",
    reason="A pod on a lost node can stay Terminating for hours, doing nothing.",
    source=batch_api("`active` leaves out the pods that have a `deletionTimestamp`."),
    binds=(Feature.TERMINATING_PODS,),
    when=owed(Goal.TERMINATING_UNCOUNTED),
)
def terminating_pod_is_not_active(job: JobTrace) -> Findings:
    return overdue(job, Goal.TERMINATING_UNCOUNTED)


@family.rule(
    "A job MUST NOT report its verdict while a pod that it is stopping still runs.",
    reason="A queue admits the next job on the verdict, onto GPUs that are not free yet.",
    source=upstream_report(
        "kubernetes/kubernetes", 123775, "Led the Job controller to hold its verdict back until the pods have stopped."
    ),
    binds=(Feature.VERDICT_AFTER_TERMINATION,),
    when=all_of(has_verdict, took(Action.IGNORE_SIGTERM)),
)
def verdict_waits_for_terminating_pods(job: JobTrace) -> Findings:
    if job.verdict is None or not job.shape.options.slow_shutdown:
        return
    for pod in job.pods.values():
        then = job.verdict.expected.pods.get(pod.uid)
        if then and then.ignores_sigterm and pod.deleting_at is not None:
            yield Finding(job.verdict.at, f"The job reported its verdict while {pod.replica} was still shutting down.")


def _why_nothing_runs(job: JobTrace, version: Version) -> str | None:
    state, options = version.expected, job.shape.options
    if not state.may_have_started:
        if options.containers_cannot_start:
            return "no container could start"
        return "no pod had got past its init container" if options.init_container else "no pod had a node"
    if state.pods_allowed == 0 and job.moments[0].expected.pods_allowed == 0:
        return "every pod was being denied"
    if not options.hindrance or options.held or any(pod.status.node for pod in job.pods.values()):
        return None
    # Only a quiet window shows that the pods' watch was not merely behind.
    return "no node had room for it" if any(mark.quiet and at > version.at for at, mark in job.checkpoints) else None
