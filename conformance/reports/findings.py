"""From the failures of a run to its findings, and to what they say of each rule and each feature."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from conformance.model.features import Feature
from conformance.model.results import Report, RuleResult, RunFinding, Support
from conformance.model.symptom import simplest
from conformance.model.verdict import Verdict
from conformance.reports.known_failures import excused_rules
from conformance.rules.grouping import Group, grouped, grouped_by_rule


def findings_of(report: Report) -> list[RunFinding]:
    return [_finding(group, report) for group in grouped(report.cases)]


def _finding(group: Group, report: Report) -> RunFinding:
    excused = {each.case.id: excused_rules(each.case, report.known_failures) for each in group.breaches}
    new = {each.case.id for each in group.breaches if each.violation.rule not in excused[each.case.id]}
    # The smallest case is the one that breaks the rule after the fewest entries.
    leading = sorted(
        (each for each in group.breaches if each.is_first),
        key=lambda each: (
            each.case.id not in new,
            each.violation.rule != group.symptom.rule,
            len(each.case.violations),
            each.violation.entry,
            each.case.id,
        ),
    )
    first = leading[0].violation
    symptoms = simplest(each.symptom for each in group.breaches)
    return RunFinding(
        id=str(group.symptom),
        rule=first.rule,
        level=first.level,
        message=first.message,
        cases=list(dict.fromkeys(each.case.id for each in leading)),
        also_breaks=sorted({each.rule for each in symptoms} - {first.rule}),
        symptoms=[str(each) for each in sorted(symptoms, key=lambda each: (each != group.symptom, each.rule))],
        known=not new,
    )


def results_of_rules(report: Report, rules: Iterable[str]) -> dict[str, RuleResult]:
    """A case that was not judged to its end may show a breach, and never that a rule held."""
    cases = [case.as_specified() for case in report.cases]
    broken = {each.rule for case in cases for each in [*case.violations, *case.advisories]}
    exercised = {rule for case in cases if case.verdict in (Verdict.PASS, Verdict.FAIL) for rule in case.exercised}

    def result(rule: str) -> RuleResult:
        return (
            RuleResult.BROKEN if rule in broken else RuleResult.HELD if rule in exercised else RuleResult.NOT_EXERCISED
        )

    return {rule: result(rule) for rule in rules}


def support_of(
    report: Report,
    needs: Mapping[str, Sequence[Feature]],
    binds: Mapping[str, Sequence[Feature]],
    core: Collection[str],
) -> dict[Feature, Support]:
    """By the features of each case and each rule of the specification. One is broken only by a rule of its own."""
    with_own_rules = {feature for features in binds.values() for feature in features}
    claimed, cases = set(report.contract.features), {case.id: case for case in report.cases if not case.left_out}
    ran_the_core = all(case_id in cases for case_id in core)
    concerned: dict[str, list[Collection[Feature]]] = {}  # for each failed case, what each finding in it is about
    broken: set[Feature] = set()
    for finding in (_finding(group, report) for group in grouped_by_rule(report.cases)):
        bound = claimed.intersection(binds.get(finding.rule, ()))
        # A core rule that breaks only where a feature is in use is about that feature.
        common = claimed.intersection(*(needs.get(each, ()) for each in finding.cases)) if ran_the_core else set()
        broken |= set() if bound else common - with_own_rules
        for case_id in finding.cases:
            own = bound if len(bound) == 1 else bound.intersection(needs.get(case_id, ()))
            broken |= own
            concerned.setdefault(case_id, []).append(own or bound or common)

    def verdict_on(feature: Feature, case_id: str) -> Verdict:
        """A case that fails only by other features says nothing of this one."""
        if case_id in concerned and all(about and feature not in about for about in concerned[case_id]):
            return Verdict.NOT_APPLICABLE
        return cases[case_id].verdict if case_id in cases else Verdict.INCONCLUSIVE

    def support(feature: Feature) -> Support:
        due = [case_id for case_id, wanted in needs.items() if feature in wanted and claimed.issuperset(wanted)]
        # Specification 1.0 called a feature broken whenever one of its cases failed.
        if report.specification_version == "1.0":
            is_broken = any(cases[each].verdict is Verdict.FAIL for each in due if each in cases)
        else:
            is_broken = feature in broken
        verdicts = {verdict_on(feature, case_id) for case_id in due} - {Verdict.NOT_APPLICABLE}
        is_kept = verdicts == {Verdict.PASS} and report.timeout_scale >= 1
        return Support.BROKEN if is_broken else Support.KEPT if is_kept else Support.UNPROVEN

    return {feature: support(feature) for feature in report.contract.features}
