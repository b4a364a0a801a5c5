"""Get a profile's task driver ready, once for a whole run."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from conformance.assets import IMAGES
from conformance.clusters.base import Cluster
from conformance.errors import SetupError
from conformance.host import sandbox
from conformance.kube.client import DEPLOYMENTS
from conformance.profiles.profile import Profile
from conformance.profiles.task_driver import DriverPackages
from conformance.profiles.templates import TemplateMistake, fill
from conformance.profiles.validation import mistake
from conformance.tasks.packages import canonical, install_packages


@dataclass(frozen=True)
class TaskLayer:
    """All that a case needs to run the driver. It is sent to every worker process."""

    identity: str
    command: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    private_network: bool = True
    image: str | None = None  # the command runs in a pod of it; None: on this machine
    unavailable: str | None = None  # why it cannot be run on this cluster

    def host_command(self, variables: Mapping[str, str]) -> list[str]:
        network = "private" if self.private_network else "shared"
        isolated = [sys.executable, "-I", "-S", sandbox.__file__]
        return [*isolated, network, json.dumps({**self.env, **variables}), *self.command]


def prepare_task_layer(profile: Profile, cluster: Cluster, say: Callable[[str], None]) -> TaskLayer | None:
    tasks = profile.document.tasks
    if tasks is None:
        return None
    if cluster.access.can.is_shared:
        why = "The task driver would test this machine, not the existing cluster. Run it on `embedded` or `kind`."
        return TaskLayer(profile.name, unavailable=why)
    if tasks.pod_command and (image := _operator_image(profile, cluster)):
        return TaskLayer(image, _fill(profile, tasks.pod_command, "podCommand", "python3"), image=image)
    if tasks.private_network:
        _require_private_network(profile)
    python, identity = sys.executable, profile.name
    if tasks.packages:
        python, identity = _install(profile, tasks.packages, cluster, say)
    command, env = _fill(profile, tasks.command, "command", python), _fill(profile, tasks.env, "env", python)
    return TaskLayer(identity, command, env, tasks.private_network)


def _operator_image(profile: Profile, cluster: Cluster) -> str | None:
    name = profile.document.install.deployment
    if name is None or not cluster.access.can.runs_our_images or profile.variables["binary"]:
        return None
    deployment = cluster.api.get(DEPLOYMENTS.path(name.namespace, name.name))
    return str(deployment["spec"]["template"]["spec"]["containers"][0]["image"])


def _require_private_network(profile: Profile) -> None:
    probe = TaskLayer("", [sys.executable, "-I", "-S", "-c", ""]).host_command({})
    done = subprocess.run(probe, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise SetupError(
            f"The master of {profile.name} may accept anyone's input on every interface, so it runs only in a private "
            f"network namespace, and this machine gives none ({done.stderr.strip()}). Use a Linux machine that allows "
            "unprivileged user namespaces. Ubuntu restricts them with the sysctl "
            "kernel.apparmor_restrict_unprivileged_userns, and Docker with its default seccomp profile."
        )


def _install(profile: Profile, wanted: DriverPackages, cluster: Cluster, say: Callable[[str], None]) -> tuple[str, str]:
    """The environment's Python, and the versions under test."""
    key = ["tasks", "packages", "requirements"]
    requirements = (profile.folder_of(*key) / wanted.requirements).resolve()
    if not (requirements.is_file() and os.access(requirements, os.R_OK)):
        raise mistake(profile.sources, key, f"there is no readable file {requirements}. Check the path.")
    packages = install_packages(wanted.python, requirements, cluster.workspace, say)
    versions = packages.versions()
    for name in wanted.under_test:
        if canonical(name) not in versions:
            raise mistake(profile.sources, [*key[:2], "underTest"], f"{name} is not in {requirements}. Add it there.")
    named = ", ".join(f"{name} {versions[canonical(name)]}" for name in wanted.under_test)
    return str(packages.python), f"{named} on Python {wanted.python}"


def _fill(profile: Profile, template: list[str] | dict[str, str], key: str, python: str) -> Any:
    context = {"python": python, "images": str(IMAGES), "folder": str(profile.folder_of("tasks", key).resolve())}
    try:
        filled = fill(template, {**profile.variables, **context}, ["tasks", key])
    except TemplateMistake as error:
        raise mistake(profile.sources, error.location, str(error)) from error
    return {name: str(value) for name, value in filled.items()} if isinstance(filled, dict) else list(map(str, filled))
