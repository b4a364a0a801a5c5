"""The cases among a project's other tests. Under xdist, each operator's cases are one group, on one worker."""

import os
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pytest

from conformance.assets import CASES
from conformance.errors import ConformanceError, SetupError, UsageError
from conformance.host.signals import Interruptions
from conformance.host.streams import protect_streams
from conformance.model.results import CaseResult, Report
from conformance.model.text import printable
from conformance.plugin.collecting import CASE, OPERATOR, is_shipped, is_within
from conformance.plugin.handover import Handover, Standing
from conformance.plugin.operator_run import OperatorRun
from conformance.plugin.options import runs_among
from conformance.plugin.runner import Runner
from conformance.profiles.redaction import Redactor
from conformance.reports.case_view import CaseView
from conformance.reports.progress import Progress, closing_lines, finding_lines

_HANDOVER = "conformance_handover"
_GROUP = "conformance-{}"
_ONE_WORKER = (
    "An operator's cases share its cluster, so one worker must get them all. "
    "Use --dist loadgroup, or leave them out with -m 'not conformance'."
)
_CAME_TO_ITS_END = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)


class PlainRunner(Runner):
    def __init__(self, config: pytest.Config, arguments: list[str]) -> None:
        self._arguments = arguments
        self._workerinput: dict[str, Any] | None = getattr(config, "workerinput", None)
        try:
            runs, at_once = runs_among(arguments)
            super().__init__(runs, 1 if config.option.usepdb else at_once)
        except ConformanceError as error:
            raise self.refuse(error) from None
        self._summaries: dict[str, list[str]] = {}
        self._asked_for = [(config.invocation_params.dir / each.partition("::")[0]).resolve() for each in config.args]
        self._has_paths = config.args_source is pytest.Config.ArgsSource.ARGS
        config.args += map(str, [*([] if self._has_paths else [CASES]), *self.collection.own_paths])
        if self._workerinput:
            self._handover = Handover(Path(self._workerinput[_HANDOVER]))
        else:
            protect_streams()
            folder = TemporaryDirectory(prefix="conformance-pytest-")
            config.add_cleanup(folder.cleanup)
            self._handover = Handover(Path(folder.name))

    def progress_for(self, operator: str) -> Progress:
        return _PytestProgress(self._stderr, self._summaries.setdefault(operator, []))

    def refuse(self, error: ConformanceError) -> Exception:
        return pytest.UsageError(Redactor.for_command(self._arguments).text(str(error)))

    def plan(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        with_own = not self._has_paths or any(map(is_shipped, self.collection.collected))
        items[:] = [item for item in items if (with_own and CASE in item.stash) or not self._is_only_own(item)]
        self._stderr = os.dup(2)  # past pytest's capture, and past a worker's silence
        config.add_cleanup(lambda: os.close(self._stderr))
        super().plan(config, items)
        if self._workerinput and self.runs:
            _group(config, [item for item in items if CASE in item.stash])

    def open(self, run: OperatorRun) -> None:
        if run.is_open or run.failure:
            return
        if self._handover.is_running(run.name):  # a plugin's own scheduler has split the group
            run.refusal = UsageError(_ONE_WORKER)
        elif earlier := self._handover.read(run.name):
            run.take_over(earlier.remains, "\n".join(earlier.lines))
        else:
            run.open()
        self._hand_over(run)

    def start(self, run: OperatorRun, item: pytest.Function, fixtures: dict[str, object]) -> list[str]:
        if started := super().start(run, item, fixtures):
            self._hand_over(run)
        return started

    def finish(self, run: OperatorRun) -> None:
        if run.is_open:
            try:
                run.finish()
            finally:
                self._hand_over(run)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_HANDOVER] = str(self._handover.folder)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        super().pytest_sessionfinish(session)
        if self._workerinput:
            return
        with closing(Interruptions()) as interruptions:
            interruptions.ignore()
            self._handover.end_runs()
        for standing in self._handover.read_all().values():
            session.exitstatus = _exit_status(session.exitstatus, standing)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for operator, standing in {}.items() if self._workerinput else self._handover.read_all().items():
            terminalreporter.section(printable(f"conformance of {operator}"))
            terminalreporter.write_line(printable("\n".join(standing.lines).strip()))

    def _is_only_own(self, item: pytest.Item) -> bool:
        """Whether it was collected for `--own`, and for none of pytest's own arguments."""
        return is_within(item.path, self.collection.own_paths) and not is_within(item.path, self._asked_for)

    def _hand_over(self, run: OperatorRun) -> None:
        if run.refusal:
            return
        remains = run.run.remains
        if run.is_open:
            lines = [
                f"The worker that ran {run.name} died. No case is run again. Its histories are in {remains.folder}."
            ]
        else:
            lines = [*self._summaries[run.name], *([str(run.failure)] if run.failure else [])]
        standing = Standing(
            pid=os.getpid(),
            remains=remains,
            lines=lines,
            status=SetupError.exit_status if run.is_open else run.status,
            was_cut_short=run.is_open or bool(run.failure),
        )
        self._handover.write(run.name, standing, is_open=run.is_open)


class _PytestProgress(Progress):
    """pytest shows the cases and their failures itself. The run's end goes into its summary."""

    def __init__(self, descriptor: int, summary: list[str]) -> None:
        self._descriptor = descriptor
        self._summary = summary
        self._line_break = "\n"  # pytest has begun a line for the first case

    def say(self, text: str) -> None:
        if self._summary:
            self._summary.append(text)
            return
        text, self._line_break = f"{self._line_break}{printable(text)}\n", ""
        with suppress(OSError):
            os.write(self._descriptor, text.encode(errors="backslashreplace"))

    def begin(self, cases: int) -> None:
        pass

    def case_ended(self, result: CaseResult, explanation: str) -> None:
        pass

    def end(self, report: Report, case_views: Mapping[str, CaseView], folder: Path) -> None:
        self._summary += [*finding_lines(report, {}, folder), "", *closing_lines(report, folder)]


def _group(config: pytest.Config, cases: list[pytest.Item]) -> None:
    if not config.getoption("loadgroup"):
        raise UsageError(_ONE_WORKER)
    for item in cases:
        if item.get_closest_marker("xdist_group"):
            raise UsageError(f"{item.nodeid} runs on the worker that has its operator. Remove its xdist_group mark.")
        item.add_marker(pytest.mark.xdist_group(_GROUP.format(item.stash[OPERATOR])))


def _exit_status(so_far: int, standing: Standing) -> int:
    """Never 0 where the command's is not."""
    if so_far in _CAME_TO_ITS_END and standing.was_cut_short and standing.status != pytest.ExitCode.TESTS_FAILED:
        return SetupError.exit_status
    if so_far == pytest.ExitCode.OK and standing.status:
        judged_nothing = standing.status == UsageError.exit_status
        return pytest.ExitCode.NO_TESTS_COLLECTED if judged_nothing else pytest.ExitCode.TESTS_FAILED
    return so_far
