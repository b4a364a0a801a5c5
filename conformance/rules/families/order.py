from collections.abc import Iterator

from conformance.expected.pod_life import PodLife
from conformance.expected.state import Expected
from conformance.expected.trace import JobTrace
from conformance.expected.units import Dependency, Result, UnitState
from conformance.model.features import ORDERS, Feature
from conformance.model.shape import ReplicaId
from conformance.model.status import Counter, Counts
from conformance.rules.rule import Family, Finding, Findings
from conformance.rules.sources import jobset_api, upstream_report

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


def _early_pods(job: JobTrace) -> Iterator[tuple[PodLife, Dependency]]:
    for pod in job.operators_pods:
        yield from ((pod, each) for each in (pod.before_creation.forbids_start(pod.replica) if pod.replica else ()))


def _has_failed(state: Expected, replica: ReplicaId) -> bool:
    return replica in state.units and state.units[replica].result in (Result.FATAL, Result.TOLERATED, Result.OVER_LIMIT)


def _untrue_state(state: Expected, replica: ReplicaId, counts: Counts) -> Counter | None:
    if counts.succeeded and not state.may_have_ended(replica, "succeeded"):
        return "succeeded"
    if counts.failed and not (state.may_fail or state.may_have_ended(replica, "failed")):
        return "failed"
    # The pods' watch may be behind the job's, so a start that has not been seen proves nothing.
    is_blocked = counts.active and any(each.state is UnitState.SUCCEEDED for each in state.forbids_start(replica))
    return "active" if is_blocked else None
