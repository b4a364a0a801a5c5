"""`pod`: what the Job of `manifests` runs. It exits 0 once the bundle is stored, whatever that says."""

import os
from argparse import Namespace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from conformance.cli.platform_options import add_platform_options, connected, platform_settings, sum_up
from conformance.kube.kubeconfig import IN_CLUSTER
from conformance.platforms.discovery import runs_for
from conformance.platforms.manifests import JOB_VARIABLE
from conformance.platforms.runs import PlatformRuns, new_platform, undo_killed_runs
from conformance.platforms.storage import Storage
from conformance.platforms.verification import read_platform
from conformance.verify.stored_run import Folder

add_arguments = add_platform_options


def execute(options: Namespace) -> int:
    with connected(None) as api, TemporaryDirectory() as scratch:
        undo_killed_runs(api)  # first, since an operator may be down
        settings, folder = platform_settings(options, IN_CLUSTER), Path(scratch)
        runs, storage = runs_for(settings, api), Storage(api, os.environ.get(JOB_VARIABLE, "none"))
        platform = read_platform(Folder(folder)) if storage.load(folder) else new_platform(api, runs)
        PlatformRuns(api, platform, folder, settings.at_once).carry_out(runs, partial(storage.store, folder))
        sum_up(folder)
    return 0
