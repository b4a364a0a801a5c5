"""What a user gives `init`: a CRD, and one job of its kind."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from conformance.errors import UsageError
from conformance.model.base import Json
from conformance.model.text import listing
from conformance.operators.manifests import CRD
from conformance.operators.sources import Release, read_manifests
from conformance.profiles.yaml_source import MOST_BYTES, parse_documents, read_text
from conformance.session.doctor.paths import Each, Named, Place, at, walk_schema


@dataclass(frozen=True)
class JobApi:
    crd: Json
    sample: Json
    manifests: list[Json]  # all that came with the CRD

    @cached_property
    def version(self) -> Json:
        name, spec = self.sample["apiVersion"].partition("/")[2], self.crd["spec"]
        versions = [each for each in spec.get("versions") or [{"name": spec.get("version")}] if isinstance(each, dict)]
        for each in versions:
            if each.get("name") == name:
                return each
        offered = listing(each.get("name") for each in versions)
        raise UsageError(f"The sample job has the version {name}, and its CRD has {offered}. Give two that match.")

    @cached_property
    def fields(self) -> dict[Place, Json]:
        schema = at(self.version, ["schema", "openAPIV3Schema"])
        return dict(walk_schema(schema or at(self.crd, ["spec", "validation", "openAPIV3Schema"])))

    def requires(self, place: Place) -> bool:
        holder = self._declared(place[:-1])
        return len(holder) == len(place) - 1 and place[-1] in (at(self.fields.get(holder), ["required"]) or ())

    def leaves_open(self, place: Place) -> bool:
        """Whether a job may have a field here of which the CRD says nothing."""
        holder = self._declared(place)
        schema = self.fields.get(holder, {})
        is_open = "properties" not in schema or schema.get("x-kubernetes-preserve-unknown-fields")
        return len(holder) < len(place) and bool(is_open)

    def _declared(self, place: Place) -> Place:
        """As much of the place as the schema has, in the schema's steps."""
        declared: Place = ()
        for step in place:
            steps = (step, Each.ITEM if isinstance(step, int | Named) else Each.KEY)
            if (known := next((each for each in steps if (*declared, each) in self.fields), None)) is None:
                break
            declared = (*declared, known)
        return declared


def read_job_api(crd_source: str, sample_path: Path) -> JobApi:
    try:
        manifests = read_manifests(crd_source, Path(), Release("operator", "default"))
    except UsageError as error:
        raise UsageError(str(error).replace("`--set manifests=` or `install.manifests`", "--crd")) from error
    crds = [each for each in manifests if each["kind"] == CRD and at(each, ["spec", "names", "plural"])]
    if not crds:
        raise UsageError(f"{crd_source} holds no {CRD}. `kubectl get crd NAME -o yaml` prints one.")
    documents = [each.value for each in parse_documents(read_text(sample_path, MOST_BYTES), str(sample_path))]
    for sample in (each for document in documents for each in _objects_in(document)):
        group = str(at(sample, ["apiVersion"])).partition("/")[0]
        for crd in crds:
            if (at(crd, ["spec", "group"]), at(crd, ["spec", "names", "kind"])) == (group, at(sample, ["kind"])):
                return JobApi(crd, sample, manifests)
    kinds = listing(f"{at(crd, ['spec', 'names', 'kind'])} ({at(crd, ['spec', 'group'])})" for crd in crds)
    raise UsageError(f"{sample_path} holds no job of a kind that {crd_source} defines: {kinds}. Give two that match.")


def _objects_in(document: Any) -> list[Any]:
    """`kubectl get -o yaml` prints a List."""
    items = at(document, ["items"])
    return items if isinstance(items, list) else [document]
