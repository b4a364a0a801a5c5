"""`diff`: 1 if the second run breaks a rule in a case where the first did not; 0 only if it could have shown that."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from conformance.errors import SetupError, UsageError
from conformance.model.results import Report
from conformance.model.symptom import Symptom
from conformance.model.text import counted, listing
from conformance.model.verdict import Verdict
from conformance.reports.comparison import Difference, Trend, changed_conditions, differences, has_alike
from conformance.reports.progress import print_lines
from conformance.reports.run_result import short_windows
from conformance.rules.grouping import grouped
from conformance.verify.specifications import checked_report, specification_of
from conformance.verify.stored_run import open_run

# If only one run has a finding; if both have; if the other did not judge all of its cases.
_WORDS = {
    Trend.REGRESSION: ("is new, in {}", "now also shows in {}", "now shows in {}. The first run did not judge {}"),
    Trend.FIX: (
        "is gone from {}",
        "remains, but no longer shows in {}",
        "no longer shows in {}. The second run did not judge {}",
    ),
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("before", type=Path, metavar="A", help="the earlier run's folder or archive")
    parser.add_argument("after", type=Path, metavar="B", help="the later one's")
    parser.add_argument("--json", action="store_true", help="an array with an object for each difference")


def execute(options: Namespace) -> int:
    before, after = (checked_report(open_run(path)) for path in (options.before, options.after))
    found = differences(before, after, _shared_rules(before, after))
    if options.json:
        print(json.dumps([each._asdict() for each in found], indent=2))
    else:
        print_lines(_lines(before, after, found))
    if any(each.trend is Trend.REGRESSION for each in found):
        return 1
    _check_comparable(before, after, options.after)
    if unmatched := [each.case for each in found if each.trend is Trend.OTHER and each.rules]:
        raise SetupError(
            f"{options.after} may hold a regression: it breaks a rule in {listing(unmatched)}, by which "
            f"{options.before} did not judge that case. Run the earlier operator in the same way."
        )
    return 0


def _shared_rules(*reports: Report) -> set[str]:
    first, second = ({rule.id for rule in specification_of(each.specification_version).rules} for each in reports)
    broken = {rule for report in reports for case in report.cases for rule in case.rules}
    # A report names only those of the user's own rules that were broken.
    own = broken - first - second if all(report.option("--own") for report in reports) else set()
    return first & second | own


def _check_comparable(before: Report, after: Report, path: Path) -> None:
    if not after.judged():
        raise UsageError(f"{path} judged no case, so it can show no regression. Its summary.md says why.")
    if doubt := short_windows(after.timeout_scale):
        raise SetupError(f"{path} may hide a regression. {doubt}")
    settled = {case.id for case in before.cases if case.verdict in (Verdict.PASS, Verdict.FAIL)}
    if lost := [case.id for case in after.cases if case.id in settled and case.verdict is Verdict.INCONCLUSIVE]:
        raise SetupError(f"{path} may hide a regression: it is inconclusive on {listing(lost)}. Run it again.")


def _lines(before: Report, after: Report, found: list[Difference]) -> Iterator[str]:
    others = [each for each in found if each.trend is Trend.OTHER]
    regressions = list(_by_finding(found, Trend.REGRESSION, after, before))
    fixes = list(_by_finding(found, Trend.FIX, before, after))
    sections = {
        "Regressions:": regressions,
        "Fixes:": fixes,
        "Other changes:": [
            " ".join([f"{each.case}: {each.before} -> {each.after}", *each.findings]) for each in others
        ],
    }
    for title, lines in sections.items():
        yield from [title, *(f"- {line}" for line in lines), ""] if lines else []
    yield from changed_conditions(before, after)
    yield (
        f"{counted(len(regressions), 'regression')}, {len(fixes)} {'fix' if len(fixes) == 1 else 'fixes'}, "
        f"{counted(len(others), 'other change')}. Result: {before.result} -> {after.result}."
    )


def _by_finding(found: list[Difference], trend: Trend, having: Report, other: Report) -> Iterator[str]:
    """`having` is the run in which these cases show the findings."""
    changed, (alone, in_both, in_doubt) = [each for each in found if each.trend is trend], _WORDS[trend]
    judged = {case.id: case for case in other.cases if case.verdict in (Verdict.PASS, Verdict.FAIL)}
    there = [Symptom.of(each) for case in judged.values() for each in case.violations]
    groups = {str(group.symptom): group for group in grouped(having.cases)}
    for finding in dict.fromkeys(finding for each in changed for finding in each.findings):
        cases, group = listing((each.case for each in changed if finding in each.findings), most=5), groups[finding]
        unjudged = dict.fromkeys(each.case.id for each in group.breaches if each.case.id not in judged)
        is_in_other = any(has_alike(each.symptom, there) for each in group.breaches if each.is_first)
        words = in_both if is_in_other else in_doubt if unjudged else alone
        yield f"{finding} {words.format(cases, listing(unjudged, most=5))}"
