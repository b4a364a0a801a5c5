"""What an upstream release does in the whole catalogue: the content of a baseline.json."""

from collections import Counter
from typing import Literal

from conformance.model.base import Model
from conformance.model.results import Recording, Result, RuleResult, RunFinding
from conformance.model.verdict import Verdict


class Baseline(Model):
    schema_version: Literal[1] = 1
    recording: Recording
    result: Result
    verdicts: dict[str, Verdict]  # of the cases that applied
    not_applicable: int
    symptoms: dict[str, list[str]]  # by case, those of advisory rules included
    rules: dict[str, RuleResult]
    findings: list[RunFinding]
    examples: dict[str, list[str]]  # by finding, the cases whose histories are kept: the smallest, and one to script
    advisories: dict[str, list[str]]  # the cases, by rule

    @property
    def judged(self) -> list[str]:
        return [case for case, verdict in self.verdicts.items() if verdict in (Verdict.PASS, Verdict.FAIL)]

    def tally(self) -> Counter[Verdict]:
        return Counter(self.verdicts.values()) + Counter({Verdict.NOT_APPLICABLE: self.not_applicable})
