"""certification.yaml, in the manner of Gateway API's ConformanceReport."""

import yaml

from conformance.model.base import Json
from conformance.model.results import Report, Support
from conformance.model.text import printable
from conformance.model.verdict import Level, Verdict
from conformance.reports.facts import has_job_api, relaxations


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
        "relaxations": [
            {"key": each.key, "meaning": each.meaning, "source": printable(each.source)}
            for each in (relaxations(report.contract) if has_job_api(report) else [])
        ],
        "reproduce": printable(report.command),
    }


def _level(report: Report, level: Level) -> Json:
    tally = report.tally(level)
    cases = [case for case in report.cases if case.level is level]
    incomplete = report.reasons if level is Level.CORE else Support.UNPROVEN in report.support.values()
    outcomes = {
        "failure": tally[Verdict.FAIL],
        "inconclusive": tally[Verdict.INCONCLUSIVE],
        "not-tested": not tally[Verdict.PASS],
        "partial": incomplete,
        "success": True,
    }
    return {
        "result": next(outcome for outcome, holds in outcomes.items() if holds),
        "statistics": {verdict.value: tally[verdict] for verdict in Verdict},
        "failedCases": [case.id for case in cases if case.verdict is Verdict.FAIL],
    }
