"""summary.md: short enough for a CI summary or a bug report."""

from collections.abc import Iterator, Mapping

from conformance.model.results import Report, Result
from conformance.model.text import counted, listing
from conformance.model.verdict import Verdict
from conformance.reports.facts import broken_rules, doubts, facts, has_job_api, promises
from conformance.reports.known_failures import no_longer_failing
from conformance.reports.markdown import fenced, plain, table
from conformance.reports.overall import coverage, standing

SIGNS = {Result.CONFORMANT: "✅", Result.NONCONFORMANT: "❌", Result.INCONCLUSIVE: "❓", Result.PARTIAL: "◐"}
# A GitHub issue holds 65,536 characters.
_MOST_EXAMPLES = 10
_LONGEST_EXAMPLE = 4000
_LONGEST_REASON = 300


def summary_markdown(report: Report, explanations: Mapping[str, str]) -> str:
    return "\n\n".join([*_result(report), *_failures(report, explanations), *_doubts(report), *_facts(report)]) + "\n"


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
    if fixed := no_longer_failing(report):
        yield "\n".join(["Strike these from the known failures:", *(f"- {plain(each)}" for each in fixed)])


def _failures(report: Report, explanations: Mapping[str, str]) -> Iterator[str]:
    if not (rules := broken_rules(report)):
        return
    yield "### Broken rules"
    yield table(
        ["rule", "level", "cases", "what it demands"], ([r.id, r.level, len(r.cases), r.statement] for r in rules)
    )
    examples = {rule.cases[0].id: rule.cases[0] for rule in sorted(rules, key=lambda rule: rule.cases[0].known)}
    for case in list(examples.values())[:_MOST_EXAMPLES]:
        yield f"#### {plain(case.id)}{' (known)' if case.known else ''}"
        text = explanations.get(case.id, "")
        yield fenced(text if len(text) <= _LONGEST_EXAMPLE else f"{text[:_LONGEST_EXAMPLE]}…")
    yield "One example is shown for each rule. report.html has every case."


def _doubts(report: Report) -> Iterator[str]:
    if reasons := doubts(report):
        yield "### Inconclusive"
        rows = [[listing(ids, most=3), reason[:_LONGEST_REASON]] for reason, ids in reasons.items()]
        yield table(["cases", "why"], rows[:_MOST_EXAMPLES])
    if advisories := broken_rules(report, advisories=True):
        yield "### Advisories"
        yield table(["rule", "cases", "what it advises"], ([r.id, len(r.cases), r.statement] for r in advisories))


def _facts(report: Report) -> Iterator[str]:
    features = ", ".join(f"{feature} ({support})" for feature, support in report.support.items())
    contract = promises(report.contract) if has_job_api(report) else {}
    yield "<details><summary>The run and the declared contract</summary>"
    yield table(["", ""], {**facts(report), **contract, "Features": features or "none claimed"}.items())
    yield fenced(report.command)
    yield "</details>"
