"""A run, from pytest's main process: the environment before the cases, the reports after them."""

import pickle
import signal
from collections.abc import Generator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import pytest

from conformance.assets import CASES
from conformance.cases.added import added_cases
from conformance.cases.catalogue import all_cases, select
from conformance.errors import ConformanceError, SetupError, UsageError
from conformance.host.signals import Interruptions, held_back
from conformance.model.results import CaseResult, Report
from conformance.model.settings import Settings
from conformance.model.text import printable
from conformance.model.verdict import Verdict
from conformance.plugin import RUN_PLUGIN, WORKER_CONFIG
from conformance.plugin.worker_config import OUTCOME, WorkerConfig
from conformance.reports.case_view import CaseView
from conformance.reports.overall import exit_status
from conformance.reports.progress import Progress
from conformance.reports.run_record import RunRecord
from conformance.session.environments import Environments
from conformance.session.plan import make_plan

CAME_TO_ITS_END = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)
_MOST_WORKERS_AS_A_GUEST = 8
_ENVIRONMENT_FAILED = 3
_RUN_ENDED = "The run ended before this case did."


class RunPlugin:
    __name__ = RUN_PLUGIN  # under which pytest registers it

    def __init__(self, settings: Settings, progress: Progress) -> None:
        """Raises UsageError for bad settings. Nothing is started or written yet."""
        self.selected = select(settings, [case.info for case in [*all_cases(), *added_cases(settings)]])
        self.plan = make_plan(settings)
        self.progress = progress
        self.report: Report | None = None
        self.failure: ConformanceError | None = None
        self.record = RunRecord(self.plan, [case.info for case in all_cases()], self.selected)
        self.was_interrupted = False
        self._undo = ExitStack()
        self._why_not_run = _RUN_ENDED
        self._environments: Environments | None = None
        self._early_failure: ConformanceError | None = None

    @property
    def default_workers(self) -> int:
        most = self.plan.profile.document.install.cases_at_once
        if self.plan.can.is_shared:
            most = min(most, _MOST_WORKERS_AS_A_GUEST)
        workers = min(most, len(self.selected))
        return workers if workers > 1 else 0

    def prepare(self, config: pytest.Config) -> WorkerConfig:
        option = config.option
        if getattr(option, "numprocesses", 0) is None:
            option.numprocesses = 0 if option.usepdb else self.default_workers
        if getattr(option, "maxschedchunk", 0) is None:
            option.maxschedchunk = 1
        nowhere = {info.id: "" for info in self.selected}
        profile = replace(self.plan.profile, sources=())  # workers read no file of the profile's
        worker_config = WorkerConfig(
            self.plan.resolved_settings, profile, nowhere, "", None, self.record.known_failures
        )
        if option.collectonly:
            return worker_config
        if elsewhere := getattr(option, "allure_report_dir", None):
            self.record.allure_folder = Path(elsewhere).absolute()
        config.add_cleanup(self._undo.close)
        self._interruptions = self._undo.enter_context(closing(Interruptions()))
        self._undo.callback(self.record.folder.close)
        self.record.open()
        workers = getattr(option, "numprocesses", 0) if getattr(option, "dist", "") in ("no", "load") else 0
        self._environments = Environments(
            self.plan, self.selected, workers if isinstance(workers, int) else 0, self._undo, self.record.store
        )
        option.basetemp = option.basetemp or self._environments.main.workspace.path / "pytest"  # or xdist leaves one
        self._worker_config = replace(
            worker_config,
            coordinators=self._environments.addresses,
            main_coordinator=self._environments.main_address,
            allure_folder=str(self.record.allure_folder),
        )
        return self._worker_config

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionstart(self) -> Generator[None, None, None]:
        try:
            if self._environments:
                self._environments.get_ahead()
        except ConformanceError as error:
            self._early_failure = error  # pytest would not finish a session that has not started
        # Workers inherit the mask. Ctrl-C is ours to handle, and would make one that is still starting crash.
        with held_back(signal.SIGINT):
            return (yield)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[WORKER_CONFIG] = pickle.dumps(self._worker_config)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> object:
        from conformance.plugin.scheduling import CompanyScheduling

        apart = self._environments.on_second_cluster if self._environments else []
        return CompanyScheduling(config, log, self.selected, apart) if config.option.dist == "load" else None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        if self._environments:
            try:
                self._start(self._environments)
            except ConformanceError as error:
                self._give_up(error)
            self.progress.begin(len(self.selected))
        return (yield)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if outcome := getattr(report, OUTCOME, None):
            result = CaseResult.model_validate(outcome["result"])
            self.record.add(result, CaseView(outcome["explanation"], outcome["picture"]))
            failure = self._environments and self._environments.failure
            is_told_below = failure and result.verdict is Verdict.INCONCLUSIVE
            self.progress.case_ended(result, "" if is_told_below else outcome["explanation"])
            if failure:
                self._give_up(failure)
        elif report.failed and self._is_of_a_selected_case(report):
            cause = report.longreprtext.strip().splitlines()[-1:]
            self._why_not_run = f"A worker process failed, and took its case with it: {''.join(cause)}"

    def pytest_internalerror(self, excrepr: object) -> None:
        """Such as Allure's, when the disk is full."""
        if self.failure is None:
            self._why_not_run = f"pytest could not go on: {str(excrepr).strip().splitlines()[-1]}"
            self.failure = SetupError(self.record.redactor.text(self._why_not_run))

    def pytest_keyboard_interrupt(self) -> None:
        self.was_interrupted = self.failure is None
        if self._environments:
            self._interruptions.ignore()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        if self._environments:
            self._interruptions.ignore()
        try:
            return (yield)
        finally:
            if self._environments:
                self._finish(session, self._environments)

    def _finish(self, session: pytest.Session, environments: Environments) -> None:
        if session.exitstatus in CAME_TO_ITS_END and not session.shouldfail and self._why_not_run == _RUN_ENDED:
            self.record.forget_cases_not_run()  # pytest's own arguments left them out
            self._why_not_run = "pytest ran no conformance case. Check its paths, -k and -m."
        with suppress(SetupError):
            self.record.keep_operator_log(environments.operator_log())
        try:
            self.report = self.record.close(self._why_not_run)
        except SetupError as error:
            self.failure = self.failure or error
            session.exitstatus = _ENVIRONMENT_FAILED
            self.progress.say(str(error))
        else:
            if session.exitstatus == pytest.ExitCode.OK and (status := exit_status(self.report)):
                judged_nothing = status == UsageError.exit_status
                session.exitstatus = (
                    pytest.ExitCode.NO_TESTS_COLLECTED if judged_nothing else pytest.ExitCode.TESTS_FAILED
                )
            self.progress.end(self.report, self.record.folder.path)

    def _is_of_a_selected_case(self, report: pytest.TestReport) -> bool:
        """A user's other tests fail for reasons of their own."""
        file, _, name = report.nodeid.rpartition("::")
        is_ours = not file or (CASES / Path(file).name).is_file()
        return is_ours and name.partition("[")[0].removeprefix("test_").replace("_", "-") in {
            "added",
            *(info.name for info in self.selected),
        }

    def _start(self, environments: Environments) -> None:
        if self._early_failure:
            raise self._early_failure
        try:
            environments.start(self.progress.say)
        finally:
            self.record.hide(environments.authorizations)
        self.record.note_environment(environments.main)

    def _give_up(self, error: ConformanceError) -> NoReturn:
        self._why_not_run = self.record.redactor.text(str(error))  # it may quote the operator's log
        error.args = (self._why_not_run,)
        self.failure = error
        pytest.exit(printable(self._why_not_run), returncode=_ENVIRONMENT_FAILED)
