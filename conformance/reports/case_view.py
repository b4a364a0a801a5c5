"""What the reports show of one history. It is made as its case ends, so that a run's end is quick."""

from typing import NamedTuple

from conformance.model.history import History
from conformance.model.results import CaseResult
from conformance.model.status import Reader
from conformance.reports.command import for_one_case
from conformance.reports.explanation import Story, explanation
from conformance.reports.picture.drawing import draw


class CaseView(NamedTuple):
    explanation: str = ""
    picture: str = ""  # HTML


def case_view(result: CaseResult, history: History, story: Story, reader: Reader, command: str) -> CaseView:
    """`command` is that of the whole run."""
    return CaseView(explanation(result, story, for_one_case(command, result.id)), draw(result, history, story, reader))
