"""Joins each connection from the operator's pod to a port-forward that the fault proxy holds open.

No pod need reach the machine of the run. The bytes are TLS between the operator and the proxy, so this reads none.
Its arguments are the port for the operator, and the loopback port for the proxy.
"""

import contextlib
import select
import socket
import sys
import threading


def copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        for data in iter(lambda: source.recv(1 << 16), b""):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


def join(operator: socket.socket, proxy: socket.socket) -> None:
    with operator, proxy:
        for end in (operator, proxy):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        back = threading.Thread(target=copy, args=[proxy, operator])
        back.start()
        copy(operator, proxy)
        back.join()


def next_open(forwards: socket.socket) -> socket.socket:
    """The proxy never speaks first, so one that can be read has been closed."""
    while True:
        forward = forwards.accept()[0]
        if not select.select([forward], [], [], 0)[0]:
            return forward
        forward.close()


def main() -> None:
    forwards = socket.create_server(("127.0.0.1", int(sys.argv[2])), backlog=256)
    both = socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if both else socket.AF_INET
    operators = socket.create_server(("", int(sys.argv[1])), family=family, dualstack_ipv6=both, backlog=256)
    while True:
        threading.Thread(target=join, args=[operators.accept()[0], next_open(forwards)], daemon=True).start()


if __name__ == "__main__":
    main()
