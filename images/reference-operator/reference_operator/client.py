"""Just enough of the Kubernetes API."""

import json
import os
import ssl
import threading
from collections.abc import Callable, Iterator
from functools import partial
from http.client import HTTPException, HTTPResponse, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]

_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_TIMEOUT_SECONDS = 60
UNANSWERED = 0


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status
        self.message = message


class Client:
    def __init__(self, host: str, port: int, tls: ssl.SSLContext, token: Callable[[], str | None]) -> None:
        self._connect = partial(HTTPSConnection, host, port, context=tls, timeout=_TIMEOUT_SECONDS)
        self._token = token
        self._local = threading.local()

    @classmethod
    def from_environment(cls) -> "Client":
        """KUBECONFIG names a file in JSON that points at its certificates. Without it, this is a pod."""
        token: Callable[[], str | None]
        if path := os.environ.get("KUBECONFIG"):
            config = json.loads(Path(path).read_text())
            cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
            tls = ssl.create_default_context(cafile=cluster["certificate-authority"])
            if "token" not in user:
                tls.load_cert_chain(user["client-certificate"], user["client-key"])
            server = urlsplit(cluster["server"])
            host, port, token = server.hostname, server.port, partial(user.get, "token")
        else:
            tls = ssl.create_default_context(cafile=_ACCOUNT / "ca.crt")
            host, port = os.environ["KUBERNETES_SERVICE_HOST"], int(os.environ["KUBERNETES_SERVICE_PORT"])
            token = (_ACCOUNT / "token").read_text
        # Python 3.13 demands certificate extensions that the authorities of many clusters lack.
        tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # nor need they be roots
        return cls(host, port, tls, token)

    def call(self, method: str, path: str, body: Json | None = None) -> Json:
        if not hasattr(self._local, "connection"):
            self._local.connection = self._connect()
        try:
            return dict(json.load(self._send(self._local.connection, method, path, body)))
        except (OSError, HTTPException, ValueError) as error:
            self._local.connection.close()
            raise ApiError(UNANSWERED, repr(error)) from error

    def call_unless_gone(self, method: str, path: str, body: Json | None = None) -> Json | None:
        try:
            return self.call(method, path, body)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def watch(self, path: str) -> Iterator[Json]:
        """Every object that exists, and then every change, until the stream ends."""
        listing = self.call("GET", path)
        yield from ({"type": "ADDED", "object": item} for item in listing["items"])
        query = f"watch=true&resourceVersion={listing['metadata']['resourceVersion']}"
        connection = self._connect()
        try:
            for line in self._send(connection, "GET", f"{path}{'&' if '?' in path else '?'}{query}", None):
                event = json.loads(line)
                if event["type"] == "ERROR":
                    return
                yield event
        except (OSError, HTTPException, ValueError) as error:
            raise ApiError(UNANSWERED, repr(error)) from error
        finally:
            connection.close()

    def _send(self, connection: HTTPSConnection, method: str, path: str, body: Json | None) -> HTTPResponse:
        headers = {"Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json"}
        if token := self._token():
            headers["Authorization"] = f"Bearer {token}"
        connection.request(method, path, json.dumps(body).encode() if body is not None else None, headers)
        response = connection.getresponse()
        if response.status >= 300:
            raise ApiError(response.status, json.load(response).get("message", ""))
        return response
