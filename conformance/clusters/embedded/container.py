"""One container on the stand-in node: always the suite's workload, never the pod's own command."""

import signal
from collections.abc import Callable

from conformance.clusters.embedded.configuration import Configuration
from conformance.clusters.embedded.runtime import Runtime
from conformance.kube.workload import in_place_of_a_port, now, socket_path
from conformance.model.base import Json
from conformance.model.status import PORT_VARIABLE
from conformance.profiles.workload_pod import ABSENT, API_VARIABLE, GRACEFUL_VARIABLE, MEMORY_LIMIT_MIB

_CONFIG_ERROR = "CreateContainerConfigError"


class Container:
    def __init__(
        self,
        spec: Json,
        pod_uid: str,
        runtime: Runtime,
        configuration: Configuration,
        on_exit: Callable[[], None],
        reason: str,
    ) -> None:
        """`reason` is why it waits at first."""
        self._spec = spec
        self._variables = {each["name"]: each for each in spec.get("env") or []}
        port = self._variables.get(PORT_VARIABLE, {}).get("value")
        self.is_injected = not port
        self.is_sidecar = spec.get("restartPolicy") == "Always"
        name = port if port and port.isdecimal() else in_place_of_a_port(spec["name"])
        self._socket = socket_path(runtime.sockets, pod_uid, name)
        self._on_exit = on_exit
        self._runtime = runtime
        self._configuration = configuration
        self._exit_status: int | None = None
        self._killed = False
        self._state: Json = {"waiting": {"reason": reason}}
        self._last_state: Json = {}
        self._restarts = 0

    @property
    def running(self) -> bool:
        return "running" in self._state

    @property
    def exit_code(self) -> int | None:
        code: int | None = self._state.get("terminated", {}).get("exitCode")
        return code

    @property
    def waiting(self) -> bool:
        return "waiting" in self._state

    @property
    def has_started(self) -> bool:
        """At any time, even if it now waits to start again."""
        return not self.waiting or bool(self._last_state)

    @property
    def lacks_configuration(self) -> bool:
        return bool(self._state.get("waiting", {}).get("reason") == _CONFIG_ERROR)

    def start(self) -> None:
        if self.exit_code is not None:
            self._last_state = self._state
        if obstacle := self._obstacle():
            self._state = {"waiting": obstacle}
            return
        self._restarts += bool(self._last_state)
        self._socket.unlink(missing_ok=True)
        self._exit_status = None
        self._state = {"running": {"startedAt": now()}}
        limit = MEMORY_LIMIT_MIB << 20 if self._has_memory_limit() else None
        passed = self._variables.keys() & {GRACEFUL_VARIABLE, API_VARIABLE}
        variables = {name: self._variables[name].get("value", "") for name in passed}
        self._runtime.start(self._socket.name, limit, self._exited, variables)

    def skip(self) -> None:
        """Count as finished, without running, if it could start."""
        finished = {"exitCode": 0, "reason": "Completed", "startedAt": now(), "finishedAt": now()}
        self._state = {"waiting": obstacle} if (obstacle := self._obstacle()) else {"terminated": finished}

    def abandon(self) -> None:
        """What a kubelet says of a container that will not start, or not again, once its pod has ended."""
        if self.waiting:
            unknown = {"terminated": {"exitCode": 128 + signal.SIGKILL, "reason": "ContainerStatusUnknown"}}
            self._state, self._last_state = self._last_state or unknown, {}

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

    def _obstacle(self) -> Json | None:
        if self._spec.get("image", "").endswith(f":{ABSENT}"):
            return {"reason": "ErrImagePull", "message": "The image is not in its repository."}
        if failure := self._configuration.variable_failure(self._spec):
            return {"reason": _CONFIG_ERROR, "message": failure}
        return None

    def _has_memory_limit(self) -> bool:
        return "memory" in ((self._spec.get("resources") or {}).get("limits") or {})

    def _exited(self, status: int) -> None:
        self._exit_status = status
        self._on_exit()
