"""Poll for what offers no watch, such as a port that opens. Jobs and their pods are never polled."""

from collections.abc import Callable

from tenacity import (
    RetryError,
    Retrying,
    retry_if_exception_type,
    retry_if_result,
    stop_after_delay,
    wait_exponential,
)

from conformance.clusters.api import ApiError, Unreachable
from conformance.errors import SetupError


def wait_until(ready: Callable[[], object], seconds: float, what: str) -> None:
    """`what` completes "waiting for ...". An API error counts as not yet; any other error ends the wait."""
    retrying = Retrying(
        retry=retry_if_result(lambda result: not result) | retry_if_exception_type((ApiError, Unreachable)),
        stop=stop_after_delay(seconds),
        wait=wait_exponential(multiplier=0.01, exp_base=1.3, max=0.1),
    )
    try:
        retrying(ready)
    except RetryError as error:
        cause = error.last_attempt.exception()
        raise SetupError(
            f"Gave up after {seconds:.0f} s of waiting for {what}." + (f" {cause}" if cause else "")
        ) from cause
