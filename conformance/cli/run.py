"""`run`: a thin front for pytest, with output of its own."""

import io
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import redirect_stdout

import pytest

from conformance.assets import CASES
from conformance.cli import INTERRUPTED
from conformance.errors import SetupError, UsageError
from conformance.plugin.director import DEFAULT_WORKERS, Director
from conformance.plugin.options import add_run_options, settings_from
from conformance.reports.overall import exit_status
from conformance.reports.progress import TerminalProgress

_MOST_WORKERS = 256
# Whatever plugins and options the user's own tests have must not change a run.
_ISOLATION = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
_PYTEST_ARGUMENTS = [
    f"--config-file={CASES / 'pytest.ini'}",
    "--noconftest",
    "--assert=plain",
    "--capture=no",
    "--tb=line",
    *(f"-p{plugin}" for plugin in ("conformance.plugin", "xdist.plugin", "allure_pytest.plugin", "no:cacheprovider")),
]


def add_arguments(parser: ArgumentParser) -> None:
    add_run_options(parser.add_argument)
    parser.add_argument(
        "-n",
        dest="workers",
        type=_workers,
        help=f"cases at once (default: up to {DEFAULT_WORKERS}); 0 is serial",
    )


def execute(options: Namespace) -> int:
    if not options.conformance_operator:
        raise UsageError("Name the operator with --operator. `job-conformance list operators` shows those we ship.")
    director = Director(settings_from(options), TerminalProgress(sys.stdout))
    workers = [] if options.workers is None else [f"-n{options.workers}"]
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as pytest_output:
        for name, value in _ISOLATION.items():
            patch.setenv(name, value)
        status = pytest.main([*_PYTEST_ARGUMENTS, *workers, str(CASES)], plugins=[director])
    if director.failure:
        raise director.failure
    if status == pytest.ExitCode.INTERRUPTED and director.was_interrupted:
        return INTERRUPTED
    if director.report is None or status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise SetupError(f"pytest ended with status {status}, which is a bug in the suite:\n{pytest_output.getvalue()}")
    return exit_status(director.report)


def _workers(text: str) -> int:
    if not text.isdecimal() or int(text) > _MOST_WORKERS:
        raise ArgumentTypeError(f"{text!r} is not a number from 0 to {_MOST_WORKERS}")
    return int(text)
