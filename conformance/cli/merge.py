"""`merge`: 0 once the shards are joined, whatever the result, unless `--exit-code` asks for that."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from conformance.reports.progress import closing_lines, print_lines
from conformance.reports.run_result import exit_status
from conformance.verify.merging import merge


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("shards", nargs="+", type=Path, metavar="DIR", help="each shard's folder or archive")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the whole run")
    parser.add_argument("--exit-code", action="store_true", help="exit as one whole run would have")


def execute(options: Namespace) -> int:
    report = merge(options.shards, options.out)
    print_lines(closing_lines(report, options.out))
    return exit_status(report) if options.exit_code else 0
