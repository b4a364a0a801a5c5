"""From a capture to findings."""

from collections.abc import Callable
from typing import Self

from conformance.audit.checks import counts, overdue, reruns, status, verdict
from conformance.audit.checks.remarks import Broken, Remarks, Undecided
from conformance.audit.gathering import ApiKind, Gathering
from conformance.audit.objects import Capture
from conformance.audit.snapshot import Snapshot
from conformance.errors import UsageError
from conformance.model.base import Model
from conformance.model.status import Outcome
from conformance.model.text import counted, listing
from conformance.model.verdict import Level
from conformance.profiles.profile import Profile
from conformance.rules.catalogue import RULES

AUDIT_VERSION = 1

Check = Callable[[Snapshot], Remarks]
_WHATEVER_THE_SPEC: tuple[Check, ...] = (status.own_checks, status.start_time, reruns.late_pods)
_BY_THE_CONTRACT: tuple[Check, ...] = (
    verdict.success,
    verdict.success_despite_failure,
    verdict.failure,
    verdict.transition_time,
    counts.exits,
    counts.excess,
    counts.leftovers,
    reruns.second_pods,
    overdue.verdict,
    overdue.timers,
    overdue.cleanup,
)
# What a job's own settings leave open in any case, by its outcome.
_AT_STAKE: dict[Outcome | None, str] = {
    "succeeded": "success-needs-finished-work",
    "failed": "failure-needs-a-cause",
    None: "reaches-a-verdict",
}
_OF_THE_OUTCOME = {*_AT_STAKE.values(), "fatal-failure-forbids-success"}
_RANK = {rule: position for position, rule in enumerate(RULES)}


class Finding(Model):
    rule: str
    level: Level
    message: str
    statement: str
    reason: str

    @classmethod
    def of(cls, broken: Broken) -> Self:
        rule, message = RULES[broken.rule], broken.message[:1].upper() + broken.message[1:]
        return cls(rule=rule.id, level=rule.level, message=message, statement=rule.statement, reason=rule.reason)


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
    findings: list[Finding]
    not_judged: list[Gap]


class Audit(Model):
    schema_version: int = AUDIT_VERSION
    jobs: list[JobAudit]
    notes: list[str]
    unreadable: int = 0  # jobs with a count that is no number

    def failing(self, *, strict: bool = False) -> list[JobAudit]:
        return [job for job in self.jobs if any(strict or each.level is not Level.ADVISORY for each in job.findings)]


def audit(capture: Capture, profiles: dict[ApiKind, Profile]) -> Audit:
    gathering = Gathering(capture, profiles)
    snapshots = gathering.snapshots()
    jobs = [_judge(snapshot) for snapshot in snapshots]
    notes = list(capture.notes)
    if others := listing((f"{kind} ({version})" for version, kind in gathering.passed_over), most=8):
        notes.append(f"Passed over {counted(gathering.passed_over.total(), 'object')} that no profile reads: {others}.")
    if not jobs:
        remedy = "`job-conformance list operators` shows the kinds that can be judged, and --operator adds yours."
        raise UsageError(" ".join([f"There is no job in {capture.source}.", *notes, remedy]))
    if strays := list(gathering.stray_pods.values()):
        notes.append(f"Passed over {counted(len(strays), 'pod')} of none of these jobs: {listing(strays)}.")
    if capture.may_be_cut_off and any(job.findings for job in jobs):
        notes.append("The text ends in the middle of a line. If it was cut off, a finding may be due to that.")
    unreadable = sum(any(status.unreadable for status in snapshot.statuses) for snapshot in snapshots)
    return Audit(jobs=jobs, notes=notes, unreadable=unreadable)


def _judge(job: Snapshot) -> JobAudit:
    broken: dict[str, Broken] = {}
    undecided: dict[str, str] = {}
    for remark in _remarks(job):
        features = RULES[remark.rule].features
        if features and not job.contract.features.intersection(features):
            continue
        if isinstance(remark, Broken):
            broken.setdefault(remark.rule, remark)
        else:
            undecided.setdefault(remark.rule, remark.reason)
    gaps: dict[str, list[str]] = {}
    for rule in sorted(undecided.keys() - broken.keys(), key=_RANK.__getitem__):
        gaps.setdefault(undecided[rule], []).append(rule)
    metadata = job.raw["metadata"]
    return JobAudit(
        api_version=job.raw["apiVersion"],
        kind=job.raw["kind"],
        namespace=metadata.get("namespace") or "",
        name=metadata["name"],
        uid=metadata.get("uid"),
        profile=job.profile.name,
        pods=len(job.pods),
        outcome_judged=bool(broken.keys() & _OF_THE_OUTCOME) or not undecided.keys() & _OF_THE_OUTCOME,
        findings=[Finding.of(broken[rule]) for rule in sorted(broken, key=_RANK.__getitem__)],
        not_judged=[Gap(reason=reason, rules=rules) for reason, rules in gaps.items()],
    )


def _remarks(job: Snapshot) -> Remarks:
    if not job.raw.get("status"):
        yield Undecided(_AT_STAKE[None], "The job has no status. It is new, or a manifest, or no operator serves it.")
        return
    if odd := next((status.unreadable for status in job.statuses if status.unreadable), None):
        yield Undecided(_AT_STAKE[job.outcome], odd)
        return
    for check in _WHATEVER_THE_SPEC:
        yield from check(job)
    remarks = (remark for check in _BY_THE_CONTRACT for remark in check(job))
    if not job.spec.own_settings:
        yield from remarks
        return
    reason = f"The job has {listing(job.spec.own_settings)}, so the profile's contract may not hold for it."
    yield Undecided(_AT_STAKE[job.outcome], reason)
    yield from (Undecided(remark.rule, reason) for remark in remarks)
