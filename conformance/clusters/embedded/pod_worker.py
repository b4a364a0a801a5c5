"""Takes one pod through the states that a kubelet would, and reports each."""

import queue
import signal
import time
from contextlib import suppress

from conformance.clusters.embedded.container import Container, now
from conformance.clusters.embedded.runtime import Runtime
from conformance.kube.client import PODS, STRATEGIC_PATCH, Api, ApiError
from conformance.model.base import Json
from conformance.model.status import parse_time

_OUR_CONDITIONS = ("Initialized", "ContainersReady", "Ready")


class PodWorker:
    def __init__(self, api: Api, pod: Json, runtime: Runtime) -> None:
        self._api = api
        self._pod = pod
        self._uid = pod["metadata"]["uid"]
        self._wake: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._gone = False
        self._containers = [Container(spec, self._uid, runtime, self._nudge) for spec in pod["spec"]["containers"]]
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
        self._nudge()

    def run(self) -> None:
        try:
            self._report()
            for container in self._containers:
                if not self._gone:
                    container.start()
            while not self._gone:
                self._reconcile()
                with suppress(queue.Empty):
                    self._wake.get(timeout=self._seconds_to_next_timer())
        except ApiError as error:
            # The pod is gone, or its name has passed to a pod with another uid.
            if error.status not in (404, 409) and "metadata.uid" not in error.message:
                raise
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
        if overdue and not self._ended():
            self._failure = {
                "reason": "DeadlineExceeded",
                "message": "Pod was active longer than its deadline",
            }
        if deleting or self._failure:
            self._stop_containers()
        self._report()
        if restartable := [container for container in self._containers if self._will_restart(container)]:
            # A kubelet backs off before a second restart. The order of states is the same without.
            for container in restartable:
                container.start()
            self._report()
        if deleting and self._ended():
            if self._pod["metadata"].get("deletionGracePeriodSeconds") != 0:  # with none, it waits for no node
                self._api.delete(PODS.path_of(self._pod), gracePeriodSeconds=0, preconditions={"uid": self._uid})
            self._gone = True

    def _stop_containers(self) -> None:
        grace = self._pod["metadata"].get("deletionGracePeriodSeconds")
        if grace is None:
            grace = self._pod["spec"].get("terminationGracePeriodSeconds", 30)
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
        left = self._kill_at - time.monotonic() if self._kill_at else self._seconds_to_deadline()
        return None if left is None or self._ended() else max(left, 0.01)

    def _will_restart(self, container: Container) -> bool:
        policy, code = self._pod["spec"].get("restartPolicy", "Always"), container.exit_code
        return (
            self._kill_at is None and code is not None and (policy == "Always" or (policy == "OnFailure" and code != 0))
        )

    def _ended(self) -> bool:
        return all(each.exit_code is not None and not self._will_restart(each) for each in self._containers)

    def _phase(self) -> str:
        if self._ended():
            return "Failed" if self._failure or any(each.exit_code for each in self._containers) else "Succeeded"
        return "Running" if any(each.running or each.exit_code is not None for each in self._containers) else "Pending"

    def _report(self) -> None:
        ready = all(container.running for container in self._containers)
        status = {
            "phase": self._phase(),
            **(self._failure if self._ended() else {}),
            "startTime": self._started,
            "conditions": [self._condition(name, ready or name == "Initialized") for name in _OUR_CONDITIONS],
            "containerStatuses": [container.status() for container in self._containers],
            "initContainerStatuses": [
                self._finished_init(spec) for spec in self._pod["spec"].get("initContainers") or []
            ],
        }
        if status != self._reported:
            # Strategic: conditions merge by type, so those of the scheduler and of an eviction stay.
            body = {"metadata": {"uid": self._uid}, "status": status}
            self._api.write("PATCH", PODS.path_of(self._pod, "status"), body, STRATEGIC_PATCH)
            self._reported = status

    def _condition(self, name: str, holds: bool) -> Json:
        if self._transitions.get(name, (None, ""))[0] is not holds:
            self._transitions[name] = (holds, now())
        return {"type": name, "status": str(holds), "lastTransitionTime": self._transitions[name][1]}

    def _finished_init(self, spec: Json) -> Json:
        terminated = {
            "exitCode": 0,
            "reason": "Completed",
            "startedAt": self._started,
            "finishedAt": self._started,
        }
        return {
            "name": spec["name"],
            "image": spec.get("image", ""),
            "imageID": "",
            "ready": True,
            "restartCount": 0,
            "state": {"terminated": terminated},
        }
