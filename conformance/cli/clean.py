"""`clean`: remove what killed runs left, and nothing else."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing

from conformance.authoring.orphans import Orphan, Resource, in_cluster, on_this_machine
from conformance.clusters.existing.cluster import connect
from conformance.errors import SetupError
from conformance.host import run_registry
from conformance.host.workspace import Workspace
from conformance.model.text import printable
from conformance.model.timeouts import REAL_NODES


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--context", metavar="NAME", help="also clean this cluster, and bring its operator back")
    parser.add_argument("--dry-run", action="store_true", help="say what would be done, and do nothing")


def execute(options: Namespace) -> int:
    live, dead = run_registry.read_runs()
    resources: list[Resource] = []
    with closing(Workspace()) as workspace:
        if options.context:
            api, _ = connect(options.context, workspace, REAL_NODES.request)
            resources += in_cluster(api, live, dead)
        resources += on_this_machine(live, dead, options.context)
        failed = _carry_out(resources, dry_run=options.dry_run)
    if not any(isinstance(each, Orphan) for each in resources):
        print("Nothing to remove." + ("" if options.context else " To clean an existing cluster, give --context NAME."))
    outstanding = {each.run_id for each in resources if not isinstance(each, Orphan) and each.is_outstanding}
    for run in [] if options.dry_run else dead:
        if run.run_id not in failed | outstanding:
            run_registry.forget(run.run_id)
    return SetupError.exit_status if failed else 0


def _carry_out(resources: list[Resource], *, dry_run: bool) -> set[str]:
    """The runs whose clean-up failed. Each stops at its first failure, so that it can be taken up again."""
    failed: set[str] = set()
    for each in resources:
        if not isinstance(each, Orphan):
            print(printable(f"Left alone: {each.what}: {each.why}."))
        elif dry_run:
            print(printable(f"Would {each.action}."))
        elif each.run_id not in failed:
            try:
                each.undo()
                print(printable(f"Done: {each.action}."), flush=True)
            except (SetupError, OSError) as error:
                failed.add(each.run_id)
                print(printable(f"job-conformance: Could not {each.action}. {error}"), file=sys.stderr)
    return failed
