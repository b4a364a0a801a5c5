"""Operators that the cluster runs: a Deployment, or the controller manager's static pod."""

import signal
import threading
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress

from conformance.clusters.base import Cluster, StaticPod
from conformance.errors import SetupError
from conformance.kube.client import DEPLOYMENTS, PODS, ApiError, Forbidden
from conformance.kube.pending_pods import Obstacles, why_waiting
from conformance.kube.rerouting import Route, reroute
from conformance.kube.waiting import wait_until
from conformance.model.base import Json
from conformance.operators.base import LOG_END_BYTES, Incident, Operator, incident, remove_lock
from conformance.operators.webhooks import services_in
from conformance.operators.workloads import Workloads, behind, failure_of, is_rolled_out, main_container
from conformance.profiles.schema import DeploymentName, LeaderLock

_KILLED = 128 + signal.SIGKILL
_MOST_LINES_OF_A_CRASH = 50_000
_LONG_LOG_LINES = 10_000


class _PodOperator(Operator):
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._api = cluster.api
        self._seen: set[str] = set()  # the ids of containers that have ended
        self._incidents: list[Incident] = []
        self._noting = threading.Lock()

    @abstractmethod
    def _pods(self) -> list[Json]: ...

    def incidents(self) -> list[Incident]:
        with self._noting:
            for pod, status, ending, previous in self._new_endings():
                log = self._log(pod, status["name"], previous=previous, lines=_MOST_LINES_OF_A_CRASH)
                code = ending.get("exitCode")
                self.crash_reports.add(f"exited with status {code}", log)
                self._incidents.append(incident(f"exited with status {code}", log, killed=code == _KILLED))
            return list(self._incidents)

    def log_text(self) -> str:
        for pod in self._pods():
            for status in _containers(pod):
                waiting = status["state"].get("waiting") or {}
                log = self._log(pod, status["name"]) or self._log(pod, status["name"], previous=True)
                return log[-LOG_END_BYTES:] or f"{waiting.get('reason', '')}: {waiting.get('message', '')}"
        return ""

    def long_log_text(self) -> str:
        containers = [(pod, status["name"]) for pod in self._pods() for status in _containers(pod)]
        return "".join(self._log(pod, name, lines=_LONG_LOG_LINES) for pod, name in containers)

    def identity(self) -> str:
        statuses = [status for pod in self._pods() for status in _containers(pod)]
        return f"{statuses[0]['image']} ({statuses[0]['imageID']})" if statuses else "unknown"

    def _new_endings(self) -> list[tuple[Json, Json, Json, bool]]:
        endings = []
        for pod in self._pods():
            for status in [] if pod["metadata"].get("deletionTimestamp") else _containers(pod):
                for key in ("lastState", "state"):
                    ending = (status.get(key) or {}).get("terminated")
                    if ending and ending.get("containerID", "") not in self._seen:
                        self._seen.add(ending.get("containerID", ""))
                        endings.append((pod, status, ending, key == "lastState"))
        return endings

    def _log(self, pod: Json, container: str, *, previous: bool = False, lines: int = 300) -> str:
        with suppress(ApiError):  # the container has not started, or its log is gone
            path = PODS.path_of(pod, "log")
            return self._api.text(path, container=container, tailLines=str(lines), previous=str(previous).lower())
        return ""


class StaticPodOperator(_PodOperator):
    def __init__(self, cluster: Cluster, pod: StaticPod) -> None:
        super().__init__(cluster)
        self._pod = pod

    def start(self) -> None:
        self._pod.start()
        self._new_endings()  # what ended before now is not this run's

    def stop(self, how: signal.Signals) -> None:
        self.incidents()
        self._pod.stop(how)

    def _pods(self) -> list[Json]:
        return [pod] if (pod := self._pod.pod()) else []


class DeploymentOperator(_PodOperator):
    def __init__(
        self,
        cluster: Cluster,
        name: DeploymentName,
        lock: LeaderLock | None,
        replicas: int | None = None,
        beside: list[Json] | None = None,
    ) -> None:
        """`beside` is the rest of its manifests, as applied. They may run a scheduler or a webhook server."""
        super().__init__(cluster)
        beside = beside or []
        self._beside = Workloads(self._api, beside)
        self._webhook_servers = Workloads(self._api, behind(services_in(beside), beside))
        self._obstacles = Obstacles()
        self._is_rerouted = False
        self.route: Route | None = None
        self._was_started = False
        self._name = name
        self._path = DEPLOYMENTS.path(name.namespace, name.name)
        self._leader_lock = lock
        self._elders: list[Json] = []  # while a standby runs, the pods that were there before it
        scale = self._api.find(f"{self._path}/scale")
        if scale is None:
            raise SetupError(
                f"There is no Deployment {name.name} in namespace {name.namespace}. "
                "Correct `install.deployment` in the profile, or the manifests."
            )
        self._selector: str = scale["status"]["selector"]
        self._replicas: int = replicas or scale["spec"].get("replicas") or 1
        self._new_endings()  # what ended before now is not this run's

    def start(self) -> None:
        if not self._pods():
            remove_lock(self._api, self._leader_lock)
        self._scale(self._replicas)
        self._was_started = True

    def stop(self, how: signal.Signals) -> None:
        self.incidents()
        if self._was_started:
            self._beside.forget_unready()  # it has served without them, as without a user interface
        self._end(self._pods(), how, lambda: self._scale(0))

    def close(self) -> None:
        if self._is_rerouted and self._cluster.access.outlives_run:
            self.reroute(None)

    def user(self) -> str:
        account = self._api.get(self._path)["spec"]["template"]["spec"].get("serviceAccountName") or "default"
        return f"system:serviceaccount:{self._name.namespace}:{account}"

    def container(self) -> str:
        return str(main_container(self._api.get(self._path))["name"])

    def reroute(self, route: Route | None) -> None:
        """On return, no pod of it goes the old way."""
        self._is_rerouted, self.route = self._is_rerouted or route is not None, route
        reroute(self._api, self._name.namespace, self._name.name, route)
        if route:
            wait_until(
                lambda: is_rolled_out(self._api.get(self._path)),
                self._patience,
                lambda: f"the Deployment {self._name.name} to roll out{self.why_waiting()}",
                self._cluster.say,
            )

    def obstacle(self) -> str | None:
        """What runs beside it may be of no use to a job, so that gets as long as a working operator would need."""
        timeouts, deployment = self._cluster.timeouts, self._deployment()
        self._obstacles.note_pods(self._pods(), only=[main_container(deployment)["name"]] if deployment else [])
        return (
            self._obstacles.older_than(timeouts.stuck, if_it_may_pass=timeouts.reaction)
            or failure_of(deployment)
            or self._beside.obstacle(timeouts.request, timeouts.request)
        )

    def why_waiting(self) -> str:
        said = next(filter(None, map(why_waiting, self._pods())), "")
        return f"; the operator's pod does not run{said}" if said else self._beside.why_waiting()

    def webhooks_are_ready(self) -> bool:
        return self._webhook_servers.are_ready()

    def start_standby(self) -> None:
        self._elders = self._pods()
        wanted = self._replicas + 1
        self._scale(wanted)
        wait_until(
            lambda: sum(map(_runs, self._pods())) == wanted,
            self._patience,
            "the operator's standby pod",
            self._cluster.say,
        )

    def promote_standby(self) -> None:
        elders, self._elders = self._elders, []
        if not elders:
            return

        def delete() -> None:
            """Not by scaling down: a ReplicaSet would remove the standby first, if that is not ready."""
            for pod in elders:  # whichever of them leads
                self._api.delete(PODS.path_of(pod))

        try:
            self._end(elders, signal.SIGKILL, delete)
        finally:
            self._scale(self._replicas)

    @property
    def _patience(self) -> float:
        return self._cluster.timeouts.startup

    def _end(self, leaving: list[Json], how: signal.Signals, delete: Callable[[], object]) -> None:
        # Frozen first, or it would see the kubelet's SIGTERM; killed last, or the kubelet would restart it.
        frozen = [pod for pod in leaving if how is signal.SIGKILL and self._cluster.signal_pod(pod, signal.SIGSTOP)]
        uids = {pod["metadata"]["uid"] for pod in leaving}

        def left() -> list[Json]:
            return [pod for pod in self._pods() if pod["metadata"]["uid"] in uids]

        delete()
        wait_until(
            lambda: all(pod["metadata"].get("deletionTimestamp") for pod in left()),
            self._patience,
            "the operator's pod to be deleted",
        )
        for pod in frozen:
            self._cluster.signal_pod(pod, signal.SIGKILL)
        wait_until(lambda: not left(), self._patience, "the operator's pod to stop", self._cluster.say)

    def _deployment(self) -> Json:
        with suppress(Forbidden):  # a run in an existing cluster may read only its scale
            return self._api.get(self._path)
        return {}

    def _scale(self, replicas: int) -> None:
        self._api.patch(f"{self._path}/scale", {"spec": {"replicas": replicas}})

    def _pods(self) -> list[Json]:
        pods = self._api.items(PODS.path(self._name.namespace), labelSelector=self._selector)
        # A pod that its node evicted stays in the API, and never goes when the Deployment shrinks.
        return [pod for pod in pods if pod["status"].get("phase") not in ("Succeeded", "Failed")]


def _containers(pod: Json) -> list[Json]:
    return list((pod.get("status") or {}).get("containerStatuses") or [])


def _runs(pod: Json) -> bool:
    return any("running" in status["state"] for status in _containers(pod))
