from conformance.expected.trace import JobTrace
from conformance.expected.units import Result
from conformance.model.features import Feature
from conformance.model.seen import clearly_before
from conformance.rules.rule import Broken, Family, Finding, Findings, Remarks, Undecided, pods_are_missing
from conformance.rules.situations import (
    had,
    has_pods,
    has_settled,
)
from conformance.rules.snapshot import Snapshot
from conformance.rules.snapshot_checks import PATIENCE
from conformance.rules.sources import job_guide, rayjob_controller, upstream_report

family = Family("No re-execution", "Work that is finished, or already under way, is not started again.")


@family.also_for_pods_of_snapshots
@family.rule(
    "A replica that exited with 0 MUST NOT be given another pod, unless a retry restarts the whole job.",
    reason="The second run costs the same GPU time, and can overwrite the first one's output.",
    source=upstream_report(
        "kubeflow/trainer", 538, "A bug of top priority: a worker that had succeeded got a new pod."
    ),
    when=had(Result.SUCCESS),
)
def finished_work_is_not_rerun(job: JobTrace) -> Findings:
    for pod, ending, at in job.reruns():
        if ending.result is Result.SUCCESS and ending.seen_at is not None:
            yield Finding(at, f"{pod.replica} had succeeded, and got a new pod, {pod.name}.")


@family.also_for_pods_of_snapshots
@family.rule(
    "A replica MUST NOT have two live pods at once.",
    reason="Two processes with one rank corrupt checkpoints and split the rendezvous.",
    source=upstream_report(
        "kubernetes/kubernetes", 115844, "An accepted bug: two pods for one task make TensorFlow fail."
    ),
    when=has_pods,
)
def one_pod_per_replica(job: JobTrace) -> Findings:
    for pod in job.pods.values():
        if rival := pod.rival:
            yield Finding(pod.created_at, f"{pod.replica} got pod {pod.name} while {rival.name} was live.")


@family.rule(
    "Work that is hosted in a pod MUST NOT be submitted to that pod a second time, under another id.",
    reason="The two runs share the same GPUs and overwrite each other's output, and the job reports only one.",
    source=rayjob_controller("`initRayJobStatusIfNeed` fixes the id first, so that no work is submitted twice."),
    when=lambda job: any(pod.submitted_at for pod in job.hosts),
)
def hosted_work_is_submitted_once(job: JobTrace) -> Findings:
    for pod in job.hosts:
        if pod.submitted_again_at is not None:
            yield Finding(pod.submitted_again_at, f"{pod.replica} had its work, and was given it again.")


@family.rule(
    "Work that had begun when its pod was lost MUST NOT be run again in a job that allows no retry.",
    reason="It starts from the beginning and repeats its side effects, and the status shows one unbroken run.",
    source=upstream_report(
        "ray-project/kuberay", 4130, "A bug, since fixed: a deleted head came back, and ran its work once more."
    ),
    binds=(Feature.LOSS_IS_FINAL,),
    when=had(Result.LOST),
)
def lost_work_is_not_rerun(job: JobTrace) -> Findings:
    for pod in job.operators_pods if job.shape.options.restart == "never" else ():
        state = pod.before_creation
        progress = state.units.get(pod.replica) if pod.replica else None
        is_its_work = job.contract.role_of(pod.replica).does == "work" and not (state.switches or state.verdict)
        if pod.replica and progress and progress.result is Result.LOST and is_its_work:
            is_hosted = progress.unit.runs_in == "hosted"
            at = pod.submitted_at if is_hosted else pod.created_at
            earlier = (each for each in job.pods_of[pod.replica] if each.created_at < pod.created_at)
            if at is not None and any(each.submitted_at if is_hosted else each.status.node for each in earlier):
                yield Finding(at, f"{pod.replica} had lost its pod, and its work was run again in {pod.name}.")


@family.rule(
    "A finished job MUST NOT start pods, except idle ones that keep up its cluster for as long as that stays.",
    reason="Nobody watches a finished job, so such a pod holds its resources until someone finds it.",
    source=job_guide('"Job termination and cleanup": a complete Job gets no more pods, and a failed one no restart.'),
    when=has_settled,
)
def finished_job_starts_no_pods(job: JobTrace) -> Findings:
    if job.verdict is None:
        return
    verdict_at = job.verdict.at
    owed = job.verdict.expected.is_disturbed  # a pod that was owed before the verdict may be seen just after it
    certain_at = job.at_rest_since()
    for pod in job.operators_pods:
        role = job.contract.role_of(pod.replica)
        # A cluster that is being removed may replace a pod first. That pod then goes with it.
        is_due_or_gone = job.expected.cleanup in (None, "none") or job.settled() is None or not pod.holds_resources
        if (role.kept_up or role.hosts_work) and pod.submitted_at is None and is_due_or_gone:
            continue
        replaces_a_cleaned_pod = pod.previous is not None and not owed and pod.created_at > verdict_at
        if replaces_a_cleaned_pod or (certain_at is not None and pod.created_at > certain_at):
            yield Finding(pod.created_at, f"The job had finished, and {pod.replica} got a new pod, {pod.name}.")


@family.snapshot_form(finished_job_starts_no_pods, any_policy=True)
def _(job: Snapshot) -> Remarks:
    if job.outcome and not job.pods:
        yield pods_are_missing(job)
    for pod in job.pods:
        if not clearly_before(job.announced, pod.created):
            continue
        if job.ended_by or pod.live or clearly_before(job.announced, pod.created, PATIENCE):
            yield Broken(f"The job had finished at {job.announced:%T}, and got {pod.name} at {pod.created:%T}.")
        else:
            yield Undecided("A pod is younger than the verdict, which may only be dated too early.")
