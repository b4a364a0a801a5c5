"""Gathers a run's results as they come, and writes its output folder."""

import re
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version

from conformance.errors import SetupError, UsageError
from conformance.model.base import Json
from conformance.model.case import CaseInfo
from conformance.model.results import CaseResult, ClusterFacts, OperatorFacts, Report, Submitter
from conformance.model.selection import parse_shard
from conformance.model.text import printable
from conformance.model.verdict import Judgement, Verdict
from conformance.profiles.departures import closest_shipped, departures
from conformance.profiles.redaction import Redactor
from conformance.profiles.relaxations import relaxations
from conformance.reports import bundle
from conformance.reports.allure_results import ALLURE, allure_result, case_files, run_wide_files
from conformance.reports.case_view import CaseView
from conformance.reports.command import command_line
from conformance.reports.digests import digest, suite_digest
from conformance.reports.explanation import Story
from conformance.reports.folder import OutputFolder, encoded, folder_for
from conformance.reports.known_defects import failures_by_defects
from conformance.reports.known_failures import read_known_failures
from conformance.reports.run_result import concluded
from conformance.reports.stored_profile import profile_yaml, redacted_document
from conformance.rules.catalogue import SPECIFICATION_VERSION
from conformance.session.environment import Environment
from conformance.session.plan import Plan

_IMAGE_TAG = re.compile(r"^[^@ ]+:([\w.-]+)(?:[@ ]|$)")
_BYTES_OF_REPORTS = 500_000
_BYTES_FOR_EACH_CASE = 20_000


class RunRecord:
    def __init__(self, plan: Plan, catalogue: Sequence[CaseInfo], selected: Sequence[CaseInfo]) -> None:
        """Raises UsageError for a bad list of known failures."""
        self.folder = OutputFolder(folder_for(plan.settings, plan.profile.name))
        self.allure_folder = self.folder.root.absolute() / ALLURE
        self.redactor = Redactor.for_run(plan.profile)
        self.command = command_line(plan.resolved_settings, self.redactor)
        self.known_failures = []
        if listed := plan.settings.known_failures:
            self.known_failures = read_known_failures(listed, {info.id for info in [*catalogue, *selected]})
        self._plan = plan
        self._catalogue = catalogue
        self._expected = list(selected)
        self._selection = list(plan.settings.cases)
        self._shard = parse_shard(plan.settings.shard)
        self._started = datetime.now(UTC)
        self._clock = time.monotonic()
        self._results: dict[str, CaseResult] = {}
        self.case_views: dict[str, CaseView] = {}
        self._identity: str | None = None
        self._kubernetes: str | None = None
        self._log = ""
        self._storing = threading.Lock()
        self._is_closed = False
        self._allure_results: dict[str, Json] = {}

    def open(self) -> None:
        settings = self._plan.settings
        names = [*bundle.FILES, *(bundle.history_name(info.id) for info in self._expected)]
        inputs = [*filter(None, [settings.known_failures]), *settings.scenarios]
        self.folder.open(names, inputs, reserve=_BYTES_OF_REPORTS + _BYTES_FOR_EACH_CASE * len(self._expected))

    def hide(self, authorizations: Sequence[str]) -> None:
        self.redactor = Redactor.for_run(self._plan.profile, *authorizations)

    def note_environment(self, environment: Environment) -> None:
        self._identity = self.redactor.text(environment.operator.identity())
        self._kubernetes = environment.cluster.access.version or None
        if self._plan.settings.known_defects and self._kubernetes:
            self.known_failures += failures_by_defects(self._plan.profile.name, self._kubernetes)

    def store(self, case_id: str, history: str) -> None:
        """From any thread. Raises SetupError if it cannot be stored."""
        with self._storing:
            if self._is_closed:
                raise SetupError("The run is over.")
            self.folder.write(bundle.history_name(case_id), history)

    def stop_storing(self) -> None:
        with self._storing:
            self._is_closed = True

    def add(self, result: CaseResult, case_view: CaseView, story: Story) -> None:
        name = bundle.history_name(result.id)
        self._results[result.id] = result.model_copy(update={"history": name if name in self.folder.digests else None})
        self.case_views[result.id] = case_view
        self._allure_results[result.id] = allure_result(result, story, case_view.explanation, self._plan.profile.name)

    def forget_cases_not_run(self) -> None:
        """For a run that pytest's own options narrowed."""
        ran = [info for info in self._expected if info.id in self._results]
        if self._results and ran != self._expected:
            shipped = [info.id for info in ran]
            self._expected, self._selection, self._shard = ran, shipped or list(self._results), None
            self.command = command_line(replace(self._plan.resolved_settings, shard=None), self.redactor, shipped)

    def keep_operator_log(self, text: str) -> None:
        self._log = printable(self.redactor.text(text))
        if self._log:
            self.folder.write(bundle.OPERATOR_LOG, self._log)

    def close(self, why_not_run: str, *, has_failed: bool = False) -> Report:
        self.stop_storing()
        # A history whose verdict never came stays on the disk, and is no part of the report.
        judged = {result.history for result in self._results.values()}
        self.folder.digests = {
            name: each for name, each in self.folder.digests.items() if name in {*judged, bundle.OPERATOR_LOG}
        }
        self.folder.free_reserve()
        not_run = Judgement(verdict=Verdict.INCONCLUSIVE, reason=self.redactor.text(why_not_run))
        infos = (replace(info, summary=self.redactor.text(info.summary)) for info in self._expected)
        cases = {info.id: CaseResult.of(info, not_run, 0) for info in infos} | self._results
        profile = profile_yaml(self._plan.profile, self.redactor)
        report = concluded(self._report(list(cases.values()), digest(encoded(profile))), self._catalogue)
        self.folder.write(bundle.PROFILE, profile)
        bundle.write_bundle(self.folder, report, self.case_views, self._log)
        try:
            self._write_allure_results(report)
        except OSError as error:
            raise SetupError(
                f"Cannot write to {self.allure_folder}: {error.strerror}. Choose another folder."
            ) from error
        finally:
            if self._may_replace_earlier(report, has_failed or len(cases) > len(self._results)):
                self.folder.replace_earlier()
        return report

    def _may_replace_earlier(self, report: Report, was_cut_short: bool) -> bool:
        """A run that was cut short, or that judged nothing, must not cost the results of one that judged more."""
        if not self.folder.keeps_earlier or (report.judged() and not was_cut_short):
            return True
        try:
            earlier = Report.model_validate_json((self.folder.root / bundle.REPORT).read_bytes())
        except (OSError, ValueError):  # a killed run leaves only histories
            return bool(report.judged())
        return report.judged() >= earlier.judged()

    def _write_allure_results(self, report: Report) -> None:
        is_inside = self.allure_folder.parent == self.folder.root.absolute()
        for case in report.cases:
            result = self._allure_results.get(case.id) or allure_result(case, Story([], None), "", report.operator.name)
            history = (self.folder.path / case.history).read_bytes() if case.history else b""
            for name, content in case_files(result, history, self._log):
                if is_inside:
                    self.folder.write(f"{self.allure_folder.name}/{name}", content, with_digest=False)
                else:
                    self.allure_folder.mkdir(parents=True, exist_ok=True)
                    (self.allure_folder / name).write_bytes(encoded(content) if isinstance(content, str) else content)
        if is_inside:
            _write_run_wide_files(report, self.folder, f"{self.allure_folder.name}/")
            return
        # Another run that shares the folder may be writing the same files.
        with suppress(UsageError), closing(OutputFolder(self.allure_folder, "allure")) as shared:
            shared.open([])
            _write_run_wide_files(report, shared, "")
            shared.replace_earlier()

    def _report(self, cases: list[CaseResult], profile_digest: str) -> Report:
        plan, profile = self._plan, self._plan.profile
        document, settings, clean = profile.document, plan.resolved_settings, self.redactor.data
        return Report(
            rules={},  # `concluded` fills it
            suite_version=version("job-conformance"),
            suite_digest=suite_digest(),
            specification_version=SPECIFICATION_VERSION,
            profile_digest=profile_digest,
            started=self._started.isoformat(timespec="seconds"),
            seconds=round(time.monotonic() - self._clock, 1),
            command=self.command,
            level=settings.level,
            strict=settings.strict,
            selection=self._selection,
            shard=self._shard,
            known_failures=self.known_failures,
            submitter=Submitter(
                vendor=clean(settings.vendor), product=clean(settings.product), contact=clean(settings.contact)
            ),
            operator=OperatorFacts(
                name=profile.name,
                title=clean(document.title),
                api_version=document.resource.api_version,
                kind=document.resource.kind,
                method=plan.installation.method,
                version=clean(settings.operator_version) or self._evident_version(),
                identity=self._identity,
                generated_crd=plan.installation.crd_is_generated,
                overrides=self.redactor.variables(profile.overrides),
                departures=clean(departures(profile, self._catalogue)),
                shipped_profile=shipped.name if (shipped := closest_shipped(profile)) else None,
            ),
            cluster=ClusterFacts(kind=plan.cluster, kubernetes=self._kubernetes),
            contract=(stored := redacted_document(profile, self.redactor)).to_declaration(),
            relaxations=relaxations(stored),
            cases=cases,
        )

    def _evident_version(self) -> str | None:
        if self._plan.profile.document.install.built_in:
            return self._kubernetes
        tag = _IMAGE_TAG.match(self._identity or "")
        return tag[1] if tag else None


def _write_run_wide_files(report: Report, folder: OutputFolder, prefix: str) -> None:
    """A project may keep files of its own under these names."""
    for name, text in run_wide_files(report).items():
        if not folder.is_taken(prefix + name):
            folder.write(prefix + name, text, with_digest=False)
