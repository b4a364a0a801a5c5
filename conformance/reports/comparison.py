"""What changed between two runs."""

from collections.abc import Collection, Iterator
from enum import StrEnum
from typing import NamedTuple

from conformance.model.results import KnownFailure, Report
from conformance.model.symptom import Symptom, simplest
from conformance.model.verdict import Verdict
from conformance.reports.known_failures import excused_rules
from conformance.rules.grouping import grouped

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
    findings: list[str]  # the ids of the findings that these belong to


class _Run:
    def __init__(self, report: Report, races: list[KnownFailure]) -> None:
        self.cases = {case.id: case for case in report.cases}
        self.symptoms = simplest(Symptom.of(each) for case in report.cases for each in case.violations)
        self.findings: dict[str, dict[str, str]] = {}  # by case and rule, without what is known to come by chance
        for group in grouped(report.cases):
            for case, violation, _ in group.breaches:
                if violation.rule not in excused_rules(case, races):
                    self.findings.setdefault(case.id, {})[violation.rule] = str(group.symptom)

    def verdict(self, name: str) -> str:
        return self.cases[name].verdict.value if name in self.cases else "not run"

    def breaks_otherwise(self, name: str, other: "_Run") -> list[str]:
        """The rules that this case keeps in the other run, or breaks there only by another defect."""
        case = other.cases.get(name)
        # A rule that is advisory in one run and binding in the other is broken all the same.
        there = {each.rule: Symptom.of(each) for each in [*case.violations, *case.advisories]} if case else {}
        here = [Symptom.of(each) for each in self.cases[name].violations] if name in self.findings else []

        def is_shown(symptom: Symptom, in_that_case: Symptom) -> bool:
            """A race can bring a violation some steps sooner or later."""
            is_sooner = symptom.seen == in_that_case.seen and symptom.covers(in_that_case)
            return is_sooner or has_alike(symptom, [in_that_case, *other.symptoms])

        return [
            each.rule
            for each in here
            if each.rule in self.findings[name] and not (each.rule in there and is_shown(each, there[each.rule]))
        ]


def has_alike(symptom: Symptom, others: Collection[Symptom]) -> bool:
    """A run of an earlier specification tells only rules apart."""
    return symptom.is_among(others) or (symptom.situation is None and any(map(symptom.covers, others)))


def differences(before: Report, after: Report, shared_rules: Collection[str]) -> list[Difference]:
    """`shared_rules` are those by which both runs were judged."""
    races = [entry for report in (before, after) for entry in report.known_failures if entry.intermittent]
    old, new = _Run(before, races), _Run(after, races)
    return [each for name in sorted(old.cases.keys() | new.cases) for each in _of_case(name, old, new, shared_rules)]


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


def _of_case(name: str, old: _Run, new: _Run, shared_rules: Collection[str]) -> Iterator[Difference]:
    """Only a rule that both runs judged in this case can have regressed or been fixed."""
    was, now = old.verdict(name), new.verdict(name)
    comparable = shared_rules if {was, now} <= _JUDGED else ()
    added, mended = new.breaks_otherwise(name, old), old.breaks_otherwise(name, new)

    def difference(trend: Trend, run: _Run, rules: list[str]) -> Difference:
        return Difference(trend, name, was, now, rules, sorted({run.findings[name][rule] for rule in rules}))

    changes = [
        difference(Trend.REGRESSION, new, [rule for rule in added if rule in comparable]),
        difference(Trend.FIX, old, [rule for rule in mended if rule in comparable]),
        difference(Trend.OTHER, new, [rule for rule in added if rule not in comparable]),
    ]
    if found := [each for each in changes if each.rules]:
        yield from found
    elif was != now and (name in old.findings or name in new.findings or not {was, now} <= _JUDGED):
        yield difference(Trend.OTHER, new, [])
