"""Read an operator's manifests, and put them into a cluster."""

from functools import partial
from pathlib import Path

from conformance.clusters.api import CRDS, Api
from conformance.clusters.waiting import wait_until
from conformance.errors import UsageError
from conformance.model.base import Json
from conformance.profiles.schema import GeneratedCrd, Resource
from conformance.profiles.yaml_source import parse_documents, read_text

CRD = "CustomResourceDefinition"
_FIRST = ("Namespace", CRD)
_MOST_BYTES = 64 << 20
_MOST_NODES = 10_000_000


def read_manifests(path: Path) -> list[Json]:
    """A file, or the YAML and JSON files of a folder."""
    if not path.exists():
        raise UsageError(f"There are no manifests at {path}. Check `--set manifests=` or `install.manifests`.")
    in_folder = (each for each in path.glob("*") if each.suffix in (".yaml", ".yml", ".json"))
    objects = []
    for file in sorted(in_folder) if path.is_dir() else [path]:
        for document in parse_documents(read_text(file, _MOST_BYTES), file, _MOST_NODES):
            if not _is_object(document.value):
                line = document.root.start_mark.line + 1 if document.root else 1
                raise UsageError(
                    f"{file}, line {line}: not a Kubernetes object. Give it apiVersion, kind and metadata.name."
                )
            objects.append(document.value)
    return objects


def generated_crd(resource: Resource, options: GeneratedCrd) -> Json:
    group, _, version = resource.api_version.partition("/")
    served = {
        "name": version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
        "subresources": {"status": {}} if options.status_subresource else {},
    }
    return {
        "apiVersion": CRDS.api_version,
        "kind": CRD,
        "metadata": {"name": f"{resource.plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": resource.kind, "plural": resource.plural},
            "versions": [served],
        },
    }


def definitions(objects: list[Json]) -> list[Json]:
    """What must exist before anything else can."""
    return [each for each in objects if each["kind"] in _FIRST]


def apply_all(api: Api, objects: list[Json], seconds: float) -> None:
    first = definitions(objects)
    for each in first:
        api.apply(each)
    for name in (each["metadata"]["name"] for each in first if each["kind"] == CRD):
        wait_until(partial(_is_established, api, name), seconds, f"the CRD {name} to be established")
    for each in objects:
        if each["kind"] not in _FIRST:
            api.apply(each)


def _is_established(api: Api, name: str) -> bool:
    conditions = api.get(CRDS.path(name=name)).get("status", {}).get("conditions") or []
    return any(each["type"] == "Established" and each["status"] == "True" for each in conditions)


def _is_object(value: object) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("apiVersion"), str)
        and isinstance(value.get("kind"), str)
        and isinstance(value.get("metadata"), dict)
        and isinstance(value["metadata"].get("name"), str)
    )
