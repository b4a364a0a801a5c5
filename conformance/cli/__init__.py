"""The `job-conformance` command. Each subcommand is a module with `add_arguments` and `execute`."""

import argparse
import importlib
import sys
from collections.abc import Sequence
from typing import NoReturn

from conformance.errors import ConformanceError, SetupError, UsageError
from conformance.host.streams import lost_output, protect_streams
from conformance.model.text import indented

# Imported only when used, so that one command does not pay for the others.
COMMANDS = {
    "run": ("run", "judge an operator"),
    "list": ("listing", "show the cases, rules, operators or defects"),
    "init": ("init", "draft a profile from a CRD and a sample job"),
    "render": ("render", "print the job that a case would submit"),
    "doctor": ("doctor", "check the tools, and show what a profile reads from a job"),
    "explore": ("explore", "search for bugs with crash points and random scenarios"),
    "replay": ("replay", "run a scenario file or a case, and count how often it fails"),
    "audit": ("audit", "judge saved or live jobs"),
    "verify": ("verify", "check a run or a platform's bundle, and judge its histories again"),
    "diff": ("diff", "show the regressions and fixes between two runs"),
    "matrix": ("matrix", "tabulate several runs"),
    "merge": ("merge", "join the shards of a run"),
    "platform": ("platform", "judge every operator of an existing cluster against its upstream release"),
    "manifests": ("manifests", "print what runs `platform` inside the cluster"),
    "fetch": ("fetch", "get the results of such a run"),
    "pod": ("pod", "what the Job of `manifests` runs"),
    "sonobuoy": ("sonobuoy", "what its Sonobuoy plugin runs"),
    "clean": ("clean", "remove what a killed run left"),
}
INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[:1].upper()}{message[1:]}. See `{self.prog} --help`.")


def main(arguments: Sequence[str] | None = None) -> int:
    protect_streams()
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        status = _dispatch(words)
    except ConformanceError as error:
        return complain(error, words)
    except MemoryError:
        return complain(SetupError("There is not enough memory. Allow more, or give less input at a time."))
    except KeyboardInterrupt:
        return INTERRUPTED
    if failure := lost_output():
        lost = complain(SetupError(f"Cannot write the output: {failure.strerror}. Send it elsewhere."))
        return status or lost
    return status


def complain(error: ConformanceError, words: Sequence[str] = ()) -> int:
    """Returns the error's exit status. A message may quote the command line, and so its secrets."""
    from conformance.profiles.redaction import Redactor

    print(f"job-conformance: {indented(Redactor.for_command(words).text(str(error)))}", file=sys.stderr)
    return error.exit_status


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
