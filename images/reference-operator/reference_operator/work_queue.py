"""Jobs that are due a look. Each is queued once, and is with one worker at a time."""

import threading
import time

Key = tuple[str, str]  # namespace and name


class WorkQueue:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._due: dict[Key, float] = {}
        self._busy: set[Key] = set()

    def add(self, key: Key, after: float = 0) -> None:
        with self._changed:
            self._due[key] = min(self._due.get(key, float("inf")), time.monotonic() + after)
            self._changed.notify()

    def take(self) -> Key:
        with self._changed:
            while True:
                free = [(when, key) for key, when in self._due.items() if key not in self._busy]
                if not free:
                    self._changed.wait()
                    continue
                when, key = min(free)
                if when <= time.monotonic():
                    del self._due[key]
                    self._busy.add(key)
                    self._changed.notify()  # someone must watch the clock for the rest
                    return key
                self._changed.wait(when - time.monotonic())

    def done(self, key: Key) -> None:
        with self._changed:
            self._busy.discard(key)
            self._changed.notify()
