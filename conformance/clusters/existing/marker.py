"""A run's first namespace. Its annotations tell any machine that the run lives, and what it has yet to undo."""

import os
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from conformance.errors import SetupError
from conformance.kube.client import DEPLOYMENTS, NAMESPACES, Api
from conformance.kube.namespaces import (
    NamespaceContents,
    create_namespace,
    namespace_name,
    namespaces_by_run,
    remove_namespace,
)
from conformance.kube.rerouting import reroute
from conformance.model.base import Json
from conformance.model.status import parse_time

HEARTBEAT = "job-conformance/alive-at"
RESTORATION = "job-conformance/restore"
POD = "job-conformance/pod"
POD_VARIABLE = "JOB_CONFORMANCE_POD"  # NAMESPACE/NAME, for a run inside the cluster
_REROUTED = ",rerouted"
_HEARTBEAT_SECONDS = 20
PRESUMED_DEAD_AFTER = timedelta(minutes=5)


class Restoration(NamedTuple):
    """A Deployment that a run has scaled or pointed at the fault proxy, and the replicas that it had."""

    namespace: str
    name: str
    replicas: int
    rerouted: bool = False

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}={self.replicas}" + _REROUTED * self.rerouted

    @classmethod
    def parse(cls, text: str) -> "Restoration | None":
        namespace, _, rest = text.partition("/")
        name, _, replicas = rest.removesuffix(_REROUTED).partition("=")
        is_valid = namespace and name and replicas.isdecimal()
        return cls(namespace, name, int(replicas), rest.endswith(_REROUTED)) if is_valid else None

    def carry_out(self, api: Api) -> None:
        if self.rerouted:
            reroute(api, self.namespace, self.name, None)
        api.patch(DEPLOYMENTS.path(self.namespace, self.name, "scale"), {"spec": {"replicas": self.replicas}})


@dataclass(frozen=True)
class SeenRun:
    """A run, as its namespaces show it."""

    id: str
    namespaces: list[str]  # the marker last, so that a clean-up that is cut short can be done again
    last_sign_of_life: datetime
    restoration: Restoration | None
    pod: str | None  # in which it runs


def runs_in(api: Api, run_id: str | None = None) -> list[SeenRun]:
    return [_seen(run, namespaces) for run, namespaces in namespaces_by_run(api, run_id).items()]


class Marker:
    def __init__(self, api: Api, run_id: str) -> None:
        self.namespace = namespace_name(run_id)
        self.restoration: Restoration | None = None
        self._api = api
        self._run_id = run_id
        self._over = threading.Event()

    def create(self, contents: NamespaceContents) -> None:
        create_namespace(self._api, self._run_id, None, contents)
        if pod := os.environ.get(POD_VARIABLE):
            self._annotate(POD, pod)
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()

    def note_restoration(self, restoration: Restoration | None) -> None:
        self._annotate(RESTORATION, restoration and str(restoration))
        self.restoration = restoration

    def remove_run(self) -> None:
        """Delete every namespace of the run. The marker stays while it records what is to be restored."""
        self._over.set()
        for run in runs_in(self._api, self._run_id):
            for name in run.namespaces:
                if not (self.restoration and name == self.namespace):
                    remove_namespace(self._api, name)

    def _beat(self) -> None:
        while not self._over.wait(_HEARTBEAT_SECONDS):
            with suppress(SetupError):
                self._annotate(HEARTBEAT, datetime.now(UTC).isoformat(timespec="seconds"))

    def _annotate(self, key: str, value: str | None) -> None:
        self._api.patch(NAMESPACES.path(name=self.namespace), {"metadata": {"annotations": {key: value}}})


def _seen(run: str, namespaces: list[Json]) -> SeenRun:
    marker = namespace_name(run)
    by_name = {each["metadata"]["name"]: each["metadata"] for each in namespaces}
    notes = by_name.get(marker, {}).get("annotations") or {}
    signs = [notes.get(HEARTBEAT), *(metadata["creationTimestamp"] for metadata in by_name.values())]
    return SeenRun(
        id=run,
        namespaces=sorted(by_name, key=lambda name: name == marker),
        last_sign_of_life=max(filter(None, map(parse_time, signs))),
        restoration=Restoration.parse(notes.get(RESTORATION, "")),
        pod=notes.get(POD),
    )
