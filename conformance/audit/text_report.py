"""An audit for people to read."""

from collections.abc import Iterator

from conformance.audit.judge import Audit, AuditFinding, JobAudit
from conformance.model.text import counted, listing
from conformance.model.verdict import Level


def describe(result: Audit, *, strict: bool) -> Iterator[str]:
    explained: set[tuple[str, str]] = set()
    for job in result.jobs:
        for finding in job.findings:
            word = "ADVISORY" if finding.level is Level.ADVISORY and not strict else "FAIL"
            yield f"{word} {_title(job)} · rule {finding.rule} ({finding.level})"
            yield finding.message
            if (job.profile, finding.rule) not in explained:
                explained.add((job.profile, finding.rule))
                yield from _explanation(finding, job.profile)
            yield ""
    yield from _gaps(result)
    yield from result.notes
    failing = len(result.failing(strict=strict))
    outcome = f"{failing} broke a rule" if failing else "no rule is broken, as far as a snapshot can show"
    profiles = list(dict.fromkeys(job.profile for job in result.jobs))
    by, total = listing(profiles, most=len(profiles)), len(result.jobs)
    if left_open := sum(not job.outcome_judged for job in result.jobs):
        whose = "Its outcome was" if total == 1 else f"The outcome of {left_open} of them was"
        rest = f"{failing} broke a rule" if failing else "no rule that could be checked is broken"
        yield f"{counted(total, 'job')} read by {by}: {rest}. {whose} NOT judged."
    else:
        whose = "Its outcome was" if total == 1 else "Their outcomes were"
        rest = " A part of the text was NOT read." if result.unreadable else ""
        yield f"{counted(total, 'job')} judged by {by}: {outcome}. {whose} judged.{rest}"


def _explanation(finding: AuditFinding, profile: str) -> Iterator[str]:
    yield f"  The rule: {finding.statement}"
    yield f"  Why it matters: {finding.reason}"
    if finding.case:
        yield f"  To provoke it: job-conformance run --operator {profile} --case {finding.case}"
    for known in finding.known_defects:
        yield f"  Known in {known.release} (--case {known.case}): {known.what} {known.upstream or ''}".rstrip()


def _gaps(result: Audit) -> Iterator[str]:
    """Jobs that share a reason share a paragraph."""
    jobs: dict[str, list[str]] = {}
    rules: dict[str, dict[str, None]] = {}
    for job in result.jobs:
        for gap in job.not_judged:
            jobs.setdefault(gap.reason, []).append(_title(job))
            rules.setdefault(gap.reason, {}).update(dict.fromkeys(gap.rules))
    for reason, titles in jobs.items():
        yield f"NOT JUDGED for {listing(titles, most=3)}"
        yield reason
        yield f"  Left open: {', '.join(rules[reason])}"
        yield ""
    if commands := dict.fromkeys(job.command for job in result.jobs if job.not_judged):
        yield f"The most can be judged from the whole job with its pods, if they still exist: {next(iter(commands))}"
    if command := next(filter(None, (job.run_command for job in result.jobs)), None):
        yield f"A run shows whether the operator can be trusted with such a job: {command}"


def _title(job: JobAudit) -> str:
    return f"{job.kind} {job.namespace}/{job.name}" if job.namespace else f"{job.kind} {job.name}"
