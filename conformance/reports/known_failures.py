"""Failures that a project lives with. They change the exit status, and never the result."""

from collections.abc import Collection, Sequence
from pathlib import Path

from conformance.errors import UsageError, nearest
from conformance.model.results import CaseResult, KnownFailure, Report
from conformance.model.selection import is_named, name_of
from conformance.model.text import listing
from conformance.model.verdict import Verdict
from conformance.profiles.yaml_source import MOST_BYTES, read_text
from conformance.rules.consequences import root_causes
from conformance.rules.own import every_rule

_ANY_CASE = "*"
_FINDING = "finding"
_INTERMITTENT = "intermittent"


def read_known_failures(path: Path, case_ids: Collection[str]) -> list[KnownFailure]:
    """Each line is CASE [RULE...] or `finding` RULE, and may end in `intermittent`. A YAML list reads the same."""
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
                f"{where}: unknown case {case!r}.{nearest(case, names)} Each line is CASE [RULE...] or finding RULE."
            )
        for rule in rules:
            if rule not in every_rule():
                raise UsageError(
                    f"{where}: unknown rule {rule!r}.{nearest(rule, every_rule())} Put a comment after a #."
                )
        entries.append(
            KnownFailure(case=case, rules=rules, finding=first == _FINDING, intermittent=_INTERMITTENT in words[1:])
        )
    return entries


def excused_rules(result: CaseResult, entries: Sequence[KnownFailure]) -> set[str]:
    covering = [entry for entry in entries if _covers(entry, result)]
    findings = {rule for entry in covering if entry.finding for rule in entry.rules}
    consequences = {rule for rule, cause in root_causes(result.violations).items() if cause in findings}
    return consequences | {rule for entry in covering for rule in entry.rules or result.rules}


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
        if is_whole if entry.case == _ANY_CASE else failed and (is_whole or failed[0].id == entry.case):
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


def failures_text(report: Report) -> str:
    """The run's failures, in the form that `--known-failures` reads."""
    lines = [" ".join([case.id, *sorted(case.rules)]) for case in report.cases if case.verdict is Verdict.FAIL]
    heading = "# Each failed case, and the rules that it broke. Give a copy of this file to --known-failures."
    return "".join(f"{line}\n" for line in [heading, *sorted(lines)])


def _covers(entry: KnownFailure, case: CaseResult) -> bool:
    return entry.case == _ANY_CASE or is_named(case.id, [entry.case])
