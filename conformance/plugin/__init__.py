"""The pytest plugin. It does nothing, and imports next to nothing, until `--operator` is given."""

from collections.abc import Generator

import pytest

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
        group = parser.getgroup("job-conformance")
        add_run_options(group.addoption, without=RUN_OPTIONS.keys() - free)
        if "--alluredir" in given and _is_free("--alluredir", parser):  # as allure-pytest has it
            group.addoption("--alluredir", dest="allure_report_dir", metavar="DIR", help="for Allure's results")
        early_config.stash[_ARGUMENTS] = list(map(str, args))


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, int, int]:
    if _ARGUMENTS in config.stash and not config.option.help:
        from conformance.plugin.run_plugin import RunPlugin

        config.pluginmanager.register(RunPlugin(config, config.stash[_ARGUMENTS]))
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
