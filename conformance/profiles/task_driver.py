"""The `tasks` section of a profile: how to run a system's task layer."""

from pydantic import Field

from conformance.model.base import Model


class DriverPackages(Model):
    python: str = Field(pattern=r"^3\.\d+(\.\d+)?$", description="The version to install from conda-forge.")
    requirements: str = Field(description="A pip requirements file. It lists every package: none brings another.")
    under_test: list[str] = Field(min_length=1, description="The packages whose versions the report names.")


class TaskDriver(Model):
    """Values may use the profile's variables, {{ python }}, {{ images }} and {{ folder }}, the profile's own."""

    command: list[str] = Field(min_length=1, description="The driver and its arguments. No shell is involved.")
    env: dict[str, str] = Field(default={}, description="The driver inherits only search paths and the locale.")
    packages: DriverPackages | None = Field(None, description="A cached environment; {{ python }} is then its own.")
    private_network: bool = Field(True, description="Run the driver in a network namespace that has only loopback.")
    pod_command: list[str] | None = Field(
        None, min_length=1, description="Where the operator runs as a Deployment, run this in a pod of its image."
    )
