"""What judging a history yields."""

from enum import StrEnum

from conformance.model.base import Model


class Level(StrEnum):
    CORE = "core"
    EXTENDED = "extended"
    ADVISORY = "advisory"
    OWN = "own"  # a user's case or rule, which is no part of the specification


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    NOT_APPLICABLE = "not-applicable"


class Violation(Model):
    rule: str
    level: Level
    message: str
    entry: int  # the history entry that shows it, counted from 0 after the header
    seen: list[str] = []  # what was wrong, where the rule is about several things
    situation: list[str] | None = None  # of the job at that entry; absent before specification 3.0
    told_by: list[str] | None = None  # the only words of that which its symptom has, where races decide on the others


class Judgement(Model):
    verdict: Verdict
    violations: list[Violation] = []  # the headline first
    advisories: list[Violation] = []
    of_earlier_build: list[Violation] = []  # before an upgrade. They do not count against the build under test
    reason: str | None = None  # why the case is inconclusive or not applicable
    left_out: bool = False  # not applicable only for want of a permission
    matched: dict[str, bool] = {}  # by key of the profile: it was due to read something here, and whether it did
    exercised: list[str] = []  # the rules whose situation came about
    reached: list[str] = []  # each step that was taken, with the state in which it found the job
    by_specification: "Judgement | None" = None  # without the user's own rules, where they made a difference
