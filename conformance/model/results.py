"""What a run found: the content of report.json. The descriptions become the JSON Schema's help text."""

import shlex
from collections import Counter
from contextlib import suppress
from enum import StrEnum
from typing import ClassVar, Literal, Self

from pydantic import Field

from conformance.model.base import Model
from conformance.model.case import CaseInfo
from conformance.model.contract import Policy, Role, Terms
from conformance.model.features import Feature
from conformance.model.settings import ClusterKind
from conformance.model.verdict import Judgement, Level, Verdict

REPORT_VERSION = 1


class Result(StrEnum):
    NONCONFORMANT = "nonconformant"
    INCONCLUSIVE = "inconclusive"
    PARTIAL = "partial"
    CONFORMANT = "conformant"


class Support(StrEnum):
    """What a run showed of a claimed feature."""

    KEPT = "kept"
    BROKEN = "broken"
    UNPROVEN = "unproven"  # some of its cases did not run or failed for another cause, or none applied


class RuleResult(StrEnum):
    """What a run showed of a rule that binds its profile."""

    HELD = "held"
    BROKEN = "broken"
    NOT_EXERCISED = "not-exercised"


class CaseResult(Judgement):
    id: str = Field(description="`name` or `name[variant]`.")
    level: Level
    family: str
    summary: str
    seconds: float
    history: str | None = Field(None, description="A path from the report's folder.")
    known: bool = Field(False, description="It failed, and `--known-failures` lists every rule that it broke.")

    @classmethod
    def of(cls, info: CaseInfo, judgement: Judgement, seconds: float) -> Self:
        facts = {"id": info.id, "level": info.level, "family": info.family, "summary": info.summary}
        return cls.model_validate({**dict(judgement), **facts, "seconds": round(seconds, 2)})

    def as_specified(self) -> Self:
        """As if the user had no rules."""
        return self.model_copy(update=dict(self.by_specification)) if self.by_specification else self

    @property
    def rules(self) -> list[str]:
        """Those that it broke, the headline first."""
        return [violation.rule for violation in self.violations]


class OperatorFacts(Model):
    name: str = Field(description="The name of its profile.")
    title: str
    api_version: str
    kind: str
    method: str = Field(description="How it was installed.")
    version: str | None = None
    identity: str | None = Field(None, description="Its image, or its binary's digest. Absent if it never ran.")
    generated_crd: bool = False
    given_job: list[str] = Field(default=[], description="From `--job`: what was kept of it, and what was not.")
    overrides: dict[str, str] = Field(default={}, description="From `--set`.")
    upgraded_from: dict[str, str] = Field(default={}, description="From `--upgrade-from`.")
    earlier_identity: str | None = Field(None, description="Of that build. Absent if it never ran.")
    departures: list[str] = Field(default=[], description="From the shipped profile for the same kind.")
    shipped_profile: str | None = Field(None, description="The one for the same kind that it is compared with.")


class ClusterFacts(Model):
    kind: ClusterKind
    kubernetes: str | None = Field(None, description="Absent if no cluster ran.")
    own_programs: dict[str, str] = Field(
        default={}, description="From `--control-plane`: each one's version and digest."
    )
    spare_nodes: int = Field(0, description="Those that cases could harm.")
    kueue: str | None = Field(None, description="From `--kueue`: its image, or its binary's digest.")


class Declaration(Model):
    """What the profile says that the operator promises."""

    roles: dict[str, Role]
    terms: Terms
    features: list[Feature]
    policies: dict[str, Policy] = {}


class Relaxation(Model):
    """A key of the profile under which less is asked than could be."""

    UNREAD: ClassVar[str] = "The profile does not read this, so no rule judged it."

    key: str
    meaning: str
    source: str


class Submitter(Model):
    vendor: str | None = None
    product: str | None = None
    contact: str | None = None


class Shard(Model):
    number: int = Field(ge=1)
    of: int = Field(ge=1)

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"


class KnownFailure(Model):
    case: str = Field(description="A case's name or id, or `*`.")
    rules: list[str] = Field(default=[], description="The rules that it may break. Empty: any.")
    finding: bool = Field(False, description="It also covers what follows from breaking these rules.")
    symptom: str | None = Field(None, description="Of its one rule it covers only this, and nothing that follows.")
    intermittent: bool = Field(False, description="It is a race, so a run without it shows nothing.")
    defect: str | None = Field(None, description="From `--known-defects`: what it is, and which releases have it.")

    def __str__(self) -> str:
        names = [self.symptom] if self.symptom else self.rules
        return " ".join(["finding" if self.finding else self.case, *names, *["intermittent"] * self.intermittent])


class RunFinding(Model):
    """One defect, as far as a run can tell it from the others."""

    id: str = Field("", description="Its first symptom. Absent before specification 3.0.")
    rule: str
    level: Level
    message: str = Field(description="From the smallest case.")
    cases: list[str] = Field(description="Those that show it, the smallest first.")
    also_breaks: list[str] = Field(default=[], description="The rules whose breach follows from it.")
    symptoms: list[str] = Field(default=[], description="Between them they cover it, and what follows from it.")
    known: bool = Field(False, description="`--known-failures` covers it in every case.")


class Origin(StrEnum):
    """Where a finding stands against the baseline."""

    UPSTREAM = "upstream"
    RACE = "upstream-race"
    WIDER = "wider-here"
    ONLY_HERE = "only-here"
    NOT_COMPARED = "not-compared"

    @property
    def is_upstream(self) -> bool:
        return self in (Origin.UPSTREAM, Origin.RACE)


class ComparedFinding(Model):
    origin: Origin
    cases: list[str] = Field(default=[], description="Those in which it shows what the baseline does not explain.")


class AbsentFinding(Model):
    """One of the baseline's that a run lacks."""

    id: str
    cases: int = Field(description="How many show it in the baseline.")
    judged: int = Field(description="How many of those the run judged.")
    is_a_race: bool = False


class Recording(Model):
    """What a baseline is of."""

    profile: str
    project: str
    version: str
    specification_version: str
    date: str
    clusters: list[str] = Field(description="Each one's type and Kubernetes version.")

    @property
    def release(self) -> str:
        return f"{self.project} {self.version}"


class BaselineComparison(Model):
    baseline: Recording
    findings: dict[str, ComparedFinding] = Field(description="For each finding of the run, by its id.")
    absent: list[AbsentFinding]


class Report(Model):
    schema_version: int = REPORT_VERSION
    result: Result = Result.INCONCLUSIVE
    reasons: list[str] = Field(default=[], description="Why the result is not better, beyond the verdicts.")
    certifies: bool = False
    obstacles: list[str] = Field(default=[], description="Why the run cannot certify.")
    support: dict[Feature, Support] = Field(default={}, description="For each feature that the profile claims.")
    rules: dict[str, RuleResult] | None = Field(
        None, description="For each rule that binds the profile. Absent if the run did not record what it exercised."
    )
    findings: list[RunFinding] = Field(default=[], description="The failures by cause, the gravest first.")
    baseline: BaselineComparison | None = Field(None, description="Absent if none is shipped for the profile.")
    suite_version: str
    suite_digest: str = Field(description="Of the suite's own code and baselines: tells builds of one version apart.")
    specification_version: str
    profile_digest: str = Field(description="Of profile.yaml.")
    started: str
    seconds: float
    command: str = Field(description="Runs the same again.")
    level: Literal["core", "all"]
    strict: bool
    selection: list[str] = Field(default=[], description="The cases that the run was narrowed to. Empty: all.")
    shard: Shard | None = None
    known_failures: list[KnownFailure] = []
    submitter: Submitter = Submitter()
    operator: OperatorFacts
    cluster: ClusterFacts
    contract: Declaration
    relaxations: list[Relaxation] = Field(default=[], description="Absent before specification 3.0.")
    cases: list[CaseResult]

    def as_specified(self) -> Self:
        """As if the user had no cases and no rules. The result and the certificate follow from this alone."""
        cases = [case.as_specified() for case in self.cases if case.level is not Level.OWN]
        return self.model_copy(update={"cases": cases})

    def option(self, flag: str) -> str | None:
        """Its value in the command."""
        with suppress(ValueError, IndexError):
            words = shlex.split(self.command)
            return words[words.index(flag) + 1]
        return None

    @property
    def timeout_scale(self) -> float:
        with suppress(ValueError):
            return float(self.option("--timeout-scale") or 1)
        return 0

    @property
    def levels(self) -> list[Level]:
        return [Level.CORE, Level.EXTENDED, *([Level.OWN] if self.tally(Level.OWN) else [])]

    def rules_that(self, result: RuleResult) -> list[str]:
        return [rule for rule, each in (self.rules or {}).items() if each is result]

    def judged(self, level: Level | None = None) -> int:
        verdicts = self.tally(level)
        return verdicts[Verdict.PASS] + verdicts[Verdict.FAIL]

    def tally(self, level: Level | None = None) -> Counter[Verdict]:
        return Counter(case.verdict for case in self.cases if level in (None, case.level))
