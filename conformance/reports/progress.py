"""What a person sees while a run goes on."""

from abc import ABC, abstractmethod
from collections import Counter
from pathlib import Path
from typing import TextIO

from conformance.model.results import CaseResult, Report
from conformance.model.text import counted, printable
from conformance.model.verdict import Verdict

_LABELS = {
    Verdict.PASS: ("PASS", "green"),
    Verdict.FAIL: ("FAIL", "bold red"),
    Verdict.INCONCLUSIVE: ("INCONCLUSIVE", "bold yellow"),
    Verdict.NOT_APPLICABLE: ("N/A ", "dim"),
}


class Progress(ABC):
    @abstractmethod
    def say(self, text: str) -> None: ...

    @abstractmethod
    def begin(self, cases: int) -> None: ...

    @abstractmethod
    def case_ended(self, result: CaseResult, explanation: str) -> None: ...

    @abstractmethod
    def end(self, report: Report, folder: Path) -> None: ...


class TerminalProgress(Progress):
    """A line for each case as it ends, and the failures in full at the end."""

    def __init__(self, stream: TextIO) -> None:
        from rich.console import Console  # workers have no terminal, and need not pay for the import

        self._console = Console(file=stream, markup=False, emoji=False, highlight=False, soft_wrap=True)
        self._total = 0
        self._ended = 0
        self._explanations: list[str] = []

    def say(self, text: str) -> None:
        self._console.print(printable(text))

    def begin(self, cases: int) -> None:
        self._total = cases
        self.say(f"Running {counted(cases, 'case')}")

    def case_ended(self, result: CaseResult, explanation: str) -> None:
        self._ended += 1
        label, style = _LABELS[result.verdict]
        if result.verdict is Verdict.NOT_APPLICABLE:
            note = result.reason or ""
        else:
            note = " · ".join([f"{result.seconds:.1f}s", *(each.rule for each in result.violations[:1])])
        self._console.print(f"{self._ended:>{len(str(self._total))}}/{self._total} ", style="dim", end="")
        self._console.print(label, style=style, end="")
        self.say(f" {result.id} · {note}")
        if result.verdict in (Verdict.FAIL, Verdict.INCONCLUSIVE):
            self._explanations.append(explanation)

    def end(self, report: Report, folder: Path) -> None:
        self.say("".join(f"\n{explanation}\n" for explanation in self._explanations))
        self.say("\n".join(closing_lines(report, folder)))


def closing_lines(report: Report, folder: Path) -> list[str]:
    verdicts = Counter(case.verdict for case in report.cases)
    advisories = Counter(each.rule for case in report.cases for each in case.advisories)
    tally = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict if verdicts[verdict])
    return [
        *(f"Advisory: {rule}, in {counted(cases, 'case')}" for rule, cases in advisories.items()),
        *report.reasons,
        f"{report.operator.name} on {report.cluster.kind}: {report.result.upper()} ({tally}) in {report.seconds:.0f} s",
        f"Reports: {folder}",
    ]
