"""Takes one pod through the states that a kubelet would, and reports each."""

import queue
import signal
import threading
import time
from contextlib import suppress

from conformance.clusters.embedded.configuration import Configuration
from conformance.clusters.embedded.container import Container
from conformance.clusters.embedded.runtime import Runtime
from conformance.kube.client import EVENTS, PODS, STRATEGIC_PATCH, Api, ApiError
from conformance.kube.workload import now
from conformance.model.base import Json
from conformance.model.status import parse_time
from conformance.profiles.workload_pod import ABSENT

# Until it looks again for a ConfigMap or a Secret. It backs off, since a hundred pods may be waiting for one.
_RETRY_SECONDS = (0.05, 0.1, 0.2, 0.5, 1)
_DEFAULT_GRACE_SECONDS = 30
_TEAR_DOWN_SECONDS = 1


class PodWorker:
    def __init__(self, api: Api, pod: Json, runtime: Runtime, host_address: str, address: str) -> None:
        self._api = api
        self._pod = pod
        self._uid = pod["metadata"]["uid"]
        self._wake: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._gone = False
        self._in_touch = threading.Event()
        self._in_touch.set()
        self._configuration = Configuration(api, pod)
        self._is_mounted = False
        self._mount_failure: str | None = None
        self._retries = iter(_RETRY_SECONDS)
        self._host_address = host_address
        self._address = host_address if pod["spec"].get("hostNetwork") else address
        inits = pod["spec"].get("initContainers") or []
        reason = "PodInitializing" if inits else "ContainerCreating"
        self._inits, self._mains = (
            [Container(spec, self._uid, runtime, self._configuration, self._nudge, reason) for spec in specs]
            for specs in (inits, pod["spec"]["containers"])
        )
        self._containers = [*self._inits, *self._mains]
        self._started = now()
        self._kill_at: float | None = None  # set once the pod is being stopped
        self._failure: Json = {}  # set if the pod fails as a whole
        self._reported: Json = {}
        self._transitions: dict[str, tuple[bool, str]] = {}

    def update(self, pod: Json) -> None:
        self._pod = pod
        self._nudge()

    def forget(self) -> None:
        self._gone = True
        self.reconnect()

    def cut_off(self) -> None:
        """Its containers run on, and it neither hears nor says anything."""
        self._in_touch.clear()

    def reconnect(self) -> None:
        self._reported = {}  # the control plane has overwritten that
        self._in_touch.set()
        self._nudge()

    def run(self) -> None:
        try:
            if ABSENT in (self._pod["spec"].get("nodeSelector") or {}):
                self._reject()
                return
            self._report()
            while self._in_touch.wait() and not self._gone:
                self._reconcile()
                with suppress(queue.Empty):
                    self._wake.get(timeout=self._seconds_to_next_timer())
        finally:
            for container in self._containers:
                container.destroy()

    def _nudge(self) -> None:
        self._wake.put(None)

    def _reconcile(self) -> None:
        for container in self._containers:
            container.note_exit()
        deleting = bool(self._pod["metadata"].get("deletionTimestamp"))
        overdue = (left := self._seconds_to_deadline()) is not None and left <= 0
        if overdue and not self._ended() and not self._failure:
            message = "Pod was active on the node longer than the specified deadline"
            self._failure = {"reason": "DeadlineExceeded", "message": message}
            self._announce("Normal", **self._failure)
        if deleting or self._failure or self._has_result():
            self._stop_containers()
        elif self._mount_volumes():
            self._start_containers()
        self._report()
        if restartable := [container for container in self._containers if self._will_restart(container)]:
            # A kubelet backs off before a second restart. The order of states is the same without.
            for container in restartable:
                container.start()
            self._report()
        if deleting and self._ended():
            self._remove()

    def _remove(self) -> None:
        grace = self._pod["metadata"].get("deletionGracePeriodSeconds")
        # A kubelet tears the pod down first. Without that pause, whether an operator sees how the pod ended is a race.
        # Only cases about a slow shutdown turn on it, so the others are spared the wait.
        if grace and grace > _DEFAULT_GRACE_SECONDS:
            time.sleep(_TEAR_DOWN_SECONDS)
        if grace != 0:  # with none, it waits for no node
            self._api.delete(PODS.path_of(self._pod), gracePeriodSeconds=0, preconditions={"uid": self._uid})
        self._gone = True

    def _reject(self) -> None:
        message = "Pod was rejected: Predicate NodeAffinity failed"
        self._write({"phase": "Failed", "reason": "NodeAffinity", "message": message, "startTime": self._started})

    def _mount_volumes(self) -> bool:
        """Whether all are mounted. They then stay, whatever becomes of their sources."""
        if not self._is_mounted:
            failure = self._configuration.mount_failure()
            if failure and failure != self._mount_failure:
                self._announce("Warning", "FailedMount", failure)  # nothing in the pod's status says so
            self._is_mounted, self._mount_failure = not failure, failure
        return self._is_mounted

    def _announce(self, level: str, reason: str, message: str) -> None:
        pod = {key: self._pod["metadata"][key] for key in ("namespace", "name", "uid")}
        event = {
            "metadata": {"generateName": "kubelet-"},
            "involvedObject": {"apiVersion": "v1", "kind": "Pod", **pod},
            "source": {"component": "kubelet", "host": self._pod["spec"]["nodeName"]},
            "type": level,
            "reason": reason,
            "message": message,
            "firstTimestamp": now(),
            "lastTimestamp": now(),
            "count": 1,
        }
        with suppress(ApiError):  # a namespace that is being deleted takes none
            self._api.create(EVENTS.path(pod["namespace"]), event)

    def _start_containers(self) -> None:
        for init in self._inits:
            if init.waiting:
                init.skip() if init.is_injected and not init.is_sidecar else init.start()
            if not _lets_pass(init):
                return
        for container in self._mains:
            if container.waiting:
                container.start()

    def _stop_containers(self) -> None:
        for container in self._mains if self._is_initialized() else ():
            container.abandon()
        grace = self._pod["metadata"].get("deletionGracePeriodSeconds")
        if grace is None:
            grace = self._pod["spec"].get("terminationGracePeriodSeconds", _DEFAULT_GRACE_SECONDS)
        if self._kill_at is None:
            for container in self._containers:
                container.send(signal.SIGTERM)
        # A second deletion can shorten the grace period.
        self._kill_at = min(self._kill_at or float("inf"), time.monotonic() + grace)
        if time.monotonic() >= self._kill_at:
            for container in self._containers:
                container.send(signal.SIGKILL)

    def _seconds_to_deadline(self) -> float | None:
        deadline, started = self._pod["spec"].get("activeDeadlineSeconds"), parse_time(self._started)
        return started.timestamp() + deadline - time.time() if deadline and started else None

    def _seconds_to_next_timer(self) -> float | None:
        if not self._kill_at and (self._mount_failure or any(each.lacks_configuration for each in self._containers)):
            return next(self._retries, _RETRY_SECONDS[-1])
        left = self._kill_at - time.monotonic() if self._kill_at else self._seconds_to_deadline()
        return None if left is None or self._ended() else max(left, 0.01)

    def _will_restart(self, container: Container) -> bool:
        if self._kill_at is not None or container.exit_code is None:
            return False
        policy = "Always" if container.is_sidecar else self._pod["spec"].get("restartPolicy", "Always")
        if container.exit_code == 0 and container in self._inits:
            return container.is_sidecar
        return policy == "Always" or (policy == "OnFailure" and container.exit_code != 0)

    def _is_initialized(self) -> bool:
        return all(map(_lets_pass, self._inits))

    def _has_result(self) -> bool:
        """Only its sidecars may still run."""
        done = [each for each in self._containers if each.exit_code is not None and not self._will_restart(each)]
        return all(each in done for each in self._mains) or any(not _lets_pass(e) for e in self._inits if e in done)

    def _ended(self) -> bool:
        return self._kill_at is not None and not any(each.running for each in self._containers)

    def _phase(self) -> str:
        """As getPhase decides, in the kubelet's kubelet_pods.go."""
        if self._ended():
            return "Failed" if self._failure or any(each.exit_code != 0 for each in self._mains) else "Succeeded"
        return "Running" if all(each.has_started for each in self._mains) else "Pending"

    def _report(self) -> None:
        ready = all(container.running for container in self._mains)
        holding = {"Initialized": self._is_initialized(), "ContainersReady": ready, "Ready": ready}
        status = {
            "phase": self._phase(),
            **(self._failure if self._ended() else {}),
            "startTime": self._started,
            **self._addresses(),
            "conditions": [self._condition(name, holds) for name, holds in holding.items()],
            "containerStatuses": sorted((each.status() for each in self._mains), key=lambda each: each["name"]),
            "initContainerStatuses": [each.status() | {"ready": _is_ready(each)} for each in self._inits],
        }
        self._write(status)

    def _addresses(self) -> Json:
        """A pod gets its own with its sandbox, which is made once its volumes are mounted."""
        addresses = {"hostIP": self._host_address}
        if self._is_mounted or self._address == self._host_address:
            addresses["podIP"] = self._address
        return addresses | {f"{key}s": [{"ip": address}] for key, address in addresses.items()}

    def _write(self, status: Json) -> None:
        if status != self._reported:
            # Strategic: conditions merge by type, so those of the scheduler and of an eviction stay.
            body = {"metadata": {"uid": self._uid}, "status": status}
            self._api.write("PATCH", PODS.path_of(self._pod, "status"), body, STRATEGIC_PATCH)
            self._reported = status

    def _condition(self, name: str, holds: bool) -> Json:
        if self._transitions.get(name, (None, ""))[0] is not holds:
            self._transitions[name] = (holds, now())
        return {"type": name, "status": str(holds), "lastTransitionTime": self._transitions[name][1]}


def _is_ready(init: Container) -> bool:
    return init.running if init.is_sidecar else init.exit_code == 0


def _lets_pass(init: Container) -> bool:
    """Whether the containers after this init container may start."""
    return init.has_started if init.is_sidecar else init.exit_code == 0
