"""What changed between two runs."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from conformance.model.results import CaseResult, KnownFailure, Report
from conformance.model.verdict import Verdict
from conformance.reports.known_failures import excused_rules
from conformance.rules.consequences import root_causes

_JUDGED = {Verdict.PASS.value, Verdict.FAIL.value}


class Trend(StrEnum):
    REGRESSION = "regression"
    FIX = "fix"
    OTHER = "other"


class Difference(NamedTuple):
    trend: Trend
    case: str
    before: str
    after: str
    rules: list[str]  # newly broken, or no longer broken
    findings: list[str]  # the rules of the findings that these belong to


def differences(before: Report, after: Report) -> list[Difference]:
    old, new = ({case.id: case for case in report.cases} for report in (before, after))
    races = [entry for report in (before, after) for entry in report.known_failures if entry.intermittent]
    names = sorted(old.keys() | new.keys())
    return [each for name in names for each in _of_case(name, old.get(name), new.get(name), races)]


def changed_conditions(before: Report, after: Report) -> Iterator[str]:
    """What besides the operator could explain a difference."""
    aspects = {
        "specification": lambda report: report.specification_version,
        "profile": lambda report: f"{report.operator.name} ({report.profile_digest[:19]})",
        "cluster": lambda report: f"{report.cluster.kind} {report.cluster.kubernetes or ''}".strip(),
        "strictness": lambda report: "strict" if report.strict else "not strict",
    }
    for name, read in aspects.items():
        old, new = map(read, (before, after))
        if old != new:
            yield f"The {name} changed from {old} to {new}."


def _of_case(
    name: str, old: CaseResult | None, new: CaseResult | None, races: list[KnownFailure]
) -> Iterator[Difference]:
    """A failure that stops because its case no longer runs, applies or concludes is no fix."""
    was, now = (case.verdict.value if case else "not run" for case in (old, new))
    broke, breaks = (_causes(case, races) for case in (old, new))
    if added := [rule for rule in breaks if not (old and rule in old.rules)]:
        yield Difference(Trend.REGRESSION, name, was, now, added, sorted({breaks[rule] for rule in added}))
    mended = [rule for rule in broke if not (new and rule in new.rules)]
    if mended and now in _JUDGED:
        yield Difference(Trend.FIX, name, was, now, mended, sorted({broke[rule] for rule in mended}))
    elif was != now and not added and not {was, now} <= _JUDGED:
        yield Difference(Trend.OTHER, name, was, now, [], [])


def _causes(case: CaseResult | None, races: list[KnownFailure]) -> dict[str, str]:
    if case is None:
        return {}
    by_chance = excused_rules(case, races)
    return {rule: cause for rule, cause in root_causes(case.violations).items() if rule not in by_chance}
