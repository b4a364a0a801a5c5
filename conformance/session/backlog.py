"""How far behind the operator is, by what it has lately taken to react in any case."""

import threading
import time


class Backlog:
    def __init__(self) -> None:
        self._mutex = threading.Lock()
        self._reactions: list[tuple[float, float]] = []  # when each came, and how late; none is outdone by a newer one

    def note(self, seconds_late: float) -> None:
        with self._mutex:
            slower = [each for each in self._reactions if each[1] > seconds_late]
            self._reactions = [*slower, (time.monotonic(), seconds_late)]

    def slowest(self, within: float) -> float:
        """Of the reactions that came in the last so many seconds."""
        since = time.monotonic() - within
        return max((late for when, late in self._reactions if when >= since), default=0)
