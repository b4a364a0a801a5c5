"""Ports for programs that take a number, and bind it some time later."""

import errno
import secrets
import socket

from conformance.errors import SetupError

# A port that the kernel picked and we gave back can go to any other socket meanwhile. By default, Linux and macOS
# pick none of these, and they are below Kubernetes' node ports.
_NEVER_PICKED = range(20_000, 30_000)


class ReservedPort:
    """A free TCP port. The UDP port of that number is its lock: every user's runs see it, and it ends with ours."""

    number: int

    def __init__(self, among: range = _NEVER_PICKED) -> None:
        first = secrets.randbelow(len(among))
        for number in [*among[first:], *among[:first]]:
            if lock := _bound(socket.SOCK_DGRAM, number):
                if probe := _bound(socket.SOCK_STREAM, number):
                    probe.close()
                    self.number, self._lock = number, lock
                    return
                lock.close()
        raise SetupError(f"No port from {among[0]} to {among[-1]} is free on 127.0.0.1. End a program that holds some.")

    def close(self) -> None:
        self._lock.close()


def _bound(kind: socket.SocketKind, number: int) -> socket.socket | None:
    attempt = socket.socket(type=kind)
    try:
        attempt.bind(("127.0.0.1", number))
    except OSError as error:
        attempt.close()
        if error.errno != errno.EADDRINUSE:
            raise SetupError(
                f"Cannot use port {number} of 127.0.0.1: {error.strerror}. The suite needs the loopback interface."
            ) from error
        return None
    return attempt
