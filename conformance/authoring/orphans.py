"""Find what killed runs left. Nothing counts as left unless its run is known, or long overdue, to be dead."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from conformance.clusters.embedded import spare
from conformance.clusters.existing.marker import PRESUMED_DEAD_AFTER, Restoration, SeenRun, runs_in
from conformance.clusters.kind import cluster as kind
from conformance.clusters.kind.engine import missing_tool
from conformance.errors import SetupError
from conformance.host.run_registry import RunResources
from conformance.host.workspace import tail
from conformance.kube.client import DEPLOYMENTS, PODS, Api
from conformance.kube.namespaces import remove_namespace
from conformance.model.status import PodStatus

_TEMPORARY_CLUSTER = re.compile(rf"{kind.NAME_PREFIX}-[0-9a-f]+")


@dataclass(frozen=True)
class Orphan:
    run_id: str
    action: str  # in the imperative
    undo: Callable[[], object]


@dataclass(frozen=True)
class Retained:
    run_id: str | None
    what: str
    why: str
    is_outstanding: bool = False  # its run's entry in the registry is still needed


Resource = Orphan | Retained


def in_cluster(api: Api, live: list[RunResources], dead: list[RunResources]) -> Iterator[Resource]:
    for run in runs_in(api):
        what = f"the namespaces of run {run.id}"
        if any(each.run_id == run.id for each in live):
            yield Retained(run.id, what, "it is running on this machine")
        elif not any(each.run_id == run.id for each in dead) and (why := _why_it_may_live(api, run)):
            yield Retained(run.id, what, why)
        else:
            # The operator first: it has finalizers to remove, and the marker is the only record of its size.
            if run.restoration and api.find(DEPLOYMENTS.path(*run.restoration[:2], "scale")):
                yield Orphan(run.id, _describe(run.restoration), partial(run.restoration.carry_out, api))
            for name in run.namespaces:
                yield Orphan(run.id, f"delete the namespace {name}", partial(remove_namespace, api, name))


def on_this_machine(live: list[RunResources], dead: list[RunResources], context: str | None) -> Iterator[Resource]:
    for run in dead:
        folder = Path(run.folder)
        if folder.name.startswith("jc-") and folder.is_dir() and folder.lstat().st_uid == os.getuid():
            yield Orphan(run.run_id, f"delete the folder {folder}", partial(shutil.rmtree, folder))
        if run.context and run.context != context:
            why = f"run `job-conformance clean --context {run.context}`"
            yield Retained(run.run_id, f"what run {run.run_id} left in another cluster", why, is_outstanding=True)
    for link in spare.waiting():
        yield Orphan(link.name, "stop the control plane that --keep left", partial(spare.dismiss, link))
    yield from _kind_clusters(live, dead)


def _kind_clusters(live: list[RunResources], dead: list[RunResources]) -> Iterator[Resource]:
    owners = {run.kind_cluster: run for run in [*dead, *live] if run.kind_cluster}
    if missing := missing_tool():
        for name, run in owners.items():
            yield Retained(run.run_id, f"the kind cluster {name}", missing.partition(":")[0], is_outstanding=True)
        return
    for name in _kind("get", "clusters").split():
        owner, what = owners.get(name), f"the kind cluster {name}"
        if owner in live:
            yield Retained(None, what, "a run is using it")
        elif owner and _TEMPORARY_CLUSTER.fullmatch(name):
            yield Orphan(owner.run_id, f"delete {what}", partial(_kind, "delete", "cluster", f"--name={name}"))
        elif name.startswith(kind.NAME_PREFIX):
            yield Retained(None, what, f"it was kept, or is another user's (`kind delete cluster --name {name}`)")


def _why_it_may_live(api: Api, run: SeenRun) -> str | None:
    if run.pod:
        namespace, _, name = run.pod.partition("/")
        pods = api.items(PODS.path(namespace), fieldSelector=f"metadata.name={name}")
        if all(PodStatus.of(pod).ended or pod["metadata"].get("deletionTimestamp") for pod in pods):
            return None
    silence = datetime.now(UTC) - run.last_sign_of_life
    if silence > PRESUMED_DEAD_AFTER:
        return None
    wait = (PRESUMED_DEAD_AFTER - silence).total_seconds()
    return f"it may be running on another machine; if it stays silent for {wait:.0f} s more, it counts as killed"


def _describe(restoration: Restoration) -> str:
    return (
        f"scale the Deployment {restoration.namespace}/{restoration.name} back to {restoration.replicas}"
        + ", and take the fault proxy out of it" * restoration.rerouted
    )


def _kind(*arguments: str) -> str:
    # kind edits the kubeconfig when it deletes a cluster, and the user's never held this one.
    env = {**os.environ, "KUBECONFIG": os.devnull}
    done = subprocess.run(["kind", *arguments], capture_output=True, text=True, errors="replace", env=env, check=False)
    if done.returncode:
        raise SetupError(f"`kind {' '.join(arguments)}` failed:\n{tail(done.stderr)}")
    return done.stdout
