"""Progress under plain pytest, which shows the cases and their failures itself."""

from pathlib import Path

import pytest

from conformance.model.results import CaseResult, Report
from conformance.model.text import printable
from conformance.reports.progress import Progress, closing_lines


class PytestProgress(Progress):
    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def say(self, text: str) -> None:
        if terminal := self._config.pluginmanager.get_plugin("terminalreporter"):
            terminal.write_line(printable(text))

    def begin(self, cases: int) -> None:
        pass

    def case_ended(self, result: CaseResult, explanation: str) -> None:
        pass

    def end(self, report: Report, folder: Path) -> None:
        self.say("\n".join(["", *closing_lines(report, folder)]))
