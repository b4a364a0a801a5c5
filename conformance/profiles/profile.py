"""A loaded profile: the document, with the user's variables filled in."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from conformance.model.contract import Contract
from conformance.model.history import Submission
from conformance.profiles.reading import ProfileReader
from conformance.profiles.rendering import RenderedJob, render_job
from conformance.profiles.schema import ProfileDocument
from conformance.profiles.templates import names_in
from conformance.profiles.workload_pod import Placement
from conformance.profiles.yaml_source import YamlSource


@dataclass(frozen=True)
class Profile:
    name: str
    document: ProfileDocument
    overrides: dict[str, str]  # from --set
    sources: tuple[YamlSource, ...] = ()  # the file, then those that it extends

    @cached_property
    def variables(self) -> dict[str, str | None]:
        return {**STANDARD_VARIABLES, **self.document.variables, **self.overrides}

    @cached_property
    def contract(self) -> Contract:
        return self.document.to_contract()

    @cached_property
    def reader(self) -> ProfileReader:
        return ProfileReader(self.document, self.variables)

    @cached_property
    def judges_with(self) -> set[str]:
        """The variables that the reader is made from."""
        status = self.document.status.model_dump(mode="json", exclude={"condition_types", "column"})  # never filled
        return names_in([self.document.pods.to_json(), status]) & self.variables.keys()

    @property
    def builds_its_image(self) -> bool:
        """From its source. That image has another id on every machine."""
        return bool(self.document.install.image) and not self.variables["image"]

    def render(self, submission: Submission, placement: Placement) -> RenderedJob:
        return render_job(self.document, self.variables, submission, placement)

    def folder_of(self, *location: str) -> Path:
        """Where a relative path at this key starts: beside the file that gives it."""
        source = max(self.sources, key=lambda each: each.find(location)[0])
        return source.path.parent


STANDARD_VARIABLES: dict[str, str | None] = {"binary": None, "image": None, "manifests": None}
