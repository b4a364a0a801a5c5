"""The pytest plugin. It does nothing, and imports next to nothing, until `--operator` is given."""

import gc
import pickle
from collections.abc import Generator
from typing import TYPE_CHECKING, cast

import pytest

from conformance.assets import CASES
from conformance.errors import ConformanceError
from conformance.plugin.options import add_run_options, settings_from

if TYPE_CHECKING:
    from conformance.plugin.director import Director

DIRECTOR = "conformance-director"
BRIEFING = "conformance-briefing"
# A worker mostly imports modules and piles up history, in which the collector finds nothing to free.
WORKER_GC_THRESHOLD = 50_000


def pytest_addoption(parser: pytest.Parser) -> None:
    # pytest has a --strict of its own, which we share.
    add_run_options(parser.getgroup("job-conformance").addoption, without=["--strict"])


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, int, int]:
    if BRIEFING in (from_director := getattr(config, "workerinput", {})):
        gc.set_threshold(WORKER_GC_THRESHOLD)
        briefing = pickle.loads(from_director[BRIEFING])
    elif director := _director(config):
        briefing = director.prepare(config)
    else:
        return (yield)

    from conformance.plugin.performer import Performer

    if config.args_source is not pytest.Config.ArgsSource.ARGS:
        config.args = [str(CASES)]
    config.option.allure_report_dir = getattr(config.option, "allure_report_dir", None) or briefing.allure_folder
    config.pluginmanager.register(Performer(briefing))
    return (yield)


@pytest.fixture(name="conduct")
def conduct_without_operator() -> None:
    """Runs a case against the operator under test, and fails unless the case passes."""
    pytest.skip("Name the operator to judge with --operator.")


def _director(config: pytest.Config) -> "Director | None":
    if config.pluginmanager.has_plugin(DIRECTOR):
        return cast("Director", config.pluginmanager.get_plugin(DIRECTOR))
    if not config.option.conformance_operator or config.option.help:
        return None

    from conformance.plugin.director import Director
    from conformance.plugin.terminal import PytestProgress

    config.option.conformance_strict = "--strict" in config.invocation_params.args
    try:
        director = Director(settings_from(config.option), PytestProgress(config))
    except ConformanceError as error:
        raise pytest.UsageError(str(error)) from error
    config.pluginmanager.register(director, DIRECTOR)
    return director
