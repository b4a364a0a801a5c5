"""`run`: judge an operator."""

from argparse import ArgumentParser, Namespace

from conformance.cli import INTERRUPTED, complain
from conformance.errors import UsageError
from conformance.plugin.command_runner import CommandRunner
from conformance.plugin.options import AT_ONCE, AT_ONCE_FLAG, add_run_options, settings_from


def add_arguments(parser: ArgumentParser) -> None:
    add_run_options(parser.add_argument)
    parser.add_argument("-n", AT_ONCE_FLAG, **AT_ONCE)
    parser.add_argument("--fail-fast", action="store_true", help="end the run at the first failure that is not known")


def execute(options: Namespace) -> int:
    runner = CommandRunner(settings_from(options), options.conformance_at_once, fail_fast=options.fail_fast)
    runner.run_pytest()
    run = next(iter(runner.runs.values()), None)
    if run and run.failure:
        complain(run.failure)
        return run.status
    if runner.was_interrupted:
        return INTERRUPTED
    if run is None or run.report is None:
        raise UsageError("No case ran: pytest skipped or deselected each one. Check their marks and fixtures.")
    return run.status or int(runner.has_other_failures)
