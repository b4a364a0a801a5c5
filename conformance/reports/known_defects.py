"""What a reader has added to the baselines. `audit` names these, and `run --known-defects` excuses Kubernetes' own."""

import re
from functools import cache

from pydantic import Field, computed_field

from conformance.assets import KNOWN_DEFECTS
from conformance.model.base import Json, Model
from conformance.model.results import KnownFailure, RunFinding
from conformance.model.selection import is_named, name_of
from conformance.model.symptom import Symptom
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
    """`audit --json` prints the fields that are not excluded. Text is Markdown."""

    profiles: list[str]
    rules: list[str]
    release: str  # in whose source the cause was read
    about: str = Field(exclude=True)  # that release
    what: str
    cases: list[str] = Field(exclude=True)  # names or ids
    situation: list[str] = Field(default=[], exclude=True)  # words of a symptom, with which it shows in any case
    cause: str = Field(exclude=True)
    tracker: str | None = Field(None, exclude=True)  # the reports of it, or after "Related:" of something close
    intended: str | None = Field(None, exclude=True)  # where its maintainers chose this behaviour
    fixed: str | None = Field(None, exclude=True)  # so the baseline's release does not have it
    race: bool = Field(False, exclude=True)
    # For a defect of Kubernetes itself:
    kubernetes: list[Releases] = Field(default=[], exclude=True)
    failing_cases: list[str] = Field(default=[], exclude=True)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def case(self) -> str:
        return name_of(self.cases[0])

    @computed_field  # type: ignore[prop-decorator]
    @property
    def upstream(self) -> str | None:
        link = re.match(r"\[.*?\]\((.*?)\)", self.tracker or "")
        return link[1] if link else None

    def shows_as(self, case_id: str, symptom: Symptom) -> bool:
        is_in_situation = bool(self.situation) and {"any", *(symptom.situation or ())}.issuperset(self.situation)
        return symptom.rule in self.rules and (is_in_situation or is_named(case_id, [*self.cases, *self.failing_cases]))

    def explains(self, finding: RunFinding) -> bool:
        return any(self.shows_as(case, Symptom.parse(each)) for case in finding.cases for each in finding.symptoms)

    def described(self, releases: Releases) -> str:
        return f"Known defect of Kubernetes ({releases}): {self.what} {self.upstream or ''}".rstrip()


class ReleaseNotes(Model):
    """An entry of the file. Its defects have its release, and its profiles unless they name their own."""

    release: str
    profiles: list[str]
    about: str = ""
    defects: list[Json] = []

    def known_defects(self) -> list[KnownDefect]:
        shared = self.model_dump(exclude={"defects"})
        return [KnownDefect.model_validate(shared | each) for each in self.defects]


@cache
def release_notes() -> list[ReleaseNotes]:
    return list(map(ReleaseNotes.model_validate, read_document(KNOWN_DEFECTS).value))


@cache
def known_defects() -> list[KnownDefect]:
    return [defect for notes in release_notes() for defect in notes.known_defects()]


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
