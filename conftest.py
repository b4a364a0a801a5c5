"""`pytest` runs the project's own tests, and `pytest --operator NAME` runs the conformance cases instead.

The options and the `run_conformance_case` fixture come from conformance.plugin, which pytest finds by its entry point.
"""

import pytest

collect_ignore = ["images", "results"]


def pytest_configure(config):
    if config.getoption("conformance_operator", None) and config.args_source is pytest.Config.ArgsSource.TESTPATHS:
        config.args = [path for path in config.args if path not in config.getini("testpaths")]
