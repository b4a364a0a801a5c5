"""report.html: one file, which asks the network for nothing."""

import re
from collections.abc import Mapping
from functools import partial

from markupsafe import Markup

from conformance.model.features import PROMISES
from conformance.model.results import CaseResult, Report, Result, RunFinding
from conformance.model.text import counted
from conformance.model.verdict import Verdict
from conformance.reports.baseline_text import baseline_lines, origin_in_words
from conformance.reports.command import for_one_case
from conformance.reports.facts import broken_rules, doubts, exempt_core_cases, facts, promises, subject
from conformance.reports.finding_text import FINDING_FILE
from conformance.reports.findings import findings_of
from conformance.reports.known_failures import defects_seen, no_longer_failing
from conformance.reports.markup import render
from conformance.reports.run_result import coverage, standing
from conformance.reports.scope import features_by_support, rules_by_result
from conformance.rules.catalogue import FAMILIES

URGENCY = [Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.PASS, Verdict.NOT_APPLICABLE]
_MOST_OPEN = 6
_MOST_DOUBTS = 5


def report_html(report: Report, pictures: Mapping[str, str], issues: Mapping[str, str]) -> str:
    """`pictures` are by case, and `issues` by the name of their file."""
    files = [FINDING_FILE.format(number) for number, _ in enumerate(report.findings, 1)]
    examples = [finding.cases[0] for finding in report.findings]
    return render(
        "report.html",
        report=report,
        standing=standing(report),
        headline=" ".join([_headline(report.as_specified()), *coverage(report)]),
        verdicts=URGENCY,
        tallies={level: report.tally(level) for level in report.levels},
        facts=facts(report),
        promises=promises(report),
        subject=subject(report, report.operator.title),
        exempt=sum(map(len, exempt_core_cases(report).values())),
        features=features_by_support(report),
        feature_promises=PROMISES,
        rules=rules_by_result(report),
        findings=[(finding, file, issues[file]) for finding, file in zip(report.findings, files, strict=True)],
        findings_in=findings_by_case(report),
        anchor=anchor,
        meanings={family.title: family.meaning for family in FAMILIES},
        doubts=list(doubts(report).items())[:_MOST_DOUBTS],
        statements={rule.id: rule.statement for rule in broken_rules(report)},
        baseline=list(baseline_lines(report)),
        origin=partial(origin_in_words, report),
        defects=defects_seen(report),
        fixed=no_longer_failing(report),
        families=_families(report, examples),
        opened=examples[:_MOST_OPEN],
        pictures={case_id: Markup(picture) for case_id, picture in pictures.items()},
        rerun=partial(for_one_case, report.command),
    )


def anchor(finding: RunFinding) -> str:
    """Its id in the page."""
    return f"finding/{finding.id}"


def anchors_in(page: str) -> set[str]:
    return set(re.findall(r'<article class="finding" id="([^"]+)"', page))


def findings_by_case(report: Report) -> dict[str, list[RunFinding]]:
    shown: dict[str, list[RunFinding]] = {}
    for finding in report.findings:
        for case_id in finding.cases:
            shown.setdefault(case_id, []).append(finding)
    return shown


def _headline(report: Report) -> str:
    tally, findings = report.tally(), len(findings_of(report))
    if report.result is Result.INCONCLUSIVE and not tally[Verdict.INCONCLUSIVE]:
        return "No rule was broken in what the run read, in the time for which it watched."
    judged = len(report.cases) - tally[Verdict.NOT_APPLICABLE]
    return {
        Result.NONCONFORMANT: f"It has {counted(findings, 'finding')}, in {tally[Verdict.FAIL]} of "
        f"{counted(judged, 'case')}.",
        Result.INCONCLUSIVE: f"No rule was broken, but {counted(tally[Verdict.INCONCLUSIVE], 'case')} of {judged} "
        "could not be judged.",
        Result.PARTIAL: f"{counted(judged, 'case')} passed, which is not enough to call it conformant.",
        Result.CONFORMANT: f"It reported job status truthfully in all {counted(judged, 'case')} that were judged.",
    }[report.result]


def _families(report: Report, examples: list[str]) -> dict[str, list[CaseResult]]:
    """Each family comes where its most urgent case does."""
    order = {family.title: position for position, family in enumerate(FAMILIES)}

    def urgency(case: CaseResult) -> tuple[int, bool, bool, int]:
        return URGENCY.index(case.verdict), case.known, case.id not in examples, order.get(case.family, len(order))

    families: dict[str, list[CaseResult]] = {}
    for case in sorted(report.cases, key=urgency):
        families.setdefault(case.family, []).append(case)
    return families
