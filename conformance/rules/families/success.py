from conformance.expected import causes
from conformance.expected.trace import JobTrace
from conformance.model.features import Feature
from conformance.model.history import Action
from conformance.model.shape import ReplicaId
from conformance.model.text import listing
from conformance.rules import evidence
from conformance.rules.rule import Broken, Family, Finding, Findings, Remarks, Undecided
from conformance.rules.snapshot import Snapshot, clearly_before
from conformance.rules.sources import batch_api, kubeflow_api

family = Family("No false success", "Success is reported only once the declared success rule is met.")


@family.rule(
    "A job MUST NOT report success before the work replicas named by its success rule have exited with 0.",
    reason="Pipelines publish a model and queues free its GPUs on Succeeded. "
    "A support role, or a role with no replicas, says nothing about the work.",
    source=batch_api("`successPolicy`: a Job succeeds only once the pods that it asks for have succeeded."),
)
def success_needs_finished_work(job: JobTrace) -> Findings:
    version = job.first_with("succeeded")
    earned_at = causes.success_earned_at(job)
    if version is None or (earned_at is not None and earned_at < version.at):
        return
    succeeded = causes.succeeded_replicas(job, version.at)
    owing = [r for r in job.contract.deciders(job.shape_at(version.at)).replicas if r not in succeeded]
    others = f" It was also waiting for {listing(owing[1:])}." if owing[1:] else ""
    plight = _plight(job, owing[0], version.at)
    yield Finding(version.at, f"The job reported Succeeded while {owing[0]} {plight}.{others}")


@family.snapshot_form(success_needs_finished_work, any_policy=True)
def _(job: Snapshot) -> Remarks:
    if job.outcome != "succeeded":
        return
    short, by_pods = evidence.shortfall(job), sum(pod.fate in ("succeeded", "unclear") for pod in job.pods)
    needed = 1 if job.spec.own_settings else job.quorum.needed
    if plights := evidence.unfinished_deciders(job):
        (first, plight), *others = plights.items()
        also = f" It was also waiting for {listing(replica for replica, _ in others)}." if others else ""
        yield Broken(f"The job reported Succeeded while {first} {plight}.{also}")
    elif short and short.cause == "false-success":
        yield short.remark
    elif by_pods < needed and (mistaken := next((pod for pod in job.pods if pod.passes_for_success), None)):
        yield Broken(f"The job reported Succeeded, and took {mistaken.name} for a success, which {mistaken.failure}.")
    elif needed and not job.deciding_success:
        # Counts that agree prove nothing: operators that succeed too early also count live pods as succeeded.
        yield evidence.for_want_of_pods(job)


@family.rule(
    "A job MUST NOT report success if a fatal failure was in the API before its deciding exit.",
    reason="A dead worker means missing work, whichever replica happens to finish afterwards.",
    source=kubeflow_api("`JobSucceeded` means no error, and a pod that failed with no restart means `JobFailed`."),
)
def fatal_failure_forbids_success(job: JobTrace) -> Findings:
    version = job.first_with("succeeded")
    if version is None:
        return
    earned_at = causes.success_earned_at(job)
    deciding_at = version.at if earned_at is None else min(earned_at, version.at)
    for exit_ in causes.exits(job, deciding_at):
        if exit_.ends_job and exit_.seen_before(deciding_at):
            yield Finding(
                version.at,
                f"The job reported Succeeded although {exit_.replica} had failed with exit code {exit_.code}.",
            )


@family.snapshot_form(fatal_failure_forbids_success)
def _(job: Snapshot) -> Remarks:
    if job.outcome != "succeeded":
        return
    for pod in job.fatal_failures:
        if pod.replica not in job.successes and clearly_before(pod.finished, job.succeeded_at):
            yield Broken(f"The job reported Succeeded although {pod.replica} had {pod.failure}.")
        elif not clearly_before(job.succeeded_at, pod.finished):
            yield Undecided("A replica failed, and it is not certain that it did so first.")
    if not job.has_every_pod:
        yield evidence.for_want_of_pods(job)


@family.rule(
    "A job SHOULD NOT take a program that an eviction stopped for finished work, even if it exits with 0.",
    reason="A program that saves a checkpoint on SIGTERM and leaves cleanly has not finished its training.",
    binds=(Feature.POD_LOSS,),
    advisory=True,
)
def evicted_work_is_not_success(job: JobTrace) -> Findings:
    yield from _stopped_work(job, causes.EVICTIONS, "evicted")


@family.rule(
    "A job SHOULD NOT take a program whose pod was deleted while it ran for finished work, even if it exits with 0.",
    reason="That program has not finished either. But an operator that did not see the pod run on after its deletion "
    "cannot tell it from a finished one that was collected.",
    binds=(Feature.POD_LOSS,),
    advisory=True,
)
def deleted_work_is_not_success(job: JobTrace) -> Findings:
    yield from _stopped_work(job, (Action.DELETE_POD,), "deleted")


def _stopped_work(job: JobTrace, actions: tuple[Action, ...], fate: str) -> Findings:
    """Of a replica's losses only the last can have been taken for its success: the others' pods were replaced."""
    version = job.first_with("succeeded")
    if version is None or not job.shape.options.graceful:
        return
    succeeded = causes.succeeded_replicas(job, version.at)
    deciders = job.contract.deciders(job.shape_at(version.at))
    last_losses = {step.replica: step.action for _, step in causes.losses(job, version.at)}
    for replica in () if deciders.satisfied_by(succeeded) else deciders.replicas:
        if replica not in succeeded and last_losses.get(replica) in actions:
            yield Finding(version.at, f"The job reported Succeeded, and the pod of {replica} had only been {fate}.")


def _plight(job: JobTrace, replica: ReplicaId, at: int) -> str:
    for exit_ in reversed(causes.exits(job, at)):
        if exit_.replica == replica:
            return f"had failed with exit code {exit_.code}" + _of_which_container(exit_)
    for _, step in causes.losses(job, at):
        if step.replica == replica:
            return "had only had its work stopped" if step.action is Action.STOP_WORK else "had lost its pod"
    if any(pod.deleting_at is not None and pod.deleting_at < at for pod in job.pods_of.get(replica, [])):
        return "had only been stopped"
    started = any(pod.running_at is not None and pod.running_at < at for pod in job.pods_of.get(replica, []))
    return "was still running" if started else "had not started"


def _of_which_container(exit_: causes.Exit) -> str:
    if exit_.is_of_main:
        return ""
    if exit_.pod.failures(Action.EXIT_INIT):
        return " in its init container"
    return " in its second container (if only the first counts, declare `decidingContainers: main`)"
