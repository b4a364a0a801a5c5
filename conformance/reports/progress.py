"""What a person sees while a run goes on."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TextIO

from rich.console import Console
from rich.text import Text

from conformance.model.results import CaseResult, Report, Result
from conformance.model.text import counted, one_line, printable
from conformance.model.verdict import Verdict
from conformance.reports.baseline_text import baseline_lines, origin_in_words
from conformance.reports.case_view import CaseView
from conformance.reports.command import for_one_case
from conformance.reports.finding_text import FINDING_FILE, heading, story_of_finding
from conformance.reports.known_failures import defects_seen, narrower_lines, no_longer_failing
from conformance.reports.run_result import coverage, tally_in_words

_LINES_FOR_FINDINGS = 100
_LINES_AROUND_A_TIMELINE = 5
_SHORTEST_TIMELINE = 4
_MOST_DOUBTS = 3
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
    def end(self, report: Report, case_views: Mapping[str, CaseView], folder: Path) -> None: ...


class TerminalProgress(Progress):
    """A line for each case as it ends, and the findings at the end."""

    def __init__(self, stream: TextIO) -> None:
        self._console = Console(file=stream, markup=False, emoji=False, highlight=False, soft_wrap=True)
        self._total = 0
        self._ended = 0
        self._explanations: dict[str, str] = {}  # one for all the cases that are inconclusive for one reason

    def say(self, text: str) -> None:
        self._console.print(printable(text))

    def begin(self, cases: int) -> None:
        self._total = cases
        self.say(f"Running {counted(cases, 'case')}")

    def case_ended(self, result: CaseResult, explanation: str) -> None:
        self._ended += 1
        label, style = ("KNOWN", "red") if result.known else _LABELS[result.verdict]
        if result.verdict is Verdict.NOT_APPLICABLE:
            note = one_line(result.reason or "")
        else:
            note = " · ".join([f"{result.seconds:.1f}s", *(each.rule for each in result.violations[:1])])
        count = f"{self._ended:>{len(str(self._total))}}/{self._total} "
        # In one call, since the cases' threads print too.
        self._console.print(Text.assemble((count, "dim"), (label, style), printable(f" {result.id} · {note}")))
        if explanation and result.verdict is Verdict.INCONCLUSIVE:
            self._explanations.setdefault(result.reason or result.id, explanation)

    def end(self, report: Report, case_views: Mapping[str, CaseView], folder: Path) -> None:
        self.say("\n".join(finding_lines(report, case_views, folder)))
        doubts = list(self._explanations.values())
        self.say("".join(f"{explanation}\n\n" for explanation in doubts[:_MOST_DOUBTS]).removesuffix("\n"))
        if more := doubts[_MOST_DOUBTS:]:
            self.say(f"summary.md has the {counted(len(more), 'further reason')} for which cases are inconclusive.")
        self.say("\n".join(closing_lines(report, folder)))


def finding_lines(report: Report, case_views: Mapping[str, CaseView], folder: Path) -> Iterator[str]:
    """The more findings there are, the shorter their timelines, so that all fit on two screens."""
    room = _LINES_FOR_FINDINGS // max(sum(not each.known for each in report.findings), 1) - _LINES_AROUND_A_TIMELINE
    for number, finding in enumerate(report.findings, 1):
        yield from ["", one_line(heading(report, number))]
        if finding.known:
            continue
        yield one_line(f"{finding.message} {origin_in_words(report, finding)}".rstrip())
        if room >= _SHORTEST_TIMELINE:
            after = min(room // 6, 5)
            yield from story_of_finding(finding, case_views).lines(min(room - after - 3, 18), after)
            yield f"Run it again: {one_line(for_one_case(report.command, finding.cases[0]))}"
        yield f"For an issue, with the job's YAML and the operator's log: {folder / FINDING_FILE.format(number)}"


def closing_lines(report: Report, folder: Path) -> list[str]:
    advisories = Counter(each.rule for case in report.cases for each in case.advisories)
    earlier = Counter(each.rule for case in report.cases for each in case.of_earlier_build)
    known = sum(case.known for case in report.cases)
    tally = tally_in_words(report) + (f"; {counted(known, 'known failure')}" if known else "")
    cannot_certify = report.obstacles if report.result is Result.CONFORMANT else []
    where = "" if report.cluster.kind == "none" else f" on {report.cluster.kind}"
    return [
        *(f"Advisory: {rule}, in {counted(cases, 'case')}" for rule, cases in advisories.items()),
        *(
            f"Before the upgrade, the earlier build broke {rule}, in {counted(n, 'case')}."
            for rule, n in earlier.items()
        ),
        *map(one_line, [*baseline_lines(report), *defects_seen(report)]),
        *(f"Known failure: {each}. Strike it from the list." for each in no_longer_failing(report)),
        *(
            line
            for wide, narrow in narrower_lines(report).items()
            for line in [f"`{wide}` would also excuse another defect. Put this in its place:", *narrow]
        ),
        *map(one_line, report.reasons),
        *coverage(report),
        *(f"This run cannot certify. {each}" for each in cannot_certify),
        f"{report.operator.name}{where}: {report.result.upper()} ({tally}) in {report.seconds:.0f} s",
        f"Reports: {folder / 'report.html'}",
    ]


def print_lines(lines: Iterable[str]) -> None:
    """Foreign text cannot begin a line of its own, which a CI system might take for a command."""
    for line in lines:
        print(one_line(line))
