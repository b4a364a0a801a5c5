"""A worker's client of the coordinator, from another process."""

import threading
from collections.abc import Callable
from multiprocessing.connection import Client
from typing import TYPE_CHECKING, Any, cast

from conformance.errors import SetupError

if TYPE_CHECKING:  # a worker has no use for the code that starts clusters
    from conformance.session.coordinator import WorkerClient


class _RemoteClient:
    def __init__(self, address: str) -> None:
        self._connection = Client(address, "AF_UNIX")
        self._one_call_at_a_time = threading.Lock()

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: object) -> Any:
            try:
                with self._one_call_at_a_time:
                    self._connection.send((method, arguments))
                    answer, error = self._connection.recv()
            except KeyboardInterrupt:
                self._connection.close()  # or the next call would wait for this one's answer
                raise
            except (EOFError, OSError) as lost:
                raise SetupError("The run's coordinating process no longer answers.") from lost
            if error:
                raise error
            return answer

        return call


def connect_to_coordinator(address: str) -> "WorkerClient":
    return cast("WorkerClient", _RemoteClient(address))
