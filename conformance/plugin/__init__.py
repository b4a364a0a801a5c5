"""The pytest plugin. It does nothing, and imports next to nothing, until `--operator` is given."""

import gc
import pickle
from collections.abc import Generator
from typing import TYPE_CHECKING, cast

import pytest

from conformance.assets import CASES
from conformance.errors import ConformanceError
from conformance.streams import protect_streams

if TYPE_CHECKING:
    from conformance.plugin.director import Director

DIRECTOR = "conformance-director"
BRIEFING = "conformance-briefing"
# A worker mostly imports modules and piles up history, in which the collector finds nothing to free.
WORKER_GC_THRESHOLD = 50_000
_ARGUMENTS = pytest.StashKey[list[str]]()


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, None, None]:
    """Our options exist only for an `--operator` that is nobody else's, so they collide with no project's own."""
    yield
    given = {str(word).partition("=")[0] for word in args}
    if "--operator" in given and _is_free("--operator", parser):
        from conformance.plugin.options import RUN_OPTIONS, add_run_options

        free = {flag for flag in given & RUN_OPTIONS.keys() if _is_free(flag, parser)}
        add_run_options(parser.getgroup("job-conformance").addoption, without=RUN_OPTIONS.keys() - free)
        early_config.stash[_ARGUMENTS] = list(map(str, args))


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, int, int]:
    if BRIEFING in (from_director := getattr(config, "workerinput", {})):
        gc.set_threshold(WORKER_GC_THRESHOLD)
        briefing = pickle.loads(from_director[BRIEFING])
    elif director := _director(config):
        try:
            briefing = director.prepare(config)
        except ConformanceError as error:
            if _ARGUMENTS in config.stash:  # plain pytest, which would show a traceback
                raise pytest.UsageError(str(error)) from None
            raise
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


def _is_free(flag: str, parser: pytest.Parser) -> bool:
    try:
        return bool(parser.parse_known_and_unknown_args([f"{flag}=any"])[1])
    except pytest.UsageError:  # its owner takes no such value
        return False


def _director(config: pytest.Config) -> "Director | None":
    if config.pluginmanager.has_plugin(DIRECTOR):
        return cast("Director", config.pluginmanager.get_plugin(DIRECTOR))
    if _ARGUMENTS not in config.stash or config.option.help:
        return None

    from conformance.plugin.director import Director
    from conformance.plugin.options import settings_among
    from conformance.plugin.terminal import PytestProgress
    from conformance.profiles.redaction import Redactor

    protect_streams()
    try:
        director = Director(settings_among(config.stash[_ARGUMENTS]), PytestProgress(config))
    except ConformanceError as error:
        raise pytest.UsageError(Redactor.for_command(config.stash[_ARGUMENTS]).text(str(error))) from None
    config.pluginmanager.register(director, DIRECTOR)
    return director
