"""Stands in for the scheduler and the kubelet."""

import threading
from collections.abc import Callable
from pathlib import Path

from conformance.clusters.embedded.container import now
from conformance.clusters.embedded.pod_worker import PodWorker
from conformance.clusters.embedded.runtime import Runtime
from conformance.errors import SetupError
from conformance.kube.client import NODES, PODS, Api, ApiError
from conformance.kube.watch import Change, Watch
from conformance.kube.workload import bind_pod
from conformance.model.base import Json

NODE_NAME = "stand-in"
_CAPACITY = {"cpu": "1000", "memory": "1000Gi", "pods": "1000"}


class Node:
    def __init__(self, api: Api, sockets: Path) -> None:
        self._api = api
        self._workers: dict[str, PodWorker] = {}
        self._binding: set[str] = set()
        self._failure: str | None = None
        self._lock = threading.Lock()
        self._stopped = False
        self.runtime = Runtime(sockets, self._fail)
        self._watch = Watch(api, PODS.path(), self._on_change, self._fail)

    def start(self) -> None:
        ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": now(), "lastTransitionTime": now()}
        status = {"capacity": _CAPACITY, "allocatable": _CAPACITY, "conditions": [ready]}
        self._api.create(NODES.path(), {"metadata": {"name": NODE_NAME}, "status": status})
        self._watch.start()

    def stop(self) -> None:
        self._watch.stop()
        with self._lock:
            self._stopped = True
            for worker in self._workers.values():
                worker.forget()
        self.runtime.close()

    def check_health(self) -> None:
        if self._failure:
            raise SetupError(f"The stand-in node failed: {self._failure}")

    def _on_change(self, change: Change) -> None:
        pod, uid = change.object, change.object["metadata"]["uid"]
        with self._lock:
            if self._stopped:
                return
            if change.deleted:
                self._binding.discard(uid)
                if worker := self._workers.pop(uid, None):
                    worker.forget()
            elif uid in self._workers:
                self._workers[uid].update(pod)
            elif pod["spec"].get("nodeName") == NODE_NAME:
                self._workers[uid] = PodWorker(self._api, pod, self.runtime)
                self._in_thread(self._workers[uid].run)
            elif uid not in self._binding and _is_ours_to_schedule(pod):
                self._binding.add(uid)
                self._in_thread(lambda: self._bind(pod))

    def _bind(self, pod: Json) -> None:
        try:
            bind_pod(self._api, pod, NODE_NAME)
        except ApiError as error:
            if error.status not in (404, 409) and "being deleted" not in error.message:
                raise

    def _in_thread(self, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception as error:  # any failure here would otherwise look like the operator's
                self._fail(str(error) or repr(error))

        threading.Thread(target=guarded, daemon=True).start()

    def _fail(self, detail: str) -> None:
        self._failure = self._failure or detail


def _is_ours_to_schedule(pod: Json) -> bool:
    spec = pod["spec"]
    waiting = not (spec.get("nodeName") or spec.get("schedulingGates") or pod["metadata"].get("deletionTimestamp"))
    return waiting and spec.get("schedulerName") == "default-scheduler"
