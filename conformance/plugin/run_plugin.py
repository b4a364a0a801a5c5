"""A run under plain pytest. The cases run side by side, as under the command, and each item waits for its own."""

from collections import Counter
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from pathlib import Path

import pytest

from conformance.assets import CASES
from conformance.cases import Case
from conformance.cases.added import added_cases
from conformance.cases.catalogue import all_cases, is_selected
from conformance.errors import ConformanceError, SetupError, UsageError
from conformance.host.streams import protect_streams
from conformance.model.results import CaseResult, Report
from conformance.model.selection import parse_shard
from conformance.model.text import printable
from conformance.model.verdict import Verdict
from conformance.plugin.options import settings_among
from conformance.profiles.redaction import Redactor
from conformance.reports.case_view import CaseView
from conformance.reports.progress import Progress, closing_lines, finding_lines
from conformance.reports.run_result import exit_status
from conformance.run import EndedCase, Run
from conformance.session.scheduling import starting_order

_ADDED = "test_added"
_CAME_TO_ITS_END = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)


class RunPlugin:
    def __init__(self, config: pytest.Config, arguments: list[str]) -> None:
        protect_streams()
        option = config.option
        # xdist's -n says how many cases run at once. Its processes could not share one operator.
        asked, option.numprocesses = getattr(option, "numprocesses", None), 0
        at_once = 1 if option.usepdb else asked if isinstance(asked, int) else None
        self._progress = _PytestProgress(config)
        try:
            self._settings = settings_among(arguments)
            self._run = Run(self._settings, self._progress, at_once)
            if elsewhere := getattr(option, "allure_report_dir", None):
                self._run.record.allure_folder = Path(elsewhere).absolute()
            self._earlier_allure_files = self._allure_files()
            if not option.collectonly:
                config.add_cleanup(self._run.close)
                self._run.open()
        except ConformanceError as error:
            raise pytest.UsageError(Redactor.for_command(arguments).text(str(error))) from None
        if config.args_source is not pytest.Config.ArgsSource.ARGS:
            config.args = [str(CASES)]
        self._selected = {case.info.id for case in self._run.cases}
        self._added = {case.info.id: case for case in added_cases(self._settings)}
        self._uses_of_id: Counter[str] = Counter()
        self._has_started = False
        self._under_way: set[str] = set()
        self._ended: dict[str, EndedCase] = {}

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if metafunc.definition.name == _ADDED:
            metafunc.parametrize("conformance_case", list(self._added.values()), ids=list(self._added))

    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        # With no added case, pytest still makes one item of that test.
        items[:] = [item for item in items if _case_of(item) or not item.name.startswith(f"{_ADDED}[")]
        cases = {item: case for item in items if (case := _case_of(item))}
        dropped = [item for item, case in cases.items() if not self._is_wanted(case)]
        own = [case for case in cases.values() if case.info.is_own]
        self._uses_of_id = Counter(case.info.id for case in [*own, *all_cases()])
        config.hook.pytest_deselected(items=dropped)
        items[:] = [item for item in items if item not in cases]
        items += sorted((item for item in cases if item not in dropped), key=lambda i: starting_order(cases[i].info))

    @pytest.fixture
    def run_conformance_case(self, request: pytest.FixtureRequest) -> Callable[[Case], None]:
        """Runs a case against the operator under test, and fails unless the case passes."""
        return lambda case: _raise_unless_passed(self._await(case, request.session))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.when == "call" and (case := _case_of(item)) and (ended := self._ended.get(case.info.id)):
            report.duration = ended.result.seconds
            if report.failed and ended.view.explanation:
                report.longrepr = ended.view.explanation  # a traceback would show only the suite's code
        return report

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        try:
            return (yield)
        finally:
            if not session.config.option.collectonly:
                self._finish(session)

    def _is_wanted(self, case: Case) -> bool:
        """The run knows of all but the user's cases that only pytest has collected."""
        if case.info.id in self._selected or not case.info.is_own or case.info.id in self._added:
            return case.info.id in self._selected
        shard = parse_shard(self._settings.shard)
        return is_selected(case.info, self._settings) and (shard is None or shard.number == 1)

    def _await(self, case: Case, session: pytest.Session) -> EndedCase:
        if self._has_a_twin(case):
            pytest.fail(f"Another case has the id {case.info.id}. Rename this function.", pytrace=False)
        if not self._has_started:
            self._has_started = True
            self._start(session)
        if case.info.id not in self._under_way and not self._run.failure:
            self._under_way.add(case.info.id)
            self._run.add(case)
        while case.info.id not in self._ended and not self._run.failure:
            ended = self._run.next_ended()
            self._ended[ended.result.id] = ended
        if case.info.id not in self._ended:
            pytest.exit(printable(str(self._run.failure)), returncode=SetupError.exit_status)
        return self._ended[case.info.id]

    def _start(self, session: pytest.Session) -> None:
        """A case with a mark that may skip it starts only once pytest has called it."""
        cases = {item: case for item in session.items if (case := _case_of(item)) and not self._has_a_twin(case)}
        later = [case for item, case in cases.items() if any(map(item.get_closest_marker, ("skip", "skipif", "xfail")))]
        now = {case.info.id: case for case in cases.values() if case not in later}
        self._under_way |= now.keys()
        self._run.start(list(now.values()), later)

    def _has_a_twin(self, case: Case) -> bool:
        return case.info.is_own and self._uses_of_id[case.info.id] > 1

    def _allure_files(self) -> set[Path]:
        return set(self._run.record.allure_folder.glob("*-result.json"))

    def _drop_allure_pytests_results(self) -> None:
        """Where a project has that plugin, it has reported each case too, without its timeline."""
        for file in self._allure_files() - self._earlier_allure_files:
            with suppress(OSError):
                if b'"name": "conformance_case"' in file.read_bytes():
                    file.unlink()

    def _finish(self, session: pytest.Session) -> None:
        self._drop_allure_pytests_results()
        if session.exitstatus in _CAME_TO_ITS_END and not session.shouldfail and not self._run.failure:
            self._run.record.forget_cases_not_run()  # pytest's own arguments left them out
            report = self._run.finish("pytest ran no conformance case. Check its paths, -k and -m.")
        else:
            report = self._run.finish()
        if report is None:
            session.exitstatus = SetupError.exit_status
            self._progress.say(str(self._run.failure))
        elif session.exitstatus == pytest.ExitCode.OK and (status := exit_status(report)):
            judged_nothing = status == UsageError.exit_status
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED if judged_nothing else pytest.ExitCode.TESTS_FAILED


class _PytestProgress(Progress):
    """pytest shows the cases and their failures itself."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def say(self, text: str) -> None:
        if terminal := self._config.pluginmanager.get_plugin("terminalreporter"):
            terminal.write_line(printable(text))

    def begin(self, cases: int) -> None:
        pass

    def case_ended(self, result: CaseResult, explanation: str) -> None:
        pass

    def end(self, report: Report, case_views: Mapping[str, CaseView], folder: Path) -> None:
        self.say("\n".join([*finding_lines(report, {}, folder), "", *closing_lines(report, folder)]))


def _raise_unless_passed(ended: EndedCase) -> None:
    result = ended.result
    if result.known:
        pytest.xfail(f"Known failure: {', '.join(result.rules)}")
    if result.verdict is Verdict.NOT_APPLICABLE:
        pytest.skip(printable(result.reason or ""))
    if result.verdict is not Verdict.PASS:
        pytest.fail(ended.view.explanation, pytrace=False)


def _case_of(item: pytest.Item) -> Case | None:
    case = item.callspec.params.get("conformance_case") if hasattr(item, "callspec") else None
    return case if isinstance(case, Case) else None
