"""Cases mostly wait, so they start before pytest calls them, unless pytest has something to do around each."""

from collections.abc import Hashable

import pytest

from conformance.declaring import CASE_ARGUMENT, RUN_FIXTURE
from conformance.plugin.collecting import CASE


class ProjectFixtures:
    """A pytest plugin. It notes the scope of each fixture that the project itself defines."""

    def __init__(self) -> None:
        self._scopes: dict[str, str] = {}

    def pytest_fixture_setup(self, fixturedef: "pytest.FixtureDef[object]", request: pytest.FixtureRequest) -> None:
        installed = (
            getattr(plugin, "__name__", "") for plugin, _ in request.config.pluginmanager.list_plugin_distinfo()
        )
        packages = {name.partition(".")[0] for name in installed}
        is_ours = fixturedef.argname in (CASE_ARGUMENT, RUN_FIXTURE)
        if not is_ours and fixturedef.func.__module__.partition(".")[0] not in {"_pytest", *packages}:
            self._scopes[fixturedef.argname] = fixturedef.scope

    def around(self, item: pytest.Function) -> list[str]:
        """Those of an item that is set up which would not last for the other cases of its kind."""
        lasting = ("session", "package", "module") if item.stash[CASE].info.is_own else ("session",)
        return [name for name in item.fixturenames if self._scopes.get(name, "session") not in lasting]


def kind_of(item: pytest.Function) -> Hashable:
    """Cases of one kind have the same fixtures."""
    if item.get_closest_marker("usefixtures") and item.stash[CASE].info.is_own:
        return item
    return frozenset(item.fixturenames), item.parent if item.stash[CASE].info.is_own else None


def may_be_skipped(item: pytest.Item) -> bool:
    skipifs = [mark.args or [mark.kwargs.get("condition")] for mark in item.iter_markers("skipif")]
    return (
        item.get_closest_marker("skip") is not None
        or any(condition is not False for conditions in skipifs for condition in conditions)
        or any(not mark.kwargs.get("run", True) for mark in item.iter_markers("xfail"))
    )
