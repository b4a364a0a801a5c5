"""The `job-conformance` command. Each subcommand is a module with `add_arguments` and `execute`."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from conformance.errors import ConformanceError, UsageError
from conformance.model.text import printable

# Imported only when used, so that one command does not pay for the others.
COMMANDS = {
    "run": ("run", "judge an operator"),
    "list": ("listing", "show the cases, rules, operators or defects"),
    "init": ("init", "draft a profile from a CRD and a sample job"),
    "doctor": ("doctor", "check the tools, and show what a profile reads from a job"),
    "explore": ("explore", "search for bugs with crash points and random scenarios"),
    "replay": ("replay", "run a scenario file, and count how often it fails"),
    "audit": ("audit", "judge saved or live jobs"),
    "verify": ("verify", "check a run's folder or archive, and judge its histories again"),
    "diff": ("diff", "show the regressions and fixes between two runs"),
    "matrix": ("matrix", "tabulate several runs"),
    "merge": ("merge", "join the shards of a run"),
    "clean": ("clean", "remove what a killed run left"),
}
INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[:1].upper()}{message[1:]}. See `{self.prog} --help`.")


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has our marks, or a user's letters
    try:
        return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except ConformanceError as error:
        print(f"job-conformance: {printable(str(error))}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has seen enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def _dispatch(arguments: list[str]) -> int:
    parser = _Parser(
        prog="job-conformance",
        description="Tells whether a Kubernetes job operator reports job status truthfully.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if arguments[:1] == [name]:
            module = importlib.import_module(f"conformance.cli.{module_name}")
            module.add_arguments(command)
            command.set_defaults(execute=module.execute)
    options = parser.parse_args(arguments)
    if options.command:
        return int(options.execute(options))
    if options.version:
        from importlib.metadata import version

        print(version("job-conformance"))
        return 0
    parser.print_help(sys.stderr)
    return UsageError.exit_status
