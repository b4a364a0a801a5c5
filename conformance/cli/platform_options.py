"""What the commands about a whole platform share: their options, their connection and their last lines."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from conformance.clusters.existing.cluster import connect
from conformance.host.workspace import Workspace
from conformance.kube.client import Api
from conformance.kube.kubeconfig import IN_CLUSTER, write_pods_kubeconfig
from conformance.model.timeouts import REAL_NODES
from conformance.platforms.bundle import FRONT_PAGE, reports_in
from conformance.platforms.discovery import PlatformSettings
from conformance.platforms.front_page import exit_status, front_lines, rows_of
from conformance.platforms.verification import read_platform
from conformance.plugin.options import AT_ONCE, AT_ONCE_FLAG, RUN_OPTIONS, add_run_options, assignment, settings_from
from conformance.reports.progress import print_lines
from conformance.verify.stored_run import Folder

_OF_EVERY_RUN = (
    *("--level", "--case", "--timeout-scale", "--allow-disruption", "--proxy", "--base-image", "--workload-image"),
    *("--workload-port", "--pull-secret", "--node-selector", "--toleration", "--namespace-label"),
    *("--vendor", "--product", "--contact"),
)


def add_platform_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--operator", action="append", default=[], metavar="NAME", help="only this shipped profile; repeatable"
    )
    for flag, value, text in (
        ("--deployment", "NAMESPACE/NAME", "an operator that has another name than in its release"),
        ("--operator-version", "VERSION", "default: its image's tag"),
    ):
        parser.add_argument(
            flag, action="append", default=[], type=assignment, metavar=f"PROFILE={value}", help=f"{text}; repeatable"
        )
    add_run_options(parser.add_argument, without=RUN_OPTIONS.keys() - _OF_EVERY_RUN)
    parser.add_argument("-n", AT_ONCE_FLAG, **AT_ONCE)


def add_folder_options(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help="an empty or new folder; default: a new one in results")
    parser.add_argument("--new-folder", **RUN_OPTIONS["--new-folder"])


def platform_settings(options: Namespace, context: str) -> PlatformSettings:
    shared = settings_from(Namespace(**vars(options), conformance_operator="each"))
    return PlatformSettings(
        replace(shared, cluster="existing", context=context),
        tuple(options.operator),
        dict(options.deployment),
        dict(options.operator_version),
        options.conformance_at_once,
    )


@contextmanager
def connected(context: str | None) -> Iterator[Api]:
    """Without a context, as this pod's service account, which its programs then have as the context IN_CLUSTER."""
    with closing(Workspace()) as workspace:
        if context is None:
            os.environ["KUBECONFIG"] = str(write_pods_kubeconfig(workspace.path / "kubeconfig"))
        yield connect(context or IN_CLUSTER, workspace, REAL_NODES.request)[0]


def sum_up(folder: Path) -> int:
    """Returns the exit status."""
    platform = read_platform(bundle := Folder(folder))
    rows = rows_of(platform, reports_in(bundle, platform))
    print_lines(["", *front_lines(platform, rows), f"Front page: {folder / FRONT_PAGE}"])
    return exit_status(rows)
