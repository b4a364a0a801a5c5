"""From a capture to findings."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Self

from conformance.audit.kinds import Kinds, get_command, resource_of, run_command
from conformance.audit.objects import Capture
from conformance.audit.snapshots import SnapshotBuilder
from conformance.cases.catalogue import all_cases
from conformance.errors import UsageError
from conformance.model.base import Model
from conformance.model.features import Feature
from conformance.model.status import Outcome
from conformance.model.text import counted, listing
from conformance.model.verdict import Level
from conformance.profiles.defects import defects_of
from conformance.profiles.loading import load_profile
from conformance.profiles.profile import Profile
from conformance.profiles.workflow_steps import with_step_names
from conformance.reports.known_defects import KnownDefect, known_defects
from conformance.rules.catalogue import RULES
from conformance.rules.rule import Broken, Rule, Undecided
from conformance.rules.snapshot import Snapshot

AUDIT_VERSION = 1

# What a job's own settings leave open in any case, by its outcome.
_AT_STAKE: dict[Outcome | None, str] = {
    "succeeded": "success-needs-finished-work",
    "failed": "failure-needs-a-cause",
    None: "reaches-a-verdict",
}
_OF_THE_OUTCOME = {
    *_AT_STAKE.values(),
    "fatal-failure-forbids-success",
    "retries-are-not-cut-short",
    "timely-work-beats-the-deadline",
}
_RANK = {rule: position for position, rule in enumerate(RULES)}


class AuditFinding(Model):
    rule: str
    level: Level
    message: str
    statement: str
    reason: str
    case: str | None  # in which `run` provokes it
    known_defects: list[KnownDefect]  # of this kind of job, that break the same rule

    @classmethod
    def of(cls, rule: Rule, message: str, profile: Profile) -> Self:
        known = known_for(profile.name, rule.id)
        return cls(
            rule=rule.id,
            level=rule.level_for(profile.contract) or rule.level,
            message=message[:1].upper() + message[1:],
            statement=rule.statement,
            reason=rule.reason,
            case=known[0].case if known else case_for(rule.id, profile.contract.features),
            known_defects=known,
        )


class Gap(Model):
    """Rules that the snapshot leaves open."""

    reason: str
    rules: list[str]


class JobAudit(Model):
    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str | None
    profile: str
    pods: int
    outcome_judged: bool  # whether the snapshot settles that the verdict, or its absence, is right or wrong
    findings: list[AuditFinding]
    not_judged: list[Gap]
    command: str  # that prints the whole job with its pods
    run_command: str | None  # that tries a job like it, if its outcome is not judged


class Audit(Model):
    schema_version: int = AUDIT_VERSION
    jobs: list[JobAudit]
    notes: list[str]
    unreadable: int = 0  # jobs with a count that is no number, and parts of the text that could not be read

    def failing(self, *, strict: bool = False) -> list[JobAudit]:
        return [job for job in self.jobs if any(strict or each.level is not Level.ADVISORY for each in job.findings)]


def audit(capture: Capture, kinds: Kinds) -> Audit:
    builder = SnapshotBuilder(capture, kinds)
    snapshots = builder.jobs()
    # Each is judged as a copy, so that the history which it works out is freed with that copy.
    jobs = [_judge(replace(snapshot), profile, capture.namespace) for profile, snapshot in snapshots]
    notes = [*capture.notes, *(f"Not read: {problem}" for problem in capture.unread)]
    if others := listing((f"{kind} ({version})" for version, kind in builder.passed_over), most=8):
        notes.append(f"Passed over {counted(builder.passed_over.total(), 'object')} that no profile reads: {others}.")
    if not jobs:
        remedy = "`job-conformance list operators` shows the kinds that can be judged, and --operator adds yours."
        if builder.stray_pods and not builder.passed_over:
            remedy = f"It holds only pods. Their job is printed with them by: {capture.command}"
        raise UsageError(" ".join([f"There is no job in {capture.source}.", *notes, remedy]))
    if strays := list(builder.stray_pods.values()):
        notes.append(f"Passed over {counted(len(strays), 'pod')} of none of these jobs: {listing(strays)}.")
    if capture.may_be_cut_off and any(job.findings for job in jobs):
        notes.append("The text ends in the middle of a line. If it was cut off, a finding may be due to that.")
    unreadable = sum(any(status.unreadable for status in snapshot.statuses) for _, snapshot in snapshots)
    return Audit(jobs=jobs, notes=notes, unreadable=unreadable + len(capture.unread))


def _judge(job: Snapshot, profile: Profile, likely_namespace: str | None) -> JobAudit:
    broken: dict[str, str] = {}
    undecided: dict[str, str] = {}
    for rule, remark in _remarks(job):
        if isinstance(remark, Broken):
            broken.setdefault(rule, with_step_names(remark.message, profile, job.spec))
        else:
            undecided.setdefault(rule, remark.reason)
    gaps: dict[str, list[str]] = {}
    for rule in sorted(undecided.keys() - broken.keys(), key=_RANK.__getitem__):
        gaps.setdefault(undecided[rule], []).append(rule)
    metadata = job.raw["metadata"]
    namespace = metadata.get("namespace") or likely_namespace
    is_judged = bool(broken.keys() & _OF_THE_OUTCOME) or not undecided.keys() & _OF_THE_OUTCOME
    return JobAudit(
        api_version=job.raw["apiVersion"],
        kind=job.raw["kind"],
        namespace=metadata.get("namespace") or "",
        name=metadata["name"],
        uid=metadata.get("uid"),
        profile=profile.name,
        pods=len(job.pods),
        outcome_judged=is_judged,
        findings=[
            AuditFinding.of(RULES[rule], broken[rule], profile) for rule in sorted(broken, key=_RANK.__getitem__)
        ],
        not_judged=[Gap(reason=reason, rules=rules) for reason, rules in gaps.items()],
        command=get_command(resource_of(profile), namespace),
        run_command=None if is_judged else run_command(profile, metadata["name"], namespace),
    )


def _remarks(job: Snapshot) -> Iterator[tuple[str, Broken | Undecided]]:
    at_stake = _AT_STAKE[job.outcome]
    if not job.raw.get("status"):
        yield at_stake, Undecided("The job has no status. It is new, or a manifest, or no operator serves it.")
        return
    if odd := next((status.unreadable for status in job.statuses if status.unreadable), None):
        yield at_stake, Undecided(odd)
        return
    own = job.spec.own_settings
    set_aside = Undecided(f"The job has {listing(own)}, so the profile's contract may not hold for it.")
    if own:
        yield at_stake, set_aside
    for rule in RULES.values():
        if rule.snapshot_check is None or rule.level_for(job.contract) is None:
            continue
        try:
            for remark in rule.snapshot_check(job):
                yield rule.id, set_aside if own and not rule.snapshot_check_suits_any_policy else remark
        except OverflowError:
            yield rule.id, Undecided("One of the job's times is at the very edge of the calendar.")


def known_for(profile: str, rule: str) -> list[KnownDefect]:
    return [defect for defect in known_defects() if profile in defect.profiles and rule in defect.rules]


@cache
def case_for(rule: str, features: frozenset[Feature]) -> str | None:
    """One that has caught such a defect of the reference operator, or else one that is about the rule."""
    cases = [case.info for case in all_cases() if features.issuperset(case.info.needs)]
    proven = [
        each.case.partition("[")[0] for each in defects_of(load_profile("reference")).values() if each.rule == rule
    ]
    names = {info.name for info in cases}
    return next(
        (name for name in (*proven, *(info.name for info in cases if rule in info.headline)) if name in names), None
    )
