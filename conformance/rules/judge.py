"""From a history to a verdict."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from conformance.expected import duties
from conformance.expected.coverage import steps_in_states
from conformance.expected.ledger import Ledger, read_ledgers
from conformance.expected.situation import situation_at
from conformance.expected.trace import Doubt, JobTrace, Trace
from conformance.model.contract import Contract
from conformance.model.history import Action, End, Expectation, History, Skip, Step, Trouble
from conformance.model.premise import TIMED, Premise
from conformance.model.status import Reader
from conformance.model.symptom import as_word
from conformance.model.text import listing
from conformance.model.verdict import Judgement, Level, Verdict, Violation
from conformance.rules import premises, readings
from conformance.rules.catalogue import RULES
from conformance.rules.consequences import derails, root_causes
from conformance.rules.rule import Finding, Rule, Subject


def judge(
    history: History, contract: Contract, reader: Reader, *, strict: bool = False, rules: Iterable[Rule] | None = None
) -> Judgement:
    """Judge by every rule. Only what precedes the first doubt is evidence, and a rule that raises is a doubt."""
    trace = replay(history, contract, reader)
    troubles = [Doubt(at, e.detail) for at, e in enumerate(history.entries) if isinstance(e, Trouble)]
    doubt = min([*trace.doubts, *troubles, *chain(*map(readings.misreadings, trace.judged_jobs))], default=None)
    if doubt:
        trace = replay(History(history.header, history.entries[: doubt.at]), contract, reader)
    jobs, ledgers = trace.judged_jobs, read_ledgers(history.entries, contract)
    # A driver stands between us and the system, so its ledger is evidence as a whole or not at all.
    ran_to_its_end = not doubt and any(isinstance(entry, End) for entry in history.entries[-1:])
    subjects: list[Subject] = [*jobs, *(ledger for ledger in ledgers if ledger.is_evidence and ran_to_its_end)]

    found: list[Violation] = []
    exercised, errors = [], []
    for rule in RULES.values() if rules is None else rules:
        try:
            if level := rule.level_for(contract):
                found += filter(None, [_violation(rule, level, subjects, history, trace.length)])
                is_broken = bool(found) and found[-1].rule == rule.id
                exercised += [rule.id] * (is_broken or any(map(rule.is_exercised_by, subjects)))
        except Exception as error:
            errors.append(f"The rule {rule.id} raised {error!r}, which is a bug in it.")
    if unknown := contract.terms.unknown_settings:
        left_open = [each for each in found if not _breaks_every_reading(each, jobs)]
        found = [each for each in found if each not in left_open]
        exercised = [rule for rule in exercised if all(rule != each.rule for each in left_open)]
        errors += [
            f"{each.message} That breaks {each.rule}, unless the job's {listing(unknown)} allows it."
            for each in left_open
            if each.level is not Level.ADVISORY
        ]
    earlier = _of_earlier_build(found, history)
    exercised = [rule for rule in exercised if all(rule != each.rule for each in earlier)]
    found = _headline_first([each for each in found if each not in earlier], history)
    earlier = [each for each in earlier if each.level is not Level.ADVISORY]
    violations = [violation for violation in found if violation.level is not Level.ADVISORY]
    advisories = [violation for violation in found if violation.level is Level.ADVISORY]
    if strict:
        violations, advisories = violations + advisories, []
    reached = sorted({str(each) for job in jobs for each in steps_in_states(job)})
    judged = partial(
        Judgement, advisories=advisories, of_earlier_build=earlier, matched=readings.matches(jobs), reached=reached
    )
    if violations:
        return judged(verdict=Verdict.FAIL, violations=violations, exercised=exercised)
    skip = next((entry for entry in history.entries if isinstance(entry, Skip)), None)
    if skip and not doubt:
        # A fault also finds no write to strike when the job's timer was quicker than the case.
        late = None if skip.left_out else _timed_miss(history, jobs)
        if late:
            return judged(verdict=Verdict.INCONCLUSIVE, reason=late)
        return Judgement(verdict=Verdict.NOT_APPLICABLE, reason=skip.detail, left_out=skip.left_out)
    derailed = (
        f"The earlier build broke {each.rule} before the upgrade. {each.message}" for each in earlier if derails(each)
    )
    reason = doubt.detail if doubt else next(chain(errors, derailed, _what_was_not_seen(history, trace, ledgers)), None)
    return (
        judged(verdict=Verdict.INCONCLUSIVE, reason=reason)
        if reason
        else judged(verdict=Verdict.PASS, exercised=exercised)
    )


def _breaks_every_reading(violation: Violation, jobs: list[JobTrace]) -> bool:
    """Whatever a job's settings mean, its status must agree with itself, and no success precedes every exit."""
    if violation.rule == "success-needs-finished-work":
        return all(job.moment_at(violation.entry).expected.last_ending is None for job in jobs)
    return violation.rule in RULES and RULES[violation.rule].holds_under_any_settings


def was_too_slow(history: History, contract: Contract, reader: Reader) -> bool:
    """Whether a job's own timer overtook the case's steps, and left it inconclusive."""
    if TIMED.isdisjoint(history.header.premise):
        return False
    late = _timed_miss(history, replay(history, contract, reader).judged_jobs)
    return late is not None and judge(history, contract, reader).verdict is Verdict.INCONCLUSIVE


def replay(history: History, contract: Contract, reader: Reader) -> Trace:
    trace = Trace(contract, reader)
    for entry in history.entries:
        trace.add(entry)
    return trace


def _of_earlier_build(found: list[Violation], history: History) -> list[Violation]:
    """What it broke while it ran, and what follows from that. One that never got to be upgraded broke everything."""
    if Action.UPGRADE not in history.header.premise:
        return []
    steps = (at for at, each in enumerate(history.entries) if isinstance(each, Step) and each.action is Action.UPGRADE)
    upgraded_at, causes = next(steps, len(history.entries)), root_causes(found)
    rules = {each.rule for each in found if each.entry < upgraded_at}
    return [each for each in found if each.rule in rules or causes[each.rule] in rules]


def _timed_miss(history: History, jobs: list[JobTrace]) -> str | None:
    return next((miss.reason for miss in premises.misses(history, jobs, []) if miss.is_timed), None) if jobs else None


def _violation(rule: Rule, level: Level, subjects: list[Subject], history: History, entries: int) -> Violation | None:
    """The rule's earliest finding: the later ones mostly repeat it."""
    findings = [(_naming_the_policy(finding, each), each) for each in subjects for finding in rule.check(each) or ()]
    if not findings:
        return None
    first, subject = min(findings, key=lambda pair: pair[0].at)
    if first.at not in range(entries):
        raise IndexError(f"a finding is at {first.at}, and the history has {entries} entries")
    if isinstance(subject, JobTrace):
        jobs = sum(isinstance(each, JobTrace) and each.moments[0].at <= first.at for each in subjects)
        # Other cases may have several jobs too, which are only further tries.
        has_company = jobs > 1 and Premise.SECOND_JOB in history.header.premise
        situation = situation_at(subject, first.at, has_company=has_company)
    else:  # a work ledger has no steps of ours: its case plans all that happens
        situation = ["tasks", *map(as_word, history.header.case.removesuffix("]").split("[", 1))]
    return Violation(
        rule=rule.id,
        level=level,
        message=first.message[:1].upper() + first.message[1:],
        entry=first.at,
        seen=sorted({as_word(word) for finding, _ in findings for word in finding.seen}),
        situation=situation,
        told_by=None if first.told_by is None else sorted(first.told_by.intersection(situation)),
    )


def _naming_the_policy(finding: Finding, subject: Subject) -> Finding:
    policy = subject.shape.options.policy if isinstance(subject, JobTrace) else None
    return finding._replace(message=f"{finding.message} Its policy is {policy}.") if policy else finding


def _headline_first(violations: list[Violation], history: History) -> list[Violation]:
    rank = {rule: position for position, rule in enumerate(history.header.headline)}
    return sorted(violations, key=lambda violation: (rank.get(violation.rule, len(rank)), violation.entry))


def _what_was_not_seen(history: History, trace: Trace, ledgers: list[Ledger]) -> Iterator[str]:
    """Reasons why a history without violations is still no pass."""
    jobs, last = trace.judged_jobs, history.entries[-1] if history.entries else None
    if not isinstance(last, End):
        yield "The history ends before the case did."
    elif last.stopped_early:
        yield last.stopped_early
    if not jobs and not ledgers:
        yield "The case submitted no job."
    for ledger in ledgers:
        yield from ledger.gaps()
    for job in jobs:
        for expectation in duties.waited_in_vain(job):
            yield (
                f"The case's wait for {expectation.goal.value!r} ended without it, and the history does not show that "
                "the operator owed that and withheld it."
            )
    for entry in history.entries:
        if isinstance(entry, Expectation) and entry.outcome and entry.job in trace.jobs:
            outcome = trace.jobs[entry.job].outcome
            if outcome != entry.outcome:
                yield f"The job has {outcome}, with a cause that the case did not plan, so the case tested nothing."
    yield from (miss.reason for miss in premises.misses(history, jobs, ledgers))
