"""The `tasks` section of a profile: how to run a system's task layer."""

from pydantic import Field

from conformance.model.base import Model


class TaskDriver(Model):
    driver: str = Field(description="The folder of the driver.")
