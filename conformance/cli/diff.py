"""`diff`: 1 if the second run breaks a rule in a case where the first did not; 0 only if it could have shown that."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from conformance.errors import SetupError, UsageError
from conformance.model.results import Report
from conformance.model.text import counted, listing
from conformance.model.verdict import Verdict
from conformance.reports.comparison import Difference, Trend, changed_conditions, differences
from conformance.reports.progress import print_lines
from conformance.reports.run_result import short_windows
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
    for rule in dict.fromkeys(rule for each in changed for rule in each.findings):
        cases = listing((each.case for each in changed if rule in each.findings), most=5)
        unjudged = [case.id for case in having.cases if rule in case.rules and case.id not in judged]
        is_in_other = any(rule in case.rules for case in judged.values())
        words = in_both if is_in_other else in_doubt if unjudged else alone
        yield f"{rule} {words.format(cases, listing(unjudged, most=5))}"
