"""What the reports show of one history. It is made as its case ends, so that a run's end is quick."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from conformance.model.base import Json
from conformance.model.history import History, Observation, Submission
from conformance.model.results import CaseResult
from conformance.model.status import Reader
from conformance.reports.command import for_one_case
from conformance.reports.explanation import Story, explanation, story_about
from conformance.reports.picture.drawing import draw
from conformance.rules.consequences import root_causes

_WRITTEN_BY_PEOPLE = ("name", "labels", "annotations")


@dataclass(frozen=True)
class CaseView:
    explanation: str = ""
    picture: str = ""  # HTML
    # For a case that failed:
    stories: Mapping[str, Story] = field(default_factory=dict)  # by the rule of each finding
    jobs: list[Json] = field(default_factory=list)  # as the API server first stored them
    namespaces: list[str] = field(default_factory=list)


def case_view(result: CaseResult, history: History, story: Story, reader: Reader, command: str) -> CaseView:
    """`command` is that of the whole run."""
    told, picture = explanation(result, story, for_one_case(command, result.id)), draw(result, history, story, reader)
    if not result.violations:
        return CaseView(told, picture)
    causes = root_causes(result.violations).values()
    stories = {each.rule: story_about(each.entry, history, reader) for each in result.violations if each.rule in causes}
    namespaces = [entry.namespace for entry in history.entries if isinstance(entry, Submission) and not entry.canary]
    jobs: dict[str, Json] = {}
    for entry in history.entries:
        if (
            isinstance(entry, Observation)
            and entry.resource == "job"
            and entry.object["metadata"].get("namespace") in namespaces
        ):
            jobs.setdefault(entry.object["metadata"]["uid"], _as_submitted(entry.object))
    return CaseView(told, picture, stories, list(jobs.values()), namespaces)


def _as_submitted(job: Json) -> Json:
    metadata = {key: value for key, value in job["metadata"].items() if key in _WRITTEN_BY_PEOPLE}
    return {key: value for key, value in job.items() if key != "status"} | {"metadata": metadata}
