"""A run in the files that Allure reads: a result for each case, its attachments, the environment and the categories."""

import hashlib
import json
import time
import uuid
from collections.abc import Iterator

from conformance.model.base import Json
from conformance.model.results import CaseResult, Report
from conformance.model.text import printable
from conformance.model.verdict import Verdict
from conformance.reports.explanation import Story
from conformance.reports.facts import facts
from conformance.reports.markdown import plain
from conformance.reports.run_result import standing

ALLURE = "allure-results"
_INCONCLUSIVE = "Inconclusive: not the operator's fault"
_STATUSES = {
    Verdict.PASS: "passed",
    Verdict.FAIL: "failed",
    Verdict.INCONCLUSIVE: "broken",
    Verdict.NOT_APPLICABLE: "skipped",
}
_STEPS_BEFORE = 50
_STEPS_AFTER = 10
_MOST_ATTACHED = 64_000  # of the log, which each case gets a copy of


def allure_result(case: CaseResult, story: Story, explanation: str, operator: str) -> Json:
    """For a case that has just ended."""
    name, stop = printable(case.id), round(time.time() * 1000)
    full_name = f"{printable(operator)}#{name}"
    labels = [
        ("parentSuite", printable(operator)),
        ("suite", case.family),
        ("severity", "critical" if case.level == "core" else "normal"),
        *(("tag", tag) for tag in (case.level.value, *(each.rule for each in [*case.violations, *case.advisories]))),
    ]
    message = f"{case.rules[0]}: {case.violations[0].message}" if case.violations else case.reason
    details = {"message": " ".join(printable(message or "").split()), "trace": explanation, "known": case.known}
    return {
        "uuid": str(uuid.uuid4()),
        "historyId": hashlib.sha256(full_name.encode()).hexdigest(),
        "name": name,
        "fullName": full_name,
        "description": plain(case.summary),
        "status": _STATUSES[case.verdict],
        **({"statusDetails": details} if message else {}),
        "start": stop - round(case.seconds * 1000),
        "stop": stop,
        "labels": [{"name": label, "value": value} for label, value in labels],
        "parameters": [{"name": "operator", "value": printable(operator)}],
        "steps": [_step(story, index, details) for index in story.excerpt(_STEPS_BEFORE, _STEPS_AFTER)],
    }


def case_files(result: Json, history: bytes, log: str) -> Iterator[tuple[str, str | bytes]]:
    """Each case has a copy of the log: Allure 3 shows a shared file with only one of them."""
    contents: dict[str, str | bytes] = {"history": history}
    if result["status"] != "skipped":
        contents["operator log"] = log[-_MOST_ATTACHED:]
    sources = {name: f"{uuid.uuid4()}-attachment.txt" for name, content in contents.items() if content}
    yield from ((source, contents[name]) for name, source in sources.items())
    attachments = [{"name": name, "source": source, "type": "text/plain"} for name, source in sources.items()]
    yield f"{result['uuid']}-result.json", json.dumps(result | {"attachments": attachments})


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


def _step(story: Story, index: int | None, details: Json) -> Json:
    if index is None:
        return {"name": "…", "status": "passed"}
    moment = story.moments[index]
    step: Json = {"name": printable(f"{moment.seconds:.2f}s {moment.lane}: {moment}"), "status": "passed"}
    return step | (
        {"status": "failed", "statusDetails": {"message": details["message"]}} if index == story.here else {}
    )
