from conformance.model.shape import ReplicaId
from conformance.model.text import listing
from conformance.rules import causes
from conformance.rules.rule import Family, Finding, Findings
from conformance.rules.trace import JobTrace

family = Family("No false success", "Success is reported only once the declared success rule is met.")


@family.rule(
    "A job MUST NOT report success before the work replicas named by its success rule have exited with 0.",
    reason="Pipelines publish a model and queues free its GPUs on Succeeded. "
    "A support role, or a role with no replicas, says nothing about the work.",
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


@family.rule(
    "A job MUST NOT report success if a fatal failure was in the API before its deciding exit.",
    reason="A dead worker means missing work, whichever replica happens to finish afterwards.",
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


def _plight(job: JobTrace, replica: ReplicaId, at: int) -> str:
    codes = [exit_.code for exit_ in causes.exits(job, at) if exit_.replica == replica]
    if codes:
        return f"had failed with exit code {codes[-1]}"
    if any(taken.step.replica == replica for taken in causes.losses(job, at)):
        return "had lost its pod"
    started = any(pod.running_at is not None and pod.running_at < at for pod in job.pods_of.get(replica, []))
    return "was still running" if started else "had not started"
