"""Point the manifests' webhooks at host processes, and give those their certificates."""

import base64
import copy
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import trustme

from conformance.model.base import Json
from conformance.operators.manifests import CRD, definitions
from conformance.operators.relay import LOOPBACK, listen, relay
from conformance.profiles.schema import WebhookServer

_CONFIGURATIONS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")


def services_in(objects: list[Json]) -> dict[str, str]:
    """The namespace of each Service that a webhook calls."""
    services = (config["service"] for each in objects for config in _client_configs(each) if config.get("service"))
    return {service["name"]: service.get("namespace", "default") for service in services}


class Front:
    """Stands in for a Service: one address, whichever replica of the process is behind it."""

    def __init__(self, server: WebhookServer, services: Mapping[str, str], folder: Path) -> None:
        self.services = services
        self._secret = server.secret
        self._listener = listen()
        self.url = f"https://{LOOPBACK}:{self._listener.getsockname()[1]}"
        # An operator's own certificate rotator keeps what it finds valid for its Service, and reads only RSA.
        keys = trustme.KeyType.RSA if server.secret else trustme.KeyType.ECDSA
        authority = trustme.CA(organization_name="job-conformance", key_type=keys)
        names = [f"{name}.{namespace}.svc" for name, namespace in services.items()]
        leaf = authority.issue_cert(LOOPBACK, *names, key_type=keys)
        files = {
            "ca.crt": authority.cert_pem,
            "ca.key": authority.private_key_pem,
            "tls.crt": leaf.cert_chain_pems[0],
            "tls.key": leaf.private_key_pem,
        }
        for name, blob in files.items():
            (folder / name).write_bytes(blob.bytes())
        self._data = {name: base64.b64encode(blob.bytes()).decode() for name, blob in files.items()}

    def serve(self, port: Callable[[], int]) -> None:
        threading.Thread(target=relay, args=[self._listener, port], daemon=True).start()

    def close(self) -> None:
        with self._listener, suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)

    def client_config(self, path: str) -> Json:
        return {"url": self.url + path, "caBundle": self._data["ca.crt"]}

    def secrets(self) -> Iterator[Json]:
        for namespace in set(self.services.values()) if self._secret else ():
            metadata = {"name": self._secret, "namespace": namespace}
            yield {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": self._data}


def objects_for_host(objects: list[Json], fronts: list[Front]) -> list[Json]:
    """Namespaces, CRDs, and the webhooks that some process serves. Any other webhook would refuse every job."""
    by_service = {name: front for front in fronts for name in front.services}
    wanted = [*definitions(objects), *(each for each in objects if each["kind"] in _CONFIGURATIONS)]
    kept = [copy.deepcopy(each) if any(_client_configs(each)) else each for each in wanted]
    for each in kept:
        for config in _client_configs(each):
            if front := by_service.get((config.get("service") or {}).get("name", "")):
                config.update(front.client_config(config.pop("service").get("path", "")))
        if each["kind"] in _CONFIGURATIONS:
            each["webhooks"] = [hook for hook in each.get("webhooks") or [] if "url" in hook.get("clientConfig", {})]
    return [*kept, *(secret for front in fronts for secret in front.secrets())]


def _client_configs(obj: Json) -> Iterator[Json]:
    if obj["kind"] in _CONFIGURATIONS:
        yield from (hook.get("clientConfig") or {} for hook in obj.get("webhooks") or [])
    elif obj["kind"] == CRD and (webhook := ((obj.get("spec") or {}).get("conversion") or {}).get("webhook")):
        yield webhook.get("clientConfig") or {}
