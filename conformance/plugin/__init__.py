"""The pytest plugin. It does nothing, and imports next to nothing, until `--operator` is given."""

import gc
import pickle
from collections.abc import Generator
from typing import TYPE_CHECKING, cast

import pytest

from conformance.assets import CASES
from conformance.errors import ConformanceError
from conformance.host.streams import protect_streams

if TYPE_CHECKING:
    from conformance.plugin.run_plugin import RunPlugin

RUN_PLUGIN = "conformance-run"
WORKER_CONFIG = "conformance-worker-config"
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
    if WORKER_CONFIG in (from_run_plugin := getattr(config, "workerinput", {})):
        gc.set_threshold(WORKER_GC_THRESHOLD)
        worker_config = pickle.loads(from_run_plugin[WORKER_CONFIG])
    elif run_plugin := _run_plugin(config):
        try:
            worker_config = run_plugin.prepare(config)
        except ConformanceError as error:
            if _ARGUMENTS in config.stash:  # plain pytest, which would show a traceback
                raise pytest.UsageError(str(error)) from None
            raise
    else:
        return (yield)

    from conformance.plugin.case_plugin import CasePlugin

    if config.args_source is not pytest.Config.ArgsSource.ARGS:
        config.args = [str(CASES)]
    config.option.allure_report_dir = getattr(config.option, "allure_report_dir", None) or worker_config.allure_folder
    config.pluginmanager.register(CasePlugin(worker_config))
    return (yield)


@pytest.fixture(name="run_conformance_case")
def run_conformance_case_without_operator() -> None:
    """Runs a case against the operator under test, and fails unless the case passes."""
    pytest.skip("Name the operator to judge with --operator.")


def _is_free(flag: str, parser: pytest.Parser) -> bool:
    try:
        return bool(parser.parse_known_and_unknown_args([f"{flag}=any"])[1])
    except pytest.UsageError:  # its owner takes no such value
        return False


def _run_plugin(config: pytest.Config) -> "RunPlugin | None":
    if config.pluginmanager.has_plugin(RUN_PLUGIN):
        return cast("RunPlugin", config.pluginmanager.get_plugin(RUN_PLUGIN))
    if _ARGUMENTS not in config.stash or config.option.help:
        return None

    from conformance.plugin.options import settings_among
    from conformance.plugin.run_plugin import RunPlugin
    from conformance.plugin.terminal import PytestProgress
    from conformance.profiles.redaction import Redactor

    protect_streams()
    try:
        run_plugin = RunPlugin(settings_among(config.stash[_ARGUMENTS]), PytestProgress(config))
    except ConformanceError as error:
        raise pytest.UsageError(Redactor.for_command(config.stash[_ARGUMENTS]).text(str(error))) from None
    config.pluginmanager.register(run_plugin, RUN_PLUGIN)
    return run_plugin
