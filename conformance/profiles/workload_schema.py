"""The profile's section `workload`: what a job's programs do, besides running until they are told to exit."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from conformance.errors import nearest
from conformance.model.base import Json, Model

PLACEHOLDERS = ("$id", "$state", "$started", "$ended", "$stopped")
_Request = Annotated[str, StringConstraints(max_length=200)]


class Endpoint(Model):
    request: _Request = Field(description="A method and a path, in which $id stands for the work's id.")
    answer: Json = Field(description=f"The body. These values are filled in: {', '.join(PLACEHOLDERS)}.")

    @model_validator(mode="after")
    def _can_be_served(self) -> Self:
        if not re.fullmatch(r"(GET|POST|PUT|DELETE) /[^\s?]*", self.request):
            raise ValueError("`request` must be a method and a path, such as GET /jobs/$id")
        for text in _texts_in(self.answer):
            if "$" in text and text not in PLACEHOLDERS:
                remedy = nearest(text, PLACEHOLDERS) or f" Use one of {', '.join(PLACEHOLDERS)}, as a whole value."
                raise ValueError(f"nothing fills in {text!r}.{remedy.rstrip('.')}")
        return self


class Submit(Endpoint):
    id_field: str = Field(description="The field of the request's body that holds the work's id.")
    conflict: int = Field(409, ge=400, le=599, description="The status with which an id that is taken is refused.")


class WorkStates(Model):
    running: str
    succeeded: str
    failed: str
    stopped: str


class WorkApi(Model):
    """Served in the pods of each role with `hostsWork`. It answers 404 about work that it does not have."""

    port: int = Field(ge=1024, le=65535)
    port_name: str = Field(pattern=r"^[a-z0-9-]{1,15}$", description="The name of the container's port.")
    states: WorkStates = Field(description="The API's word for each state, as $state gives it.")
    submit: Submit
    get: Endpoint
    stop: Endpoint | None = None

    @model_validator(mode="after")
    def _tells_the_state(self) -> Self:
        if "$state" not in _texts_in(self.get.answer):
            raise ValueError("nothing tells the operator how the work is doing; put $state in `get.answer`")
        return self


class Submitter(Model):
    """A pod from the template {{ submitterPod }}. It submits the work, follows it, and then exits with 0."""

    work_id: str = Field(description="JMESPath from that pod to the id under which it is to submit the work.")
    container: str | None = Field(
        None,
        description="In place of that pod: one that the operator adds beside the work API. Only `embedded` plays it.",
    )


class CreatedPods(Model):
    template: str = Field(description="JMESPath from the job to the pod template of this role.")
    labels: dict[str, str] = Field(default={}, description="Added to it. {{ name }} is the job's, {{ index }} from 0.")
    copied_labels: list[str] = Field(default=[], description="Taken over from the creator's pod.")
    owner: Literal["creator", "job"] = Field(description="Whose deletion takes these pods with it.")


class AddedContainer(Model):
    """It runs until the main container has ended, whatever signal it gets, and then exits with 0."""

    at_start: list[Json] = Field(default=[], description="Objects that it applies first. {{ pod }} is its pod.")
    at_end: list[Json] = Field(default=[], description="Those that it applies before it exits.")


class Workload(Model):
    added_containers: dict[str, AddedContainer] = Field(
        default={}, description="By name, what those that the operator adds to a pod do. Only `embedded` plays them."
    )
    waits_for_operator: bool = Field(False, description="A program starts only once the operator has seen its pod run.")
    api: WorkApi | None = None
    submitter: Submitter | None = None
    creates: dict[str, CreatedPods] = Field(default={}, description="For each role with `createdBy`.")

    @property
    def submitting_container(self) -> str | None:
        """If the submitter runs beside its host, and not in a pod of its own."""
        return self.submitter.container if self.submitter else None


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _texts_in(item)
