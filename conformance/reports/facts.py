"""A report's facts and its contract in words, the same for every format."""

import json
from typing import NamedTuple

from conformance.model.contract import Policy, Terms
from conformance.model.results import CaseResult, Declaration, Report
from conformance.model.status import OUTCOMES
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
_RUNNING = {
    "started": "Running may be said while the job's pods wait to start again.",
    "deployed": "Running may be said while no pod runs.",
}
_CLEANUPS = {"none": "All pods stay.", "running": "Live pods go, and finished pods stay.", "all": "All pods go."}


class Relaxation(NamedTuple):
    key: str
    meaning: str
    source: str


class BrokenRule(NamedTuple):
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
        "Cluster": _CLUSTERS[cluster.kind],
        "Kubernetes": cluster.kubernetes,
        "Suite": f"job-conformance {report.suite_version}, specification {report.specification_version}",
        "Profile": f"{operator.name}, {report.profile_digest}",
        "Run": f"{report.started.replace('T', ' ').replace('+00:00', ' UTC')}, {report.seconds:.0f} s"
        + (", strict" if report.strict else ""),
    }
    return {name: value for name, value in known.items() if value}


def has_job_api(report: Report) -> bool:
    return report.operator.api_version != "none"


def promises(contract: Declaration) -> dict[str, str]:
    terms = contract.terms
    which = {"all": "every {} replica exits", "first": "the first {} replica exits", "any": "any {} replica exits"}
    clauses = [which[clause.replicas].format(" or ".join(clause.roles)) + " with 0" for clause in terms.success]
    success = "; without one, when ".join(clauses) or "every work replica exits with 0"
    fatal = " or ".join(name for name, role in contract.roles.items() if role.fatal)
    moment = "at once" if terms.failure == "at-once" else "once all replicas have ended"
    known = {
        "Success": f"When {success}." + (" Support roles must exit too." if terms.success_waits_for_support else ""),
        "Failure": f"A final failure in {fatal} fails the job {moment}.",
        "Counts": _UNITS[terms.count_unit],
        "Completion time": f"Set when the job has {' or '.join(terms.completion_time_on)}."
        if terms.completion_time_on
        else "Never set.",
        "Clean-up": _cleanup(terms),
        "Retry limit": f"The Nth restart ends a job with limit N ({listing(terms.limit_counts_last_restart)})."
        if terms.limit_counts_last_restart
        else None,
        "Conditions": "Their order counts: the last is the job's state." if terms.ordered_conditions else None,
        **{f"Allowed by {each.key}": f"{each.meaning} Source: {each.source}" for each in relaxations(contract)},
        **{f"Policy {name}": _policy(policy) for name, policy in contract.policies.items()},
        "Source": terms.source,
    }
    return {name: value for name, value in known.items() if value}


def relaxations(contract: Declaration) -> list[Relaxation]:
    """Each key, given or by default, under which some rule asks less than it could."""
    terms = contract.terms
    kept = [name for name, role in contract.roles.items() if role.kept_up or role.hosts_work]
    created = [name for name, role in contract.roles.items() if role.created_by]
    meanings = {
        "reactionTime": terms.reaction_time and f"A change may go unnoticed for {terms.reaction_time} s.",
        "ttlDelay": terms.ttl_delay and f"A TTL may act {terms.ttl_delay} s late.",
        "cleanupDelay": terms.cleanup_delay and f"The clean-up may come {terms.cleanup_delay} s after the verdict.",
        "submitterGrace": terms.submitter_grace and f"A verdict may wait {terms.submitter_grace} s for the submitter.",
        "roles": (kept and f"A new pod in {listing(kept)} is not in itself work that is run again.")
        or (created and f"The operator does not answer for the creation of pods in {listing(created)}."),
        "runningMeans": _RUNNING.get(terms.running_means),
        "decidingContainers": terms.deciding_containers == "main" and "A pod may succeed beside a failed container.",
        "evictionMayFail": terms.eviction_may_fail and "An eviction may fail the job.",
        "evictionMaySucceed": terms.eviction_may_succeed and "An evicted program that exits with 0 may count as done.",
        "retryRestarts": terms.retry_restarts != "replica" and "A retry may run finished replicas again.",
        "failure": terms.failure == "after-all-end" and "A failure may be reported only once all replicas have ended.",
        "successWaitsForSupport": terms.success_waits_for_support and "Success may wait for the support roles to exit.",
        "completionTimeOn": set(terms.completion_time_on) != set(OUTCOMES)
        and "A finished job may have no completion time.",
        "afterVerdict": terms.after_verdict == "bookkeeping"
        and "Fields that the profile does not read may change after the verdict.",
        "onDeletion": terms.on_deletion == "may-withdraw" and "A job that is being deleted may withdraw its verdict.",
    }
    given = {"roles", *terms.model_dump(by_alias=True, exclude_defaults=True)}
    return [
        Relaxation(
            key, meaning, terms.sources.get(key) or (terms.source if key in given else "the specification's default")
        )
        for key, meaning in meanings.items()
        if meaning
    ]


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


def broken_rules(report: Report, *, advisories: bool = False) -> list[BrokenRule]:
    """In the order of the specification, which puts the gravest first."""
    pairs = [(each, case) for case in report.cases for each in (case.advisories if advisories else case.violations)]
    levels = {each.rule: each.level for each, _ in pairs}
    ordered = [*(rule for rule in RULES if rule in levels), *sorted(levels.keys() - RULES.keys())]
    return [_broken_rule(rule, levels[rule], [case for each, case in pairs if each.rule == rule]) for rule in ordered]


def _broken_rule(rule_id: str, level: Level, cases: list[CaseResult]) -> BrokenRule:
    statement, family = (RULES[rule_id].statement, RULES[rule_id].family) if rule_id in RULES else ("", "")
    cases.sort(key=lambda case: (case.known, case.rules[:1] != [rule_id], case.family != family, len(case.rules)))
    return BrokenRule(rule_id, level, statement, cases)
