"""The options that say where and how pods run on an existing cluster, checked before it is touched."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from conformance.errors import UsageError
from conformance.kube.namespaces import RUN_LABEL
from conformance.model.base import Json
from conformance.model.settings import Settings
from conformance.profiles.workload_pod import DEFAULT_PORT, Placement

STOCK_IMAGE = "python:3.13-slim"

_WORD = r"[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?"
_DNS_NAME = r"[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?"
_KEY = rf"(?P<key>(?:{_DNS_NAME}/)?{_WORD})"
_VALUE = rf"(?P<value>(?:{_WORD})?)"
_PORTS = range(1024, 65535)
_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")


class ObjectName(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


@dataclass(frozen=True)
class ClusterOptions:
    placement: Placement
    pull_secrets: list[ObjectName]
    namespace_labels: dict[str, str]
    deployment: ObjectName | None


def parse_cluster_options(settings: Settings) -> ClusterOptions:
    if settings.workload_image and settings.base_image:
        raise UsageError("--workload-image already holds its base. Leave out --base-image.")
    secrets = [_object_name("--pull-secret", text) for text in dict.fromkeys(settings.pull_secrets)]
    if len({secret.name for secret in secrets}) < len(secrets):
        raise UsageError("--pull-secret: two secrets have one name, and both go into one namespace. Rename one.")
    labels = _labels("--namespace-label", settings.namespace_labels)
    if RUN_LABEL in labels:
        raise UsageError(f"--namespace-label: {RUN_LABEL} is the suite's own. Leave it out.")
    port = DEFAULT_PORT if settings.workload_port is None else settings.workload_port
    if port not in _PORTS:
        raise UsageError(
            f"--workload-port {port}: the pods are not root, and need the next port too. "
            f"Give one from {_PORTS[0]} to {_PORTS[-1]}."
        )
    placement = Placement(
        image=settings.workload_image or settings.base_image or STOCK_IMAGE,
        mounts_program=not settings.workload_image,
        pull_secrets=tuple(secret.name for secret in secrets),
        node_selector=_labels("--node-selector", settings.node_selectors),
        tolerations=tuple(map(_toleration, settings.tolerations)),
        port=port,
    )
    deployment = _object_name("--deployment", settings.deployment) if settings.deployment else None
    return ClusterOptions(placement, secrets, labels, deployment)


def _object_name(flag: str, text: str) -> ObjectName:
    return ObjectName(*_match(flag, text, rf"({_DNS_NAME})/({_DNS_NAME})", "NAMESPACE/NAME").groups())


def _labels(flag: str, texts: Iterable[str]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for text in texts:
        key, value = _match(flag, text, f"{_KEY}={_VALUE}", "KEY=VALUE, one label to a flag").groups()
        if labels.setdefault(key, value) != value:
            raise UsageError(f"{flag}: {key} cannot be both {labels[key]!r} and {value!r}. Keep one.")
    return labels


def _toleration(text: str) -> Json:
    """Spelt as for `kubectl taint`. Without a value, any will do."""
    form = f"KEY[=VALUE][:EFFECT], where the effect is one of {', '.join(_EFFECTS)}"
    match = _match("--toleration", text, rf"{_KEY}(?:={_VALUE})?(?::(?P<effect>{'|'.join(_EFFECTS)}))?", form)
    given = {key: value for key, value in match.groupdict().items() if value is not None}
    return {**given, "operator": "Equal" if "value" in given else "Exists"}


def _match(flag: str, text: str, pattern: str, form: str) -> re.Match[str]:
    if match := re.fullmatch(pattern, text, re.ASCII):
        return match
    raise UsageError(f"{flag} {text!r} is not of the form {form}.")
