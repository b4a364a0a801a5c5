"""Kubernetes objects as someone captured them, checked just enough to be read without surprises."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from conformance.model.base import Json

_CONTAINER_STATUS = {"name": str, "restartCount": int, "state": {"terminated": {"exitCode": int}, "running": dict}}
# The type of each field that is read without a profile's expression. Any of them may be absent.
_METADATA = {
    "name": str,
    "namespace": str,
    "uid": str,
    "generation": int,
    "labels": dict,
    "ownerReferences": [{"kind": str, "uid": str}],
}
_FORMS: dict[str, Json] = {
    "Pod": {
        "spec": {"containers": [{"name": str}]},
        "status": {
            "phase": str,
            "conditions": [dict],
            "containerStatuses": [_CONTAINER_STATUS],
            "initContainerStatuses": [_CONTAINER_STATUS],
        },
    },
    "Event": {"involvedObject": {"uid": str}},
}


@dataclass
class Capture:
    source: str
    listings: list[list[Json]] = field(default_factory=list)  # the objects of one listing are of one moment
    notes: list[str] = field(default_factory=list)
    may_be_cut_off: bool = False


class NotAnObject(Exception):
    pass


def objects_in(document: Any, implied: Json | None = None) -> Iterator[Json]:
    """The objects of a List, of an array or of a watch event, or the one object."""
    if isinstance(document, list):
        for item in document:
            yield from objects_in(item, implied)
        return
    if not isinstance(document, dict):
        raise NotAnObject("not a Kubernetes object")
    if document.keys() == {"type", "object"}:
        yield from objects_in(document["object"])
        return
    obj = {**implied, **document} if implied else document
    for key in ("apiVersion", "kind"):
        if not isinstance(obj.get(key), str):
            raise NotAnObject(f"an object has no `{key}`")
    if obj["kind"].endswith("List") and "items" in obj:
        # The API server names the kind once, for the whole list.
        kind = obj["kind"].removesuffix("List")
        yield from objects_in(obj["items"] or [], {"apiVersion": obj["apiVersion"], "kind": kind} if kind else None)
        return
    if not isinstance(obj.get("metadata"), dict) or not obj["metadata"].get("name"):
        raise NotAnObject(f"a {obj['kind']} has no `metadata.name`")
    form = {"metadata": _METADATA, "spec": dict, "status": dict, **_FORMS.get(obj["kind"], {})}
    if path := _misfit(obj, form, "") or _partial_condition(obj):
        raise NotAnObject(f"{obj['kind']} {obj['metadata']['name']} has a malformed `{path.lstrip('.')}`")
    yield obj


def _misfit(value: Any, form: Any, path: str) -> str | None:
    expected: Any = form if isinstance(form, type) else type(form)
    if not isinstance(value, expected):
        return path
    if isinstance(form, list):
        inner = (_misfit(item, form[0], path) for item in value)
    elif isinstance(form, dict):
        inner = (_misfit(value[key], form[key], f"{path}.{key}") for key in form if value.get(key) is not None)
    else:
        return None
    return next(filter(None, inner), None)


def _partial_condition(obj: Json) -> str | None:
    conditions = (obj.get("status") or {}).get("conditions") or []
    if not isinstance(conditions, list) or not all(isinstance(each, dict) and "status" in each for each in conditions):
        return "status.conditions"
    # Some APIs list phases here, without types. Then no entry has one.
    return "status.conditions" if len({"type" in each for each in conditions}) > 1 else None
