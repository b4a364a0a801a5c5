"""The end of a program's output, in bounded memory."""

import os
import threading
from typing import IO

MOST_BYTES = 4 << 20
_SECONDS_TO_DRAIN = 2  # a process that has left the group may hold the pipe open


class LogTail:
    def __init__(self, pipe: IO[bytes]) -> None:
        self._kept = bytearray()
        self._lock = threading.Lock()
        self._reader = threading.Thread(target=self._follow, args=[pipe], name="log", daemon=True)
        self._reader.start()

    def read(self, most_bytes: int) -> bytes:
        with self._lock:
            return bytes(self._kept[-most_bytes:])

    def await_end(self) -> None:
        self._reader.join(_SECONDS_TO_DRAIN)

    def _follow(self, pipe: IO[bytes]) -> None:
        with pipe:
            while more := os.read(pipe.fileno(), 1 << 16):
                with self._lock:
                    self._kept += more
                    del self._kept[:-MOST_BYTES]
