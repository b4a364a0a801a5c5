"""Put off signals over a stretch in which their KeyboardInterrupt would be lost, or do harm."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

LIKE_CTRL_C = (signal.SIGTERM, signal.SIGHUP)


@contextmanager
def held_back(*numbers: signal.Signals) -> Iterator[None]:
    """A process that starts meanwhile inherits the mask."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
