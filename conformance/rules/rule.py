"""What a rule is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from conformance.model.features import Feature
from conformance.model.history import Expectation, Goal
from conformance.model.verdict import Level
from conformance.rules.trace import JobTrace


class Finding(NamedTuple):
    at: int
    message: str


Findings = Iterator[Finding]
Check = Callable[[JobTrace], Findings]


@dataclass(frozen=True)
class Rule:
    id: str
    level: Level
    family: str
    statement: str
    reason: str
    features: tuple[Feature, ...]  # an extended rule binds a profile that claims any of these
    check: Check


@dataclass
class Family:
    title: str
    meaning: str
    rules: list[Rule] = field(default_factory=list)

    def rule(
        self, statement: str, *, reason: str, binds: tuple[Feature, ...] = (), advisory: bool = False
    ) -> Callable[[Check], Check]:
        """Register a check. Its function's name, with dashes, is the rule's id and must never change."""
        level = Level.ADVISORY if advisory else Level.EXTENDED if binds else Level.CORE

        def register(check: Check) -> Check:
            rule_id = check.__name__.replace("_", "-")
            self.rules.append(Rule(rule_id, level, self.title, statement, reason, binds, check))
            return check

        return register


def missed(job: JobTrace, goal: Goal) -> Iterator[tuple[int, Expectation]]:
    """Where the goal fell due and was not reached."""
    return ((at, expectation) for at, expectation in job.unmet if expectation.goal is goal)
