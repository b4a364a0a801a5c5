from conformance.model.history import Action
from conformance.rules import causes
from conformance.rules.rule import Family, Finding, Findings
from conformance.rules.trace import JobTrace

family = Family("No re-execution", "Work that is finished, or already under way, is not started again.")


@family.rule(
    "A replica that exited with 0 MUST NOT be given another pod, unless a retry restarts the whole job.",
    reason="The second run costs the same GPU time, and can overwrite the first one's output.",
)
def finished_work_is_not_rerun(job: JobTrace) -> Findings:
    since = causes.forgotten_before(job)
    for exit_ in causes.exits(job):
        was_resized = any(taken.at > exit_.at for taken in job.taken(Action.RESIZE))
        may_restart = was_resized and job.contract.terms.retry_restarts != "replica"
        if exit_.kind != "success" or exit_.at < since or may_restart or causes.was_dropped(job, exit_):
            continue
        for pod in job.pods_of[exit_.replica]:
            if exit_.seen_before(pod.created_at) and exit_.pod.status.exit_code == 0:
                yield Finding(pod.created_at, f"{exit_.replica} had succeeded, and got a new pod, {pod.name}.")


@family.rule(
    "A replica MUST NOT have two live pods at once.",
    reason="Two processes with one rank corrupt checkpoints and split the rendezvous.",
)
def one_pod_per_replica(job: JobTrace) -> Findings:
    for pod in job.pods.values():
        if rivals := [rival for rival in pod.rivals if rival.was_at_work(pod.created_at)]:
            yield Finding(pod.created_at, f"{pod.replica} got pod {pod.name} while {rivals[0].name} was live.")


@family.rule(
    "A finished job MUST NOT start pods.",
    reason="Nobody watches a finished job, so such a pod holds its resources until someone finds it.",
)
def finished_job_starts_no_pods(job: JobTrace) -> Findings:
    if job.verdict is None:
        return
    verdict_at = job.verdict.at
    # A pod that was owed before the verdict may be seen just after it.
    owed = job.taken(Action.RESUME, Action.RESIZE, *causes.LOSSES, before=verdict_at) or any(
        exit_.kind in ("retry", "over-limit") for exit_ in causes.exits(job, verdict_at)
    )
    certain_at = job.at_rest_since()
    for pod in job.pods.values():
        replaces_a_cleaned_pod = pod.previous is not None and not owed and pod.created_at > verdict_at
        if replaces_a_cleaned_pod or (certain_at is not None and pod.created_at > certain_at):
            yield Finding(pod.created_at, f"The job had finished, and {pod.replica} got a new pod, {pod.name}.")
