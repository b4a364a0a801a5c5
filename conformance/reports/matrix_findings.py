"""The findings of several runs, and what each run shows of each."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from conformance.model.results import Report, RuleResult, RunFinding
from conformance.model.symptom import Symptom, simplest
from conformance.model.text import counted
from conformance.model.verdict import Verdict
from conformance.reports.scope import has_exercised
from conformance.rules.catalogue import RULES

_POSITIONS = {rule: position for position, rule in enumerate(RULES)}


class Absence(StrEnum):
    """Why a run lacks a finding that another has."""

    HELD = "held"
    HELD_ELSEWHERE = "held in other cases"
    BROKEN_OTHERWISE = "broken otherwise"
    NOT_TESTED = "not tested"
    NOT_RECORDED = "not recorded"


MEANINGS = {
    Absence.HELD: "no case broke the rule, and one of the finding's cases exercised it",
    Absence.HELD_ELSEWHERE: "no case broke the rule, but none of the finding's cases exercised it",
    Absence.BROKEN_OTHERWISE: "the rule was broken, in another finding or as an advisory",
    Absence.NOT_TESTED: "the finding's cases were not run, did not apply or did not exercise the rule",
    Absence.NOT_RECORDED: "no case broke the rule, and the run is too old to say whether one exercised it",
}


class FindingCell(NamedTuple):
    finding: RunFinding | None = None
    absence: Absence | None = None

    def __str__(self) -> str:
        return counted(len(self.finding.cases), "case") if self.finding else str(self.absence)


class FindingRow(NamedTuple):
    finding: RunFinding  # from the first run that has it
    statement: str
    cells: list[FindingCell]


def finding_rows(reports: Sequence[Report]) -> list[FindingRow]:
    """In the order of the specification."""
    examples = {finding.id: finding for report in reversed(reports) for finding in report.findings}
    names = _simplest_ids(examples)
    runs = [{names[finding.id]: finding for finding in report.findings} for report in reports]
    examples = {name: examples[name] for name in names.values()}
    rows = []
    for example in sorted(examples.values(), key=lambda each: (_POSITIONS.get(each.rule, len(RULES)), each.id)):
        own = [run.get(example.id) for run in runs]
        cases = {case for finding in own if finding for case in finding.cases}
        cells = [
            FindingCell(finding) if finding else FindingCell(absence=_absence(report, example.rule, cases))
            for report, finding in zip(reports, own, strict=True)
        ]
        rows.append(FindingRow(example, RULES[example.rule].statement if example.rule in RULES else "", cells))
    return rows


def _simplest_ids(findings: Mapping[str, RunFinding]) -> dict[str, str]:
    """A run of fewer cases gives a finding a longer id. One of an old run has only its rule and its cases to go by."""
    symptoms = {name: Symptom.parse(name) for name in findings}
    told = [name for name, each in symptoms.items() if each.situation is not None]
    roots = simplest(symptoms[name] for name in told)
    names = {name: str(next(root for root in roots if root.covers(symptoms[name]))) for name in told}
    for name in findings.keys() - told:
        old = findings[name]
        alike = (each for each in told if findings[each].rule == old.rule and old.cases[0] in findings[each].cases)
        names[name] = names.get(next(alike, name), name)
    return names


def legend(rows: Sequence[FindingRow]) -> dict[Absence, str]:
    used = {cell.absence for row in rows for cell in row.cells}
    return {absence: meaning for absence, meaning in MEANINGS.items() if absence in used}


def _absence(report: Report, rule: str, case_ids: Collection[str]) -> Absence:
    if any(each.rule == rule for case in report.cases for each in [*case.violations, *case.advisories]):
        return Absence.BROKEN_OTHERWISE
    same_cases = [case for case in report.cases if case.id in case_ids]
    if report.rules is None:
        was_judged = any(case.verdict in (Verdict.PASS, Verdict.FAIL) for case in same_cases)
        return Absence.NOT_RECORDED if was_judged else Absence.NOT_TESTED
    if any(has_exercised(case, rule) for case in same_cases):
        return Absence.HELD
    return Absence.HELD_ELSEWHERE if report.rules.get(rule) is RuleResult.HELD else Absence.NOT_TESTED
