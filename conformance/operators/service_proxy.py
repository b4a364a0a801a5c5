"""Leads a host process to the work API behind a Service, as an HTTP proxy. The stand-in node has no network or DNS."""

import socket
import threading
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from conformance.errors import SetupError
from conformance.kube.client import PODS, Api, Kind
from conformance.kube.workload import socket_path
from conformance.model.history import JOB_LABEL
from conformance.model.status import PodStatus
from conformance.profiles.workload_pod import DEFAULT_PORT

_SERVICES = Kind("v1", "services")


class ServiceProxy:
    """It reaches nothing but the sockets of the run's own workloads."""

    def __init__(self, api: Api, sockets: Path) -> None:
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, api, sockets), bind_and_activate=False)
        self._server.request_queue_size = socket.SOMAXCONN
        self._server.server_bind()
        self._server.server_activate()
        threading.Thread(target=self._server.serve_forever, name="service proxy", daemon=True).start()

    @property
    def env(self) -> dict[str, str]:
        url = f"http://127.0.0.1:{self._server.server_port}"
        return {"HTTP_PROXY": url, "http_proxy": url, "NO_PROXY": "", "no_proxy": ""}

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, api: Api, sockets: Path, *arguments: Any) -> None:
        self._api = api
        self._sockets = sockets
        super().__init__(*arguments)

    def handle(self) -> None:
        with suppress(OSError):  # the operator was killed
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def forward(self) -> None:
        try:
            answer = self._ask()
        except (SetupError, OSError, ValueError, LookupError):
            answer = b""
        self.wfile.write(answer)  # without one it hangs up, as a pod that is not there would

    do_GET = do_POST = do_PUT = do_DELETE = forward

    def _ask(self) -> bytes:
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        name, namespace, *_ = (url.hostname or "").split(".")
        service = self._api.get(_SERVICES.path(namespace, name))["spec"]
        selector = ",".join([JOB_LABEL, *(f"{key}={value}" for key, value in service["selector"].items())])
        pods = self._api.items(PODS.path(namespace), labelSelector=selector)
        ready = [pod for pod in pods if (status := PodStatus.of(pod)).running and not (status.deleting or status.ended)]
        target = {port["port"]: port["targetPort"] for port in service["ports"]}[url.port or 80]
        ports = (port for each in ready[0]["spec"]["containers"] for port in each.get("ports", []))
        if not any(target in (port.get("name"), port["containerPort"]) for port in ports):
            return b""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(self._api.timeout)
            connection.connect(str(socket_path(self._sockets, ready[0]["metadata"]["uid"], DEFAULT_PORT)))
            connection.sendall(
                f"{self.command} {url.path} HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
            )
            return connection.makefile("rb").read()
