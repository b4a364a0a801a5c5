"""One container on the stand-in node: always the suite's workload, never the pod's own command."""

import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from conformance.assets import WORKLOAD
from conformance.clusters.workload import socket_path
from conformance.model.base import Json
from conformance.profiles.workload_pod import MEMORY_LIMIT_MIB, PORT_VARIABLE


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Container:
    def __init__(self, spec: Json, pod_uid: str, sockets: Path, on_exit: Callable[[], None]) -> None:
        self._spec = spec
        port = next((each.get("value") for each in spec.get("env") or [] if each["name"] == PORT_VARIABLE), None)
        # A container that an operator injected gets no port, and so no commands.
        name = port if port and port.isdecimal() else f"c{id(self) % 10_000}"
        self._socket = socket_path(sockets, pod_uid, name)
        self._on_exit = on_exit
        self._process: subprocess.Popen[bytes] | None = None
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
        if self._process:
            self._restarts += 1
            self._last_state = self._state
        self._socket.unlink(missing_ok=True)
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", str(WORKLOAD / "workload.py")],
            env={"WORKLOAD_SOCKET": str(self._socket)},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        if self._has_memory_limit() and sys.platform == "linux":
            with suppress(ProcessLookupError):
                resource.prlimit(self._process.pid, resource.RLIMIT_AS, (MEMORY_LIMIT_MIB << 20,) * 2)
        self._state = {"running": {"startedAt": now()}}
        threading.Thread(target=self._await_exit, args=[self._process], daemon=True).start()

    def note_exit(self) -> None:
        if not (self.running and self._process) or (status := self._process.returncode) is None:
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
        if self._process and self._process.returncode is None:
            self._killed = self._killed or number is signal.SIGKILL
            self._process.send_signal(number)

    def destroy(self) -> None:
        self.send(signal.SIGKILL)
        if self._process:
            self._process.wait()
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

    def _await_exit(self, process: subprocess.Popen[bytes]) -> None:
        process.wait()
        if process.stdin:
            process.stdin.close()
        self._on_exit()
