"""Which parts of a user's job can be submitted and reported, because they can hold nothing of the user's own."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

from conformance.model.base import Json
from conformance.profiles.schema import Resource


class Part(NamedTuple):
    path: tuple[str, ...]
    value: Any
    schema: Json  # empty where the CRD says nothing
    is_declared: bool  # each key on the way to it is a property in the CRD, or a role's name


def schema_of(resource: Resource, objects: list[Json]) -> Json:
    """From the job's CRD, if that is among the objects."""
    group, _, version = resource.api_version.partition("/")
    for crd in (each for each in objects if each["metadata"]["name"] == f"{resource.plural}.{group}"):
        for served in (crd.get("spec") or {}).get("versions") or []:
            if served["name"] == version:
                return dict((served.get("schema") or {}).get("openAPIV3Schema") or {})
    return {}


def part_at(job: Json, schema: Json, path: tuple[str, ...], *, role_depth: int) -> Part:
    """It ends at the first list past the role's entry, since a list can only be kept whole."""
    value: Any = job
    is_declared = True
    for depth, key in enumerate(path):
        if isinstance(value, list) and depth < role_depth:
            named = (each for each in value if isinstance(each, dict) and each.get("name") == key)
            value, schema = next(named, None) or value[int(key)], schema.get("items", {})
        elif isinstance(value, dict):
            is_declared &= key in schema.get("properties", {}) or depth == role_depth - 1
            spelt = next((each for each in value if depth < role_depth and str(each).lower() == key.lower()), key)
            value, schema = value.get(spelt), _field(schema, key)
        else:
            return Part(path[:depth], value, schema, is_declared)
    return Part(path, value, schema, is_declared)


def is_safe(part: Part, words: Collection[str]) -> bool:
    """Numbers, booleans and the CRD's own words. `words` are ours too, as keys and as values."""
    is_named_safely = part.is_declared or all(key in words for key in part.path)
    return is_named_safely and not _is_about_gpus(*part.path) and _is_safe(part.value, part.schema, words)


def _is_safe(value: Any, schema: Json, words: Collection[str]) -> bool:
    if isinstance(value, dict):
        keys_are_ours = all(key in schema.get("properties", {}) or key in words for key in value)
        inner = (_is_safe(item, _field(schema, key), words) for key, item in value.items())
        return keys_are_ours and not _is_about_gpus(*value) and all(inner)
    if isinstance(value, list):
        return all(_is_safe(item, schema.get("items", {}), words) for item in value)
    if isinstance(value, str):
        return value in words or value in schema.get("enum", ())
    return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))


def _is_about_gpus(*keys: str) -> bool:
    return any("gpu" in key.lower() for key in keys)


def _field(schema: Json, key: str) -> Json:
    others = schema.get("additionalProperties")
    return dict(schema.get("properties", {}).get(key) or (others if isinstance(others, dict) else {}))
