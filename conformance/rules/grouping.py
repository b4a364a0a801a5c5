"""Which violations of a run show one defect."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from conformance.model.results import CaseResult
from conformance.model.symptom import Symptom, simplest
from conformance.model.verdict import Violation
from conformance.rules.consequences import gravity, likely_causes


class Breach(NamedTuple):
    case: CaseResult
    violation: Violation
    cause: Violation  # in its case; itself if it follows from no other

    @property
    def symptom(self) -> Symptom:
        return Symptom.of(self.violation)

    @property
    def is_first(self) -> bool:
        return self.violation is self.cause


class Group(NamedTuple):
    symptom: Symptom  # the simplest
    breaches: list[Breach]


def grouped(cases: Iterable[CaseResult]) -> list[Group]:
    """The gravest first."""
    breaches = [each for case in cases for each in _breaches(case)]
    weights = {each.violation.rule: gravity(each.violation) for each in breaches}
    roots = sorted(simplest(each.symptom for each in breaches if each.is_first), key=lambda each: weights[each.rule])
    leaders = {root: root for root in roots}
    for position, root in enumerate(roots):
        joined = {leaders[each] for each in roots[:position] if _are_alike(each, root)} | {root}
        leader = min(joined, key=roots.index)
        leaders = {each: leader if led_by in joined else led_by for each, led_by in leaders.items()}
    groups = {leader: Group(leader, []) for leader in leaders.values()}
    for breach in breaches:
        root = next(each for each in roots if each.covers(Symptom.of(breach.cause)))
        groups[leaders[root]].breaches.append(breach)
    return list(groups.values())


def _breaches(case: CaseResult) -> Iterator[Breach]:
    causes, by_rule = likely_causes(case.violations), {each.rule: each for each in case.violations}
    return (Breach(case, each, by_rule[causes[each.rule]]) for each in case.violations)


def _are_alike(first: Symptom, second: Symptom) -> bool:
    """One rule is broken in one way, and something that the situations share may be the cause."""
    is_same_sight = first.seen == second.seen or bool(first.seen & second.seen)
    return (
        first.rule == second.rule and is_same_sight and bool((first.situation or set()) & (second.situation or set()))
    )
