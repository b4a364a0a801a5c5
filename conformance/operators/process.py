"""An operator that runs on this machine. It is restarted after a crash, as a Deployment would be."""

import hashlib
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from weakref import WeakKeyDictionary

from conformance.clusters.base import Cluster, Launch
from conformance.errors import SetupError
from conformance.host import log_tail
from conformance.host.workspace import Process, describe_exit
from conformance.operators.base import LOG_END_BYTES, Incident, Operator, incident, remove_lock
from conformance.profiles.schema import LeaderLock

_RESTART_DELAY_SECONDS = 0.5


def digest_of(program: Path) -> str:
    with program.open("rb") as file:
        return f"{program.name}@sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


class ProcessOperator(Operator):
    def __init__(
        self, cluster: Cluster, launch: Callable[[], Launch], lock: LeaderLock | None, name: str = "operator"
    ) -> None:
        self._name = name
        self._cluster = cluster
        self._launch = launch
        self._leader_lock = lock
        self._mutex = threading.RLock()
        self._closed = threading.Event()
        self._process: Process | None = None  # None while it is meant to be down
        self._standby: Process | None = None
        self._latest: Process | None = None
        self._launches: WeakKeyDictionary[Process, Launch] = WeakKeyDictionary()  # each process holds its log
        self._spawned = 0
        self._incidents: list[Incident] = []

    def start(self) -> None:
        with self._mutex:
            remove_lock(self._cluster.api, self._leader_lock)
            self._process = self._latest = self._spawn()

    def stop(self, how: signal.Signals) -> None:
        with self._mutex:
            process, self._process = self._process, None
        if process:
            process.stop(how)

    def incidents(self) -> list[Incident]:
        return list(self._incidents)

    def log_text(self) -> str:
        return self._latest.log_text(LOG_END_BYTES) if self._latest else ""

    def long_log_text(self) -> str:
        return self._latest.log_text(log_tail.MOST_BYTES) if self._latest else ""

    def identity(self) -> str:
        launch = self.latest_launch()
        return digest_of(Path(launch.command[0])) if launch else "unknown"

    def latest_launch(self) -> Launch | None:
        """That of the process that leads, or last led."""
        return self._launches[self._latest] if self._latest else None

    def close(self) -> None:
        self._closed.set()
        self.promote_standby()
        self.stop(signal.SIGKILL)

    def start_standby(self) -> None:
        with self._mutex:
            self._standby = self._spawn()

    def promote_standby(self) -> None:
        with self._mutex:
            if self._standby:
                self.stop(signal.SIGKILL)
                self._process = self._latest = self._standby
                self._standby = None

    def _spawn(self) -> Process:
        launch = self._launch()
        self._spawned += 1
        process = self._cluster.workspace.spawn(
            f"{self._name} {self._spawned}", launch.command, launch.env, foreign=True
        )
        self._launches[process] = launch
        threading.Thread(target=self._supervise, args=[process], daemon=True).start()
        return process

    def _supervise(self, process: Process) -> None:
        status = process.wait()
        with self._mutex:
            if process not in (self._process, self._standby):
                return
            log = process.log_text(log_tail.MOST_BYTES)
            self.crash_reports.add(describe_exit(status), log)
            self._incidents.append(incident(describe_exit(status), log, killed=status == -signal.SIGKILL))
            process.stop()
            if process is self._standby:
                self._standby = None
                return
        if self._closed.wait(_RESTART_DELAY_SECONDS):
            return
        with self._mutex:
            try:
                if process is self._process:
                    self.start()
            except SetupError as error:
                self._incidents.append(incident(f"could not be restarted: {error}", "", killed=True))
