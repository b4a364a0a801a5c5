"""Starts and signals the stand-in node's workloads, as a container runtime would."""

import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from conformance.assets import WORKLOAD
from conformance.host.workspace import describe_exit


class Runtime:
    """A workload is named after its socket. None outlives this process."""

    def __init__(self, sockets: Path, on_failure: Callable[[str], None]) -> None:
        self.sockets = sockets
        self._on_failure = on_failure
        self._on_exit: dict[str, Callable[[int], None]] = {}
        self._ordering = threading.Lock()
        self.spawner = subprocess.Popen(
            [sys.executable, "-I", "-S", "-B", Path(__file__).with_name("spawner.py"), WORKLOAD],
            env={"WORKLOAD_SOCKETS": str(sockets)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._listener = threading.Thread(target=self._listen, name="workload exits", daemon=True)
        self._listener.start()

    def start(
        self, name: str, memory_limit: int | None, on_exit: Callable[[int], None], variables: dict[str, str]
    ) -> None:
        """`on_exit` gets the exit status, which is negative for a signal."""
        self._on_exit[name] = on_exit
        words = (f"{key}={value.encode().hex()}" for key, value in variables.items())
        self._order(f"start {name} {memory_limit or 0} {' '.join(words)}")

    def send(self, name: str, number: signal.Signals) -> None:
        self._order(f"signal {name} {number:d}")

    def close(self) -> None:
        assert self.spawner.stdin
        with self._ordering, suppress(OSError):
            self.spawner.stdin.close()
        self._listener.join()

    def _order(self, line: str) -> None:
        assert self.spawner.stdin
        with self._ordering, suppress(OSError, ValueError):  # the listener reports the spawner's end
            self.spawner.stdin.write(f"{line}\n".encode())
            self.spawner.stdin.flush()

    def _listen(self) -> None:
        assert self.spawner.stdout
        with self.spawner.stdout:
            for line in self.spawner.stdout:
                name, status = line.decode().split()
                self._on_exit.pop(name)(int(status))
        if status_of_spawner := self.spawner.wait():
            self._on_failure(f"the process that starts its workloads {describe_exit(status_of_spawner)}")
