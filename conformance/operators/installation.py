"""Decide how an operator will run, before any cluster starts, and then install it that way."""

import copy
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from conformance.assets import IMAGES
from conformance.clusters.api import DEPLOYMENTS
from conformance.clusters.base import Cluster, Launch
from conformance.clusters.kubeconfig import write_kubeconfig
from conformance.clusters.waiting import wait_until
from conformance.errors import UsageError
from conformance.model.base import Json
from conformance.model.settings import ClusterKind, Settings
from conformance.operators.base import Operator
from conformance.operators.in_pods import DeploymentOperator, StaticPodOperator
from conformance.operators.manifests import apply_all, definitions, generated_crd, read_manifests
from conformance.operators.process import ProcessOperator
from conformance.profiles.profile import Profile
from conformance.profiles.schema import DeploymentName
from conformance.profiles.templates import TemplateMistake, fill
from conformance.profiles.validation import mistake


@dataclass(frozen=True)
class Installation:
    profile: Profile
    method: Literal["built-in", "process", "deployment", "task-driver"]
    objects: list[Json]
    crd_is_generated: bool = False


def plan_installation(profile: Profile, cluster: ClusterKind, settings: Settings) -> Installation:
    """Raises UsageError for whatever is missing."""
    install, variables = profile.document.install, profile.variables
    if install.built_in:
        for key in filter(variables.get, ("binary", "image", "manifests")):
            raise UsageError(f"--set {key}: {profile.name} is part of Kubernetes. Choose it with --kubernetes.")
        return Installation(profile, "built-in", [])
    if install.deployment and cluster != "embedded" and not variables["binary"]:
        objects = _manifests(profile)
        _deployment_in(objects, install.deployment)
        return Installation(profile, "deployment", objects)
    if not install.process:
        raise UsageError(
            f"{profile.name} runs only as a Deployment, which needs a real node. Use --cluster kind without "
            "`--set binary=`, or give the profile `install.process`."
        )
    _launch(profile, Path("kubeconfig"))
    if install.generated_crd and not variables["manifests"]:
        crd = generated_crd(profile.document.resource, install.generated_crd)
        return Installation(profile, "process", [crd], crd_is_generated=True)
    return Installation(profile, "process", definitions(_manifests(profile)))


def install_operator(installation: Installation, cluster: Cluster) -> Operator:
    """The operator, ready to be started."""
    profile, install = installation.profile, installation.profile.document.install
    objects = installation.objects
    if installation.method == "deployment" and install.deployment:
        objects = copy.deepcopy(objects)
        _customise(_deployment_in(objects, install.deployment), profile, cluster)
    apply_all(cluster.api, objects, cluster.timeouts.startup)
    cluster.start_controllers(without=install.built_in)

    if install.built_in:
        controller = cluster.built_in_controller(install.built_in)
        if isinstance(controller, Launch):
            return ProcessOperator(cluster, lambda: controller, install.leader_lock)
        return StaticPodOperator(cluster, controller)
    if installation.method == "deployment" and install.deployment:
        _await_old_pods(cluster, install.deployment)
        return DeploymentOperator(cluster, install.deployment, install.leader_lock)
    kubeconfig = write_kubeconfig(cluster.operator_endpoint(), cluster.workspace.path / "operator.kubeconfig")
    return ProcessOperator(cluster, lambda: _launch(profile, kubeconfig), install.leader_lock)


def _manifests(profile: Profile) -> list[Json]:
    if given := profile.variables["manifests"]:
        return read_manifests(Path(given).expanduser())
    if named := profile.document.install.manifests:
        return read_manifests(profile.folder_of("install", "manifests") / named)
    raise UsageError(f"{profile.name} needs its operator's CRD. Give it with --set manifests=PATH.")


def _launch(profile: Profile, kubeconfig: Path) -> Launch:
    install = profile.document.install
    assert install.process
    context = {"kubeconfig": str(kubeconfig), "python": sys.executable, "images": str(IMAGES)}
    program = _fill(profile, install.process.command[0], context, "process", "command")
    if not program:
        raise UsageError(
            f"{profile.name} runs here as a host process, so it needs the operator's program. "
            "Give it with --set binary=PATH."
        )
    found = shutil.which(Path(program).expanduser()) or shutil.which(Path(program).absolute())
    if not found:
        problem = "is not an executable file" if Path(program).exists() else "does not exist"
        raise UsageError(f"The operator's program {program} {problem}. Check `--set binary=PATH`.")
    arguments = _fill(profile, install.process.command[1:], context, "process", "command")
    env = _fill(profile, install.process.env, context, "process", "env")
    return Launch(
        # Not resolved: a virtual environment's Python is a link, and must be run as that.
        [os.path.abspath(found), *map(str, arguments), *_arguments(profile)],  # noqa: PTH100
        {"KUBECONFIG": str(kubeconfig), **{name: str(value) for name, value in env.items()}},
    )


def _arguments(profile: Profile) -> list[str]:
    return [str(each) for each in _fill(profile, profile.document.install.args, {}, "args")]


def _fill(profile: Profile, template: object, context: Json, *key: str) -> Any:
    try:
        return fill(template, {**profile.variables, **context}, ["install", *key])
    except TemplateMistake as error:
        raise mistake(profile.sources, error.location, str(error)) from error


def _deployment_in(objects: list[Json], name: DeploymentName) -> Json:
    for each in objects:
        if each["kind"] == "Deployment" and each["metadata"]["name"] == name.name:
            return each
    raise UsageError(f"The manifests hold no Deployment {name.name}. Check them, or `install.deployment`.")


def _customise(deployment: Json, profile: Profile, cluster: Cluster) -> None:
    container = deployment["spec"]["template"]["spec"]["containers"][0]
    container["args"] = [*container.get("args", []), *_arguments(profile)]
    if image := profile.variables["image"]:
        cluster.load_image(image)
    elif local := profile.document.install.image:
        image = cluster.build_image((profile.folder_of("install", "image") / local.build).resolve())
    if image:
        container |= {"image": image, "imagePullPolicy": "IfNotPresent"}


def _await_old_pods(cluster: Cluster, name: DeploymentName) -> None:
    """On a reused cluster, an earlier run's operator must not answer for this one."""

    def rolled_out() -> bool:
        deployment = cluster.api.get(DEPLOYMENTS.path(name.namespace, name.name))
        status = deployment.get("status") or {}
        current = status.get("observedGeneration") == deployment["metadata"]["generation"]
        return current and status.get("replicas") == status.get("updatedReplicas")

    wait_until(rolled_out, cluster.timeouts.startup, f"the Deployment {name.name} to roll out")
