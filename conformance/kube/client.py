"""Requests to an API server, as raw objects, which is what a history needs.

They go through urllib3: the `kubernetes` package's client cannot be told to trust an intermediate authority.
"""

import json
import re
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote, urlencode

import urllib3

from conformance.errors import NotPermitted, SetupError
from conformance.model.base import Json

FIELD_MANAGER = "job-conformance"
MERGE_PATCH = "application/merge-patch+json"
STRATEGIC_PATCH = "application/strategic-merge-patch+json"
APPLY_PATCH = "application/apply-patch+yaml"
_MOST_IDLE_CONNECTIONS = 64
_PROTOBUF = "application/vnd.kubernetes.protobuf"
# A server that sheds load says when to come back, and has then done nothing.
_RETRIES = urllib3.Retry(
    total=5, connect=0, read=0, other=0, redirect=0, status_forcelist=[429], allowed_methods=None, raise_on_status=False
)
_DENIED_BY_AUTHORIZER = re.compile(rb"is forbidden: User .+ cannot \w+ resource")


@dataclass(frozen=True)
class Endpoint:
    server: str
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    authorization: str | None = field(default=None, repr=False)
    verify: bool = True
    server_name: str | None = None
    proxy: str | None = field(default=None, repr=False)
    # Logs in again, for credentials that expire.
    renew: "Callable[[], Endpoint] | None" = field(default=None, compare=False)


@dataclass(frozen=True)
class Kind:
    api_version: str
    plural: str

    def path(self, namespace: str | None = None, name: str | None = None, subresource: str | None = None) -> str:
        root = "apis" if "/" in self.api_version else "api"
        scope = ["namespaces", namespace] if namespace else []
        parts = [quote(part, safe=":") for part in (*scope, self.plural, name) if part]
        return "/".join(["", root, self.api_version, *parts, *([subresource] if subresource else [])])

    def path_of(self, obj: Json, subresource: str | None = None) -> str:
        return self.path(obj["metadata"].get("namespace"), obj["metadata"]["name"], subresource)


PODS = Kind("v1", "pods")
EVENTS = Kind("v1", "events")
CONFIG_MAPS = Kind("v1", "configmaps")
NODES = Kind("v1", "nodes")
NAMESPACES = Kind("v1", "namespaces")
QUOTAS = Kind("v1", "resourcequotas")
SERVICE_ACCOUNTS = Kind("v1", "serviceaccounts")
BATCH_JOBS = Kind("batch/v1", "jobs")
DEPLOYMENTS = Kind("apps/v1", "deployments")
LEASES = Kind("coordination.k8s.io/v1", "leases")
TOKEN_REVIEWS = Kind("authentication.k8s.io/v1", "tokenreviews")
CRDS = Kind("apiextensions.k8s.io/v1", "customresourcedefinitions")


class Unreachable(SetupError):
    """No answer came."""


class ApiError(SetupError):
    def __init__(self, method: str, path: str, status: int, body: bytes) -> None:
        try:
            self.message = str(json.loads(body)["message"])
        except (ValueError, KeyError, TypeError):
            self.message = body.decode(errors="replace").strip()[:500]
        super().__init__(f"The API server answered {status} to {method} {path}: {self.message}")
        self.status = status
        self.is_refusal = status in (400, 403, 422)  # by validation or admission


class Forbidden(ApiError, NotPermitted):
    """The user lacks a permission. A case that meets this is left out."""

    def __init__(self, method: str, path: str, status: int, body: bytes) -> None:
        super().__init__(method, path, status, body)
        self.is_refusal = False


class Api:
    def __init__(self, endpoint: Endpoint, timeout: float = 30) -> None:
        self.endpoint = endpoint
        self.timeout = timeout
        self._kinds: dict[tuple[str, str], tuple[Kind, bool]] = {}
        self._pool = _pool_for(endpoint)
        self._is_closed = False
        self._renewing = threading.Lock()

    def open(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        *,
        query: dict[str, str] | None = None,
        headers: dict[str, str] | None = None,
        stream: bool = False,
    ) -> urllib3.BaseHTTPResponse:
        used = self.endpoint
        try:
            return self._send(method, path, body, query, headers, stream)
        except ApiError as error:
            if error.status != 401 or used.renew is None:
                raise
        # A request that was not authenticated has done nothing, so it can be repeated.
        with self._renewing:
            if self.endpoint is used:
                renewed = used.renew()
                if renewed.server != used.server:
                    raise SetupError(f"The kubeconfig now names another server than {used.server}. Start again.")
                self._pool, self.endpoint = _pool_for(renewed), renewed
        return self._send(method, path, body, query, headers, stream)

    def _send(
        self,
        method: str,
        path: str,
        body: Json | None,
        query: dict[str, str] | None,
        headers: dict[str, str] | None,
        stream: bool,
    ) -> urllib3.BaseHTTPResponse:
        if self._is_closed:
            raise SetupError("The run is over.")
        endpoint = self.endpoint
        sent = {"User-Agent": FIELD_MANAGER, "Content-Type": "application/json", **(headers or {})}
        if endpoint.authorization:
            sent["Authorization"] = endpoint.authorization
        try:
            response = self._pool.urlopen(
                method,
                endpoint.server + path + (f"?{urlencode(query)}" if query else ""),
                redirect=False,
                body=None if body is None else json.dumps(body),
                headers=sent,
                timeout=urllib3.Timeout(connect=self.timeout, read=self.timeout),
                preload_content=False,
            )
            if not stream:
                response.read(cache_content=True)
            if response.status >= 300:
                denied = response.status == 403 and _DENIED_BY_AUTHORIZER.search(response.data)
                raise (Forbidden if denied else ApiError)(method, path, response.status, response.data)
        except urllib3.exceptions.HTTPError as error:
            cause = getattr(error, "reason", None) or error
            raise Unreachable(f"The API server did not answer {method} {path}: {cause}") from error
        return response

    def get(self, path: str, **query: str) -> Json:
        return _json(self.open("GET", path, query=query))

    def find(self, path: str) -> Json | None:
        try:
            return self.get(path)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def items(self, path: str, **query: str) -> list[Json]:
        return list(self.get(path, **query).get("items") or [])

    def text(self, path: str, **query: str) -> str:
        return self.open("GET", path, query=query).data.decode(errors="replace")

    def create(self, path: str, body: Json, **query: str) -> Json:
        return _json(self.open("POST", path, body, query=query))

    def ensure(self, path: str, body: Json) -> None:
        """Create, unless it is there."""
        try:
            self.create(path, body)
        except ApiError as error:
            if error.status != 409:
                raise

    def patch(self, path: str, body: Json, kind: str = MERGE_PATCH, **query: str) -> Json:
        return _json(self.open("PATCH", path, body, query=query, headers={"Content-Type": kind}))

    def write(self, method: str, path: str, body: Json, kind: str) -> None:
        """For a built-in kind, when the answer is not needed: the server is much quicker to make one in protobuf."""
        self.open(method, path, body, headers={"Content-Type": kind, "Accept": _PROTOBUF})

    def delete(self, path: str, **options: Any) -> None:
        """Delete, unless it is gone. Dependents go too, as they do for kubectl."""
        try:
            self.open("DELETE", path, {"propagationPolicy": "Background", **options})
        except ApiError as error:
            if error.status != 404:
                raise

    def kind_of(self, obj: Json) -> tuple[Kind, bool]:
        """The object's kind, and whether it is namespaced."""
        key = (obj["apiVersion"], obj["kind"])
        if key not in self._kinds:
            for resource in (self.find(Kind(key[0], "").path()) or {}).get("resources", []):
                if "/" not in resource["name"]:
                    self._kinds[key[0], resource["kind"]] = (
                        Kind(key[0], resource["name"]),
                        resource["namespaced"],
                    )
        if key not in self._kinds:
            raise SetupError(f"The cluster does not serve {key[1]} in {key[0]}. Is its CRD among the manifests?")
        return self._kinds[key]

    def apply(self, obj: Json, default_namespace: str = "default") -> Json:
        """Server-side apply."""
        kind, namespaced = self.kind_of(obj)
        namespace = (obj["metadata"].get("namespace") or default_namespace) if namespaced else None
        response = self.open(
            "PATCH",
            kind.path(namespace, obj["metadata"]["name"]),
            obj,
            query={"fieldManager": FIELD_MANAGER, "force": "true"},
            headers={"Content-Type": APPLY_PATCH},
        )
        return _json(response)

    def close(self) -> None:
        self._is_closed = True
        self._pool.clear()


def _json(response: urllib3.BaseHTTPResponse) -> Json:
    return dict(json.loads(response.data))


def _pool_for(endpoint: Endpoint) -> urllib3.PoolManager:
    try:
        context = tls_context(endpoint)
    except OSError as error:
        raise SetupError(
            f"Cannot load the certificates for {endpoint.server}: {error}. Check the kubeconfig."
        ) from error
    if not endpoint.verify:
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)  # the kubeconfig asks for it
    options: dict[str, Any] = {
        "ssl_context": context,
        "cert_reqs": context.verify_mode,
        "server_hostname": endpoint.server_name,
        "maxsize": _MOST_IDLE_CONNECTIONS,
        "retries": _RETRIES,
    }
    if not endpoint.proxy:
        return urllib3.PoolManager(**options)
    if login := urllib3.util.parse_url(endpoint.proxy).auth:
        options["proxy_headers"] = urllib3.make_headers(proxy_basic_auth=unquote(login))
    return urllib3.ProxyManager(endpoint.proxy, **options)


def tls_context(endpoint: Endpoint) -> ssl.SSLContext:
    """Built once: loading the certificates for each connection is most of a watch's cost."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not endpoint.verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif endpoint.ca_file:
        context.load_verify_locations(endpoint.ca_file)
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # as for kubectl, it need not be a root
    else:
        context.load_default_certs()
    if endpoint.cert_file:
        context.load_cert_chain(endpoint.cert_file, endpoint.key_file)
    return context
