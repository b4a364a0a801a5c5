"""The program in every pod: it does nothing until a request tells it how to end.

It speaks just enough HTTP for the API server's pod proxy. A run starts hundreds of these, so it imports little.
"""

import os
import select
import signal
import socket
import sys
import time

MISSING_FILE = "/data/train-labels.gz.missing"
MOST_MEBIBYTES = 512
NOT_KILLED = 99
LONGEST_REQUEST = 1 << 20


class WorkApi:
    """The API that a profile's `workload.api` describes, for one piece of work."""

    def __init__(self, description: str) -> None:
        import json  # only such a pod pays for it

        self.json = json
        self.described = json.loads(description)
        self.ids: list[str] = []
        self.state = "absent"
        self.times: dict[str, int | None] = {"$started": None, "$ended": None}
        self.is_silent = False
        self.log: list[dict[str, object]] = []

    def answer(self, client: socket.socket, request: str, body: bytes) -> bool:
        """Whether the request was for this API."""
        for name in ("submit", "stop", "get"):
            endpoint = self.described.get(name)
            if endpoint and (work_id := id_in(request, endpoint["request"])) is not None:
                if self.is_silent:
                    self.note(request)
                    client.close()
                    return True
                status, values = self.submit(body) if name == "submit" else self.look_up(work_id, stop=name == "stop")
                self.note(request, status)
                text = self.json.dumps(filled(endpoint["answer"], values)) if status == 200 else "refused"
                reply(client, text, f"{status} {'OK' if status == 200 else 'Error'}")
                return True
        return False

    def submit(self, body: bytes) -> tuple[int, dict[str, object]]:
        try:
            work_id = str(self.json.loads(body)[self.described["submit"]["idField"]])
        except (ValueError, KeyError, TypeError):
            return 400, {}
        return self.look_up(work_id) if self.accept(work_id) else (self.described["submit"]["conflict"], {})

    def look_up(self, work_id: str, *, stop: bool = False) -> tuple[int, dict[str, object]]:
        if work_id not in self.ids:
            return 404, {}
        stopped = stop and self.end("stopped")
        return 200, {"$id": work_id, "$state": self.described["states"][self.state], "$stopped": stopped, **self.times}

    def accept(self, work_id: str) -> bool:
        if work_id in self.ids:
            return False
        if not self.ids:
            self.state, self.times["$started"] = "running", time.time_ns() // 1_000_000
        self.ids.append(work_id)
        return True

    def end(self, state: str) -> bool:
        if was_running := self.state == "running":
            self.state, self.times["$ended"] = state, time.time_ns() // 1_000_000
        return was_running

    def obey(self, command: list[str]) -> str:
        match command:
            case ["answers", seen]:
                return self.json.dumps(self.log[int(seen) :])
            case ["submit", work_id]:
                self.accept(bytes.fromhex(work_id).decode())
                self.note("submit")
            case ["end", state]:
                self.end(state)
                self.note("end")
            case ["silence" | "restore" as word]:
                self.is_silent = word == "silence"
        return "done"

    def note(self, request: str, status: int | None = None) -> None:
        entry: dict[str, object] = {
            "request": request,
            "status": status,
            "work": self.state,
            "submissions": len(self.ids),
        }
        if self.log[-1:] != [entry]:
            self.log.append(entry)


def id_in(request: str, pattern: str) -> str | None:
    """None if the request is of another form."""
    parts, wanted = request.partition("?")[0].split("/"), pattern.split("/")
    if len(parts) != len(wanted) or any(want not in (part, "$id") for part, want in zip(parts, wanted, strict=True)):
        return None
    return parts[wanted.index("$id")] if "$id" in wanted else ""


def filled(template: object, values: dict[str, object]) -> object:
    if isinstance(template, dict):
        return {key: filled(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [filled(item, values) for item in template]
    return values.get(template, template) if isinstance(template, str) else template


def listen(api: WorkApi | None) -> list[socket.socket]:
    # Set by the stand-in node, whose pods have no network of their own.
    if path := os.environ.get("WORKLOAD_SOCKET"):
        servers = [socket.socket(socket.AF_UNIX)]
        servers[0].bind(path)
    else:
        ports = {int(os.environ.get("WORKLOAD_PORT", "8080")), *([api.described["port"]] if api else [])}
        servers = [either_ip_version() for _ in ports]
        for server, port in zip(servers, ports, strict=True):
            server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            server.bind(("", port))
    for server in servers:
        server.listen()
    return servers


def either_ip_version() -> socket.socket:
    try:
        server = socket.socket(socket.AF_INET6)
        server.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
    except OSError:
        return socket.socket(socket.AF_INET)
    return server


def read_request(client: socket.socket) -> tuple[str, bytes]:
    """Its method and path, and its body."""
    client.settimeout(5)
    data = b""
    while b"\r\n\r\n" not in data and len(data) < LONGEST_REQUEST and (more := client.recv(4096)):
        data += more
    head, _, body = data.partition(b"\r\n\r\n")
    first, *headers = head.decode(errors="replace").split("\r\n")
    lengths = [line.partition(":")[2].strip() for line in headers if line.lower().startswith("content-length:")]
    length = min(int(lengths[0]), LONGEST_REQUEST) if lengths and lengths[0].isdecimal() else 0
    while len(body) < length and (more := client.recv(4096)):
        body += more
    return " ".join(first.split()[:2]), body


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


def serve(client: socket.socket, api: WorkApi | None) -> None:
    request, body = read_request(client)
    if api and api.answer(client, request, body):
        return
    match request.partition(" ")[2].strip("/").split("/"):
        case ["work-api", *command] if api:
            reply(client, api.obey(command))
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
        case ["obey-sigterm"]:
            obey_sigterm()
            reply(client, "obeying")
        case _:
            reply(client, "unknown command", "404 Not Found")


def main() -> None:
    obey_sigterm()
    api = WorkApi(description) if (description := os.environ.get("WORKLOAD_API")) else None
    servers = listen(api)
    # The stand-in node holds the other end of stdin, so the workload cannot outlive it.
    lifeline = [sys.stdin.fileno()] if "WORKLOAD_SOCKET" in os.environ else []
    while isinstance(server := select.select([*servers, *lifeline], [], [])[0][0], socket.socket):
        client, _ = server.accept()
        try:
            serve(client, api)
        except (ConnectionError, TimeoutError):
            client.close()


if __name__ == "__main__":
    main()
