"""`run`: judge an operator."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import closing

from conformance.cli import INTERRUPTED, complain
from conformance.model.verdict import Verdict
from conformance.plugin.options import add_run_options, settings_from
from conformance.reports.progress import TerminalProgress
from conformance.reports.run_result import exit_status
from conformance.run import ENDED_EARLY, Run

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
    parser.add_argument("--fail-fast", action="store_true", help="end the run at the first failure that is not known")


def execute(options: Namespace) -> int:
    was_interrupted, why_not_run = False, ENDED_EARLY
    with closing(Run(settings_from(options), TerminalProgress(sys.stdout), options.at_once)) as run:
        run.open()
        try:
            run.start(run.cases)
            for _ in run.cases:
                if run.failure:
                    break
                result = run.next_ended().result
                if options.fail_fast and result.verdict is Verdict.FAIL and not result.known:
                    why_not_run = f"--fail-fast ended the run when {result.id} failed."
                    break
        except KeyboardInterrupt:
            was_interrupted = True
        finally:
            report = run.finish(why_not_run)
    if run.failure:
        status = complain(run.failure)
        return 1 if report and exit_status(report) == 1 else status
    assert report
    return INTERRUPTED if was_interrupted else exit_status(report)


def _at_once(text: str) -> int:
    if not text.isdecimal() or int(text) > _MOST_AT_ONCE:
        raise ArgumentTypeError(f"{text!r} is not a number from 0 to {_MOST_AT_ONCE}")
    return int(text)
