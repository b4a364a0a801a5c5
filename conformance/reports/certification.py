"""certification.yaml, in the manner of Gateway API's ConformanceReport."""

import yaml

from conformance.model.base import Json
from conformance.model.results import Relaxation, Report, Support
from conformance.model.text import printable
from conformance.model.verdict import Level, Verdict
from conformance.reports.facts import exempt_core_cases, unmatched
from conformance.reports.findings import results_of_rules
from conformance.reports.run_result import blind_keys


def certification_yaml(report: Report) -> str:
    verdict = "This run certifies." if report.certifies else "THIS RUN CANNOT CERTIFY: see `obstacles`."
    body = yaml.safe_dump(certification(report), sort_keys=False, allow_unicode=True, width=1000)
    return f"# {verdict}\n# Check it against its evidence with `job-conformance verify`.\n{body}"


def certification(report: Report) -> Json:
    """`verify` compares a stored file with this, so a key's meaning must never change."""
    report = report.as_specified()
    operator = report.operator
    return {
        "apiVersion": "job-conformance/v1",
        "kind": "ConformanceReport",
        "date": report.started,
        "result": report.result.value,
        "certifies": report.certifies,
        "obstacles": [printable(each) for each in [*report.obstacles, *report.reasons]],
        "implementation": {name: printable(value) if value else None for name, value in report.submitter},
        "operator": {
            "title": printable(operator.title),
            "apiVersion": operator.api_version,
            "kind": operator.kind,
            "version": operator.version and printable(operator.version),
            "build": operator.identity and printable(operator.identity),
            "installation": operator.method,
            "generatedCrd": operator.generated_crd,
        },
        "cluster": {"type": report.cluster.kind, "kubernetes": report.cluster.kubernetes},
        "suite": {"version": report.suite_version, "specification": report.specification_version},
        "profile": {
            "name": printable(operator.name),
            "digest": report.profile_digest,
            "overrides": {key: printable(value) for key, value in operator.overrides.items()},
        },
        "core": _level(report, Level.CORE),
        "extended": _level(report, Level.EXTENDED),
        "features": {feature.value: support.value for feature, support in report.support.items()},
        "rules": report.rules and {rule: each.value for rule, each in results_of_rules(report, report.rules).items()},
        "relaxations": [
            {key: printable(text) for key, text in each} for each in [*report.relaxations, *_never_matched(report)]
        ],
        "coreCasesNotApplicable": [
            {"reason": printable(reason), "cases": cases} for reason, cases in exempt_core_cases(report).items()
        ],
        "reproduce": printable(report.command),
    }


def _never_matched(report: Report) -> list[Relaxation]:
    meaning = "It matched nothing in this run, so no rule judged it."
    return [Relaxation(key=key, meaning=meaning, source="the histories") for key in unmatched(report)]


def _level(report: Report, level: Level) -> Json:
    tally = report.tally(level)
    cases = [case for case in report.cases if case.level is level]
    incomplete = report.reasons if level is Level.CORE else Support.UNPROVEN in report.support.values()
    outcomes = {
        "failure": tally[Verdict.FAIL],
        "inconclusive": tally[Verdict.INCONCLUSIVE] or (level is Level.CORE and blind_keys(report)),
        "not-tested": not tally[Verdict.PASS],
        "partial": incomplete,
        "success": True,
    }
    return {
        "result": next(outcome for outcome, holds in outcomes.items() if holds),
        "statistics": {verdict.value: tally[verdict] for verdict in Verdict},
        "failedCases": [case.id for case in cases if case.verdict is Verdict.FAIL],
    }
