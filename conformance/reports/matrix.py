"""Several runs side by side: a column for each, and a row for each case."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from conformance.model.results import CaseResult, Report
from conformance.model.text import counted
from conformance.model.verdict import Verdict
from conformance.reports.markdown import table
from conformance.reports.markup import render
from conformance.reports.page import URGENCY
from conformance.reports.run_result import standing, tally_in_words
from conformance.reports.summary import SIGNS
from conformance.rules.catalogue import RULES

_CELLS = {Verdict.PASS: "✅", Verdict.FAIL: "❌", Verdict.INCONCLUSIVE: "❓", Verdict.NOT_APPLICABLE: "n/a"}


class Column(NamedTuple):
    report: Report
    source: str  # what the user called the run
    page: str | None  # a relative address of its report.html


class Row(NamedTuple):
    case: CaseResult  # from any run that has it
    cells: list[CaseResult | None]

    @property
    def is_troubled(self) -> bool:
        return any(cell and cell.verdict in (Verdict.FAIL, Verdict.INCONCLUSIVE) for cell in self.cells)


def matrix_html(columns: Sequence[Column]) -> str:
    families: dict[str, list[Row]] = {}
    for row in _rows(columns):
        families.setdefault(row.case.family, []).append(row)
    labelled = list(zip(_labels(columns), columns, strict=True))
    return render("matrix.html", columns=labelled, families=families, findings=_findings(columns), verdicts=URGENCY)


def matrix_markdown(columns: Sequence[Column]) -> str:
    labels, rows = _labels(columns), _rows(columns)

    def cases(wanted: list[Row]) -> str:
        lines = ([row.case.id, row.case.level, *((c and _CELLS[c.verdict]) or "" for c in row.cells)] for row in wanted)
        return table(["case", "level", *labels], lines)

    runs = (
        [label, f"{SIGNS[report.result]} {standing(report)}", tally_in_words(report)]
        for label, (report, *_) in zip(labels, columns, strict=True)
    )
    troubled, calm = ([row for row in rows if row.is_troubled is wanted] for wanted in (True, False))
    sections = ["## Job conformance matrix", table(["run", "result", "cases"], runs)]
    if findings := _findings(columns):
        lines = (
            [rule, *(counted(cases, "case") if cases else "" for cases in cells)] for rule, cells in findings.items()
        )
        sections += ["### Findings", table(["rule", *labels], lines)]
    if troubled:
        sections += ["### Cases that failed or were inconclusive", cases(troubled)]
    if calm:
        sections += [f"<details><summary>Cases that no run failed: {len(calm)}</summary>", cases(calm), "</details>"]
    return "\n\n".join([*sections, "✅ pass · ❌ fail · ❓ inconclusive · n/a not applicable · blank: not run"]) + "\n"


def _findings(columns: Sequence[Column]) -> dict[str, list[int]]:
    """For each rule, the number of cases that show its finding in each run."""
    runs = [{each.rule: len(each.cases) for each in column.report.findings} for column in columns]
    rules = [
        rule
        for rule in [*RULES, *sorted({r for run in runs for r in run} - RULES.keys())]
        if any(rule in run for run in runs)
    ]
    return {rule: [run.get(rule, 0) for run in runs] for rule in rules}


def _labels(columns: Sequence[Column]) -> list[str]:
    labels = [
        " ".join(filter(None, [report.operator.name, report.cluster.kubernetes and f"on {report.cluster.kubernetes}"]))
        for report, *_ in columns
    ]
    uses = Counter(labels)
    return [label if uses[label] == 1 else f"{label} ({c.source})" for label, c in zip(labels, columns, strict=True)]


def _rows(columns: Sequence[Column]) -> list[Row]:
    runs = [{case.id: case for case in column.report.cases} for column in columns]
    cases = {case_id: case for run in runs for case_id, case in run.items()}
    ordered = sorted(cases.values(), key=lambda case: (case.family, case.id))
    return [Row(case, [run.get(case.id) for run in runs]) for case in ordered]
