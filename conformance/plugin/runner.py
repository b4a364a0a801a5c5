"""The one runner of cases: pytest's hooks, for the command and for plain pytest alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from typing import cast

import pytest

from conformance.declaring import RUN_FIXTURE, Case
from conformance.errors import ConformanceError
from conformance.model.settings import Settings
from conformance.model.text import listing, printable
from conformance.model.verdict import Verdict
from conformance.plugin.allure_listening import AllureListening
from conformance.plugin.collecting import CASE, OPERATOR, Collection
from conformance.plugin.operator_run import OperatorRun
from conformance.plugin.other_plugins import NoTimers, turn_down_requests
from conformance.plugin.starting_ahead import ProjectFixtures
from conformance.reports.progress import Progress
from conformance.run import Run


class Runner(ABC):
    """A pytest plugin. A subclass says how its user is told of things."""

    def __init__(self, runs: Sequence[Settings], at_once: int | None, *, fail_fast: bool = False) -> None:
        self.collection = Collection(runs)
        self.runs: dict[str, OperatorRun] = {}
        self._at_once = at_once
        self._fail_fast = fail_fast
        self._fixtures = ProjectFixtures()
        self._notices: list[str] = []
        self._told: set[str] = set()

    @abstractmethod
    def progress_for(self, operator: str) -> Progress: ...

    @abstractmethod
    def refuse(self, error: ConformanceError) -> Exception:
        """What to raise so that pytest ends with this error."""

    def open(self, run: OperatorRun) -> None:
        run.open()

    def start(self, run: OperatorRun, item: pytest.Function, fixtures: dict[str, object]) -> list[str]:
        around, is_own = self._fixtures.around(item), item.stash[CASE].info.is_own
        if around and not is_own and len(run.pending) > 1:
            self._notices.append(
                f"The cases run one at a time, since the fixture {listing(around)} surrounds each. "
                "They run side by side under `job-conformance run`, or without such an autouse fixture."
            )
        for notice in self._notices:
            if notice not in self._told:
                self._told.add(notice)
                run.run.progress.say(notice)
        return run.start(item, fixtures, alone=bool(around or fixtures))

    def finish(self, run: OperatorRun) -> None:
        run.finish()

    def pytest_configure(self, config: pytest.Config) -> None:
        self._allure = AllureListening(config)
        for plugin in (self.collection, self._fixtures, NoTimers()):
            config.pluginmanager.register(plugin)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        yield
        try:
            self.plan(config, items)
        except ConformanceError as error:
            items.clear()
            raise self.refuse(error) from None

    def plan(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        """Raises all that can be refused before a cluster starts. With no case among the items, it does nothing."""
        for operator, cases in self.collection.narrow(config, items).items():
            settings, offered = self.collection.settings_of(operator), self.collection.offered()
            run = Run(settings, offered, self.progress_for(operator), self._at_once)
            run.record.leave_out(
                {info.id for info in run.record.expected} - {each.stash[CASE].info.id for each in cases}
            )
            run.record.allure.elsewhere = self._allure.folder
            functions = cast(list[pytest.Function], cases)
            self.runs[operator] = OperatorRun(run, functions, self._allure, fail_fast=self._fail_fast)
            self._notices += turn_down_requests(config, cases)
        if self.runs:
            self._allure.listen()

    @pytest.fixture(name=RUN_FIXTURE)
    def run_conformance_case(self, request: pytest.FixtureRequest) -> Callable[..., None]:
        """Runs a case against the operator under test, and fails unless the case passes."""

        def run_case(_: Case, /, **fixtures: object) -> None:
            __tracebackhide__ = True
            item, run = request.node, self.runs[request.node.stash[OPERATOR]]
            info = item.stash[CASE].info
            self.open(run)
            started = self.start(run, item, fixtures)
            # The fixtures of a user's cases, and Allure's current test, must outlast all of them.
            run.wait_for([info.id, *(started if info.is_own else ())])
            self._raise_unless_passed(run, info.id)

        return run_case

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, object, object]:
        if CASE not in item.stash:
            return (yield)
        run = self.runs[item.stash[OPERATOR]]
        with self._allure.during(item, run.run.record.allure):
            result = yield
        run.pending.pop(item.stash[CASE].info.id, None)
        if run.refusal:
            raise self.refuse(run.refusal)
        if run.why_stopped:
            item.session.shouldfail = run.why_stopped
        if not run.pending:
            self.finish(run)
            if nextitem and run.run.was_interrupted:
                raise KeyboardInterrupt
        return result

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if CASE not in item.stash:
            return report
        run = self.runs[item.stash[OPERATOR]]
        if call.when == "setup" and report.skipped:
            run.leave_out(item)
        elif call.when == "setup" and call.excinfo:
            self.open(run)
            run.give_up(item, f"The case's set-up failed. {cause_of(call.excinfo.value)}")
        elif call.when == "call" and (ended := run.ended.get(item.stash[CASE].info.id)):
            report.duration = ended.result.seconds
            if report.failed and ended.view.explanation:
                report.longrepr = ended.view.explanation  # a traceback would show only the suite's code
            if report.skipped and hasattr(report, "wasxfail"):
                run.expect_to_fail(item, report.wasxfail)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        for run in self.runs.values():
            self.finish(run)

    def _raise_unless_passed(self, run: OperatorRun, case_id: str) -> None:
        __tracebackhide__ = True
        if case_id not in run.ended:
            cause = printable(str(run.failure or run.why_stopped))
            if run.name in self._told:  # once is enough, and the exit status says it too
                pytest.skip(f"The run of {run.name} had ended.")
            self._told.add(run.name)
            pytest.fail(cause, pytrace=False)
        ended = run.ended[case_id]
        if ended.result.known:
            pytest.xfail(f"Known failure: {', '.join(ended.result.rules)}")
        if ended.result.verdict is Verdict.NOT_APPLICABLE:
            pytest.skip(printable(ended.result.reason or ""))
        if ended.result.verdict is not Verdict.PASS:
            pytest.fail(ended.view.explanation, pytrace=False)


def cause_of(error: BaseException) -> str:
    if isinstance(error, pytest.FixtureLookupError):
        return (
            f"There is no fixture {error.argname}. Define it beside the case or in a conftest.py, "
            "or name its plugin in `pytest_plugins`."
        )
    return f"{type(error).__name__}: {error}"
