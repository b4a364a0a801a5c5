"""The program in every pod: it does nothing until a request tells it how to end.

It speaks just enough HTTP for the API server's pod proxy. A run starts hundreds of these, so it imports only
modules written in C: the wrappers `signal` and `socket` would double its start-up time.
"""

import _socket as socket
import os
import select
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal

MISSING_FILE = "/data/train-labels.gz.missing"
MOST_MEBIBYTES = 512
NOT_KILLED = 99


def listen() -> socket.socket:
    # Set by the stand-in node, whose pods have no network of their own.
    if path := os.environ.get("WORKLOAD_SOCKET"):
        server = socket.socket(socket.AF_UNIX)
        server.bind(path)
    else:
        server = either_ip_version()
        server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        server.bind(("", int(os.environ.get("WORKLOAD_PORT", "8080"))))
    server.listen()
    return server


def either_ip_version() -> socket.socket:
    try:
        server = socket.socket(socket.AF_INET6)
        server.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
    except OSError:
        return socket.socket(socket.AF_INET)
    return server


def read_command(client: socket.socket) -> list[str]:
    client.settimeout(5)
    head = b""
    while b"\r\n\r\n" not in head and (more := client.recv(4096)):
        head += more
    request_line = head.decode(errors="replace").partition("\n")[0].split()
    return request_line[1].strip("/").split("/") if len(request_line) > 1 else []


def reply(client: socket.socket, text: str, status: str = "200 OK") -> None:
    body = text.encode()
    client.sendall(f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n".encode() + body)
    client.close()


def obey_sigterm() -> None:
    # Process 1 of a container has no default action for SIGTERM.
    code = 0 if os.environ.get("WORKLOAD_GRACEFUL") else 128 + signal.SIGTERM
    signal.signal(signal.SIGTERM, lambda *_: os._exit(code))


def read_missing_file(client: socket.socket) -> None:
    try:
        os.close(os.open(MISSING_FILE, os.O_RDONLY))
    except OSError as error:
        reply(client, f"{type(error).__name__}: {error.filename}")
        raise
    reply(client, f"{MISSING_FILE} exists", "500 Internal Server Error")


def exhaust_memory() -> None:
    try:
        hoard = [b"x" * (1 << 20) + bytes([number % 256]) for number in range(MOST_MEBIBYTES)]
    except MemoryError:
        hoard = []
    if not hoard or "WORKLOAD_SOCKET" in os.environ:
        # The stand-in node limits the address space, and on macOS not even that. A kernel with cgroups sends this.
        os.kill(os.getpid(), signal.SIGKILL)
    print(f"still alive with {len(hoard)} MiB", file=sys.stderr)
    sys.exit(NOT_KILLED)


def serve(client: socket.socket) -> None:
    match read_command(client):
        case ["ping"]:
            reply(client, "ready")
        case ["exit", code] if code.isdecimal():
            reply(client, "exiting")
            os._exit(int(code))
        case ["read-missing-file"]:
            read_missing_file(client)
        case ["exhaust-memory"]:
            reply(client, "allocating")
            exhaust_memory()
        case ["ignore-sigterm"]:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            reply(client, "ignoring")
        case _:
            reply(client, "unknown command", "404 Not Found")


def main() -> None:
    obey_sigterm()
    server = listen()
    # The stand-in node holds the other end of stdin, so the workload cannot outlive it.
    lifeline = [sys.stdin.fileno()] if "WORKLOAD_SOCKET" in os.environ else []
    while server in select.select([server, *lifeline], [], [])[0]:
        client = socket.socket(fileno=server._accept()[0])  # type: ignore[attr-defined]
        try:
            serve(client)
        except (ConnectionError, TimeoutError):
            client.close()


if __name__ == "__main__":
    main()
