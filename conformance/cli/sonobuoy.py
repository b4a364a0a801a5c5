"""`sonobuoy`: what the plugin of `manifests --sonobuoy` runs.

Sonobuoy gives a plugin every right, and never starts it again. So the cases run in the Job, which has only the rights
that they need, and whose next pod brings back an operator that a killed one had stopped.
"""

import os
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from conformance.cli.platform_options import add_platform_options, connected, platform_settings, sum_up
from conformance.errors import SetupError
from conformance.host.signals import Interruptions
from conformance.kube.kubeconfig import IN_CLUSTER
from conformance.platforms.discovery import runs_for
from conformance.platforms.fetching import JOB, await_job, fetch_bundle
from conformance.platforms.manifests import job_manifests
from conformance.platforms.rights import NAME
from conformance.reports.progress import print_lines


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--image", required=True, metavar="REF", help="the suite's")
    add_platform_options(parser)


def execute(options: Namespace) -> int:
    settings, results = platform_settings(options, IN_CLUSTER), Path(os.environ.get("SONOBUOY_RESULTS_DIR", "."))
    with connected(None) as api, closing(Interruptions()):
        if api.find(JOB):
            raise SetupError(f"The namespace {NAME} already has a Job. Fetch its results, and delete it.")
        objects = job_manifests(settings, runs_for(settings, api), options.image)
        try:
            for each in objects:
                api.apply(each)
            await_job(api, lambda text: print_lines([text]))
        except KeyboardInterrupt:
            api.delete(JOB)  # its pod needs the rest to end well
            raise
        fetch_bundle(api, bundle := results / "platform")
        sum_up(bundle)
        # The namespace stays if it was there for a pull secret.
        for each in reversed(objects[any(secret.startswith(f"{NAME}/") for secret in settings.shared.pull_secrets) :]):
            api.delete(api.kind_of(each)[0].path_of(each))
    (results / "done").write_text(str(bundle), encoding="utf-8")
    return 0
