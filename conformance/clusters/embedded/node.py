"""Stands in for the nodes and their kubelets, and passes what it sees to the stand-in scheduler."""

import threading
from collections.abc import Callable
from ipaddress import IPv4Network
from pathlib import Path

from conformance.clusters.embedded.pod_worker import PodWorker
from conformance.clusters.embedded.runtime import Runtime
from conformance.clusters.embedded.scheduler import Scheduler
from conformance.clusters.spare_node import SPARE, SPARE_TAINT, SpareNode
from conformance.errors import SetupError
from conformance.kube.client import NODES, PODS, Api
from conformance.kube.stranded_pod import StrandedPod
from conformance.kube.watch import Change, Watch
from conformance.kube.workload import now, unless_gone
from conformance.model.base import Json
from conformance.profiles.templates import merge

NODE_NAME = "stand-in"
_SPARE_NODES = 6
_CAPACITY = {"cpu": "1000", "memory": "1000Gi", "pods": "1000"}
# Nothing listens on these. They are on loopback, so that whatever an operator sends to one stays on this machine.
_NETWORK = IPv4Network("127.128.0.0/9")


class Node:
    def __init__(self, api: Api, sockets: Path) -> None:
        self._api = api
        self._workers: dict[str, PodWorker] = {}
        self._addresses = map(str, _NETWORK.hosts())
        self.spares = [StandInSpare(api, f"{NODE_NAME}-{n}", self) for n in range(2, _SPARE_NODES + 2)]
        self._hosts = {name: next(self._addresses) for name in (NODE_NAME, *(each.name for each in self.spares))}
        self._scheduler = Scheduler(api, NODE_NAME)
        self._failure: str | None = None
        self._lock = threading.Lock()
        self._stopped = False
        self.runtime = Runtime(sockets, self._fail)
        self._watch = Watch(api, PODS.path(), self._on_change, self._fail)

    def start(self) -> None:
        for name in self._hosts:
            node = {
                "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}},
                "status": {"capacity": _CAPACITY, "allocatable": _CAPACITY, **_readiness("True")},
            }
            spare = {"metadata": {"labels": {SPARE: "true"}}, "spec": {"taints": [SPARE_TAINT]}}
            self._api.create(NODES.path(), node if name == NODE_NAME else merge(node, spare))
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

    def workers_of(self, pods: list[Json]) -> list[PodWorker]:
        with self._lock:
            return [self._workers[uid] for pod in pods if (uid := pod["metadata"]["uid"]) in self._workers]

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
            elif host := self._hosts.get(pod["spec"].get("nodeName")):
                self._workers[uid] = PodWorker(self._api, pod, self.runtime, host, next(self._addresses))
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


class StandInSpare(SpareNode):
    """It also does, at once, what the control plane would do about a node that it misses."""

    def __init__(self, api: Api, name: str, kubelet: Node) -> None:
        super().__init__(api, name)
        self._kubelet = kubelet

    def evict_pods(self) -> None:
        for pod in self._pods():
            if not pod["metadata"].get("deletionTimestamp"):
                StrandedPod(self._api, pod).evict()

    def give_up_pods(self) -> None:
        for pod in self._pods():
            if pod["status"]["phase"] not in ("Succeeded", "Failed"):
                StrandedPod(self._api, pod).mark_failed(reason=None)
            StrandedPod(self._api, pod).delete(gracePeriodSeconds=0)

    def _silence(self, *, kill: bool) -> None:
        for worker in self._kubelet.workers_of(pods := self._pods()):
            worker.forget() if kill else worker.cut_off()
        self._api.patch(f"{self._path}/status", {"status": _readiness("Unknown")})
        taints = [{"key": "node.kubernetes.io/unreachable", "effect": each} for each in ("NoSchedule", "NoExecute")]
        self._api.patch(self._path, {"spec": {"taints": [SPARE_TAINT, *taints]}})
        for pod in pods:
            StrandedPod(self._api, pod).mark_not_ready()

    def _restore(self) -> None:
        self._api.patch(f"{self._path}/status", {"status": _readiness("True")})
        for worker in self._kubelet.workers_of(self._pods()):
            worker.reconnect()

    def _pods(self) -> list[Json]:
        return self._api.items(PODS.path(), fieldSelector=f"spec.nodeName={self.name}")


def _readiness(status: str) -> Json:
    return {
        "conditions": [{"type": "Ready", "status": status, "lastHeartbeatTime": now(), "lastTransitionTime": now()}]
    }
