"""This user's runs on this machine, so that `clean` can tell a killed run from a live one, and both from a stranger's.

A run holds a lock on its entry for as long as it lives, and removes the entry once it has left nothing behind.
"""

import fcntl
import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO

from platformdirs import user_state_path


@dataclass(frozen=True)
class RunResources:
    run_id: str
    folder: str
    kind_cluster: str | None = None  # only one that was to end with the run
    context: str | None = None


class RegistryEntry:
    def __init__(self, resources: RunResources) -> None:
        self._path = _path(resources.run_id)
        self._file: IO[str] | None = None
        # A home folder that cannot be written must not stop a run.
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._path.open("w")
            fcntl.flock(self._file, fcntl.LOCK_EX)  # first, since `read_runs` passes over an empty entry
            self._file.write(json.dumps(asdict(resources)))
            self._file.flush()

    def close(self, *, left_nothing: bool) -> None:
        with suppress(OSError):
            if left_nothing:
                self._path.unlink(missing_ok=True)
            if self._file:
                self._file.close()


def read_runs() -> tuple[list[RunResources], list[RunResources]]:
    """The runs that live, and those that have died."""
    live: list[RunResources] = []
    dead: list[RunResources] = []
    for path in sorted(_path("").parent.glob("*.json")):
        with suppress(OSError, ValueError, TypeError), path.open() as file:
            resources = RunResources(**json.load(file))
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                dead.append(resources)
            except BlockingIOError:
                live.append(resources)
    return live, dead


def forget(run_id: str) -> None:
    _path(run_id).unlink(missing_ok=True)


def _path(run_id: str) -> Path:
    return user_state_path("job-conformance") / "runs" / f"{run_id}.json"
