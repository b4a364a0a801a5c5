"""The ConfigMaps and Secrets without which a kubelet does not start a pod or a container, and what it then says."""

from collections.abc import Iterator

from conformance.kube.client import Api, Kind
from conformance.model.base import Json

# A controller that the embedded cluster does not run puts this ConfigMap into every namespace.
_ROOT_AUTHORITY = "kube-root-ca.crt"
_MISSING_ITEM = {
    "ConfigMap": "configmap references non-existent config key",
    "Secret": "references non-existent secret key",
}


class Configuration:
    """One pod's. It asks the API server each time: a cache could lack what the operator made just before the pod."""

    def __init__(self, api: Api, pod: Json) -> None:
        self._api = api
        self._spec = pod["spec"]
        self._namespace = pod["metadata"]["namespace"]

    def mount_failure(self) -> str | None:
        """A volume that no container uses is never mounted."""
        containers = [*(self._spec.get("initContainers") or []), *self._spec["containers"]]
        used = {mount["name"] for each in containers for mount in each.get("volumeMounts") or []}
        for volume in self._spec.get("volumes") or []:
            for failure in self._missing_files(volume) if volume["name"] in used else ():
                return f'MountVolume.SetUp failed for volume "{volume["name"]}" : {failure}'
        return None

    def variable_failure(self, container: Json) -> str | None:
        sources = [*(container.get("envFrom") or []), *(e.get("valueFrom") or {} for e in container.get("env") or [])]
        for kind, reference in _required(sources, "Ref", "KeyRef"):
            name, key = reference["name"], reference.get("key")
            if (found := self._find(kind, name)) is None:
                return _not_found(kind, name)
            if key and key not in (found.get("data") or {}):
                return f"couldn't find key {key} in {kind} {self._namespace}/{name}"
        return None

    def _missing_files(self, volume: Json) -> Iterator[str]:
        for kind, reference in _required([volume, *((volume.get("projected") or {}).get("sources") or [])], ""):
            name = reference.get("secretName") or reference["name"]
            if (found := self._find(kind, name)) is None:
                yield _not_found(kind, name)
            else:
                keys = {*(found.get("data") or {}), *(found.get("binaryData") or {})}
                wanted = (item["key"] for item in reference.get("items") or [])
                yield from (f"{_MISSING_ITEM[kind]}: {key}" for key in wanted if key not in keys)

    def _find(self, kind: str, name: str) -> Json | None:
        if (kind, name) == ("ConfigMap", _ROOT_AUTHORITY):
            return {"data": {"ca.crt": ""}}
        return self._api.find(Kind("v1", f"{kind.lower()}s").path(self._namespace, name))


def _required(sources: list[Json], *suffixes: str) -> Iterator[tuple[str, Json]]:
    """The references that are not optional. Their fields are `configMap` or `secret` with one of the suffixes."""
    for source in sources:
        for kind, stem in (("ConfigMap", "configMap"), ("Secret", "secret")):
            references = filter(None, (source.get(stem + suffix) for suffix in suffixes))
            yield from ((kind, reference) for reference in references if not reference.get("optional"))


def _not_found(kind: str, name: str) -> str:
    return f'{kind.lower()} "{name}" not found'
