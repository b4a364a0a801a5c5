"""`run`: a thin front for pytest, with output of its own."""

import io
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import closing, redirect_stdout

import pytest

from conformance.assets import CASES
from conformance.cli import INTERRUPTED, complain
from conformance.errors import SetupError
from conformance.plugin.forking import ForkedWorkers
from conformance.plugin.options import add_run_options, settings_from
from conformance.plugin.run_plugin import CAME_TO_ITS_END, RunPlugin
from conformance.reports.overall import exit_status
from conformance.reports.progress import TerminalProgress

_MOST_WORKERS = 256
# Whatever plugins and options the user's own tests have must not change a run.
_ISOLATION = {
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "PYTEST_ADDOPTS": "",
    "PYTEST_PLUGINS": "conformance.plugin,xdist.plugin,allure_pytest.plugin",
}
# Every worker would pay for these.
_UNUSED_PLUGINS = (
    *("cacheprovider", "doctest", "faulthandler", "junitxml", "legacypath", "logging", "monkeypatch", "pastebin"),
    *("recwarn", "setuponly", "setupplan", "stepwise", "subtests", "threadexception", "unittest"),
    "unraisableexception",
)
_PYTEST_ARGUMENTS = [
    f"--config-file={CASES / 'pytest.ini'}",
    "--noconftest",
    "--assert=plain",
    "--capture=no",
    "--tb=line",
    *(f"-pno:{plugin}" for plugin in _UNUSED_PLUGINS),
]


def add_arguments(parser: ArgumentParser) -> None:
    add_run_options(parser.add_argument)
    parser.add_argument(
        "-n",
        dest="workers",
        type=_workers,
        help="cases at once (default: the profile's casesAtOnce); 0 is serial",
    )


def execute(options: Namespace) -> int:
    run_plugin = RunPlugin(settings_from(options), TerminalProgress(sys.stdout))
    workers = run_plugin.default_workers if options.workers is None else options.workers
    with (
        pytest.MonkeyPatch.context() as patch,
        redirect_stdout(io.StringIO()) as pytest_output,
        closing(ForkedWorkers()) as forks,
    ):
        for name, value in _ISOLATION.items():
            patch.setenv(name, value)
        status = pytest.main([*_PYTEST_ARGUMENTS, f"-n{workers}", str(CASES)], plugins=[run_plugin, forks])
    if run_plugin.failure:
        status = complain(run_plugin.failure)
        return 1 if run_plugin.report and exit_status(run_plugin.report) == 1 else status
    if status == pytest.ExitCode.INTERRUPTED and run_plugin.was_interrupted:
        return INTERRUPTED
    if run_plugin.report is None or status not in CAME_TO_ITS_END:
        raise SetupError(f"pytest ended with status {status}, which is a bug in the suite:\n{pytest_output.getvalue()}")
    return exit_status(run_plugin.report)


def _workers(text: str) -> int:
    if not text.isdecimal() or int(text) > _MOST_WORKERS:
        raise ArgumentTypeError(f"{text!r} is not a number from 0 to {_MOST_WORKERS}")
    return int(text)
