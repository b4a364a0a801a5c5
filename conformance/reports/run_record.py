"""Gathers a run's results as they come, and writes its output folder."""

import re
import threading
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version

from conformance.clusters.embedded.programs import MANAGER, own_programs
from conformance.errors import SetupError
from conformance.model.case import CaseInfo
from conformance.model.results import CaseResult, ClusterFacts, KnownFailure, OperatorFacts, Report, Submitter
from conformance.model.selection import parse_shard
from conformance.model.text import printable
from conformance.model.verdict import Judgement, Verdict
from conformance.profiles.departures import closest_shipped, departures
from conformance.profiles.profile import Profile
from conformance.profiles.redaction import Redactor
from conformance.profiles.relaxations import relaxations
from conformance.reports import bundle
from conformance.reports.allure_results import AllureResults, Told
from conformance.reports.case_view import CaseView
from conformance.reports.command import command_line
from conformance.reports.digests import digest, suite_digest
from conformance.reports.explanation import Story
from conformance.reports.folder import OutputFolder, encoded, folder_for
from conformance.reports.known_defects import failures_by_defects
from conformance.reports.known_failures import marked, read_known_failures
from conformance.reports.run_result import concluded
from conformance.reports.stored_profile import as_stored, profile_yaml, redacted_document
from conformance.rules.catalogue import SPECIFICATION_VERSION
from conformance.session.plan import Plan

_IMAGE_TAG = re.compile(r"^[^@ ]+:([\w.-]+)(?:[@ ]|$)")
_OF_THE_BUILD = ("binary", "image")
_BYTES_OF_REPORTS = 500_000
_BYTES_FOR_EACH_CASE = 20_000


class RunRecord:
    def __init__(
        self, plan: Plan, catalogue: Sequence[CaseInfo], selected: Sequence[CaseInfo], added: Sequence[CaseInfo] = ()
    ) -> None:
        """Raises UsageError for a bad list of known failures."""
        self.folder = OutputFolder(folder_for(plan.settings, plan.profile.name))
        self.allure = AllureResults(plan.profile.name, self.folder)
        self.redactor = Redactor.for_run(plan.profile)
        self.command = command_line(plan.resolved_settings, self.redactor)
        self.known_failures = []
        if listed := plan.settings.known_failures:
            self.known_failures = read_known_failures(listed, {info.id for info in [*catalogue, *added]})
        self.expected = list(selected)
        self.case_views: dict[str, CaseView] = {}
        self.identity: str | None = None
        self.earlier_identity: str | None = None
        self.kubernetes: str | None = None
        self.spare_nodes = 0
        self.kueue: str | None = None
        own = own_programs(plan.settings.control_plane)
        self._own_programs = {name: f"{each.version} ({digest(each.path.read_bytes())})" for name, each in own.items()}
        self._plan = plan
        self._catalogue = catalogue
        self._selection = list(plan.settings.cases)
        self._shard = parse_shard(plan.settings.shard)
        self._results: dict[str, CaseResult] = {}
        self._log = ""
        self._storing = threading.Lock()
        self._is_closed = False
        self.allure.cell = self._cell()

    def open(self) -> None:
        self._started, self._clock = datetime.now(UTC), time.monotonic()
        settings = self._plan.settings
        names = [*bundle.FILES, *(bundle.history_name(info.id) for info in self.expected)]
        inputs = [*filter(None, [settings.known_failures]), *settings.scenarios]
        self.folder.open(names, inputs, reserve=_BYTES_OF_REPORTS + _BYTES_FOR_EACH_CASE * len(self.expected))

    def hide(self, authorizations: Sequence[str]) -> None:
        self.redactor = Redactor.for_run(self._plan.profile, *authorizations)
        vars(self).pop("stored_profile", None)

    @cached_property
    def stored_profile(self) -> Profile:
        return as_stored(self._plan.profile, self.redactor)

    def note_environment(self, identity: str | None, kubernetes: str | None) -> None:
        self.identity, self.kubernetes = identity and self.redactor.text(identity), kubernetes
        self.allure.cell = self._cell()
        # A known defect is one of a release's Job controller.
        if self._plan.settings.known_defects and kubernetes and MANAGER not in self._own_programs:
            self.known_failures += failures_by_defects(self._plan.profile.name, kubernetes)

    def store(self, case_id: str, history: str) -> None:
        """From any thread. Raises SetupError if it cannot be stored."""
        with self._storing:
            if self._is_closed:
                raise SetupError("The run is over.")
            self.folder.write(bundle.history_name(case_id), history)

    def stop_storing(self) -> None:
        with self._storing:
            self._is_closed = True

    def add(self, result: CaseResult, case_view: CaseView, story: Story, ended_at: float) -> None:
        name = bundle.history_name(result.id)
        result = result.model_copy(update={"history": name if name in self.folder.digests else None})
        self._results[result.id], self.case_views[result.id] = result, case_view
        self.allure.told[result.id] = Told(result, story, case_view.explanation, round(ended_at * 1000))

    def excuse(self, case_id: str, reason: str) -> CaseResult:
        """A failure that pytest's `xfail` mark expects is a known one."""
        defect = self.redactor.text(f"Marked xfail: {reason}" if reason else "Marked xfail")
        self.known_failures.append(KnownFailure(case=case_id, rules=self._results[case_id].rules, defect=defect))
        self._results[case_id] = result = marked(self._results[case_id], self.known_failures)
        self.allure.told[case_id] = self.allure.told[case_id]._replace(result=result)
        return result

    def leave_out(self, case_ids: Collection[str]) -> None:
        """Those that pytest did not collect, select or call. Without a shipped one, the report names all the others."""
        is_narrowed = any(info.id in case_ids and not info.is_own for info in self.expected)
        self.expected = [info for info in self.expected if info.id not in case_ids]
        self.allure.skipped.update(case_ids)
        if is_narrowed:
            self._selection, self._shard = [info.id for info in self.expected], None
            settings = replace(self._plan.resolved_settings, shard=None)
            self.command = command_line(settings, self.redactor, self._selection)

    def keep_operator_log(self, text: str) -> None:
        self._log = printable(self.redactor.text(text))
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
        infos = (replace(info, summary=self.redactor.text(info.summary)) for info in self.expected)
        cases = {info.id: CaseResult.of(info, not_run, 0) for info in infos} | self._results
        profile = profile_yaml(self._plan.profile, self.redactor)
        report = concluded(self._report(list(cases.values()), digest(encoded(profile))), self._catalogue)
        self.folder.write(bundle.PROFILE, profile)
        bundle.write_bundle(self.folder, report, self.case_views, self._log)
        try:
            self.allure.write(report, self._log)
        except OSError as error:
            where = self.allure.elsewhere or self.folder.root
            raise SetupError(f"Cannot write to {where}: {error.strerror}. Choose another folder.") from error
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

    def _cell(self) -> dict[str, str]:
        """A version that the user gives stands for every build of it, so that Allure follows it from run to run."""
        settings, profile = self._plan.settings, self._plan.profile
        overrides = self.redactor.variables(profile.overrides)
        is_built_here = self._plan.installation.method == "deployment" and profile.builds_its_image
        build = self.identity or overrides.get("binary") or overrides.get("image")
        cell = {
            "cluster": self._plan.cluster,
            "Kubernetes": self.kubernetes or settings.kubernetes,
            "build": self.redactor.text(settings.operator_version or "") or (None if is_built_here else build),
            "set": " ".join(f"{key}={value}" for key, value in sorted(overrides.items()) if key not in _OF_THE_BUILD),
            "strict": "yes" if settings.strict else None,
        }
        return {name: value for name, value in cell.items() if value}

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
                identity=self.identity,
                generated_crd=plan.installation.crd_is_generated,
                given_job=clean(list(plan.about_the_job)),
                overrides=self.redactor.variables(profile.overrides),
                upgraded_from=self.redactor.variables(settings.upgrade_from),
                earlier_identity=clean(self.earlier_identity),
                departures=clean(departures(profile, self._catalogue)),
                shipped_profile=shipped.name if (shipped := closest_shipped(profile)) else None,
            ),
            cluster=ClusterFacts(
                kind=plan.cluster,
                kubernetes=self.kubernetes,
                own_programs=clean(self._own_programs),
                spare_nodes=self.spare_nodes,
                kueue=clean(self.kueue),
            ),
            contract=(stored := redacted_document(profile, self.redactor)).to_declaration(),
            relaxations=relaxations(stored),
            cases=cases,
        )

    def _evident_version(self) -> str | None:
        if self._plan.profile.document.install.built_in:
            return self._own_programs[MANAGER].split()[0] if MANAGER in self._own_programs else self.kubernetes
        tag = _IMAGE_TAG.match(self.identity or "")
        return tag[1] if tag else None
