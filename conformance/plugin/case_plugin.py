"""Collects, runs and judges cases: in each xdist worker, or in the only process of a serial run."""

import gc
import inspect
from collections import Counter
from collections.abc import Callable, Generator
from functools import cached_property

import pytest

from conformance.cases import Case
from conformance.cases.added import added_cases
from conformance.cases.catalogue import all_cases, is_selected
from conformance.model.base import Json
from conformance.model.case import CaseInfo, Company
from conformance.model.history_format import format_history
from conformance.model.selection import parse_shard
from conformance.model.text import printable
from conformance.model.verdict import Verdict
from conformance.plugin.worker_config import OUTCOME, WorkerConfig
from conformance.reports import allure_results
from conformance.reports.case_view import case_view
from conformance.reports.command import command_line
from conformance.reports.explanation import story_of
from conformance.reports.known_failures import marked
from conformance.session.case_runner import CaseRunner
from conformance.session.remote_client import connect_to_coordinator

_OUTCOME = pytest.StashKey[Json]()
_ADDED = "test_added"


class Inconclusive(Exception):
    """Not an AssertionError, so that Allure shows the case as broken and not as failed."""


def _turn(info: CaseInfo) -> tuple[int, bool, bool]:
    """Within a company the longest go first: the slow ones, and of those, any that waits out a feature's timer."""
    return list(Company).index(info.company), not info.slow, not (info.slow and info.needs)


class CasePlugin:
    def __init__(self, worker_config: WorkerConfig) -> None:
        self._worker_config = worker_config
        self._settings = worker_config.settings
        self._selected = frozenset(worker_config.coordinators)
        self._added = {case.info.id: case for case in added_cases(self._settings)}
        self._uses_of_id: Counter[str] = Counter()
        self._next_case: Case | None = None
        self._runners: dict[str, CaseRunner] = {}  # by coordinator

    def pytest_configure(self, config: pytest.Config) -> None:
        config.add_cleanup(allure_results.ignore_failed_writes())

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: object) -> list[pytest.Item] | None:
        """Every worker collects, so it pays to pass over the cases that are not to run."""
        cases = vars(obj).get("cases") if inspect.isfunction(obj) else None
        return [] if cases and not any(map(self._is_wanted, cases)) and not cases[0].info.is_own else None

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if metafunc.definition.name == _ADDED:
            metafunc.parametrize("conformance_case", list(self._added.values()), ids=list(self._added))

    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        # With no added case, pytest still makes one item of that test.
        items[:] = [item for item in items if case_of(item) or not item.name.startswith(f"{_ADDED}[")]
        cases = {item: case for item in items if (case := case_of(item))}
        dropped = [item for item, case in cases.items() if not self._is_wanted(case)]
        own = [case for case in cases.values() if case.info.is_own]
        self._uses_of_id = Counter(case.info.id for case in ([*own, *all_cases()] if own else []))
        config.hook.pytest_deselected(items=dropped)
        items[:] = [item for item in items if item not in cases]
        items += sorted((item for item in cases if item not in dropped), key=lambda item: _turn(cases[item].info))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, nextitem: pytest.Item | None) -> None:
        self._next_case = case_of(nextitem) if nextitem else None

    def pytest_runtest_teardown(self) -> None:
        if self._collecting_is_cheap:  # a case's objects are in cycles, and would pile up in each worker
            gc.collect()

    @pytest.fixture
    def run_conformance_case(self, request: pytest.FixtureRequest) -> Callable[[Case], None]:
        """Runs a case against the operator under test, and fails unless the case passes."""
        return lambda case: self._perform(case, request.node)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.when == "call" and _OUTCOME in item.stash:
            setattr(report, OUTCOME, outcome := item.stash[_OUTCOME])
            del item.stash[_OUTCOME]
            if report.failed:
                report.longrepr = outcome["explanation"]
        return report

    @cached_property
    def _collecting_is_cheap(self) -> bool:
        return bool(gc.get_freeze_count())  # which walks every frozen object

    def _is_wanted(self, case: Case) -> bool:
        """The run knows of all but the user's cases that only pytest has collected."""
        if case.info.id in self._selected or not case.info.is_own or case.info.id in self._added:
            return case.info.id in self._selected
        shard = parse_shard(self._settings.shard)
        return is_selected(case.info, self._settings) and (shard is None or shard.number == 1)

    def _address(self, case: Case) -> str:
        return self._worker_config.coordinators.get(case.info.id, self._worker_config.main_coordinator)

    def _perform(self, case: Case, item: pytest.Item) -> None:
        if case.info.is_own and self._uses_of_id[case.info.id] > 1:
            pytest.fail(f"Another case has the id {case.info.id}. Rename this function.", pytrace=False)
        profile, address, following = self._worker_config.profile, self._address(case), self._next_case
        if address not in self._runners:
            self._runners[address] = CaseRunner(profile, connect_to_coordinator(address), strict=self._settings.strict)
        runner = self._runners[address]
        next_company = following.info.company if following and self._address(following) == address else None
        run = runner.run_case(case, next_company=next_company)
        history, redactor, result = run.history, runner.redactor, marked(run.result, self._worker_config.known_failures)
        story = story_of(result, history, profile.reader)
        explanation, picture = case_view(result, history, story, profile.reader, command_line(self._settings, redactor))
        item.stash[_OUTCOME] = {
            "result": result.to_json(),
            "explanation": explanation,
            "picture": picture,
        }
        allure_results.describe_case(result, story, format_history(history), profile.name)
        if result.known:
            pytest.xfail(f"Known failure: {', '.join(result.rules)}")
        if result.verdict is Verdict.NOT_APPLICABLE:
            pytest.skip(printable(result.reason or ""))
        if result.verdict is Verdict.INCONCLUSIVE:
            raise Inconclusive(explanation)
        if result.verdict is Verdict.FAIL:
            raise AssertionError(explanation)


def case_of(item: pytest.Item) -> Case | None:
    case = item.callspec.params.get("conformance_case") if hasattr(item, "callspec") else None
    return case if isinstance(case, Case) else None
