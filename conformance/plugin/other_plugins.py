"""What other plugins ask of a case, and a case cannot give."""

import os
from collections.abc import Iterator, Sequence

import pytest

from conformance.errors import UsageError
from conformance.plugin.collecting import CASE


class NoTimers:
    """A pytest plugin. An item also waits for the cluster and for its turn, so pytest-timeout would mistime it."""

    @pytest.hookimpl(optionalhook=True)
    def pytest_timeout_set_timer(self, item: pytest.Item) -> bool | None:
        return CASE in item.stash or None


def turn_down_requests(config: pytest.Config, items: Sequence[pytest.Item]) -> Iterator[str]:
    """Gives a sentence for each. Raises UsageError for one that cannot be turned down."""
    if config.pluginmanager.has_plugin("timeout") and _is_asked(config, items, "timeout", mark="timeout"):
        yield "pytest-timeout does not time the cases: each of their steps has a limit, which --timeout-scale changes."
    if config.pluginmanager.has_plugin("rerunfailures"):
        if config.getoption("force_reruns", None):
            raise UsageError("A failed case is never retried, since that would hide a race. Leave out --force-reruns.")
        if _is_asked(config, items, "reruns", mark="flaky"):
            for item in items:
                item.add_marker(pytest.mark.flaky(reruns=0, condition=False), append=False)
            yield "pytest-rerunfailures does not rerun the cases: a retry would hide a race."


def _is_asked(config: pytest.Config, items: Sequence[pytest.Item], option: str, mark: str) -> bool:
    given = config.getoption(option, None) or config.getini(option) or os.environ.get(f"PYTEST_{option.upper()}")
    return bool(given) or any(item.get_closest_marker(mark) for item in items)
