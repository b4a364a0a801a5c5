"""Make whole objects of what a text holds: a status goes with its manifest, or with the profile that the user named."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from conformance.audit.kinds import ApiKind, Kinds
from conformance.audit.objects import Capture, NotAnObject, Origin, objects_in
from conformance.model.base import Json
from conformance.model.text import listing
from conformance.profiles.profile import Profile
from conformance.profiles.yaml_stream import Malformed

_OF_A_POD = {"containerStatuses", "hostIP", "podIP", "qosClass"}
_OF_A_JOB = {"conditions", "state"}


class _Fragment(NamedTuple):
    line: int
    fields: Json
    origin: Origin
    listing: list[Json]  # its place in the capture
    manifests: list[Json]  # those since the fragment before it


@dataclass
class ObjectAssembler:
    capture: Capture
    kinds: Kinds
    _fragments: list[_Fragment] = field(default_factory=list)
    _manifests: list[Json] = field(default_factory=list)

    def add(self, document: Any, line: int, origin: Origin) -> None:
        """Raises NotAnObject."""
        fields = fragment_of(document, self.kinds)
        if fields is not None and _OF_A_POD & fields.get("status", {}).keys():
            document, fields = {**fields, "apiVersion": "v1", "kind": "Pod"}, None
        objects = list(objects_in(document)) if fields is None else []
        self.capture.listings.append(objects)
        if fields is not None:
            self._fragments.append(_Fragment(line, fields, origin, objects, self._manifests))
            self._manifests = []
        self._manifests += [obj for obj in objects if self.kinds.of(obj) and not obj.get("status")]
        if origin != Origin():
            self.capture.origins |= {id(obj): origin for obj in objects}

    def likely_kind(self) -> ApiKind | None:
        """Of a status that comes next."""
        if self._manifests:
            return self._manifests[-1]["apiVersion"], self._manifests[-1]["kind"]
        return next((kind for kind, profile in self.kinds.profiles.items() if profile is self.kinds.assumed), None)

    def finish(self) -> list[Malformed]:
        """Why each fragment that is left over could not be placed."""
        every = [*(each for fragment in self._fragments for each in fragment.manifests), *self._manifests]
        manifests, problems = every if len(every) == 1 else [], []
        for fragment in self._fragments:
            manifests = fragment.manifests or manifests
            try:
                self._complete(fragment, manifests)
            except NotAnObject as error:
                problems.append(Malformed(fragment.line, str(error)))
        # What was submitted says nothing that the job itself does not.
        told = {_name(obj) for objects in self.capture.listings for obj in objects if obj.get("status")}
        spent = {id(each) for each in every if _name(each) in told}
        for objects in self.capture.listings if spent else ():
            objects[:] = [obj for obj in objects if id(obj) not in spent]
        return problems

    def _complete(self, fragment: _Fragment, manifests: list[Json]) -> None:
        fields, origin = fragment.fields, fragment.origin
        name = fields.get("metadata", {}).get("name")
        fitting = [
            each
            for each in manifests[:3]
            if fields.get("kind") in (None, each["kind"]) and name in (None, each["metadata"]["name"])
        ]
        if len(fitting) > 1 or len(manifests) > 3:
            raise NotAnObject("looks like a job's status, and it follows the manifests of several jobs.")
        if fitting:
            base, omissions = fitting[0], self.capture.origin(fitting[0]).omissions & {"spec"}
            whose = f"{base['kind']} {base['metadata']['name']}"
            self.capture.notes.append(f"The status at line {fragment.line} was taken for that of {whose}.")
        else:
            resource, omissions = self._profile_of(fragment).document.resource, frozenset({"spec"})
            base = {"apiVersion": resource.api_version, "kind": resource.kind}
        metadata = {**base.get("metadata", {}), **fields.get("metadata", {})}
        fragment.listing.extend(objects_in({**fields, **base, "metadata": metadata, "status": fields["status"]}))
        omitted = replace(origin, omissions=origin.omissions | omissions | {"fields"})
        self.capture.origins |= {id(obj): omitted for obj in fragment.listing}

    def _profile_of(self, fragment: _Fragment) -> Profile:
        """Of a status that stands alone."""
        kind, kinds = fragment.fields.get("kind"), self.kinds
        if kinds.assumed and kind in (None, kinds.assumed.document.resource.kind):
            return kinds.assumed
        word = kind or fragment.origin.asked_for
        named = kinds.named(str(word)) if word else None
        # `kubectl get job` may also mean another group's.
        fitting = (
            [named] if named and not kind and word not in ("job", "jobs") else kinds.fitting(fragment.fields["status"])
        )
        fitting = [named] if named in fitting else fitting
        if len(fitting) > 1 or (kind and fitting != [named]):
            names = listing((each.name for each in fitting), most=len(fitting))
            raise NotAnObject(
                f"looks like a job's status, without its `apiVersion` and `kind`. It fits {names}. "
                "Name its profile with one --operator."
            )
        whose = fitting[0].document.resource.kind
        self.capture.notes.append(f"The status at line {fragment.line} was taken for that of a {whose}.")
        return fitting[0]


def fragment_of(document: Any, kinds: Kinds) -> Json | None:
    """The fields of an object that lacks its `apiVersion`, if they include a status."""
    if not isinstance(document, dict) or "apiVersion" in document or "items" in document:
        return None
    if isinstance(document.get("status"), dict) and isinstance(document.get("metadata", {}), dict):
        return document
    return {"status": document} if document.keys() & (_OF_A_JOB | _OF_A_POD | kinds.status_fields) else None


def _name(obj: Json) -> tuple[str, str]:
    return obj["kind"], obj["metadata"]["name"]
