"""`merge`: 0 once the shards are joined, whatever the result."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from conformance.reports.progress import closing_lines, print_lines
from conformance.verify.merging import merge


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("shards", nargs="+", type=Path, metavar="DIR", help="each shard's folder or archive")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the whole run")


def execute(options: Namespace) -> int:
    print_lines(closing_lines(merge(options.shards, options.out), options.out))
    return 0
