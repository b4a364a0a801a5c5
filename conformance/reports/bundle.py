"""The files of a run's folder that follow from its report."""

import json
import re
from collections.abc import Mapping

from conformance.model.results import Report
from conformance.reports.badge import badge_svg
from conformance.reports.case_view import CaseView
from conformance.reports.certification import certification_yaml
from conformance.reports.digests import SUMS, sums_text
from conformance.reports.finding_text import FINDING_FILE, SCRIPT_FILE, finding_files
from conformance.reports.folder import OutputFolder
from conformance.reports.junit import junit_xml
from conformance.reports.known_failures import failures_text
from conformance.reports.page import report_html
from conformance.reports.summary import summary_markdown

REPORT = "report.json"
PROFILE = "profile.yaml"
CERTIFICATION = "certification.yaml"
PAGE = "report.html"
FAILURES = "failures.txt"
OPERATOR_LOG = "operator.log"
ALWAYS_WRITTEN = (REPORT, PROFILE, CERTIFICATION, PAGE, FAILURES, "junit.xml", "summary.md", "badge.svg")
FILES = (*ALWAYS_WRITTEN, OPERATOR_LOG, SUMS, FINDING_FILE.format("[0-9]*"), SCRIPT_FILE.format("[0-9]*"))


def write_bundle(folder: OutputFolder, report: Report, case_views: Mapping[str, CaseView], log: str) -> None:
    """Last, since it lists the digests of all that the folder has been given."""
    folder.write(REPORT, json.dumps(report.to_json(), indent=2) + "\n")
    for name, text in views(report, case_views, log).items():
        folder.write(name, text)
    folder.write(SUMS, sums_text(folder.digests))


def views(report: Report, case_views: Mapping[str, CaseView], log: str) -> dict[str, str]:
    explanations = {case_id: each.explanation for case_id, each in case_views.items()}
    issues = finding_files(report, case_views, log)
    return {
        "junit.xml": junit_xml(report, explanations),
        CERTIFICATION: certification_yaml(report),
        "summary.md": summary_markdown(report, case_views),
        "badge.svg": badge_svg(report),
        FAILURES: failures_text(report),
        PAGE: report_html(report, {case_id: each.picture for case_id, each in case_views.items()}, issues),
        **issues,
    }


def history_name(case_id: str) -> str:
    """`name[variant]` as `name.variant`, which no shell takes for a pattern."""
    return f"histories/{history_stem(case_id)}.jsonl"


def history_stem(case_id: str) -> str:
    return re.sub(r"[^\w.-]", "_", case_id.replace("[", ".").removesuffix("]"))
