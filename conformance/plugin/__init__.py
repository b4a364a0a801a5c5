"""The pytest plugin. It does nothing, and imports next to nothing, until `--operator` is given."""

from argparse import Namespace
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
        from conformance.plugin.options import AT_ONCE, AT_ONCE_FLAG, RUN_OPTIONS, add_run_options

        free = {flag for flag in given & RUN_OPTIONS.keys() if _is_free(flag, parser)}
        group = parser.getgroup("job-conformance")
        add_run_options(group.addoption, without=RUN_OPTIONS.keys() - free)
        if AT_ONCE_FLAG in given:
            group.addoption(AT_ONCE_FLAG, **AT_ONCE)
        if _may_group(early_config.known_args_namespace):
            args.insert(args.index("--") if "--" in args else len(args), "--dist=loadgroup")
        early_config.stash[_ARGUMENTS] = list(map(str, args))


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, int, int]:
    if _ARGUMENTS in config.stash and not config.option.help:
        from conformance.plugin.plain_runner import PlainRunner

        config.pluginmanager.register(PlainRunner(config, config.stash[_ARGUMENTS]))
    return (yield)


@pytest.fixture(name="run_conformance_case")
def run_conformance_case_without_operator() -> None:
    """Runs a case against the operator under test, and fails unless the case passes."""
    pytest.skip("Name the operator to judge with --operator.")


def _may_group(options: Namespace) -> bool:
    """For tests in no group, `loadgroup` is the same as xdist's default."""
    return bool(getattr(options, "numprocesses", None)) and options.dist in ("no", "load")


def _is_free(flag: str, parser: pytest.Parser) -> bool:
    try:
        return bool(parser.parse_known_and_unknown_args([f"{flag}=any"])[1])
    except pytest.UsageError:  # its owner takes no such value
        return False
