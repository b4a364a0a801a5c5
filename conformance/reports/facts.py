"""A report's facts and its contract in words, the same for every format."""

import json
from typing import NamedTuple, get_args

from conformance.model.contract import Policy, Terms
from conformance.model.results import CaseResult, Relaxation, Report
from conformance.model.status import Counter
from conformance.model.text import listing
from conformance.model.verdict import Level, Verdict
from conformance.rules.catalogue import RULES

_CLUSTERS = {
    "embedded": "embedded, with a stand-in node",
    "kind": "kind",
    "existing": "an existing cluster",
    "none": "none: the task layer alone",
}
_UNITS = {
    "pod": "A count stands for a pod.",
    "child": "A count stands for a child Job.",
    "role": "A count stands for a role.",
}
_CLEANUPS = {"none": "All pods stay.", "running": "Live pods go, and finished pods stay.", "all": "All pods go."}


class RuleWithCases(NamedTuple):
    id: str
    level: Level
    statement: str
    cases: list[CaseResult]  # the best example first


def facts(report: Report) -> dict[str, str]:
    operator, cluster = report.operator, report.cluster
    known = {
        "Vendor": report.submitter.vendor,
        "Product": report.submitter.product,
        "Contact": report.submitter.contact,
        "Job API": f"{operator.kind}, {operator.api_version}" if has_job_api(report) else None,
        "Operator version": operator.version,
        "Operator build": operator.identity,
        "Overrides": " ".join(f"{key}={value}" for key, value in operator.overrides.items()),
        "Upgraded from": " ".join(
            [*(f"{k}={v}" for k, v in operator.upgraded_from.items()), *filter(None, [operator.earlier_identity])]
        ),
        "Cluster": _CLUSTERS[cluster.kind],
        "Kubernetes": cluster.kubernetes,
        "Own control plane": ", ".join(f"{name} {build}" for name, build in cluster.own_programs.items()),
        "Kueue": cluster.kueue,
        "Suite": f"job-conformance {report.suite_version}, specification {report.specification_version}",
        "Profile": f"{operator.name}, {report.profile_digest}",
        "Run": f"{report.started.replace('T', ' ').replace('+00:00', ' UTC')}, {report.seconds:.0f} s"
        + (", strict" if report.strict else ""),
    }
    return {name: value for name, value in known.items() if value}


def subject(report: Report, name: str) -> str:
    """The operator under this name, with its version and that of Kubernetes. A built-in one has only the latter."""
    kubernetes = report.cluster.kubernetes
    version = None if report.operator.version == kubernetes else report.operator.version
    return " ".join(filter(None, [name, version, kubernetes and f"on Kubernetes {kubernetes}"]))


def has_job_api(report: Report) -> bool:
    return report.operator.api_version != "none"


def promises(report: Report) -> dict[str, str]:
    """Those that were judged, and what was asked less."""
    if not has_job_api(report):
        return {}
    contract, terms, not_read = report.contract, report.contract.terms, unread(report)
    reads_counts = sum(key.startswith("status.counts.") for key in not_read) < len(get_args(Counter))
    ends = " or ".join(terms.completion_time_on)
    which = {"all": "every {} replica exits", "first": "the first {} replica exits", "any": "any {} replica exits"}
    clauses = [which[clause.replicas].format(" or ".join(clause.roles)) + " with 0" for clause in terms.success]
    success = "; without one, when ".join(clauses) or "every work replica exits with 0"
    fatal = " or ".join(name for name, role in contract.roles.items() if role.fatal)
    moment = "at once" if terms.failure == "at-once" else "once all replicas have ended"
    known = {
        "Success": f"When {success}." + (" Support roles must exit too." if terms.success_waits_for_support else ""),
        "Failure": f"A final failure in {fatal} fails the job {moment}.",
        "Counts": reads_counts and _UNITS[terms.count_unit],
        "Completion time": "status.completionTime" not in not_read
        and (f"Set when the job has {ends}." if ends else "Never set."),
        "Clean-up": _cleanup(terms),
        "Retry limit": f"The Nth restart ends a job with limit N ({listing(terms.limit_counts_last_restart)})."
        if terms.limit_counts_last_restart
        else None,
        "Conditions": terms.ordered_conditions
        and "status.conditions" not in not_read
        and "Their order counts: the last is the job's state.",
        **{
            f"Allowed by {each.key}": f"{each.meaning} Source: {each.source}"
            for each in report.relaxations
            if each.key not in not_read
        },
        **{f"Policy {name}": _policy(policy) for name, policy in contract.policies.items()},
        "Source": terms.source,
    }
    return {name: value for name, value in known.items() if value}


def unread(report: Report) -> list[str]:
    """The parts of a status that no rule judged, by their keys in a profile."""
    return [*(each.key for each in report.relaxations if each.meaning == Relaxation.UNREAD), *unmatched(report)]


def unmatched(report: Report) -> list[str]:
    """The profile's expressions that were due to read something, and read nothing in the whole run."""
    seen = {pair for case in report.cases for pair in case.matched.items()}
    return sorted(key for key, has_matched in seen if not has_matched and (key, True) not in seen)


def exempt_core_cases(report: Report) -> dict[str, list[str]]:
    """By the reason why they did not apply."""
    reasons: dict[str, list[str]] = {}
    for case in report.cases:
        if case.level is Level.CORE and case.verdict is Verdict.NOT_APPLICABLE:
            reasons.setdefault(case.reason or "", []).append(case.id)
    return reasons


def _policy(policy: Policy) -> str:
    keys = policy.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude={"source"})
    keys |= keys.pop("contract", {})
    return "".join(f"{key}: {json.dumps(value)}. " for key, value in keys.items()) + f"Source: {policy.source}"


def _cleanup(terms: Terms) -> str | None:
    if isinstance(terms.cleanup, dict):
        return " ".join(f"Once it has {outcome}: {_CLEANUPS[policy]}" for outcome, policy in terms.cleanup.items())
    return terms.cleanup and _CLEANUPS[terms.cleanup]


def doubts(report: Report) -> dict[str, list[str]]:
    """The inconclusive cases by reason, the most common first."""
    reasons: dict[str, list[str]] = {}
    for case in report.cases:
        if case.verdict is Verdict.INCONCLUSIVE:
            reasons.setdefault(case.reason or "", []).append(case.id)
    return dict(sorted(reasons.items(), key=lambda item: -len(item[1])))


def broken_rules(report: Report, *, advisories: bool = False) -> list[RuleWithCases]:
    """In the order of the specification, which puts the gravest first."""
    pairs = [(each, case) for case in report.cases for each in (case.advisories if advisories else case.violations)]
    levels = {each.rule: each.level for each, _ in pairs}
    ordered = [*(rule for rule in RULES if rule in levels), *sorted(levels.keys() - RULES.keys())]
    return [_broken_rule(rule, levels[rule], [case for each, case in pairs if each.rule == rule]) for rule in ordered]


def _broken_rule(rule_id: str, level: Level, cases: list[CaseResult]) -> RuleWithCases:
    statement, family = (RULES[rule_id].statement, RULES[rule_id].family) if rule_id in RULES else ("", "")
    cases.sort(key=lambda case: (case.known, case.rules[:1] != [rule_id], case.family != family, len(case.rules)))
    return RuleWithCases(rule_id, level, statement, cases)
