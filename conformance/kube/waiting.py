"""Poll for what offers no watch, such as a port that opens. Jobs and their pods are never polled."""

import time
from collections.abc import Callable

from tenacity import (
    RetryError,
    Retrying,
    retry_if_exception_type,
    retry_if_result,
    stop_after_delay,
    wait_exponential,
)

from conformance.errors import SetupError
from conformance.kube.client import ApiError, Unreachable

Say = Callable[[str], None]

_FIRST_NOTICE_SECONDS = 10
_NEXT_NOTICE_SECONDS = 30


class LongWait:
    """Says now and then what it waits for, once the wait is longer than it was meant to be."""

    def __init__(self, say: Say, what: str | Callable[[], str], expected_seconds: float = 0) -> None:
        self._say = say
        self._what = what
        self._began = time.monotonic()
        self._next = expected_seconds + _FIRST_NOTICE_SECONDS

    @property
    def what(self) -> str:
        return self._what if isinstance(self._what, str) else self._what()

    def goes_on(self) -> None:
        if (waited := time.monotonic() - self._began) >= self._next:
            self._next = waited + _NEXT_NOTICE_SECONDS
            self._say(f"Still waiting, after {waited:.0f} s, for {self.what}")


def wait_until(
    ready: Callable[[], object], seconds: float, what: str | Callable[[], str], say: Say = lambda _: None
) -> None:
    """`what` completes "waiting for ...". An API error counts as not yet; any other error ends the wait."""
    wait = LongWait(say, what)
    retrying = Retrying(
        retry=retry_if_result(lambda result: not result) | retry_if_exception_type((ApiError, Unreachable)),
        stop=stop_after_delay(seconds),
        wait=wait_exponential(multiplier=0.01, exp_base=1.3, max=0.1),
        before_sleep=lambda _: wait.goes_on(),
    )
    try:
        retrying(ready)
    except RetryError as error:
        cause = error.last_attempt.exception()
        raise SetupError(
            f"Gave up after {seconds:.0f} s of waiting for {wait.what}." + (f" {cause}" if cause else "")
        ) from cause
