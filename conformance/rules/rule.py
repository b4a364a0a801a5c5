"""What a rule is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from conformance.expected.duties import missed
from conformance.expected.final_duties import FINAL_DUTIES
from conformance.expected.ledger import Ledger
from conformance.expected.status_duties import STATUS_DUTIES
from conformance.expected.trace import JobTrace
from conformance.model.contract import Contract
from conformance.model.features import Feature
from conformance.model.history import DENIALS, Goal
from conformance.model.verdict import Level
from conformance.rules.snapshot import Snapshot
from conformance.rules.sources import Source

ANYWHERE: frozenset[str] = frozenset()  # `seen` alone tells the defect


class Finding(NamedTuple):
    at: int
    message: str
    seen: tuple[str, ...] = ()  # what is wrong, for a rule that two defects could break in one situation
    told_by: frozenset[str] | None = None  # the situation's words that count, where races decide on the others


class Broken(NamedTuple):
    message: str


class Undecided(NamedTuple):
    reason: str


Findings = Iterator[Finding]
Remarks = Iterator[Broken | Undecided]
SnapshotCheck = Callable[[Snapshot], Remarks]
Subject = JobTrace | Ledger
_S = TypeVar("_S", JobTrace, Ledger)
Check = Callable[[_S], Findings]


@dataclass(frozen=True)
class Rule:
    id: str
    level: Level
    family: str
    statement: str
    reason: str
    features: tuple[Feature, ...]  # an extended rule binds a profile that claims any of these
    check: Callable[[Subject], Findings]  # finds nothing in the kind of subject that it is not about
    is_exercised_by: Callable[[Subject], object]  # the rule's situation came about
    source: Source | None = None  # every shipped MUST has one
    snapshot_check: SnapshotCheck | None = None  # what one look at a job decides of it
    snapshot_check_suits_any_policy: bool = False  # also one that the profile does not know
    advises_others: bool = False  # it is advisory for a profile that claims none of its features
    holds_under_any_settings: bool = False  # no setting of a job that the profile does not know can excuse a breach

    def level_for(self, contract: Contract) -> Level | None:
        """None if it does not judge such an operator."""
        if not self.features or not contract.features.isdisjoint(self.features):
            return self.level
        return Level.ADVISORY if self.advises_others else None


def rule_from(
    check: Check[_S],
    about: type[_S],
    level: Level,
    family: str,
    statement: str,
    reason: str,
    binds: tuple[Feature, ...],
    source: Source | None = None,
    when: Callable[[_S], object] = lambda _: True,
) -> Rule:
    def check_any(subject: Subject) -> Findings:
        return check(subject) if isinstance(subject, about) else iter(())

    def is_exercised_by(subject: Subject) -> object:
        return isinstance(subject, about) and when(subject)

    return Rule(_id_of(check), level, family, statement, reason, binds, check_any, is_exercised_by, source)


@dataclass
class Family:
    title: str
    meaning: str
    rules: list[Rule] = field(default_factory=list)

    def rule(
        self,
        statement: str,
        *,
        reason: str,
        when: Callable[[JobTrace], object],
        source: Source | None = None,
        binds: tuple[Feature, ...] = (),
        advisory: bool = False,
        advises_others: bool = False,
        any_settings: bool = False,
    ) -> Callable[[Check[JobTrace]], Check[JobTrace]]:
        """Register a check of a job. Its function's name, with dashes, is the rule's id and must never change.

        `when` is the situation in which it can be broken: without that it has not held.
        """
        return self._registrar(JobTrace, statement, reason, when, source, binds, advisory, advises_others, any_settings)

    def ledger_rule(
        self,
        statement: str,
        *,
        reason: str,
        when: Callable[[Ledger], object],
        source: Source,
        binds: tuple[Feature, ...],
    ) -> Callable[[Check[Ledger]], Check[Ledger]]:
        """The same for a check of a work ledger."""
        return self._registrar(Ledger, statement, reason, when, source, binds, advisory=False)

    def snapshot_form(self, of: Check[JobTrace], *, any_policy: bool = False) -> Callable[[SnapshotCheck], None]:
        """Register what `audit` can decide of a rule of this family."""

        def register(check: SnapshotCheck) -> None:
            at = [rule.id for rule in self.rules].index(_id_of(of))
            self.rules[at] = replace(self.rules[at], snapshot_check=check, snapshot_check_suits_any_policy=any_policy)

        return register

    def also_for_snapshots(self, check: Check[JobTrace]) -> Check[JobTrace]:
        """For a rule about the status alone, which holds between any two versions."""
        self.snapshot_form(check, any_policy=True)(lambda job: as_remarks(check(job.history)))
        return check

    def also_for_pods_of_snapshots(self, check: Check[JobTrace]) -> Check[JobTrace]:
        """For a rule about each replica's pods, whatever the status says."""
        self.snapshot_form(check)(
            lambda job: as_remarks(check(job.history)) if job.pods_of else iter([pods_are_missing(job)])
        )
        return check

    def _registrar(
        self,
        about: type[_S],
        statement: str,
        reason: str,
        when: Callable[[_S], object],
        source: Source | None,
        binds: tuple[Feature, ...],
        advisory: bool,
        advises_others: bool = False,
        any_settings: bool = False,
    ) -> Callable[[Check[_S]], Check[_S]]:
        level = Level.ADVISORY if advisory else Level.EXTENDED if binds else Level.CORE

        def register(check: Check[_S]) -> Check[_S]:
            rule = rule_from(check, about, level, self.title, statement, reason, binds, source, when)
            self.rules.append(replace(rule, advises_others=advises_others, holds_under_any_settings=any_settings))
            return check

        return register


def _id_of(check: Check[_S]) -> str:
    return check.__name__.replace("_", "-")


def as_remarks(findings: Findings) -> Remarks:
    return (Broken(finding.message) for finding in findings)


def overdue(job: JobTrace, *goals: Goal) -> Findings:
    """Where the job owed one of these, and the history proves that the operator withheld it."""
    for goal in goals:
        for moment, message in missed(job, goal):
            if goal in FINAL_DUTIES and moment.version:  # a finished job's fault is in its last version
                yield Finding(moment.version.at, message)
            elif goal in STATUS_DUTIES and moment.expected.pods_allowed is not None:
                # A denied pod stops a status wherever it happened to be.
                yield Finding(moment.at, message, told_by=frozenset(each.value for each in DENIALS))
            else:
                yield Finding(moment.at, message)


def pods_are_missing(job: Snapshot) -> Undecided:
    if not job.pods:
        return Undecided("The job's pods are not there.")
    if not job.spec.indexed:
        return Undecided("The job's pods do not stand for one replica each.")
    return Undecided("Some of the job's pods are gone, were evicted, or may have been retried.")


def lacking(job: Snapshot, goal: Goal) -> Remarks:
    """For a duty of the final status, which a finished job has had the time to meet."""
    if problem := FINAL_DUTIES[goal](job.history.now):
        yield Broken(problem)
