"""What the reports show of one history. It is made as its case ends, so that a run's end is quick."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from conformance.model.base import Json
from conformance.model.history import History, Observation, Step, Submission
from conformance.model.results import CaseResult
from conformance.profiles.profile import Profile
from conformance.reports.command import for_one_case, named_deployment
from conformance.reports.explanation import Story, explanation, story_about
from conformance.reports.picture.drawing import draw
from conformance.reports.reproducers.script import Reproducer, reproducer
from conformance.reports.timeline import describe_shape
from conformance.reports.wording import in_fields
from conformance.rules.judge import replay

_WRITTEN_BY_PEOPLE = ("name", "labels", "annotations")


@dataclass(frozen=True)
class CaseView:
    explanation: str = ""
    picture: str = ""  # HTML
    # For a case that failed:
    stories: Mapping[str, Story] = field(default_factory=dict)  # by the rule of each violation, like the next
    reproducers: Mapping[str, Reproducer] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)  # a job in the suite's words, and by its fields
    profile: Profile | None = None  # as the run stores it
    jobs: list[Json] = field(default_factory=list)  # as the API server first stored them
    namespaces: list[str] = field(default_factory=list)


def case_view(result: CaseResult, history: History, story: Story, profile: Profile, command: str) -> CaseView:
    """`profile` is the stored one, which has no secrets and is all that `verify` has. `command` is the whole run's."""
    reader = profile.reader
    told, picture = explanation(result, story, for_one_case(command, result.id)), draw(result, history, story, reader)
    if not result.violations:
        return CaseView(told, picture)
    stories = {each.rule: story_about(each.entry, history, reader) for each in result.violations}
    trace, deployment = replay(history, profile.contract, reader), named_deployment(command)
    reproducers = {each.rule: reproducer(history, trace, each, profile, deployment) for each in result.violations}
    shapes = (entry.shape for entry in history.entries if isinstance(entry, Submission | Step) and entry.shape)
    settings = {describe_shape(shape): in_fields(profile, shape) for shape in shapes}
    namespaces = [entry.namespace for entry in history.entries if isinstance(entry, Submission) and not entry.canary]
    jobs: dict[str, Json] = {}
    for entry in history.entries:
        if (
            isinstance(entry, Observation)
            and entry.resource == "job"
            and entry.object["metadata"].get("namespace") in namespaces
        ):
            jobs.setdefault(entry.object["metadata"]["uid"], _as_submitted(entry.object))
    return CaseView(told, picture, stories, reproducers, settings, profile, list(jobs.values()), namespaces)


def _as_submitted(job: Json) -> Json:
    metadata = {key: value for key, value in job["metadata"].items() if key in _WRITTEN_BY_PEOPLE}
    return {key: value for key, value in job.items() if key != "status"} | {"metadata": metadata}
