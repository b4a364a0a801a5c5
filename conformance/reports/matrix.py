"""Several runs side by side: a column for each, and a row for each finding and each case."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple
from urllib.parse import quote

from conformance.model.results import CaseResult, Report, RunFinding
from conformance.model.verdict import Verdict
from conformance.reports.facts import subject
from conformance.reports.markdown import table
from conformance.reports.markup import render
from conformance.reports.matrix_findings import finding_rows, legend
from conformance.reports.page import URGENCY, anchor, findings_by_case
from conformance.reports.run_result import standing, tally_in_words
from conformance.reports.summary import SIGNS

_CELLS = {Verdict.PASS: "✅", Verdict.FAIL: "❌", Verdict.INCONCLUSIVE: "❓", Verdict.NOT_APPLICABLE: "n/a"}
_MOST_COLUMNS_ON_PAPER = 6


class Column(NamedTuple):
    report: Report
    source: str  # what the user called the run
    page: str | None  # a relative address of its report.html
    anchors: Collection[str]  # of the findings in that page

    def link_to(self, finding: RunFinding) -> str:
        """The page of an earlier release has only the finding's cases."""
        return f"{self.page}#{quote(anchor(finding) if anchor(finding) in self.anchors else finding.cases[0])}"


class Row(NamedTuple):
    case: CaseResult  # from any run that has it
    cells: list[CaseResult | None]
    findings: list[str]  # the ids of those that it shows, in any run

    @property
    def is_troubled(self) -> bool:
        return any(cell and cell.verdict in (Verdict.FAIL, Verdict.INCONCLUSIVE) for cell in self.cells)


def matrix_html(columns: Sequence[Column]) -> str:
    families: dict[str, list[Row]] = {}
    for row in _rows(columns):
        families.setdefault(row.case.family, []).append(row)
    findings = finding_rows([column.report for column in columns])
    return render(
        "matrix.html",
        columns=columns,
        labels=_labels(columns),
        short_labels=_short_labels(columns),
        fits_on_paper=len(columns) <= _MOST_COLUMNS_ON_PAPER,
        families=families,
        findings=findings,
        legend=legend(findings),
        anchor=anchor,
        verdicts=URGENCY,
        levels=max((column.report.levels for column in columns), key=len),
    )


def matrix_markdown(columns: Sequence[Column]) -> str:
    labels, rows = _labels(columns), _rows(columns)

    def cases(wanted: list[Row]) -> str:
        lines = (
            [row.case.id, row.case.level, *(_CELLS[cell.verdict] if cell else "not run" for cell in row.cells)]
            for row in wanted
        )
        return table(["case", "level", *labels], lines)

    runs = (
        [label, f"{SIGNS[report.result]} {standing(report)}", tally_in_words(report)]
        for label, (report, *_) in zip(labels, columns, strict=True)
    )
    troubled, calm = ([row for row in rows if row.is_troubled is wanted] for wanted in (True, False))
    sections = ["## Job conformance matrix", table(["run", "result", "cases"], runs)]
    if findings := finding_rows([column.report for column in columns]):
        sections += ["### Findings", table(["finding", *labels], ([row.finding.id, *row.cells] for row in findings))]
        sections += [f"*{absence}*: {meaning}." for absence, meaning in legend(findings).items()]
    if troubled:
        sections += ["### Cases that failed or were inconclusive", cases(troubled)]
    if calm:
        sections += [f"<details><summary>Cases that no run failed: {len(calm)}</summary>", cases(calm), "</details>"]
    return "\n\n".join([*sections, "✅ pass · ❌ fail · ❓ inconclusive · n/a not applicable"]) + "\n"


def _labels(columns: Sequence[Column]) -> list[str]:
    labels = [subject(report, report.operator.name) for report, *_ in columns]
    uses = Counter(labels)
    return [label if uses[label] == 1 else f"{label} ({c.source})" for label, c in zip(labels, columns, strict=True)]


def _short_labels(columns: Sequence[Column]) -> list[str]:
    """For where each cell names its run: the operators' names, or else the folders', if those tell the runs apart."""
    choices = ([column.report.operator.name for column in columns], [column.source for column in columns])
    return next((names for names in choices if len(set(names)) == len(columns)), _labels(columns))


def _rows(columns: Sequence[Column]) -> list[Row]:
    runs = [{case.id: case for case in column.report.cases} for column in columns]
    cases = {case_id: case for run in runs for case_id, case in run.items()}
    ordered = sorted(cases.values(), key=lambda case: (case.family, case.id))
    shown = [findings_by_case(column.report) for column in columns]

    def findings_in(case_id: str) -> list[str]:
        return sorted({finding.id for run in shown for finding in run.get(case_id, [])})

    return [Row(case, [run.get(case.id) for run in runs], findings_in(case.id)) for case in ordered]
