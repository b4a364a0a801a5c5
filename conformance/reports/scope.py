"""What a run shows of each feature and each rule, grouped for the page. The worst group comes first."""

from conformance.model.contract import Contract
from conformance.model.features import Feature
from conformance.model.results import CaseResult, Report, RuleResult, Support
from conformance.model.verdict import Verdict
from conformance.reports.facts import RuleWithCases, broken_rules
from conformance.rules.catalogue import RULES


def features_by_support(report: Report) -> dict[str, list[Feature]]:
    groups = {
        str(support or "not-claimed"): [feature for feature in Feature if report.support.get(feature) is support]
        for support in (Support.BROKEN, Support.UNPROVEN, Support.KEPT, None)
    }
    return {support: features for support, features in groups.items() if features}


def rules_by_result(report: Report) -> dict[RuleResult, list[RuleWithCases]]:
    """Each with the cases that broke it, or else with those in which it held."""
    declared = report.contract
    contract = Contract(declared.roles, declared.terms, frozenset(declared.features), declared.policies)
    broken = {rule.id: rule for rule in [*broken_rules(report, advisories=True), *broken_rules(report)]}

    def unbroken(rule_id: str) -> RuleWithCases:
        rule, cases = RULES[rule_id], [case for case in report.cases if has_exercised(case, rule_id)]
        return RuleWithCases(rule_id, rule.level_for(contract) or rule.level, rule.statement, cases)

    groups = {
        result: [broken.get(rule) or unbroken(rule) for rule in report.rules_that(result)]
        for result in (RuleResult.BROKEN, RuleResult.NOT_EXERCISED, RuleResult.HELD)
    }
    return {result: rules for result, rules in groups.items() if rules}


def has_exercised(case: CaseResult, rule: str) -> bool:
    """Only a case that was judged to its end can show that a rule held."""
    return case.verdict in (Verdict.PASS, Verdict.FAIL) and rule in case.exercised
