"""The objects with which a shipped case begins. They follow from what it declares, with no cluster."""

from conformance.clusters.factory import timeouts_on
from conformance.errors import SetupError, UsageError
from conformance.harness.rendering_checks import check_rendering
from conformance.model.base import Json
from conformance.model.case import CaseInfo
from conformance.model.features import Feature
from conformance.model.history import Submission
from conformance.profiles.applicability import why_not_applicable
from conformance.profiles.job_shapes import requested_shapes
from conformance.profiles.profile import Profile
from conformance.profiles.rendering import RenderedJob
from conformance.profiles.templates import TemplateMistake
from conformance.profiles.validation import mistake
from conformance.profiles.workload_pod import Placement


def first_jobs(case: CaseInfo, profile: Profile, name: str | None, namespace: str) -> list[RenderedJob]:
    """As on the embedded cluster. Raises UsageError where there is no job, or only a run could tell which."""
    try:
        _check_job_is_known(case, profile, name)
        shapes = requested_shapes(case.job, profile.contract, timeouts_on("embedded", profile))
        jobs = []
        for number, shape in enumerate(shapes, 1):
            own_name = f"{name or 'job'}{number if shapes[1:] else ''}"
            submission = Submission(job=number, namespace=namespace, name=own_name, shape=shape)
            jobs.append(profile.render(submission, Placement()))
            check_rendering(profile, Placement(), submission, jobs[-1])
    except TemplateMistake as error:
        raise mistake(profile.sources, error.location, str(error)) from error
    except SetupError as error:
        raise UsageError(f"{case.id} would be inconclusive, and not submit its job. {error}") from error
    return jobs


def objects_of(jobs: list[RenderedJob]) -> list[Json]:
    """In the order of their creation. Jobs may share a companion, which kubectl can create only once."""
    objects: list[Json] = []
    for each in jobs:
        objects += [*(companion for companion in each.companions if companion not in objects), each.job]
    return objects


def _check_job_is_known(case: CaseInfo, profile: Profile, name: str | None) -> None:
    if reason := why_not_applicable(case, profile):
        raise UsageError(f"{case.id} does not apply to {profile.name}, so it submits no job. {reason} Choose another.")
    if Feature.TASK_ACCOUNTING in case.needs:
        raise UsageError(f"{case.id} drives the task layer, and submits no job to a cluster. Choose another.")
    if case.job.longest_name and name is None:
        raise UsageError(
            f"{case.id} asks the API server for the longest name that it accepts, and names its job by that. "
            "Give a name with --name. A run's history has the one that was found."
        )
