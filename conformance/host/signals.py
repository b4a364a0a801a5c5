"""Signals that end a run, and the stretches in which their KeyboardInterrupt would do harm."""

import math
import signal
import threading
import time
from typing import Any

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SECONDS_TO_UNWIND = 5  # not for ever, since Python drops an exception that is raised in a finalizer


class Interruptions:
    """SIGTERM and SIGHUP act like Ctrl-C, and none of them cuts short the ending that the first one began."""

    def __init__(self) -> None:
        self._before: dict[signal.Signals, Any] = {}
        self._deaf_until = 0.0
        self.has_ignored_one = False
        for number in _ENDING if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                self._before[number] = signal.signal(number, self._interrupt)

    def ignore(self) -> None:
        """From now on the run only writes its results and cleans up."""
        self._deaf_until = math.inf

    def raise_again(self) -> None:
        """For a run that goes on after its KeyboardInterrupt, which was then dropped."""
        if 0 < self._deaf_until < math.inf:
            raise KeyboardInterrupt

    def close(self) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def _interrupt(self, *_: object) -> None:
        if time.monotonic() >= self._deaf_until:
            self._deaf_until = time.monotonic() + _SECONDS_TO_UNWIND
            raise KeyboardInterrupt
        self.has_ignored_one = True
