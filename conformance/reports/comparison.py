"""What changed between two runs."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from conformance.model.results import CaseResult, Report
from conformance.model.verdict import Verdict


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


def differences(before: Report, after: Report) -> list[Difference]:
    old, new = ({case.id: case for case in report.cases} for report in (before, after))
    return [each for name in sorted(old.keys() | new.keys()) for each in _of_case(name, old.get(name), new.get(name))]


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


def _of_case(name: str, old: CaseResult | None, new: CaseResult | None) -> Iterator[Difference]:
    """A failure that stops because its case no longer runs, applies or concludes is no fix."""
    was, now = (case.verdict.value if case else "not run" for case in (old, new))
    broke, breaks = (case.rules if case else [] for case in (old, new))
    if added := [rule for rule in breaks if rule not in broke]:
        yield Difference(Trend.REGRESSION, name, was, now, added)
    mended = [rule for rule in broke if rule not in breaks]
    if mended and now in (Verdict.PASS, Verdict.FAIL):
        yield Difference(Trend.FIX, name, was, now, mended)
    elif was != now and not added:
        yield Difference(Trend.OTHER, name, was, now, [])
