"""`run`: judge an operator."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import closing

from conformance.cli import INTERRUPTED, complain
from conformance.plugin.options import add_run_options, settings_from
from conformance.reports.overall import exit_status
from conformance.reports.progress import TerminalProgress
from conformance.run import Run

_MOST_AT_ONCE = 256


def add_arguments(parser: ArgumentParser) -> None:
    add_run_options(parser.add_argument)
    parser.add_argument(
        "-n",
        dest="at_once",
        type=_at_once,
        metavar="N",
        help="cases at once (default: the profile's casesAtOnce); 0 is serial",
    )


def execute(options: Namespace) -> int:
    was_interrupted = False
    with closing(Run(settings_from(options), TerminalProgress(sys.stdout), options.at_once)) as run:
        run.open()
        try:
            run.start(run.cases)
            for _ in run.cases:
                if not run.failure:
                    run.next_ended()
        except KeyboardInterrupt:
            was_interrupted = True
        finally:
            report = run.finish()
    if run.failure:
        status = complain(run.failure)
        return 1 if report and exit_status(report) == 1 else status
    assert report
    return INTERRUPTED if was_interrupted else exit_status(report)


def _at_once(text: str) -> int:
    if not text.isdecimal() or int(text) > _MOST_AT_ONCE:
        raise ArgumentTypeError(f"{text!r} is not a number from 0 to {_MOST_AT_ONCE}")
    return int(text)
