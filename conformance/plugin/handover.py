"""What an xdist worker leaves for the controller, and for the worker that takes its place if it dies."""

import json
import os
import signal
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from conformance.run import Remains


class Standing(BaseModel):
    """Of one operator's run. It is written before each stage, as it would be if the worker died in it."""

    pid: int
    remains: Remains
    lines: list[str]  # for pytest's summary
    status: int  # that the command would exit with
    was_cut_short: bool


class Handover:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._locks: dict[str, FileLock] = {}

    def read(self, operator: str) -> Standing | None:
        file = self.folder / f"{operator}.json"
        return Standing.model_validate(json.loads(file.read_bytes())) if file.exists() else None

    def read_all(self) -> dict[str, Standing]:
        return {file.stem: each for file in sorted(self.folder.glob("*.json")) if (each := self.read(file.stem))}

    def write(self, operator: str, standing: Standing, *, is_open: bool) -> None:
        lock = self._lock_of(operator)
        if is_open and not lock.is_locked:
            lock.acquire()
        draft = self.folder / f"{operator}.draft"
        draft.write_text(json.dumps(standing.model_dump(mode="json")))
        draft.replace(self.folder / f"{operator}.json")
        if not is_open:
            lock.release()

    def end_runs(self) -> None:
        """xdist kills a worker that takes more than 10 s to end, and a cluster can take longer to remove."""
        running = {operator: each for operator, each in self.read_all().items() if self.is_running(operator)}
        for standing in running.values():
            with suppress(ProcessLookupError):
                os.kill(standing.pid, signal.SIGINT)
        for operator in running:
            with self._lock_of(operator):
                pass

    def is_running(self, operator: str) -> bool:
        try:
            with self._lock_of(operator).acquire(blocking=False):
                return False
        except Timeout:
            return True

    def _lock_of(self, operator: str) -> FileLock:
        return self._locks.setdefault(operator, FileLock(self.folder / f"{operator}.lock"))
