from conformance.expected.steps import EVICTIONS
from conformance.expected.trace import JobTrace
from conformance.expected.units import Phase, Progress, Result
from conformance.model.features import Feature
from conformance.model.history import Action
from conformance.model.seen import clearly_before
from conformance.model.text import listing
from conformance.rules.rule import Broken, Family, Finding, Findings, Remarks, Undecided, pods_are_missing
from conformance.rules.situations import (
    all_of,
    has_pods,
    took,
)
from conformance.rules.snapshot import Snapshot
from conformance.rules.snapshot_checks import undercount
from conformance.rules.sources import batch_api, kubeflow_api

family = Family("No false success", "Success is reported only once the declared success rule is met.")

_CONTAINERS = {
    Action.EXIT_INIT: " in its init container",
    Action.EXIT_SIDECAR: " in its second container (if only the first counts, declare `decidingContainers: main`)",
}


@family.rule(
    "A job MUST NOT report success before the work replicas named by its success rule have exited with 0.",
    reason="Pipelines publish a model and queues free its GPUs on Succeeded. "
    "A support role, or a role with no replicas, says nothing about the work.",
    source=batch_api("`successPolicy`: a Job succeeds only once the pods that it asks for have succeeded."),
    when=has_pods,
)
def success_needs_finished_work(job: JobTrace) -> Findings:
    version = job.first_with("succeeded")
    if version is None or version.expected.earned:
        return
    first, *others = (each for each in version.expected.in_spec() if each.unit.decides and not each.has_succeeded)
    also = f" It was also waiting for {listing(each.unit.id for each in others)}." if others else ""
    yield Finding(
        version.at, f"The job reported Succeeded while {first.unit.id} {_where_it_stood(job, first, version.at)}.{also}"
    )


@family.snapshot_form(success_needs_finished_work, any_policy=True)
def _(job: Snapshot) -> Remarks:
    if job.outcome != "succeeded":
        return
    short, by_pods = undercount(job), sum(pod.fate in ("succeeded", "unclear") for pod in job.pods)
    needed = 1 if job.spec.own_settings else job.deciders.needed
    if unfinished := job.unfinished_deciders:
        (first, why), *others = unfinished.items()
        also = f" It was also waiting for {listing(replica for replica, _ in others)}." if others else ""
        yield Broken(f"The job reported Succeeded while {first} {why}.{also}")
    elif short and short.cause == "false-success":
        yield short.remark
    elif by_pods < needed and (mistaken := next((pod for pod in job.pods if pod.passes_for_success), None)):
        yield Broken(f"The job reported Succeeded, and took {mistaken.name} for a success, which {mistaken.failure}.")
    elif needed and not job.deciding_success and job.work_outcome != "succeeded":
        # Counts that agree prove nothing: operators that succeed too early also count live pods as succeeded.
        yield pods_are_missing(job)


@family.rule(
    "A job MUST NOT report success if a fatal failure was in the API before its deciding exit.",
    reason="A dead worker means missing work, whichever replica happens to finish afterwards.",
    source=kubeflow_api("`JobSucceeded` means no error, and a pod that failed with no restart means `JobFailed`."),
    when=lambda job: job.expected.forbids_success,
)
def fatal_failure_forbids_success(job: JobTrace) -> Findings:
    if (version := job.first_with("succeeded")) and (fatal := version.expected.forbids_success):
        yield Finding(
            version.at, f"The job reported Succeeded although {fatal.replica} had failed with exit code {fatal.code}."
        )


@family.snapshot_form(fatal_failure_forbids_success)
def _(job: Snapshot) -> Remarks:
    if job.outcome != "succeeded":
        return
    for pod in job.ended_as(Result.FATAL):
        if pod.replica not in job.successes and clearly_before(pod.finished, job.succeeded_at):
            yield Broken(f"The job reported Succeeded although {pod.replica} had {pod.failure}.")
        elif not clearly_before(job.succeeded_at, pod.finished):
            yield Undecided("A replica failed, and it is not certain that it did so first.")
    if not job.has_every_deciding_pod:
        yield pods_are_missing(job)


@family.rule(
    "A job SHOULD NOT take a program that an eviction stopped for finished work, even if it exits with 0.",
    reason="A program that saves a checkpoint on SIGTERM and leaves cleanly has not finished its training.",
    binds=(Feature.POD_LOSS,),
    advisory=True,
    when=all_of(took(*EVICTIONS), lambda job: job.expected.stops_with_zero),
)
def evicted_work_is_not_success(job: JobTrace) -> Findings:
    yield from _stopped_work(job, EVICTIONS, "evicted")


@family.rule(
    "A job SHOULD NOT take a program whose pod was deleted while it ran for finished work, even if it exits with 0.",
    reason="That program has not finished either. But an operator that did not see the pod run on after its deletion "
    "cannot tell it from a finished one that was collected.",
    binds=(Feature.POD_LOSS,),
    advisory=True,
    when=all_of(took(Action.DELETE_POD), lambda job: job.expected.stops_with_zero),
)
def deleted_work_is_not_success(job: JobTrace) -> Findings:
    yield from _stopped_work(job, (Action.DELETE_POD,), "deleted")


def _stopped_work(job: JobTrace, actions: tuple[Action, ...], fate: str) -> Findings:
    """Of a replica's losses only the last can have been taken for its success: the others' pods were replaced."""
    version = job.first_with("succeeded")
    if version is None or not job.expected.stops_with_zero:
        return
    deciders = [each for each in version.expected.in_spec() if each.unit.decides]
    if sum(each.has_succeeded for each in deciders) < version.expected.successes_needed:
        for each in deciders:
            if not each.has_succeeded and each.last_loss in actions:
                message = f"The job reported Succeeded, and the pod of {each.unit.id} had only been {fate}."
                yield Finding(version.at, message)


def _where_it_stood(job: JobTrace, progress: Progress, at: int) -> str:
    replica, pod = progress.unit.id, progress.pod
    if failures := [each for each in job.exits if each.replica == replica and each.at < at]:
        return f"had failed with exit code {failures[-1].code}{_CONTAINERS.get(failures[-1].action, '')}"
    if progress.last_loss:
        return "had only had its work stopped" if progress.last_loss is Action.STOP_WORK else "had lost its pod"
    if pod is None or pod.phase is Phase.STARTING:
        return "had not started"
    return "was still running" if pod.phase is Phase.RUNNING else "had only been stopped"
