"""Kubernetes objects as someone captured them, checked just enough to be read without surprises."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from conformance.model.base import Json

NO_NAME = "(no name)"
# spec and status: any part of it may be missing. fields: whole fields of the status may, and the rest is as it was.
Omission = Literal["spec", "status", "fields"]

_STATE = {"terminated": {"exitCode": int, "reason": str}, "running": dict}
_CONTAINER_STATUS = {"name": str, "restartCount": int, "state": _STATE, "lastState": _STATE}
# The type of each field that is read without a profile's expression. Any of them may be absent.
_METADATA = {
    "name": str,
    "namespace": str,
    "uid": str,
    "generation": int,
    "labels": dict,
    "ownerReferences": [{"kind": str, "name": str, "uid": str}],
}
_FORMS: dict[str, Json] = {
    "Pod": {
        "spec": {"containers": [{"name": str}], "initContainers": [{"name": str}]},
        "status": {
            "phase": str,
            "conditions": [dict],
            "containerStatuses": [_CONTAINER_STATUS],
            "initContainerStatuses": [_CONTAINER_STATUS],
        },
    },
    "Event": {"involvedObject": {"uid": str}},
}


@dataclass(frozen=True)
class Origin:
    """How an object of a pasted text differs from one that kubectl printed whole."""

    moment: int = 0  # rises with each command, fence or sentence that comes before it
    omissions: frozenset[Omission] = frozenset()
    asked_for: str | None = None  # the kind that the last command before it names
    age: int | None = None  # of a pod that is only a row of a table, in seconds


@dataclass
class Capture:
    source: str
    listings: list[list[Json]] = field(default_factory=list)  # the objects of one listing are of one moment
    notes: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # why, for each part that seems to hold objects
    may_be_cut_off: bool = False
    command: str = "kubectl get KIND,pods -o yaml"  # that prints all of it
    namespace: str | None = None  # that a command in the text names
    origins: dict[int, Origin] = field(default_factory=dict)  # by `id`

    def origin(self, obj: Json) -> Origin:
        return self.origins.get(id(obj), _WHOLE)


_WHOLE = Origin()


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
    metadata = obj.get("metadata") or {}
    if not isinstance(metadata, dict):
        raise NotAnObject(f"a {obj['kind']} has a malformed `metadata`")
    if not metadata.get("name"):
        obj = {**obj, "metadata": {**metadata, "name": NO_NAME}}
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
