"""allure-pytest follows pytest's items. A case runs in its own thread at its own time, so its result is amended."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from uuid import uuid4

import allure_commons
import pytest
from allure_commons.model2 import TestResult, TestResultContainer
from allure_pytest.listener import AllureListener

from conformance.declaring import CASE_ARGUMENT, RUN_FIXTURE
from conformance.plugin.collecting import CASE
from conformance.reports.allure_results import AllureResults

_LISTENER = "allure_listener"  # as allure-pytest registers it
_FROM_THREAD = pytest.StashKey[TestResult]()


class AllureListening:
    """A plugin of Allure's."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._current: tuple[pytest.Item, AllureResults] | None = None
        given = config.getoption("allure_report_dir", None)
        self.folder = config.invocation_params.dir / given if given else None

    def listen(self) -> None:
        """Without `--alluredir`, allure-pytest would not. Each run then keeps its own results."""
        plugins: list[object] = [self]
        if not self.folder and self._config.pluginmanager.has_plugin("allure_pytest"):
            plugins.append(listener := AllureListener(self._config))
            self._config.pluginmanager.register(listener, _LISTENER)
        for plugin in plugins:
            allure_commons.plugin_manager.register(plugin)
            self._config.add_cleanup(partial(allure_commons.plugin_manager.unregister, plugin))

    @contextmanager
    def during(self, item: pytest.Item, results: AllureResults) -> Iterator[None]:
        self._current = item, results
        try:
            yield
        finally:
            self._current = None

    @contextmanager
    def for_thread_of(self, item: pytest.Item) -> Iterator[None]:
        """What a thread reports would otherwise go to the item that pytest happens to be at."""
        listener = self._config.pluginmanager.get_plugin(_LISTENER)
        if listener is None:
            yield
            return
        item.stash[_FROM_THREAD] = result = TestResult(uuid=str(uuid4()))
        listener.allure_logger.schedule_test(result.uuid, result)
        try:
            yield
        finally:
            listener.allure_logger.drop_test(result.uuid)

    @allure_commons.hookimpl(tryfirst=True)
    def report_result(self, result: TestResult) -> None:
        if self._current is None:
            return
        item, results = self._current
        own = item.stash.get(_FROM_THREAD, TestResult())
        for part in ("steps", "attachments", "parameters", "labels", "links"):
            getattr(result, part).extend(getattr(own, part))
        result.name = own.name or (None if result.name == item.name else result.name)
        result.description = own.description or (
            result.description if item.get_closest_marker("allure_description") else None
        )
        result.parameters = [each for each in result.parameters if each.name not in (CASE_ARGUMENT, RUN_FIXTURE)]
        # allure-pytest's default suites are the file's path, and its thread is not the case's.
        chosen = {mark.kwargs["label_type"] for mark in item.iter_markers("allure_label")}
        unchosen = {"parentSuite", "suite", "subSuite", "package", "host", "thread"} - chosen
        result.labels = [each for each in result.labels if each.name not in unchosen or each in own.labels]
        results.amend(result, item.stash[CASE].info.id)

    @allure_commons.hookimpl(tryfirst=True)
    def report_container(self, container: TestResultContainer) -> None:
        if self._current:
            container.befores = [each for each in container.befores if each.name not in (CASE_ARGUMENT, RUN_FIXTURE)]
            if container.befores:
                self._current[1].keep(container)

    @allure_commons.hookimpl
    def report_attached_data(self, body: str | bytes, file_name: str) -> None:
        if self._current:
            self._current[1].keep_attachment(file_name, body)

    @allure_commons.hookimpl
    def report_attached_file(self, source: str, file_name: str) -> None:
        if self._current:
            self._current[1].keep_attachment(file_name, Path(source).read_bytes())
