"""A worker of a kind cluster. The real control plane deals with its pods."""

import threading

from conformance.clusters.kind.engine import engine, output
from conformance.clusters.spare_node import SpareNode
from conformance.errors import SetupError
from conformance.kube.client import Api
from conformance.kube.waiting import wait_until

FIRST_MINOR = 26  # whose pod collector heeds the taint out-of-service
_UNFIT = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")


class KindWorker(SpareNode):
    def __init__(self, api: Api, name: str, seconds_to_start: float) -> None:
        super().__init__(api, name)
        self._seconds_to_start = seconds_to_start
        self._lock = threading.Lock()
        self._is_closed = False

    def evict_pods(self) -> None:
        """By a taint that they do not tolerate. A shorter toleration would not move an eviction that is planned."""
        self._taint("job-conformance/evict")

    def give_up_pods(self) -> None:
        self._taint("node.kubernetes.io/out-of-service")

    def close(self) -> None:
        """For a cluster that outlives the run. No case that is still under way can silence it after this."""
        with self._lock:
            self._is_closed = True
        self._bring_up()

    def _silence(self, *, kill: bool) -> None:
        with self._lock:
            if self._is_closed:
                raise SetupError("The run is over.")
            output(engine(), "kill" if kill else "pause", self.name)

    def _restore(self) -> None:
        self._bring_up()
        wait_until(self._is_ready, self._seconds_to_start, f"the node {self.name} to be ready again")

    def _bring_up(self) -> None:
        state = output(engine(), "inspect", "--format={{.State.Status}}", self.name).strip()
        if state != "running":
            output(engine(), "unpause" if state == "paused" else "start", self.name)

    def _is_ready(self) -> bool:
        node = self._api.get(self._path)
        is_ready = any((each["type"], each["status"]) == ("Ready", "True") for each in node["status"]["conditions"])
        return is_ready and not any(taint["key"] in _UNFIT for taint in node["spec"].get("taints") or [])

    def _taint(self, key: str) -> None:
        """The control plane puts back any of its own that this races with."""
        taints = [*self._api.get(self._path)["spec"]["taints"], {"key": key, "effect": "NoExecute"}]
        self._api.patch(self._path, {"spec": {"taints": taints}})
