"""pytest as `job-conformance run` starts it: silent, and deaf to the settings and plugins that are around."""

import os
import shlex
import sys
import traceback
from collections.abc import Generator
from pathlib import Path

import pytest

from conformance.assets import CASES
from conformance.declaring import CASE_ARGUMENT, RUN_FIXTURE
from conformance.errors import ConformanceError, SetupError, UsageError
from conformance.model.settings import Settings
from conformance.model.text import one_line
from conformance.plugin.collecting import CASE, OPERATOR, is_shipped, is_within
from conformance.plugin.runner import Runner, cause_of
from conformance.reports.progress import Progress, TerminalProgress
from conformance.rules.own import RULE_FILES

_VARIABLES = ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_DEBUG", "ALLURE_TESTPLAN_PATH")
_UNWANTED = ("terminal", "cacheprovider", "faulthandler", "threadexception", "unraisableexception")


class CommandRunner(Runner):
    def __init__(self, settings: Settings, at_once: int | None, *, fail_fast: bool) -> None:
        super().__init__([settings], at_once, fail_fast=fail_fast)
        self.was_interrupted = False
        self.has_other_failures = False  # which pytest found beside a case's verdict
        self._progress = TerminalProgress(sys.stdout)
        self._error: BaseException | None = None

    def run_pytest(self) -> None:
        """Raises ConformanceError if no run came about."""
        own = self.collection.own_paths
        files = [file for path in own for file in ([path] if path.is_file() else path.rglob("test_*.py"))]
        arguments = [
            *("-c", os.devnull, f"--rootdir={Path.cwd()}", f"--confcutdir={Path.cwd()}" if own else "--noconftest"),
            *("--disable-plugin-autoload", *(f"-pno:{name}" for name in _UNWANTED), "-pallure_pytest", "-pxdist"),
            *("--capture=no", "--assert=plain", "--import-mode=importlib", "-opython_files=test_*.py"),
            f"-opythonpath={shlex.join({str(file.parent): None for file in files})}",  # for the helpers beside them
            *map(str, [CASES, *own]),
        ]
        with pytest.MonkeyPatch.context() as patch:
            for name in _VARIABLES:
                patch.delenv(name, raising=False)
            status = pytest.main(arguments, plugins=[self])
        if self._error:
            raise self._error
        self.was_interrupted = status == pytest.ExitCode.INTERRUPTED
        if status in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR):
            raise SetupError(f"pytest ended with status {int(status)}. Check the conftest.py files above --own.")

    def progress_for(self, operator: str) -> Progress:
        return self._progress

    def refuse(self, error: ConformanceError) -> Exception:
        self._error = self._error or error
        return pytest.exit.Exception(str(error))

    def plan(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        if isinstance(self._error, ConformanceError):
            raise self._error
        found = [*(item.path for item in self.collection.collected), *RULE_FILES.values()]
        for path in self.collection.own_paths:
            if not any(is_within(file, [path]) for file in found):
                raise UsageError(
                    f"--own: {path} has no @case and no @rule. In a folder, the files named test_*.py are read."
                )
        # Whatever a conftest.py has made of the shipped cases, they are the command's to choose.
        shipped = list(filter(is_shipped, self.collection.collected))
        for item in shipped:
            item.own_markers[:] = [mark for mark in item.own_markers if mark.name not in ("skip", "skipif", "xfail")]
        items[:] = shipped + [item for item in items if CASE in item.stash and not is_shipped(item)]
        super().plan(config, items)

    @pytest.hookimpl(wrapper=True)
    def pytest_load_initial_conftests(self) -> Generator[None, None, None]:
        try:
            return (yield)
        except Exception as error:  # a user's file can raise anything
            raise _mistake(error) from error

    @pytest.hookimpl(wrapper=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> Generator[None, None, None]:
        if is_shipped(metafunc.definition):
            metafunc.fixturenames[:] = [RUN_FIXTURE, CASE_ARGUMENT]  # and none that a conftest.py uses everywhere
        return (yield)

    def pytest_exception_interact(self, call: pytest.CallInfo[object]) -> None:
        if call.when == "collect" and call.excinfo:
            self.refuse(_mistake(call.excinfo.value))

    @pytest.hookimpl(wrapper=True, specname="pytest_runtest_makereport")
    def pytest_runtest_makereport_aloud(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        case_id = item.stash[CASE].info.id
        if call.when == "setup" and report.skipped and call.excinfo:
            self._progress.say(one_line(f"Skipped {case_id}: {call.excinfo.value}"))
        elif report.failed and (call.when == "teardown" or not call.excinfo):
            self.has_other_failures = True
            cause = cause_of(call.excinfo.value) if call.excinfo else report.longreprtext
            redactor = self.runs[item.stash[OPERATOR]].run.record.redactor
            self._progress.say(one_line(redactor.text(f"pytest failed the {call.when} of {case_id}: {cause}")))
        return report

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self._error = self._error or excinfo.value
        return True


def _mistake(error: BaseException) -> UsageError:
    """In a user's file, which pytest could not import."""
    error = error.__cause__ if isinstance(error.__cause__, Exception) and not isinstance(error, UsageError) else error
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
    where = f"{frames[0].filename}, line {frames[0].lineno}: " if frames else ""
    return UsageError(
        where + (str(error) if isinstance(error, UsageError) else f"{cause_of(error)}. Correct it there.")
    )
