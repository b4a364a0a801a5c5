"""Whether a case applies to a profile. It follows from what the case declares, with no cluster."""

from collections.abc import Callable

from conformance.errors import NotApplicable
from conformance.model.case import CaseInfo, Requirement
from conformance.model.contract import Contract
from conformance.model.features import Feature
from conformance.model.history import Submission
from conformance.model.shape import JobShape, ReplicaId
from conformance.model.timeouts import EMBEDDED
from conformance.profiles.job_shapes import requested_shapes
from conformance.profiles.profile import Profile
from conformance.profiles.workload_pod import Placement

_Test = Callable[[Profile, list[JobShape]], object]


def _of_some_job(test: Callable[[Contract, JobShape], object]) -> _Test:
    return lambda profile, shapes: any(test(profile.contract.under(each.options.policy), each) for each in shapes)


def _fatal_workers(contract: Contract, job: JobShape) -> list[ReplicaId]:
    return [each for each in contract.replicas_that("work", job) if contract.role_of(each).fatal]


def _after_first_worker(contract: Contract, job: JobShape) -> bool:
    return any(
        contract.role_of(each).fatal for each in contract.replicas_that("work", job) if each != job.replicas()[-1]
    )


_TESTS: dict[Requirement, tuple[_Test, str]] = {
    Requirement.SUPPORT_ROLE: (
        lambda profile, _: profile.contract.roles_that("support"),
        "The job API has no support role, such as a scheduler.",
    ),
    Requirement.TWO_SUPPORT_ROLES: (
        lambda profile, _: profile.contract.roles_that("support")[1:],
        "The job API has only one support role.",
    ),
    Requirement.WORK_IN_PODS: (
        lambda profile, _: not (profile.contract.hosts_work or profile.document.workload.waits_for_operator),
        "The work begins only once the operator has seen its pods run.",
    ),
    Requirement.WORK_OUTLIVES_JOB: (
        lambda profile, _: not ((api := profile.document.workload.api) and api.stop),
        "The operator may stop the work before it lets a deleted job go.",
    ),
    Requirement.CHILD_JOBS: (
        lambda profile, _: profile.document.job.child_jobs,
        "No child Job stands between the job and its pods.",
    ),
    Requirement.SUBMITTER_POD: (
        lambda profile, _: (submitter := profile.document.workload.submitter) and not submitter.container,
        "No submitter has a pod of its own.",
    ),
    Requirement.ADDED_CONTAINER: (
        lambda profile, _: profile.document.workload.added_containers,
        "The profile names no container that the operator adds.",
    ),
    Requirement.OTHER_CHILDREN: (
        lambda profile, _: profile.document.features[Feature.QUOTA].children,
        "The profile names no child of a job but its pods.",
    ),
    Requirement.KNOWN_TO_KUEUE: (
        lambda profile, _: profile.document.status.kueue,
        "The profile does not say that Kueue can manage its jobs.",
    ),
    Requirement.RETRY_SCOPE: (
        lambda profile, _: profile.contract.terms.retry_restarts,
        "The contract does not say what a retry restarts.",
    ),
    Requirement.SECOND_REPLICA: (_of_some_job(lambda _, job: job.replicas()[1:]), "The job has only one replica."),
    Requirement.REPLICA_AFTER_FIRST_WORKER: (_of_some_job(_after_first_worker), "The job has only one worker."),
    Requirement.SECOND_WORKER: (
        _of_some_job(lambda contract, job: _fatal_workers(contract, job)[1:]),
        "The job has only one worker that can fail it.",
    ),
    Requirement.RETRY_OF_ONE_REPLICA: (
        lambda profile, _: profile.contract.terms.retry_restarts == "replica",
        "A retry may stop the job's other replicas.",
    ),
    Requirement.FAILS_AT_ONCE: (
        lambda profile, _: profile.contract.terms.failure == "at-once",
        "A job fails only once all its replicas have ended.",
    ),
    Requirement.LAST_WORKER_IS_SPARE: (
        _of_some_job(lambda contract, job: set(_fatal_workers(contract, job)[-1:]) & set(contract.spare_workers(job))),
        "The last worker's success ends the job.",
    ),
    Requirement.SPARE_WORKER: (_of_some_job(Contract.spare_workers), "The first worker to succeed ends the job."),
    Requirement.BYSTANDER: (_of_some_job(Contract.bystanders), "Success needs every replica of the job."),
    Requirement.FATAL_BYSTANDER: (
        _of_some_job(lambda contract, job: any(contract.role_of(each).fatal for each in contract.bystanders(job))),
        "Success needs every replica that can fail the job.",
    ),
    Requirement.NO_WORKERS: (
        _of_some_job(lambda contract, job: not contract.replicas_that("work", job)),
        "Every job has a worker.",
    ),
}


def why_not_applicable(case: CaseInfo, profile: Profile) -> str | None:
    for feature in case.needs:
        if feature not in profile.contract.features:
            return f"The profile does not claim the feature {feature.value!r}."
    if Feature.TASK_ACCOUNTING in case.needs:
        return None
    if not profile.document.has_job_api:
        return "The system has a task layer and no job API."
    try:
        shapes = requested_shapes(case.job, profile.contract, EMBEDDED)
        for shape in shapes:
            profile.render(Submission(job=1, namespace="trial", name="trial", shape=shape), Placement())
    except NotApplicable as error:
        return str(error)
    return next((_TESTS[each][1] for each in case.applies if not _TESTS[each][0](profile, shapes)), None)
