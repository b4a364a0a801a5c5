"""report.html: one file, which asks the network for nothing."""

from collections.abc import Mapping
from functools import partial

from markupsafe import Markup

from conformance.model.features import PROMISES
from conformance.model.results import CaseResult, Report, Result
from conformance.model.text import counted
from conformance.model.verdict import Verdict
from conformance.reports.command import for_one_case
from conformance.reports.facts import broken_rules, doubts, facts, promises
from conformance.reports.findings import findings_of
from conformance.reports.known_failures import defects_seen, no_longer_failing
from conformance.reports.markup import render
from conformance.reports.run_result import coverage, standing
from conformance.rules.catalogue import FAMILIES

URGENCY = [Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.PASS, Verdict.NOT_APPLICABLE]
_MOST_OPEN = 6
_MOST_DOUBTS = 5


def report_html(report: Report, pictures: Mapping[str, str]) -> str:
    broken = broken_rules(report)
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
        feature_promises=PROMISES,
        meanings={family.title: family.meaning for family in FAMILIES},
        doubts=list(doubts(report).items())[:_MOST_DOUBTS],
        advised=broken_rules(report, advisories=True),
        statements={rule.id: rule.statement for rule in broken},
        defects=defects_seen(report),
        fixed=no_longer_failing(report),
        families=_families(report, examples),
        opened=examples[:_MOST_OPEN],
        pictures={case_id: Markup(picture) for case_id, picture in pictures.items()},
        rerun=partial(for_one_case, report.command),
    )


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
