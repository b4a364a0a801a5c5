"""Point the manifests' webhooks at host processes, and give those their certificates."""

import base64
import copy
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import trustme

from conformance.host.relay import LOOPBACK, listen, relay
from conformance.kube.client import Api, Kind
from conformance.kube.watch import Change, Watch
from conformance.model.base import Json
from conformance.operators.manifests import CRD, WEBHOOKS, definitions, namespace_named
from conformance.profiles.schema import WebhookServer

_SECRETS = Kind("v1", "secrets")


def services_in(objects: list[Json]) -> dict[str, str]:
    """The namespace of each Service that a webhook calls."""
    services = (config["service"] for each in objects for config in _client_configs(each) if config.get("service"))
    return {service["name"]: service.get("namespace", "default") for service in services}


class WebhookRelay:
    """Stands in for a pod's Service and its certificate volume, whichever replica of the process is behind it."""

    def __init__(self, api: Api, server: WebhookServer, services: Mapping[str, str], folder: Path) -> None:
        self.services = services
        self._folder = folder
        self._secret = server.secret
        self._listener = listen()
        self._trust: Json = {}
        self._watch: Watch | None = None
        if server.secret:
            self._namespace = next(iter(services.values()))
            self._watch = Watch(api, _SECRETS.path(self._namespace), self._mount_secret, lambda _: None)
        else:
            self._issue_certificate()

    def serve(self, port: Callable[[], int]) -> None:
        threading.Thread(target=relay, args=[self._listener, port], daemon=True).start()
        if self._watch:
            self._watch.start()

    def close(self) -> None:
        if self._watch:
            self._watch.stop()
        with self._listener, suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)

    def redirect(self, client_config: Json) -> None:
        client_config["service"]["port"] = self._listener.getsockname()[1]
        client_config.update(self._trust)

    def objects(self) -> Iterator[Json]:
        """The API server still checks the certificate against the Service's name, as it would for a pod."""
        for name, namespace in self.services.items():
            spec = {"type": "ExternalName", "externalName": LOOPBACK}
            yield {
                "apiVersion": "v1",
                "kind": "Service",
                "metadata": {"name": name, "namespace": namespace},
                "spec": spec,
            }
        if self._secret:
            yield {
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": {"name": self._secret, "namespace": self._namespace},
            }

    def _issue_certificate(self) -> None:
        authority = trustme.CA(organization_name="job-conformance")
        leaf = authority.issue_cert(*(f"{name}.{namespace}.svc" for name, namespace in self.services.items()))
        leaf.cert_chain_pems[0].write_to_path(str(self._folder / "tls.crt"))
        leaf.private_key_pem.write_to_path(str(self._folder / "tls.key"))
        self._trust = {"caBundle": base64.b64encode(authority.cert_pem.bytes()).decode()}

    def _mount_secret(self, change: Change) -> None:
        if change.object["metadata"]["name"] == self._secret:
            # In reverse, so that the key is there by the time that tls.crt, which programs wait for, is.
            for name, data in sorted((change.object.get("data") or {}).items(), reverse=True):
                (self._folder / ".partial").write_bytes(base64.b64decode(data))
                (self._folder / ".partial").replace(self._folder / name)


def objects_for_host(objects: list[Json], webhook_relays: list[WebhookRelay]) -> list[Json]:
    """Namespaces, CRDs, ConfigMaps, and the webhooks that some process serves. Any other would refuse every job."""
    by_service = {name: webhook_relay for webhook_relay in webhook_relays for name in webhook_relay.services}
    wanted = [*definitions(objects), *(each for each in objects if each["kind"] in ("ConfigMap", *WEBHOOKS))]
    kept = [copy.deepcopy(each) if any(_client_configs(each)) else each for each in wanted]
    for each in kept:
        for config in _client_configs(each):
            if webhook_relay := by_service.get(_service_of(config)):
                webhook_relay.redirect(config)
        if each["kind"] in WEBHOOKS:
            hooks = each.get("webhooks") or []
            each["webhooks"] = [hook for hook in hooks if _service_of(hook.get("clientConfig") or {}) in by_service]
    namespaces = {namespace for webhook_relay in webhook_relays for namespace in webhook_relay.services.values()}
    namespaces |= {each["metadata"].get("namespace") or "default" for each in kept if each["kind"] == "ConfigMap"}
    return [
        *map(namespace_named, sorted(namespaces)),
        *kept,
        *(each for webhook_relay in webhook_relays for each in webhook_relay.objects()),
    ]


def _service_of(client_config: Json) -> str:
    return str((client_config.get("service") or {}).get("name", ""))


def _client_configs(obj: Json) -> Iterator[Json]:
    if obj["kind"] in WEBHOOKS:
        yield from (hook.get("clientConfig") or {} for hook in obj.get("webhooks") or [])
    elif obj["kind"] == CRD and (webhook := ((obj.get("spec") or {}).get("conversion") or {}).get("webhook")):
        yield webhook.get("clientConfig") or {}
