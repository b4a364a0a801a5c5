"""`platform`: judge every shipped kind of job that an existing cluster serves."""

from argparse import ArgumentParser, Namespace

from conformance.cli import INTERRUPTED
from conformance.cli.platform_options import (
    add_folder_options,
    add_platform_options,
    connected,
    platform_settings,
    sum_up,
)
from conformance.platforms.discovery import runs_for
from conformance.platforms.runs import PlatformRuns, new_bundle_folder, new_platform


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--context", required=True, metavar="NAME", help="the cluster's kubeconfig context")
    add_platform_options(parser)
    add_folder_options(parser)


def execute(options: Namespace) -> int:
    settings = platform_settings(options, options.context)
    with connected(options.context) as api:
        runs = runs_for(settings, api)
        folder = new_bundle_folder(options.out, new_folder=options.new_folder)
        try:
            PlatformRuns(api, new_platform(api, runs), folder, settings.at_once).carry_out(runs)
        except KeyboardInterrupt:
            print(f"Interrupted. What was judged is in {folder}.")
            return INTERRUPTED
    return sum_up(folder)
