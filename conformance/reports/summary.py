"""summary.md: short enough for a CI summary or a bug report."""

from collections.abc import Iterator, Mapping

from conformance.model.results import Report, Result, RuleResult
from conformance.model.text import counted, listing, one_line
from conformance.model.verdict import Verdict
from conformance.reports.baseline_text import baseline_lines, origin_in_words
from conformance.reports.case_view import CaseView
from conformance.reports.command import for_one_case
from conformance.reports.facts import broken_rules, doubts, facts, promises
from conformance.reports.finding_text import heading, story_of_finding
from conformance.reports.known_failures import defects_seen, narrower_lines, no_longer_failing
from conformance.reports.markdown import fenced, plain, table
from conformance.reports.run_result import coverage, standing

SIGNS = {Result.CONFORMANT: "✅", Result.NONCONFORMANT: "❌", Result.INCONCLUSIVE: "❓", Result.PARTIAL: "◐"}
# A GitHub issue holds 65,536 characters.
_MOST_EXAMPLES = 10
_LONGEST_EXAMPLE = 4000
_LONGEST_REASON = 300


def summary_markdown(report: Report, case_views: Mapping[str, CaseView]) -> str:
    parts = [*_result(report), *_findings(report, case_views), *_doubts(report), *_rules(report), *_facts(report)]
    return "\n\n".join(parts) + "\n"


def _result(report: Report) -> Iterator[str]:
    yield f"## {SIGNS[report.result]} {plain(report.operator.title)}: {standing(report)}"
    if notes := [*report.obstacles, *report.reasons]:
        yield "\n".join(["**This run cannot certify.**", *(f"- {plain(note)}" for note in notes)])
    tallies = {level: report.tally(level) for level in report.levels}
    yield table(["cases", *Verdict], ([level, *(tally[each] for each in Verdict)] for level, tally in tallies.items()))
    yield from coverage(report)
    if known := sum(case.known for case in report.cases):
        new = [case.id for case in report.cases if case.verdict is Verdict.FAIL and not case.known]
        yield f"{counted(known, 'known failure')}. **New failures:** {plain(listing(new, most=20)) or 'none'}."
    yield from map(plain, [*baseline_lines(report), *defects_seen(report)])
    if fixed := no_longer_failing(report):
        yield "\n".join(["Strike these from the known failures:", *(f"- {plain(each)}" for each in fixed)])
    for wide, narrow in narrower_lines(report).items():
        yield plain(f'The known failure "{wide}" would also excuse another defect. Put this in its place:')
        yield fenced("\n".join(narrow))


def _findings(report: Report, case_views: Mapping[str, CaseView]) -> Iterator[str]:
    if not report.findings:
        return
    yield "### Findings"
    numbered = list(enumerate(report.findings, 1))
    yield table(
        ["", "finding", "level", "cases", "what happened"],
        (
            [n, f.id, f.level, len(f.cases), f"{f.message[:_LONGEST_REASON]} {origin_in_words(report, f)}"]
            for n, f in numbered
        ),
    )
    for number, finding in sorted(numbered, key=lambda pair: pair[1].known)[:_MOST_EXAMPLES]:
        yield f"#### {plain(heading(report, number))}"
        text = "\n".join([one_line(finding.message), "", *story_of_finding(finding, case_views).lines()])
        text = text if len(text) <= _LONGEST_EXAMPLE else f"{text[:_LONGEST_EXAMPLE]}…"
        yield fenced(f"{text}\n\nRun it again: {for_one_case(report.command, finding.cases[0])}")
    yield "The folder findings has each as a file to paste into an issue. report.html has every case."


def _doubts(report: Report) -> Iterator[str]:
    if reasons := doubts(report):
        yield "### Inconclusive"
        rows = [[listing(ids, most=3), reason[:_LONGEST_REASON]] for reason, ids in reasons.items()]
        yield table(["cases", "why"], rows[:_MOST_EXAMPLES])
    if advisories := broken_rules(report, advisories=True):
        yield "### Advisories"
        yield table(["rule", "cases", "what it advises"], ([r.id, len(r.cases), r.statement] for r in advisories))


def _rules(report: Report) -> Iterator[str]:
    if not report.rules:
        return
    yield "<details><summary>Each rule: broken, not exercised or held</summary>"
    for result in (RuleResult.BROKEN, RuleResult.NOT_EXERCISED, RuleResult.HELD):
        if rules := report.rules_that(result):
            yield f"**{result.replace('-', ' ').capitalize()}:** {plain(', '.join(rules))}."
    yield "</details>"


def _facts(report: Report) -> Iterator[str]:
    features = ", ".join(f"{feature} ({support})" for feature, support in report.support.items())
    contract = promises(report)
    yield "<details><summary>The run and the declared contract</summary>"
    yield table(["", ""], {**facts(report), **contract, "Features": features or "none claimed"}.items())
    yield fenced(report.command)
    yield "</details>"
