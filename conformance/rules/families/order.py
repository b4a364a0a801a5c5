from collections.abc import Iterator
from operator import itemgetter

from conformance.expected.duties import missed
from conformance.expected.order import ahead_of_exit_handler, unmet_dependencies
from conformance.expected.pod_life import PodLife
from conformance.expected.state import Expected
from conformance.expected.trace import JobTrace
from conformance.expected.units import Dependency, Result, UnitState
from conformance.expected.work_duties import without_pod
from conformance.model.features import ORDERS, Feature
from conformance.model.history import Goal
from conformance.model.seen import SeenPod, clearly_before
from conformance.model.shape import ReplicaId
from conformance.model.status import Counter, Counts
from conformance.model.text import listing
from conformance.rules.rule import Broken, Family, Finding, Findings, Remarks
from conformance.rules.snapshot import Snapshot
from conformance.rules.sources import jobset_api, tekton_pipelines, upstream_report

family = Family("The order is kept", "A worker that waits for others starts after them, and its own state is true.")

_VERBS = {UnitState.RUNNING: "started", UnitState.SUCCEEDED: "succeeded"}


@family.rule(
    "A worker MUST NOT get a pod before each worker that it waits for has succeeded or, "
    "if it waits for their start, has started.",
    reason="It reads an input that is not there yet, or the one from the last run.",
    source=jobset_api("`dependsOn`: a job is created only after those that it names have reached their state."),
    binds=ORDERS,
    when=lambda job: job.pods and job.shape.options.depends_on,
)
def dependencies_come_first(job: JobTrace) -> Findings:
    for pod, dependency in _early_pods(job):
        if not _has_failed(pod.before_creation, dependency.unit):
            message = f"{pod.replica} got a pod before {dependency.unit} had {_VERBS[dependency.state]}."
            yield Finding(pod.created_at, message)


@family.snapshot_form(dependencies_come_first)
def _(job: Snapshot) -> Remarks:
    for pod, awaited in _pods_and_awaited(job):
        if awaited.live:
            yield Broken(f"Step {pod.step} has the pod {pod.name}, and step {awaited.step} has not ended.")
        elif awaited.fate == "succeeded" and clearly_before(pod.created, awaited.finished):
            times = f"at {pod.created:%T}, and step {awaited.step} succeeded only at {awaited.finished:%T}"
            yield Broken(f"Step {pod.step} got a pod {times}.")


@family.rule(
    "A worker that waits for the success of one that has failed for good MUST NOT get a pod.",
    reason="It publishes a model that was trained on no data, or on half of it.",
    source=jobset_api("`DependencyComplete` is met only once every job that is waited for has succeeded."),
    binds=(Feature.DEPENDENCIES,),
    when=lambda job: any(
        each.result.ends_job and each.replica in job.expected.dependents and job.shape.options.depends_on
        for each in job.endings
    ),
)
def nothing_follows_a_failure(job: JobTrace) -> Findings:
    for pod, dependency in _early_pods(job):
        if _has_failed(pod.before_creation, dependency.unit):
            yield Finding(pod.created_at, f"{pod.replica} got a pod, although {dependency.unit} had failed.")


@family.snapshot_form(nothing_follows_a_failure)
def _(job: Snapshot) -> Remarks:
    for pod, awaited in () if job.spec.retries else _pods_and_awaited(job):
        if awaited.fate == "failed" and len(job.pods_of_steps[awaited.step or ""]) == 1:
            yield Broken(f"Step {pod.step} got a pod, although step {awaited.step} had {awaited.failure}.")


@family.rule(
    "A status that names each worker MUST NOT report one as succeeded or failed that has not, "
    "nor one as active that waits for another's success.",
    reason="People resume a workflow from its first step that has not succeeded, and read the failed step's log.",
    source=upstream_report("argoproj/argo-workflows", 12231, "A bug: a step whose pod was evicted read as Succeeded."),
    when=lambda job: any(version.status.of_replicas for version in job.versions),
)
def each_workers_state_is_true(job: JobTrace) -> Findings:
    for version in job.versions:
        for replica, counts in version.status.of_replicas.items():
            if wrong := _untrue_state(version.expected, replica, counts):
                yield Finding(version.at, f"The job reported {replica} as {wrong}, and it was not.", seen=(wrong,))


@family.snapshot_form(each_workers_state_is_true)
def _(job: Snapshot) -> Remarks:
    for replica, counts in job.status.of_replicas.items():
        pods = job.pods_of.get(replica, [])
        # A job that has succeeded is left to the rule about that.
        if counts.succeeded and pods and job.outcome != "succeeded" and all(each.fate == "failed" for each in pods):
            yield Broken(f"The job reported {replica} as succeeded, which had {pods[-1].failure}.")


@family.rule(
    "An exit handler MUST run once the other workers have ended, whether they succeeded, failed or were stopped, "
    "and MUST NOT start before. A job that is cancelled or past its deadline may leave it out.",
    reason="It frees what the job has rented, or reports its failure. Too early, it frees what is in use.",
    source=tekton_pipelines("`finally` tasks run after all the others, regardless of their success or failure."),
    binds=(Feature.EXIT_HANDLER,),
    when=lambda job: job.shape.exit_handler and (job.shape.exit_handler in job.pods_of or job.verdict),
)
def exit_handler_runs_last(job: JobTrace) -> Findings:
    if (handler := job.shape.exit_handler) is None:
        return
    for pod in job.pods_of.get(handler, [])[:1]:
        if ahead := ahead_of_exit_handler(pod.before_creation):
            message = f"The exit handler got a pod before {listing(ahead)} had ended."
            yield Finding(pod.created_at, message, seen=("early",))
    for moment, _ in missed(job, Goal.PODS):
        if without_pod(moment.expected) == [handler] and not moment.expected.is_late:
            yield Finding(moment.at, "The other workers had ended, and the exit handler got no pod.")
    if job.verdict and job.settled() and handler not in job.pods_of and _owes_exit_handler(job.verdict.expected):
        yield Finding(job.verdict.at, f"The job had {job.outcome}, and its exit handler never got a pod.")


def _owes_exit_handler(state: Expected) -> bool:
    handler = state.exit_handler
    is_excused = state.is_late or state.was_denied or state.was_told_to_go or state.is_suspended
    return bool(handler and not handler.is_given_up and not is_excused and state.total("pods"))


def _early_pods(job: JobTrace) -> Iterator[tuple[PodLife, Dependency]]:
    for pod in job.operators_pods:
        yield from (
            (pod, each) for each in (unmet_dependencies(pod.before_creation, pod.replica) if pod.replica else ())
        )


def _pods_and_awaited(job: Snapshot) -> Iterator[tuple[SeenPod, SeenPod]]:
    """Each step's first pod, with each pod of an awaited step that is no younger, and so of no later attempt."""
    for step, pods in {} if job.may_have_been_interrupted else job.pods_of_steps.items():
        if dated := [(each.created, each) for each in pods if each.created]:
            created, first = min(dated, key=itemgetter(0))
            awaited = (each for name in job.spec.order[step] for each in job.pods_of_steps.get(name, []))
            yield from ((first, each) for each in awaited if each.created and each.created <= created)


def _has_failed(state: Expected, replica: ReplicaId) -> bool:
    return replica in state.units and state.units[replica].result in (Result.FATAL, Result.TOLERATED, Result.OVER_LIMIT)


def _untrue_state(state: Expected, replica: ReplicaId, counts: Counts) -> Counter | None:
    if counts.succeeded and not state.may_have_ended(replica, "succeeded"):
        return "succeeded"
    if counts.failed and not (state.may_fail or state.may_have_ended(replica, "failed")):
        return "failed"
    # The pods' watch may be behind the job's, so a start that has not been seen proves nothing.
    is_blocked = counts.active and any(each.state is UnitState.SUCCEEDED for each in unmet_dependencies(state, replica))
    return "active" if is_blocked else None
