"""`fetch`: get the bundle of a run inside the cluster. It exits as `platform` would have."""

from argparse import ArgumentParser, Namespace

from conformance.cli.platform_options import add_folder_options, connected, sum_up
from conformance.platforms.fetching import JOB, await_job, fetch_bundle, is_running
from conformance.platforms.runs import new_bundle_folder
from conformance.reports.progress import print_lines


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--context", required=True, metavar="NAME", help="the cluster's kubeconfig context")
    parser.add_argument("--wait", action="store_true", help="until the Job has ended, over dropped connections too")
    add_folder_options(parser)


def execute(options: Namespace) -> int:
    with connected(options.context) as api:
        folder = new_bundle_folder(options.out, new_folder=options.new_folder)
        if options.wait:
            await_job(api, lambda text: print_lines([text]))
        runs_on = is_running(api.find(JOB))
        fetch_bundle(api, folder)
    status = sum_up(folder)
    print_lines(["The Job is still running. Fetch it again later, or add --wait."] * runs_on)
    return status
