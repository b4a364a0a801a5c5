"""Which violations of a run show one defect."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from conformance.expected.situation import ORDINARY
from conformance.model.results import CaseResult
from conformance.model.symptom import Symptom, simplest
from conformance.model.verdict import Violation
from conformance.rules.consequences import gravity, root_causes
from conformance.rules.subjects import fit_a_standstill, may_cause, subjects_of


class Breach(NamedTuple):
    case: CaseResult
    violation: Violation
    cause: Violation  # in its case; itself if it follows from no other

    @property
    def symptom(self) -> Symptom:
        return Symptom.of(self.violation)

    @property
    def situation(self) -> frozenset[str]:
        """That of its cause."""
        return frozenset(self.cause.situation or ())

    @property
    def is_first(self) -> bool:
        return self.violation is self.cause


class Group(NamedTuple):
    symptom: Symptom  # the simplest
    breaches: list[Breach]

    @property
    def trigger(self) -> frozenset[str]:
        """What all its situations have in common."""
        return frozenset.intersection(*(each.situation for each in self.breaches))


def grouped(cases: Iterable[CaseResult]) -> list[Group]:
    """One for each defect, the gravest first."""
    groups = grouped_by_rule(cases)
    leaders = list(range(len(groups)))
    # Of two that explain each other, the graver leads.
    for position, group in reversed(list(enumerate(groups))):
        others = (leaders[at] for at, each in enumerate(groups) if leaders[at] != position and _explains(each, group))
        leader = next(others, position)
        leaders = [leader if each == position else each for each in leaders]
    joined = {at: Group(groups[at].symptom, []) for at in leaders}
    for leader, group in zip(leaders, groups, strict=True):
        joined[leader].breaches.extend(group.breaches)
    return list(joined.values())


def grouped_by_rule(cases: Iterable[CaseResult]) -> list[Group]:
    """One for each way in which a rule is broken, the gravest first."""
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
    causes, by_rule = root_causes(case.violations), {each.rule: each for each in case.violations}
    return (Breach(case, each, by_rule[causes[each.rule]]) for each in case.violations)


def _are_alike(first: Symptom, second: Symptom) -> bool:
    """One rule is broken in one way, and something that the situations share may be the cause."""
    is_same_sight = first.seen == second.seen or bool(first.seen & second.seen)
    return (
        first.rule == second.rule and is_same_sight and bool((first.situation or set()) & (second.situation or set()))
    )


def _explains(cause: Group, effect: Group) -> bool:
    """Its defect can break the other's rule, and was at work wherever that broke."""
    if cause.symptom.situation is None or effect.symptom.situation is None:
        return False
    rules, trigger = (cause.symptom.rule, effect.symptom.rule), cause.trigger
    if rules[0] == rules[1] and cause.symptom.seen != effect.symptom.seen:
        return False
    if not may_cause(*rules):
        return fit_a_standstill(rules) and bool(trigger - ORDINARY) and trigger <= effect.trigger
    if "final status" in subjects_of(rules[1]) and rules[0] != rules[1]:  # any field breaks it, so only one write tells
        writes = {(each.case.id, each.violation.entry) for each in cause.breaches}
        return all((each.case.id, each.cause.entry) in writes for each in effect.breaches)
    beside = {each.case.id: each.situation for each in cause.breaches}

    def was_at_work(breach: Breach) -> bool:
        if (there := beside.get(breach.case.id)) is None:
            return trigger <= breach.situation
        # What is worked out from a value does not go wrong a step before that does.
        return not breach.situation < there or bool(subjects_of(rules[0]) & subjects_of(rules[1]))

    return all(map(was_at_work, effect.breaches))
