"""One container on the stand-in node: always the suite's workload, never the pod's own command."""

import itertools
import signal
from collections.abc import Callable
from datetime import UTC, datetime

from conformance.clusters.embedded.runtime import Runtime
from conformance.kube.workload import socket_path
from conformance.model.base import Json
from conformance.profiles.workload_pod import MEMORY_LIMIT_MIB, PORT_VARIABLE

_UNNAMED = itertools.count()


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Container:
    def __init__(self, spec: Json, pod_uid: str, runtime: Runtime, on_exit: Callable[[], None]) -> None:
        self._spec = spec
        port = next((each.get("value") for each in spec.get("env") or [] if each["name"] == PORT_VARIABLE), None)
        # A container that an operator injected gets no port, and so no commands.
        name = port if port and port.isdecimal() else f"c{next(_UNNAMED)}"
        self._socket = socket_path(runtime.sockets, pod_uid, name)
        self._on_exit = on_exit
        self._runtime = runtime
        self._exit_status: int | None = None
        self._killed = False
        self._state: Json = {"waiting": {"reason": "ContainerCreating"}}
        self._last_state: Json = {}
        self._restarts = 0

    @property
    def running(self) -> bool:
        return "running" in self._state

    @property
    def exit_code(self) -> int | None:
        code: int | None = self._state.get("terminated", {}).get("exitCode")
        return code

    def start(self) -> None:
        if self.exit_code is not None:
            self._restarts += 1
            self._last_state = self._state
        self._socket.unlink(missing_ok=True)
        self._exit_status = None
        self._state = {"running": {"startedAt": now()}}
        limit = MEMORY_LIMIT_MIB << 20 if self._has_memory_limit() else None
        self._runtime.start(self._socket.name, limit, self._exited)

    def note_exit(self) -> None:
        if not self.running or (status := self._exit_status) is None:
            return
        out_of_memory = status == -signal.SIGKILL and self._has_memory_limit() and not self._killed
        self._state = {
            "terminated": {
                "exitCode": status if status >= 0 else 128 - status,
                "reason": "OOMKilled" if out_of_memory else "Error" if status else "Completed",
                "startedAt": self._state["running"]["startedAt"],
                "finishedAt": now(),
            }
        }

    def send(self, number: signal.Signals) -> None:
        if self.running and self._exit_status is None:
            self._killed = self._killed or number is signal.SIGKILL
            self._runtime.send(self._socket.name, number)

    def destroy(self) -> None:
        self.send(signal.SIGKILL)
        self._socket.unlink(missing_ok=True)

    def status(self) -> Json:
        return {
            "name": self._spec["name"],
            "image": self._spec.get("image", ""),
            "imageID": "",
            "ready": self.running,
            "started": self.running,
            "restartCount": self._restarts,
            "state": self._state,
            "lastState": self._last_state,
        }

    def _has_memory_limit(self) -> bool:
        return "memory" in ((self._spec.get("resources") or {}).get("limits") or {})

    def _exited(self, status: int) -> None:
        self._exit_status = status
        self._on_exit()
