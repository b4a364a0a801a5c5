"""Pass TCP connections on to a loopback port, byte for byte."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress

LOOPBACK = "127.0.0.1"


def listen(port: int = 0) -> socket.socket:
    return socket.create_server((LOOPBACK, port), backlog=256)


def relay(listener: socket.socket, target_port: Callable[[], int]) -> None:
    """Returns once the listener is shut down."""
    with suppress(OSError):
        while True:
            threading.Thread(target=_join, args=[listener.accept()[0], target_port], daemon=True).start()


def _join(near: socket.socket, target_port: Callable[[], int]) -> None:
    with near, suppress(OSError), socket.create_connection((LOOPBACK, target_port())) as far:
        for end in (near, far):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        back = threading.Thread(target=_copy, args=[far, near], daemon=True)
        back.start()
        _copy(near, far)
        back.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    how = socket.SHUT_RDWR
    with suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
        how = socket.SHUT_WR  # the answer may still be on its way
    with suppress(OSError):
        sink.shutdown(how)
