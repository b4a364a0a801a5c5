"""What each version of the specification requires: its cases, its rules and its shipped profiles.

A stored run names only the version. What that version required comes from the verifier's own installation,
so no edit to the run can shorten the list. The current version is the code itself; every version also has
a record in manifests/specifications, which speaks for it once the code has moved on.
"""

import json
import sys
from dataclasses import replace
from functools import cache

from conformance.assets import MANIFESTS
from conformance.cases.catalogue import all_cases
from conformance.errors import UsageError
from conformance.model.base import Model
from conformance.model.features import Feature
from conformance.model.history import PremisePart
from conformance.model.results import CaseResult, Report
from conformance.model.selection import dealt, is_named
from conformance.model.text import one_line
from conformance.model.verdict import Level, Verdict
from conformance.profiles.departures import departures
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.profile import Profile
from conformance.reports.digests import digest
from conformance.reports.run_result import concluded, standing
from conformance.rules.catalogue import RULES, SPECIFICATION_VERSION
from conformance.rules.rule import Rule
from conformance.verify.stored_run import StoredRun

RECORDS = MANIFESTS / "specifications"
# For each earlier version, the rules that may now judge one of its histories otherwise.
_CORRECTED_IN_3 = frozenset(
    {
        *("invalid-job-says-why", "blocked-job-says-why", "blocked-reason-is-in-status"),  # what explains
        "evicted-work-is-not-success",  # only a replica's last loss
        # Judged wherever the operator had caught up, and not only where the case waited.
        *("running-is-reported", "running-ends-with-the-last-pod", "active-counts-are-true", "start-time-is-set"),
        *("stopped-pod-is-not-active", "terminating-pod-is-not-active", "progress-is-counted"),
        *("suspension-is-reported", "suspended-job-runs-no-pods", "resumption-is-reported"),
        *("active-while-pods-run", "inactive-once-suspended", "pods-ready-is-true", "finished-means-never-again"),
        # Excused by the expected state, and not by any step anywhere in the history.
        *("counts-are-kept", "counts-are-not-inflated", "exits-are-counted", "cleanup-keeps-pods"),
        *("finished-work-is-not-rerun", "final-failure-is-not-retried", "running-needs-a-started-pod"),
        *("events-agree-with-the-verdict", "replicas-are-started", "lost-pod-is-handled"),
        *("transition-time-marks-the-change", "state-field-agrees", "printed-state-agrees"),
        *("retries-stop-at-the-limit", "fatal-failure-forbids-success"),  # `retryLimitPer`
    }
)
_CORRECTED_SINCE = {
    "1.0": _CORRECTED_IN_3
    | {
        *("created-comes-first", "verdict-comes-last"),  # they need `orderedConditions`
        *("verdict-is-final", "completion-time-is-final", "finished-status-is-frozen"),  # deletion, bookkeeping
    },
    "2.0": _CORRECTED_IN_3,
}


class RequiredCase(Model):
    id: str
    needs: list[Feature] = []
    stated_level: Level = Level.CORE  # before 3.0, every case that needed no feature was core
    premise: list[PremisePart] = []

    @property
    def level(self) -> Level:
        return Level.EXTENDED if self.needs else self.stated_level


class RequiredRule(Model):
    id: str
    level: Level
    features: list[Feature] = []


class ShippedProfile(Model):
    kind: str
    fingerprint: str


class Specification(Model):
    version: str
    cases: list[RequiredCase]
    rules: list[RequiredRule]
    profiles: list[ShippedProfile]

    @property
    def is_current(self) -> bool:
        return self.version == SPECIFICATION_VERSION

    @property
    def corrected_rules(self) -> frozenset[str]:
        return _CORRECTED_SINCE.get(self.version, frozenset())

    def binding_rules(self) -> list[Rule]:
        """Today's checks, at the levels that they had then."""
        return [
            replace(RULES[rule.id], level=rule.level, features=tuple(rule.features))
            for rule in self.rules
            if rule.id in RULES
        ]

    def concluded(self, report: Report) -> Report:
        return concluded(report, self.cases, self.binding_rules())

    def required_of(self, report: Report) -> list[RequiredCase]:
        selected = [
            case
            for case in self.cases
            if is_named(case.id, report.selection) and (report.level == "all" or case.level is Level.CORE)
        ]
        hand = dealt(report.shard, (case.id for case in selected))
        return [case for case in selected if case.id in hand]

    def disowns(self, profile: Profile) -> bool:
        """Whether it judges otherwise than every profile that was shipped for its kind of job."""
        if self.is_current:
            return bool(departures(profile, [case.info for case in all_cases()]))
        given = _identify(profile)
        same_kind = [each for each in self.profiles if each.kind == given.kind]
        return bool(same_kind) and given not in same_kind


def specification_of(version: str) -> Specification:
    if version == SPECIFICATION_VERSION:
        return current_specification()
    records = {path.stem: path for path in RECORDS.glob("*.json")}
    if version not in records:
        known = ", ".join(sorted({*records, SPECIFICATION_VERSION}))
        raise UsageError(
            f"The run names specification {version!r}, and this release knows {known}. Upgrade job-conformance."
        )
    return Specification.model_validate_json(records[version].read_bytes())


@cache
def current_specification() -> Specification:
    profiles = [load_profile(name) for name in shipped_names()]
    infos = [case.info for case in all_cases()]
    return Specification(
        version=SPECIFICATION_VERSION,
        cases=[
            RequiredCase(id=info.id, needs=list(info.needs), stated_level=info.level, premise=list(info.premise))
            for info in infos
        ],
        rules=[RequiredRule(id=rule.id, level=rule.level, features=list(rule.features)) for rule in RULES.values()],
        profiles=[_identify(profile) for profile in profiles if profile.document.has_job_api],
    )


def specification_record() -> str:
    """The text of manifests/specifications/<current version>.json, with one item a line."""
    parts = [
        f'"{key}": ' + ("[\n" + ",\n".join(map(json.dumps, value)) + "\n]" if key != "version" else json.dumps(value))
        for key, value in current_specification().model_dump(mode="json", exclude_defaults=True).items()
    ]
    return "{\n" + ",\n".join(parts) + "\n}\n"


def _identify(profile: Profile) -> ShippedProfile:
    """Defaults are left out, so that a key which a later release adds changes no fingerprint."""
    document = profile.document
    judging = document.model_dump(
        mode="json", include={"resource", "roles", "contract", "status"}, exclude_defaults=True
    )
    judging["contract"] = {key: value for key, value in judging["contract"].items() if key not in ("source", "sources")}
    for name, policy in profile.contract.policies.items():
        judging[f"policy {name}"] = policy.model_dump(mode="json", exclude={"source"}, exclude_defaults=True)
    expressions = {expression.key: expression.text for expression in profile.reader.expressions()}
    text = json.dumps([judging, list(document.roles), expressions], sort_keys=True)
    kind = f"{document.resource.api_version} {document.resource.kind}"
    return ShippedProfile(kind=kind, fingerprint=digest(text.encode()))


def checked_report(run: StoredRun) -> Report:
    """A stored report with the result that its cases give, for commands that read no histories.

    A case that the run had to have, and lacks, counts as inconclusive.
    """
    said = run.report()
    specification, present = specification_of(said.specification_version), {case.id for case in said.cases}
    absent = {"verdict": Verdict.INCONCLUSIVE, "reason": "The report lacks it.", "summary": "", "seconds": 0}
    dropped = [
        CaseResult.model_validate({"id": case.id, "level": case.level, "family": "Missing", **absent})
        for case in specification.required_of(said)
        if case.id not in present
    ]
    found = specification.concluded(said.model_copy(update={"cases": [*said.cases, *dropped]}))
    if standing(found) != standing(said):
        note = f"{run.path} says {standing(said)}. Its cases give {standing(found)}, which is used. Try `verify`."
        print(one_line(note), file=sys.stderr)
    return found
