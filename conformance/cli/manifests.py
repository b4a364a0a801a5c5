"""`manifests`: print what runs `platform` inside the cluster."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext

from conformance.authoring.kubectl_yaml import kubectl_yaml
from conformance.cli.platform_options import add_platform_options, connected, platform_settings
from conformance.kube.kubeconfig import IN_CLUSTER
from conformance.model.text import one_line
from conformance.platforms.discovery import check_shared, runs_for, why_unfit
from conformance.platforms.manifests import images_for, job_manifests, sonobuoy_plugin, with_image
from conformance.platforms.rights import NAME
from conformance.reports.progress import print_lines

_HOW_TO_STOP = f"""\
# To stop it early, delete the Job alone, and wait. Its pod needs these roles to bring an operator back:
#   kubectl -n {NAME} delete job {NAME} --cascade=foreground
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--image", required=True, metavar="REF", help="the suite's, where the cluster can pull it")
    parser.add_argument("--context", metavar="NAME", help="find the operators in this cluster; nothing is written")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--sonobuoy", action="store_true", help="print a Sonobuoy plugin")
    form.add_argument(
        "--list-images", action="store_true", help="print the images that the cluster must be able to pull"
    )
    add_platform_options(parser)


def execute(options: Namespace) -> int:
    settings = with_image(platform_settings(options, options.context or IN_CLUSTER), options.image)
    check_shared(settings)
    if options.list_images:
        print_lines(images_for(settings, options.image))
    elif options.sonobuoy:
        print(kubectl_yaml([sonobuoy_plugin(settings, options.image)]), end="")
    else:
        with connected(options.context) if options.context else nullcontext() as api:
            runs = runs_for(settings, api)
            for run in runs:
                if why := api and why_unfit(run, api):
                    print(one_line(f"{run.operator}: {why}"), file=sys.stderr)
        print(_HOW_TO_STOP + kubectl_yaml(job_manifests(settings, runs, options.image)), end="")
    return 0
