"""From a history to a verdict."""

from collections.abc import Iterable, Iterator
from itertools import chain

from conformance.model.contract import Contract
from conformance.model.history import End, Expectation, History, Skip, Trouble
from conformance.model.status import Reader
from conformance.model.verdict import Judgement, Level, Verdict, Violation
from conformance.rules import goals
from conformance.rules.catalogue import RULES
from conformance.rules.ledger import Ledger, read_ledgers
from conformance.rules.rule import Finding, Rule, Subject
from conformance.rules.trace import Doubt, JobTrace, Trace


def judge(
    history: History, contract: Contract, reader: Reader, *, strict: bool = False, rules: Iterable[Rule] | None = None
) -> Judgement:
    """Judge by every rule. Only what precedes the first doubt is evidence, and a rule that raises is a doubt."""
    trace = replay(history, contract, reader)
    troubles = [Doubt(at, e.detail) for at, e in enumerate(history.entries) if isinstance(e, Trouble)]
    doubt = min([*trace.doubts, *troubles], default=None)
    if doubt:
        trace = replay(History(history.header, history.entries[: doubt.at]), contract, reader)
    jobs = [job for job in trace.jobs.values() if not job.submission.canary]
    ledgers = read_ledgers(history.entries, contract)
    # A driver stands between us and the system, so its ledger is evidence as a whole or not at all.
    ran_to_its_end = not doubt and any(isinstance(entry, End) for entry in history.entries[-1:])
    subjects: list[Subject] = [*jobs, *(ledger for ledger in ledgers if ledger.is_evidence and ran_to_its_end)]

    found: list[Violation] = []
    errors = []
    for rule in RULES.values() if rules is None else rules:
        try:
            found += filter(None, [_violation(rule, subjects, trace.length)])
        except Exception as error:
            errors.append(f"The rule {rule.id} raised {error!r}, which is a bug in it.")
    found = _headline_first(found, history)
    violations = [violation for violation in found if violation.level is not Level.ADVISORY]
    advisories = [violation for violation in found if violation.level is Level.ADVISORY]
    if strict:
        violations, advisories = violations + advisories, []
    if violations:
        return Judgement(verdict=Verdict.FAIL, violations=violations, advisories=advisories)
    skip = next((entry for entry in history.entries if isinstance(entry, Skip)), None)
    if skip and not doubt:
        return Judgement(verdict=Verdict.NOT_APPLICABLE, reason=skip.detail, left_out=skip.left_out)
    reason = doubt.detail if doubt else next(chain(errors, _what_was_not_seen(history, trace, jobs, ledgers)), None)
    return Judgement(verdict=Verdict.INCONCLUSIVE if reason else Verdict.PASS, advisories=advisories, reason=reason)


def broken_rules(job: JobTrace) -> set[str]:
    """Of every level. One that raises counts too, and is named when the history is judged."""

    def is_broken(rule: Rule) -> bool:
        try:
            return _binds(rule, job) and any(True for _ in rule.check(job))
        except Exception:
            return True

    return {rule.id for rule in RULES.values() if is_broken(rule)}


def replay(history: History, contract: Contract, reader: Reader) -> Trace:
    """The trace of a whole history, with each expectation tested where it fell due."""
    trace = Trace(contract, reader)
    for at, entry in enumerate(history.entries):
        trace.add(entry)
        if isinstance(entry, Expectation) and (job := trace.jobs.get(entry.job)):
            job.awaited.add(entry.goal)
            job.unmet += [] if goals.is_reached(job, entry) else [(at, entry)]
    return trace


def _violation(rule: Rule, subjects: list[Subject], entries: int) -> Violation | None:
    """The rule's earliest finding: the later ones mostly repeat it."""
    findings: list[Finding] = []
    for subject in subjects:
        if _binds(rule, subject):
            findings.extend(_naming_the_policy(finding, subject) for finding in rule.check(subject) or ())
    if not findings:
        return None
    first = min(findings, key=lambda finding: finding.at)
    if first.at not in range(entries):
        raise IndexError(f"a finding is at {first.at}, and the history has {entries} entries")
    message = first.message[:1].upper() + first.message[1:]
    return Violation(rule=rule.id, level=rule.level, message=message, entry=first.at)


def _binds(rule: Rule, subject: Subject) -> bool:
    return not rule.features or not subject.contract.features.isdisjoint(rule.features)


def _naming_the_policy(finding: Finding, subject: Subject) -> Finding:
    policy = subject.shape.options.policy if isinstance(subject, JobTrace) else None
    return finding._replace(message=f"{finding.message} Its policy is {policy}.") if policy else finding


def _headline_first(violations: list[Violation], history: History) -> list[Violation]:
    rank = {rule: position for position, rule in enumerate(history.header.headline)}
    return sorted(violations, key=lambda violation: (rank.get(violation.rule, len(rank)), violation.entry))


def _what_was_not_seen(history: History, trace: Trace, jobs: list[JobTrace], ledgers: list[Ledger]) -> Iterator[str]:
    """Reasons why a history without violations is still no pass."""
    last = history.entries[-1] if history.entries else None
    if not isinstance(last, End):
        yield "The history ends before the case did."
    elif last.stopped_early:
        yield last.stopped_early
    if not jobs and not ledgers:
        yield "The case submitted no job."
    for ledger in ledgers:
        yield from ledger.gaps()
    for job in jobs:
        for _, expectation in job.unmet:
            yield f"The case waited in vain for the goal {expectation.goal.value!r}, which no rule demands here."
    for entry in history.entries:
        if isinstance(entry, Expectation) and entry.outcome and entry.job in trace.jobs:
            outcome = trace.jobs[entry.job].outcome
            if outcome != entry.outcome:
                yield f"The job has {outcome}, with a cause that the case did not plan, so the case tested nothing."
