"""What Allure shows of a run. allure-pytest makes each case's result, and allure-python-commons writes the files."""

import json
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from allure_commons.logger import AllureFileLogger
from allure_commons.model2 import (
    ATTACHMENT_PATTERN,
    Attachment,
    Label,
    Parameter,
    Status,
    StatusDetails,
    TestResult,
    TestResultContainer,
    TestStepResult,
)
from allure_commons.utils import md5, now, uuid4

from conformance.errors import UsageError
from conformance.model.results import CaseResult, Report
from conformance.model.text import printable
from conformance.model.verdict import Level, Verdict
from conformance.reports.explanation import Story
from conformance.reports.facts import facts
from conformance.reports.folder import OutputFolder, encoded
from conformance.reports.markdown import plain
from conformance.reports.run_result import standing
from conformance.rules.catalogue import RULES

ALLURE = "allure-results"
_INCONCLUSIVE = "Inconclusive: not the operator's fault"
_STATUSES = {
    Verdict.PASS: Status.PASSED,
    Verdict.FAIL: Status.FAILED,
    Verdict.INCONCLUSIVE: Status.BROKEN,
    Verdict.NOT_APPLICABLE: Status.SKIPPED,
}
_STEPS_BEFORE = 50
_STEPS_AFTER = 10
_MOST_ATTACHED = 64_000  # of the log, which each case gets a copy of: Allure 3 shows a shared file with only one


class Told(NamedTuple):
    """Of a case that has ended."""

    result: CaseResult
    story: Story
    explanation: str
    stop: int  # in Allure's milliseconds


class AllureResults:
    def __init__(self, operator: str, folder: OutputFolder) -> None:
        self.elsewhere: Path | None = None  # `--alluredir`, to which allure-pytest writes by itself
        self.cell: Mapping[str, str] = {}  # what tells this run from the others of a matrix
        self.told: dict[str, Told] = {}
        self.skipped: set[str] = set()  # by pytest
        self._operator = printable(operator)
        self._folder = folder
        self._reported: set[str] = set()
        self._unwritten: list[TestResult] = []
        self._containers: list[TestResultContainer] = []
        self._attachments: dict[str, str | bytes] = {}
        self._log_copies: list[str] = []

    def amend(self, result: TestResult, case_id: str) -> None:
        """What allure-pytest has made of the case's item. A name, a description or a label that is set stays."""
        self._describe(result, case_id)
        self._reported.add(case_id)
        if not self.elsewhere:
            self._unwritten.append(result)

    def keep(self, container: TestResultContainer) -> None:
        if not self.elsewhere:
            self._containers.append(container)

    def keep_attachment(self, name: str, body: str | bytes) -> None:
        if not self.elsewhere:
            self._attachments[name] = body

    def write(self, report: Report, log: str) -> None:
        """With a result for each case that pytest did not get to. Raises OSError."""
        for case in (each for each in report.cases if each.id not in self._reported):
            self.told.setdefault(case.id, Told(case, Story([], None), "", now()))
            self._unwritten.append(result := TestResult(uuid=uuid4()))
            self._describe(result, case.id)
        self._attachments |= dict.fromkeys(self._log_copies, log[-_MOST_ATTACHED:])
        if self.elsewhere:
            self._write_to(self.elsewhere)
            # Another run that shares the folder may be writing the same files.
            with suppress(UsageError), closing(OutputFolder(self.elsewhere, "allure")) as shared:
                shared.open([])
                _write_run_wide_files(report, shared, "")
                shared.replace_earlier()
            return
        with TemporaryDirectory(prefix=".allure-", dir=self._folder.root) as draft:
            self._write_to(Path(draft))
            for file in Path(draft).iterdir():
                self._folder.write(f"{ALLURE}/{file.name}", file.read_bytes(), with_digest=False)
                file.unlink()
        _write_run_wide_files(report, self._folder, f"{ALLURE}/")

    def _write_to(self, folder: Path) -> None:
        logger = AllureFileLogger(folder)
        for name, body in self._attachments.items():
            logger.report_attached_data(encoded(body) if isinstance(body, str) else body, name)
        for container in self._containers:
            logger.report_container(container)
        for result in self._unwritten:
            logger.report_result(result)

    def _describe(self, result: TestResult, case_id: str) -> None:
        name = printable(case_id)
        cell = {"operator": self._operator} | {key: printable(value) for key, value in self.cell.items()}
        result.name, result.fullName, result.titlePath = result.name or name, f"{self._operator}#{name}", []
        # Allure 2 reads the id, and Allure 3 the parameters. Results that share them are shown as retries of one test.
        result.testCaseId, result.historyId = md5(result.fullName), md5(result.fullName, json.dumps(cell))
        result.parameters += [Parameter(name=key, value=value) for key, value in cell.items()]
        _label(result, "parentSuite", self._operator)
        if case_id in self.told:
            self._tell(result, self.told[case_id])
        elif case_id not in self.skipped:  # the run ended first
            result.status = Status.BROKEN

    def _tell(self, result: TestResult, told: Told) -> None:
        case, story = told.result, told.story
        message = f"{case.rules[0]}: {case.violations[0].message}" if case.violations else case.reason or ""
        message = " ".join(printable(message).split())
        if not (case.verdict is Verdict.PASS and result.status in (Status.FAILED, Status.BROKEN)):  # as by a fixture
            result.status = _STATUSES[case.verdict]
            details = StatusDetails(message=message, trace=told.explanation, known=case.known)
            result.statusDetails = details if message else None
        result.description = result.description or plain(case.summary)
        result.start, result.stop = told.stop - round(case.seconds * 1000), told.stop
        result.steps += [_step(story, index, message) for index in story.excerpt(_STEPS_BEFORE, _STEPS_AFTER)]
        _label(result, "suite", case.family)
        _label(result, "severity", "critical" if case.level is Level.CORE else "normal")
        tags = [
            Label("tag", tag) for tag in (case.level.value, *(each.rule for each in case.violations + case.advisories))
        ]
        result.labels += [tag for tag in tags if tag not in result.labels]
        if case.history:
            self._attachments[_attach(result, "history")] = (self._folder.path / case.history).read_bytes()
        if case.verdict is not Verdict.NOT_APPLICABLE:
            self._log_copies.append(_attach(result, "operator log"))


def run_wide_files(report: Report) -> dict[str, str]:
    """The categories name every rule, so that those of one run of a matrix serve the others too."""
    headlines = sorted({*RULES, *(case.rules[0] for case in report.cases if case.violations)})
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


def _write_run_wide_files(report: Report, folder: OutputFolder, prefix: str) -> None:
    """A project may keep files of its own under these names."""
    for name, text in run_wide_files(report).items():
        if not folder.is_taken(prefix + name):
            folder.write(prefix + name, text, with_digest=False)


def _label(result: TestResult, name: str, value: str) -> None:
    if all(label.name != name for label in result.labels):
        result.labels.append(Label(name, value))


def _attach(result: TestResult, name: str) -> str:
    source: str = ATTACHMENT_PATTERN.format(prefix=uuid4(), ext="txt")
    result.attachments.append(Attachment(name=name, source=source, type="text/plain"))
    return source


def _step(story: Story, index: int | None, message: str) -> TestStepResult:
    if index is None:
        return TestStepResult(name="…", status=Status.PASSED)
    moment = story.moments[index]
    name = printable(f"{moment.seconds:.2f}s {moment.lane}: {moment}")
    if index == story.here:
        return TestStepResult(name=name, status=Status.FAILED, statusDetails=StatusDetails(message=message))
    return TestStepResult(name=name, status=Status.PASSED)
