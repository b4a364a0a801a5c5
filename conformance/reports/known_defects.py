"""The shipped list of defects. `audit` names them, and `run --known-defects` excuses Kubernetes' own."""

import re
from functools import cache

from pydantic import Field

from conformance.assets import MANIFESTS
from conformance.model.base import Model
from conformance.model.results import KnownFailure
from conformance.profiles.yaml_source import read_document


class Releases(Model):
    since: str
    fixed_in: str | None = None

    def include(self, version: str) -> bool:
        return _numbers(self.since) <= _numbers(version) and not (
            self.fixed_in and _numbers(self.fixed_in) <= _numbers(version)
        )

    def __str__(self) -> str:
        return f"from {self.since}" + (f", fixed in {self.fixed_in}" if self.fixed_in else "")


class KnownDefect(Model):
    """A row of docs/results.md."""

    profiles: list[str]
    rules: list[str]
    release: str
    what: str
    case: str
    upstream: str | None = None
    # For a defect of Kubernetes itself:
    kubernetes: list[Releases] = Field(default=[], exclude=True)
    failing_cases: list[str] = Field(default=[], exclude=True)

    def described(self, releases: Releases) -> str:
        return f"Known defect of Kubernetes ({releases}): {self.what} {self.upstream or ''}".rstrip()


@cache
def known_defects() -> list[KnownDefect]:
    return [KnownDefect.model_validate(each) for each in read_document(MANIFESTS / "known-defects.yaml").value]


def failures_by_defects(profile: str, kubernetes: str) -> list[KnownFailure]:
    """Those that this release of Kubernetes is known to have."""
    return [
        KnownFailure(case=case, rules=defect.rules, defect=defect.described(releases))
        for defect in known_defects()
        if profile in defect.profiles
        for releases in defect.kubernetes
        if releases.include(kubernetes)
        for case in defect.failing_cases
    ]


def _numbers(version: str) -> list[int]:
    """A distribution adds a suffix, as in v1.33.4-eks-113cf36."""
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
