"""What a run found: the content of report.json."""

from enum import StrEnum
from typing import Literal, Self

from conformance.model.base import Model
from conformance.model.case import CaseInfo
from conformance.model.contract import Role, Terms
from conformance.model.features import Feature
from conformance.model.settings import ClusterKind
from conformance.model.verdict import Judgement, Level

REPORT_VERSION = 1


class Result(StrEnum):
    NONCONFORMANT = "nonconformant"
    INCONCLUSIVE = "inconclusive"
    PARTIAL = "partial"
    CONFORMANT = "conformant"


class CaseResult(Judgement):
    id: str
    level: Level
    family: str
    summary: str
    seconds: float
    history: str | None = None  # a path from the report's folder

    @classmethod
    def of(cls, info: CaseInfo, judgement: Judgement, seconds: float) -> Self:
        facts = {"id": info.id, "level": info.level, "family": info.family, "summary": info.summary}
        return cls.model_validate({**dict(judgement), **facts, "seconds": round(seconds, 2)})


class OperatorFacts(Model):
    name: str
    title: str
    api_version: str
    kind: str
    method: str  # how it was installed
    identity: str | None = None  # its image or its binary's digest; None if it never ran
    generated_crd: bool = False
    overrides: dict[str, str] = {}
    departures: list[str] = []  # from the shipped profile for the same kind


class ClusterFacts(Model):
    kind: ClusterKind
    kubernetes: str | None = None  # None if it never ran


class Declaration(Model):
    """What the profile says that the operator promises."""

    roles: dict[str, Role]
    terms: Terms
    features: list[Feature]


class Report(Model):
    schema_version: int = REPORT_VERSION
    result: Result
    reasons: list[str] = []  # why the result is not better, beyond the verdicts
    suite_version: str
    specification_version: str
    started: str
    seconds: float
    command: str  # runs the same again
    level: Literal["core", "all"]
    strict: bool
    operator: OperatorFacts
    cluster: ClusterFacts
    contract: Declaration
    cases: list[CaseResult]
