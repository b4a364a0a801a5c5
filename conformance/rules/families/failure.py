from conformance.expected.trace import JobTrace
from conformance.model.features import Feature
from conformance.model.history import EARLY, Action
from conformance.model.seen import CLOCK_SLACK, SeenPod, clearly_before
from conformance.rules.rule import Broken, Family, Finding, Findings, Remarks, Undecided, pods_are_missing
from conformance.rules.situations import (
    has_pods,
)
from conformance.rules.snapshot import Snapshot
from conformance.rules.snapshot_checks import (
    blames,
    failures_that_end,
    is_untroubled,
    retries_were_cut_short,
    retryable_failures,
    seconds_of_timely_work,
)
from conformance.rules.sources import kubeflow_api, upstream_report

family = Family("No false failure", "Retryable, tolerated or merely unobserved events do not fail the job.")

_STALEST_CACHE = 60  # seconds


@family.rule(
    "A job MUST NOT report failure without a fatal exit, a lost pod, a passed deadline, or a spec that cannot run.",
    reason="A false failure throws away finished work, and sends people looking for a fault that is not there.",
    source=kubeflow_api("`JobFailed` means that a pod failed for good; `RunPolicy` adds a deadline and a retry limit."),
    when=has_pods,
)
def failure_needs_a_cause(job: JobTrace) -> Findings:
    version = job.first_with("failed")
    if version is None or job.permits("failed", version) or version.expected.was_retrying:
        return  # of a retry, retries-are-not-cut-short says it better
    excused = [each for each in job.exits if each.code and each.at < version.at]
    cause = f"the failure of {excused[-1].replica} was not fatal" if excused else "no replica had failed"
    yield Finding(version.at, f"The job reported Failed although {cause}.")


@family.snapshot_form(failure_needs_a_cause)
def _(job: Snapshot) -> Remarks:
    if job.outcome != "failed" or not job.deciders.total or retries_were_cut_short(job):
        return
    deadline, created, untroubled = job.spec.deadline, job.status.created, is_untroubled(job)
    ending, had = failures_that_end(job), retryable_failures(job)
    age = (job.announced - created).total_seconds() if job.announced and created else None
    is_early = deadline is not None and age is not None and age < deadline - CLOCK_SLACK
    if is_early and blames(job, "deadline"):
        yield Broken(f"The job reported that its deadline of {deadline} s had passed, when it was {age:.0f} s old.")
    elif job.history.expected.fatal or job.work_outcome == "failed" or (ending and had and had.least >= ending):
        return
    elif pod := _lone_healthy_pod(job):
        did = "had exited with 0" if pod.stopped else "was running"
        yield Broken(f"The job reported Failed although {pod.replica}, which alone can fail it, {did}.")
    elif not job.has_every_pod or not untroubled:
        yield pods_are_missing(job)
    elif job.spec.may_time_out and not is_early:
        yield Undecided("The job has a deadline, which may have passed.")
    elif job.has_younger_pod:
        yield Undecided("A pod may be younger than the job, and stand in for one that was lost.")
    elif job.spec.retries and not clearly_before(job.succeeded_at, job.announced):
        yield pods_are_missing(job)
    else:
        yield Broken("The job reported Failed although no replica had failed.")


def _lone_healthy_pod(job: Snapshot) -> SeenPod | None:
    """Of a job that only one replica can fail, as a driver does, if no retry or deadline can have been at work."""
    fatal = {name: role for name, role in job.contract.roles.items() if role.fatal}
    if [(role.min, role.max) for role in fatal.values()] != [(1, 1)] or job.spec.retries or job.spec.may_time_out:
        return None
    pods = [pod for pod in job.pods if pod.replica and pod.replica.role in fatal]
    is_from_before = all(clearly_before(pod.created, job.announced, 0) for pod in pods)
    return pods[0] if len(pods) == 1 and pods[0].is_healthy and is_from_before else None


@family.rule(
    "A job whose work ended well before its deadline MUST NOT fail because the operator looked only afterwards. "
    "Without that claim this is advisory, since Kubernetes' maintainers chose to test the deadline first.",
    reason="An upgrade of the operator then throws away every job that finished meanwhile.",
    source=upstream_report(
        "kubernetes/kubernetes", 117303, "Reports such a failure. It was left as intended, so only a claim binds."
    ),
    binds=(Feature.TIMELY_WORK,),
    advises_others=True,
    when=lambda job: job.seconds_of_timely_work is not None and job.verdict and job.verdict.expected.is_late,
)
def timely_work_beats_the_deadline(job: JobTrace) -> Findings:
    version, ran = job.first_with("failed"), job.seconds_of_timely_work
    # An operator whose cache is stale cannot know.
    if version and ran is not None and version.expected.is_untroubled and not version.expected.was_stale:
        yield Finding(version.at, _failed_although_timely(ran, job.shape.options.deadline))


@family.snapshot_form(timely_work_beats_the_deadline)
def _(job: Snapshot) -> Remarks:
    took = seconds_of_timely_work(job) if job.outcome == "failed" else None
    if took is not None and clearly_before(job.succeeded_at, job.announced, _STALEST_CACHE):
        yield Broken(_failed_although_timely(took, job.spec.deadline))


def _early_exits(job: JobTrace) -> list[int]:
    return [at for at, step in job.taken(Action.EXIT_SUBMITTER) if step.detail == EARLY and not step.code]


@family.rule(
    "A job SHOULD NOT fail because its submitter has exited with 0, while its work runs on and its API says so.",
    reason="A client that follows the logs may lose its connection for a moment, and days of healthy work end with it.",
    source=upstream_report("ray-project/kuberay", 4285, "An open bug. The time-out that causes it is deliberate."),
    binds=(Feature.SUBMITTER,),
    advisory=True,
    when=_early_exits,
)
def work_outlives_its_submitter(job: JobTrace) -> Findings:
    version = job.first_with("failed")
    earlier = [at for at, _ in job.steps if version and at < version.at]
    if version and earlier and earlier[-1] in _early_exits(job) and not job.shape.options.deadline:
        state = job.moment_at(earlier[-1] - 1).expected
        if not state.permitted and state.all_run:
            yield Finding(version.at, "The job reported Failed while its work ran on. Only its submitter had exited.")


def _failed_although_timely(ran: float, deadline: int | None) -> str:
    return (
        f"The job reported Failed although its work had succeeded after {ran:.0f} s, with a deadline of {deadline} s."
    )
