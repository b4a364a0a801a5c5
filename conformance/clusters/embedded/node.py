"""Stands in for a node and its kubelet, and passes what it sees to the stand-in scheduler."""

import threading
from collections.abc import Callable
from ipaddress import IPv4Network
from pathlib import Path

from conformance.clusters.embedded.pod_worker import PodWorker
from conformance.clusters.embedded.runtime import Runtime
from conformance.clusters.embedded.scheduler import Scheduler
from conformance.errors import SetupError
from conformance.kube.client import NODES, PODS, Api
from conformance.kube.watch import Change, Watch
from conformance.kube.workload import now, unless_gone

NODE_NAME = "stand-in"
_CAPACITY = {"cpu": "1000", "memory": "1000Gi", "pods": "1000"}
# Nothing listens on these. They are on loopback, so that whatever an operator sends to one stays on this machine.
_NETWORK = IPv4Network("127.128.0.0/9")


class Node:
    def __init__(self, api: Api, sockets: Path) -> None:
        self._api = api
        self._workers: dict[str, PodWorker] = {}
        self._addresses = map(str, _NETWORK.hosts())
        self._address = next(self._addresses)
        self._scheduler = Scheduler(api, NODE_NAME)
        self._failure: str | None = None
        self._lock = threading.Lock()
        self._stopped = False
        self.runtime = Runtime(sockets, self._fail)
        self._watch = Watch(api, PODS.path(), self._on_change, self._fail)

    def start(self) -> None:
        ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": now(), "lastTransitionTime": now()}
        status = {"capacity": _CAPACITY, "allocatable": _CAPACITY, "conditions": [ready]}
        labels = {"kubernetes.io/hostname": NODE_NAME, "kubernetes.io/os": "linux"}
        self._api.create(NODES.path(), {"metadata": {"name": NODE_NAME, "labels": labels}, "status": status})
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
            for request in self._scheduler.requests_after(change):
                self._in_thread(request)
            if change.deleted:
                if worker := self._workers.pop(uid, None):
                    worker.forget()
            elif uid in self._workers:
                self._workers[uid].update(pod)
            elif pod["spec"].get("nodeName") == NODE_NAME:
                self._workers[uid] = PodWorker(self._api, pod, self.runtime, self._address, next(self._addresses))
                self._in_thread(self._workers[uid].run)

    def _in_thread(self, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                with unless_gone():
                    work()
            except Exception as error:  # any failure here would otherwise look like the operator's
                self._fail(str(error) or repr(error))

        threading.Thread(target=guarded, daemon=True).start()

    def _fail(self, detail: str) -> None:
        self._failure = self._failure or detail
