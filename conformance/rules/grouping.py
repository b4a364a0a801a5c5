"""Which violations of a run show one defect."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from conformance.expected.situation import ORDINARY, SECOND_JOB
from conformance.model.results import CaseResult
from conformance.model.symptom import Symptom, simplest
from conformance.model.verdict import Violation
from conformance.rules.consequences import gravity, root_causes
from conformance.rules.subjects import SINGLE_FIELDS, fit_a_standstill, may_cause, subjects_of

# To the code that has a defect, these may be the same.
_KINDS = {"remove-pod": "loss", "support-success": "success", "support-failure": "failure"}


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
        return _in_full(self.cause).situation or frozenset()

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
    names = {_in_full(each.violation): each.symptom for each in breaches if each.is_first}
    roots = sorted(simplest(names), key=lambda each: weights[each.rule])
    leaders = {root: root for root in roots}
    for position, root in enumerate(roots):
        joined = {leaders[each] for each in roots[:position] if _are_alike(each, root)} | {root}
        leader = min(joined, key=roots.index)
        leaders = {each: leader if led_by in joined else led_by for each, led_by in leaders.items()}
    groups = {leader: Group(names[leader], []) for leader in leaders.values()}
    for breach in breaches:
        root = next(each for each in roots if each.covers(_in_full(breach.cause)))
        groups[leaders[root]].breaches.append(breach)
    return list(groups.values())


def _in_full(violation: Violation) -> Symptom:
    """With the words that its symptom leaves out, unless it can come about anywhere."""
    return Symptom.of(violation.model_copy(update={"told_by": None}) if violation.told_by else violation)


def _breaches(case: CaseResult) -> Iterator[Breach]:
    causes, by_rule = root_causes(case.violations), {each.rule: each for each in case.violations}
    return (Breach(case, each, by_rule[causes[each.rule]]) for each in case.violations)


def _are_alike(first: Symptom, second: Symptom) -> bool:
    """One rule is broken in one way, and something that the situations share may be the cause."""
    if first.rule != second.rule or not _look_alike(first, second):
        return False
    one, other = ({_KINDS.get(word, word) for word in each.situation or ()} for each in (first, second))
    shared = one & other if ("finished" in one) == ("finished" in other) else (one & other) - ORDINARY
    return bool(subjects_of(first.rule) & SINGLE_FIELDS or shared)


def _look_alike(first: Symptom, second: Symptom) -> bool:
    return first.seen == second.seen or bool(first.seen & second.seen)


def _explains(cause: Group, effect: Group) -> bool:
    """Its defect can break the other's rule, and was at work wherever that broke."""
    first, second, trigger = cause.symptom, effect.symptom, cause.trigger
    if first.situation is None or second.situation is None:
        return False
    if first.rule == second.rule:
        return _look_alike(first, second) and trigger <= effect.trigger
    if SECOND_JOB in effect.trigger and (SECOND_JOB in trigger or "owner" in subjects_of(first.rule)):
        return True  # it takes another job's pods for its own, and what follows depends on how those end
    if not may_cause(first.rule, second.rule):
        return fit_a_standstill([first.rule, second.rule]) and bool(trigger - ORDINARY) and trigger <= effect.trigger
    if "final status" in subjects_of(second.rule):  # any field breaks it, so only the same write tells
        writes = {(each.case.id, each.violation.entry) for each in cause.breaches}
        return all((each.case.id, each.cause.entry) in writes for each in effect.breaches)
    has_its_subject = bool(subjects_of(first.rule) & subjects_of(second.rule))
    if has_its_subject and trigger & effect.trigger - ORDINARY:
        return True
    # A race's `any` does not mean that it is always at work.
    is_a_race = any(each.cause.told_by == [] for each in cause.breaches)
    beside = {each.case.id: each.situation for each in cause.breaches}
    has_met = any(each.case.id in beside for each in effect.breaches)

    def was_at_work(breach: Breach) -> bool:
        if (there := beside.get(breach.case.id)) is None:
            if not trigger and first.rule in breach.case.exercised and first.rule not in breach.case.rules:
                return False  # it comes and goes, and did not come here
            is_like_those_beside = has_met and bool(trigger & breach.situation - ORDINARY)
            return (trigger <= breach.situation and not is_a_race) or is_like_those_beside
        return has_its_subject or not breach.situation < there  # an effect does not come a step before its cause

    return all(map(was_at_work, effect.breaches))
