"""What the runs on one platform found: the content of platform.json."""

from enum import StrEnum

from pydantic import Field

from conformance.model.base import Model
from conformance.model.results import Submitter

PLATFORM_VERSION = 1


class Match(StrEnum):
    """Whether an operator behaves as its upstream release does. It says nothing of conformance."""

    DIFFERS = "differs-from-upstream"
    UNDECIDED = "undecided"
    MATCHES = "matches-upstream"


class Statement(Model):
    match: Match
    own_findings: list[str] = Field(default=[], description="The ids of those that upstream is not known to have.")
    obstacles: list[str] = Field(default=[], description="Why it is undecided, or would be without those findings.")
    missing: list[str] = Field(default=[], description="The baseline's cases that the run could have judged.")
    not_staged: dict[str, list[str]] = Field(default={}, description="Its other unjudged cases, by the reason.")


class PlatformOperator(Model):
    profile: str = Field(description="Also the folder of its run.")
    why_no_run: str | None = None
    statement: Statement = Statement(match=Match.UNDECIDED)


class Platform(Model):
    schema_version: int = PLATFORM_VERSION
    match: Match = Match.UNDECIDED
    suite_version: str
    suite_digest: str
    specification_version: str
    started: str
    kubernetes: str
    submitter: Submitter
    operators: list[PlatformOperator]
    not_selected: list[str] = Field(description="The profiles of further kinds that the cluster serves.")
