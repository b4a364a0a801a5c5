"""Failures that a project lives with. They change the exit status, and never the result."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from conformance.errors import UsageError, nearest
from conformance.model.results import CaseResult, KnownFailure, Report
from conformance.model.selection import is_named, name_of
from conformance.model.symptom import Symptom, simplest
from conformance.model.text import listing, one_line
from conformance.model.verdict import Verdict, Violation
from conformance.profiles.yaml_source import MOST_BYTES, read_text
from conformance.rules.consequences import root_causes
from conformance.rules.own import every_rule

_ANY_CASE = "*"
_FINDING = "finding"
_INTERMITTENT = "intermittent"


def read_known_failures(path: Path, case_ids: Collection[str]) -> list[KnownFailure]:
    """A line is `finding` SYMPTOM or CASE [RULE...], and may end in `intermittent`. A YAML list reads the same."""
    names = {*case_ids, *map(name_of, case_ids)}
    entries = []
    for number, line in enumerate(read_text(path, MOST_BYTES).splitlines(), 1):
        words = [word.strip("\"':,") for word in line.partition("#")[0].split() if word not in ("-", "---")]
        if not words:
            continue
        first, rules = words[0], [word for word in words[1:] if word != _INTERMITTENT]
        case = _ANY_CASE if first == _FINDING else first
        where = f"{path}, line {number}"
        if case == _ANY_CASE and not rules:
            raise UsageError(f"{where}: `{first}` alone would excuse every failure. Name the rules after it.")
        if case != _ANY_CASE and case not in names:
            raise UsageError(
                f"{where}: unknown case {case!r}.{nearest(case, names)} Each line is finding SYMPTOM or CASE [RULE...]."
            )
        try:
            symptoms = [Symptom.parse(each) for each in rules]
        except ValueError as error:
            raise UsageError(f"{where}: {error} Copy a line of failures.txt, and put a comment after a #.") from error
        for rule, _, situation in symptoms:
            if rule not in every_rule():
                raise UsageError(
                    f"{where}: unknown rule {rule!r}.{nearest(rule, every_rule())} Put a comment after a #."
                )
            if situation is not None and first != _FINDING:
                raise UsageError(f"{where}: a symptom holds in any case. Begin its line with `finding`.")
        entry = partial(KnownFailure, case=case, finding=first == _FINDING, intermittent=_INTERMITTENT in words[1:])
        entries += [entry(rules=[each.rule], symptom=str(each)) for each in symptoms if each.situation is not None]
        if (whole := [each.rule for each in symptoms if each.situation is None]) or not symptoms:
            entries.append(entry(rules=whole))
    return entries


def excused_rules(result: CaseResult, entries: Sequence[KnownFailure]) -> set[str]:
    """A symptom excuses nothing that seems to follow from it, since that may be another defect."""
    symptoms = [Symptom.parse(entry.symptom) for entry in entries if entry.symptom and result.violations]
    by_symptom = {each.rule for each in result.violations if Symptom.of(each).is_among(symptoms)}
    return by_symptom | {each.rule for entry in entries if not entry.symptom for each in _excused(result, entry)}


def _excused(result: CaseResult, entry: KnownFailure) -> list[Violation]:
    """By an entry that names a case or whole rules."""
    if not (result.violations and _covers(entry, result)):
        return []
    causes = root_causes(result.violations) if entry.finding else {}
    listed = set(entry.rules or result.rules)
    return [each for each in result.violations if {each.rule, causes.get(each.rule)} & listed]


def marked(result: CaseResult, entries: Sequence[KnownFailure]) -> CaseResult:
    """A listed case that breaks a rule which is not listed has a new failure."""
    is_known = result.verdict is Verdict.FAIL and excused_rules(result, entries).issuperset(result.rules)
    return result.model_copy(update={"known": is_known})


def no_longer_failing(report: Report) -> list[str]:
    """What can be struck from the user's list, as far as this run saw."""
    judged = [case for case in report.cases if case.verdict in (Verdict.PASS, Verdict.FAIL)]
    is_whole = not (report.selection or report.shard or report.tally()[Verdict.INCONCLUSIVE]) and report.level == "all"
    found = []
    for entry in (each for each in report.known_failures if not each.intermittent and not each.defect):
        covered = [case for case in judged if _covers(entry, case)]
        if entry.case != _ANY_CASE:
            found += [f"{case.id} now passes" for case in covered if case.verdict is Verdict.PASS]
        failed = [case for case in covered if case.verdict is Verdict.FAIL]
        if entry.symptom:
            shown = (part for case in failed for each in case.violations for part in Symptom.of(each).parts())
            is_gone = is_whole and not any(map(Symptom.parse(entry.symptom).covers, shown))
            found += [f"the operator no longer shows {entry.symptom}"] * is_gone
        elif is_whole if entry.case == _ANY_CASE else failed and (is_whole or failed[0].id == entry.case):
            subject = "the operator" if entry.case == _ANY_CASE else entry.case
            broken = {rule for case in failed for rule in case.rules}
            found += [f"{subject} no longer breaks {rule}" for rule in entry.rules if rule not in broken]
    return list(dict.fromkeys(found))


def defects_seen(report: Report) -> list[str]:
    """Those of the shipped list that excused a failure."""
    cases: dict[str, list[str]] = {}
    for entry in report.known_failures:
        for case in report.cases:
            if entry.defect and _covers(entry, case) and set(entry.rules) & set(case.rules):
                cases.setdefault(entry.defect, []).append(case.id)
    return [f"{defect} · shows in {listing(ids, most=3)}" for defect, ids in cases.items()]


def narrower_lines(report: Report) -> dict[str, list[str]]:
    """For each line that excuses a whole rule, those that cover what it excused in this run."""
    found = {}
    for entry in (each for each in report.known_failures if each.case == _ANY_CASE and not each.symptom):
        symptoms = simplest(Symptom.of(each) for case in report.cases for each in _excused(case, entry))
        narrow = [entry.model_copy(update={"finding": True, "symptom": str(each)}) for each in symptoms]
        if symptoms and all(each.situation is not None for each in symptoms):
            found[str(entry)] = list(map(str, narrow))
    return found


def failures_text(report: Report) -> str:
    """The run's findings, in the form that `--known-failures` reads."""
    lines = ["# Each finding, and its symptoms. Give a copy of this file to --known-failures."]
    for finding in report.findings:
        lines += ["", f"# Its smallest case: {one_line(finding.cases[0])}"]
        lines += [f"{_FINDING} {symptom}" for symptom in finding.symptoms]
    return "".join(f"{line}\n" for line in lines)


def _covers(entry: KnownFailure, case: CaseResult) -> bool:
    return entry.case == _ANY_CASE or is_named(case.id, [entry.case])
