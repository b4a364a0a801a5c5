"""What Allure's results lack until the run has ended: the operator's log, the environment and the categories."""

import json
import re
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path

from conformance.errors import SetupError
from conformance.model.base import Json
from conformance.model.results import CaseResult, Report
from conformance.model.text import printable
from conformance.model.verdict import Verdict
from conformance.reports.case_view import CaseView
from conformance.reports.facts import facts
from conformance.reports.folder import encoded, is_foreign
from conformance.reports.overall import standing

ALLURE = "allure-results"
_INCONCLUSIVE = "Inconclusive: not the operator's fault"
# A project may keep files of its own under these names, and those stay.
_MARKS = {"categories.json": _INCONCLUSIVE, "environment.properties": "Suite=job-conformance "}
_MOST_ATTACHED = 64_000  # of the log, which each case gets a copy of


def is_allures(file: Path) -> bool:
    return file.name in _MARKS or bool(re.fullmatch(r"[0-9a-f-]{36}-(result|container|attachment)\.\w+", file.name))


def complete_allure_results(
    folder: Path, written: Iterable[Path], report: Report, case_views: Mapping[str, CaseView], log: str
) -> None:
    """`written` is what allure-pytest wrote in this run."""
    cases = {printable(case.id): case for case in report.cases}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file in (each for each in written if each.name.endswith("-result.json")):
            result = json.loads(file.read_bytes())
            if case := cases.get(result.get("name")):
                _amend(result, case, case_views.get(case.id, CaseView()))
                if log and case.verdict is not Verdict.NOT_APPLICABLE:
                    _attach_log(result, folder, log[-_MOST_ATTACHED:])
                file.write_bytes(json.dumps(result).encode())
        for name, text in run_wide_files(report).items():
            if not is_foreign(folder / name, _MARKS[name]):
                (folder / name).write_bytes(encoded(text))
    except OSError as error:
        raise SetupError(f"Cannot write to {folder}: {error.strerror}. Free some space, or change --out.") from error


def run_wide_files(report: Report) -> dict[str, str]:
    headlines = sorted({case.rules[0] for case in report.cases if case.violations})
    categories = [
        *(
            {"name": f"Breaks {rule}", "matchedStatuses": ["failed"], "messageRegex": f"{rule}: .*"}
            for rule in headlines
        ),
        {"name": _INCONCLUSIVE, "matchedStatuses": ["broken"]},
        {"name": "Not applicable", "matchedStatuses": ["skipped"]},
    ]
    environment = {"Result": standing(report), **facts(report)}
    return {
        "categories.json": json.dumps(categories, indent=2) + "\n",
        # A properties file is Latin-1 with JSON's escapes.
        "environment.properties": "".join(
            f"{name.replace(' ', '.')}={json.dumps(printable(value))[1:-1]}\n" for name, value in environment.items()
        ),
    }


def _attach_log(result: Json, folder: Path, log: str) -> None:
    """A copy for each case: Allure 3 shows a shared file with only one of them."""
    source = f"{uuid.uuid4()}-attachment.txt"
    (folder / source).write_bytes(encoded(log))
    result.setdefault("attachments", []).append({"name": "operator log", "source": source, "type": "text/plain"})


def _amend(result: Json, case: CaseResult, case_view: CaseView) -> None:
    """pytest's traceback would show the suite's code, and says nothing of the operator."""
    message = f"{case.rules[0]}: {case.violations[0].message}" if case.violations else case.reason
    if message:
        one_line = " ".join(printable(message).split())
        result["statusDetails"] = {"message": one_line, "trace": case_view.explanation, "known": case.known}
    if case.known:
        result["status"] = "failed"
