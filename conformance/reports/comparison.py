"""What changed between two runs."""

from collections.abc import Collection, Iterator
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
    rules: list[str]  # newly broken, or no longer broken; or, for OTHER, broken where the first run did not look
    findings: list[str]  # the rules of the findings that these belong to


def differences(before: Report, after: Report, shared_rules: Collection[str]) -> list[Difference]:
    """`shared_rules` are those by which both runs were judged."""
    old, new = ({case.id: case for case in report.cases} for report in (before, after))
    races = [entry for report in (before, after) for entry in report.known_failures if entry.intermittent]
    names = sorted(old.keys() | new.keys())
    return [each for name in names for each in _of_case(name, old.get(name), new.get(name), races, shared_rules)]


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
    name: str, old: CaseResult | None, new: CaseResult | None, races: list[KnownFailure], shared_rules: Collection[str]
) -> Iterator[Difference]:
    """Only a rule that both runs judged in this case can have regressed or been fixed."""
    was, now = (case.verdict.value if case else "not run" for case in (old, new))
    comparable = shared_rules if {was, now} <= _JUDGED else ()
    broke, breaks = (_causes(case, races) for case in (old, new))
    added, mended = (
        [rule for rule in own if rule not in _broken(other)] for own, other in ((breaks, old), (broke, new))
    )

    def difference(trend: Trend, rules: list[str]) -> Difference:
        return Difference(trend, name, was, now, rules, sorted({(broke | breaks)[rule] for rule in rules}))

    changes = [
        difference(Trend.REGRESSION, [rule for rule in added if rule in comparable]),
        difference(Trend.FIX, [rule for rule in mended if rule in comparable]),
        difference(Trend.OTHER, [rule for rule in added if rule not in comparable]),
    ]
    if found := [each for each in changes if each.rules]:
        yield from found
    elif was != now and (broke or breaks or not {was, now} <= _JUDGED):
        yield difference(Trend.OTHER, [])


def _broken(case: CaseResult | None) -> set[str]:
    """A rule that is advisory in one run and binding in the other is broken all the same."""
    return {each.rule for each in [*case.violations, *case.advisories]} if case else set()


def _causes(case: CaseResult | None, races: list[KnownFailure]) -> dict[str, str]:
    if case is None:
        return {}
    by_chance = excused_rules(case, races)
    return {rule: cause for rule, cause in root_causes(case.violations).items() if rule not in by_chance}
