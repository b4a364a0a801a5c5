"""Decide how an operator will run, before any cluster starts, and then install it that way."""

import copy
import signal
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from conformance.clusters.base import Cluster, Launch
from conformance.clusters.capabilities import Capabilities
from conformance.errors import UsageError
from conformance.kube.waiting import Say
from conformance.model.base import Json
from conformance.model.settings import Settings
from conformance.operators.base import Operator
from conformance.operators.in_pods import DeploymentOperator, StaticPodOperator
from conformance.operators.manifests import apply_all, generated_crd, namespace_named
from conformance.operators.on_host import HostOperator, assign_services, check_programs
from conformance.operators.process import ProcessOperator
from conformance.operators.programs import extra_arguments, extra_variables, fill_install, programs_of
from conformance.operators.sources import Release, read_manifests
from conformance.operators.webhooks import objects_for_host
from conformance.operators.workloads import Workloads, choose_images, main_container, use_image
from conformance.profiles.profile import Profile
from conformance.profiles.schema import DeploymentName
from conformance.profiles.templates import names_in


@dataclass(frozen=True)
class Installation:
    profile: Profile
    method: Literal["built-in", "process", "deployment", "task-driver", "installed"]
    objects: list[Json]
    crd_is_generated: bool = False
    prerequisites: tuple[tuple[Release, list[Json]], ...] = ()
    helper: str | None = None  # its name, if it only runs beside the operator

    @property
    def image_folder(self) -> Path | None:
        """Where the Dockerfile is, if the operator's image has to be built."""
        local = self.profile.document.install.image
        if self.method != "deployment" or self.profile.variables["image"] or not local:
            return None
        return (self.profile.folder_of("install", "image") / local.build).resolve()


def runs_on_host_as_given(profile: Profile) -> bool:
    """Whether it needs no program that the user has not named, and was not given an image."""
    install, variables = profile.document.install, profile.variables
    lacking = install.process is None or any(
        not variables[name] for name in names_in(install.process.command[0]) & variables.keys()
    )
    return bool(install.built_in) or not (lacking or variables["image"])


def plan_installation(profile: Profile, can: Capabilities, settings: Settings) -> Installation:
    """Raises UsageError for whatever is missing."""
    install, variables = profile.document.install, profile.variables
    if install.built_in:
        for key in filter(variables.get, ("binary", "image", "manifests")):
            raise UsageError(f"--set {key}: {profile.name} is part of Kubernetes. Choose it with --kubernetes.")
        return Installation(profile, "built-in", [])
    if install.deployment and can.real_nodes and not variables["binary"]:
        objects = _manifests(profile)
        _deployment_in(objects, install.deployment)
        extra_arguments(profile)
        extra_variables(profile)
        _other_images(profile)
        return Installation(profile, "deployment", objects, prerequisites=_prerequisites(profile))
    if not install.process:
        raise UsageError(
            f"{profile.name} runs only as a Deployment, which needs a real node. Use --cluster kind without "
            "`--set binary=`, or give the profile `install.process`."
        )
    check_programs(profile, can, allow_open_ports=settings.allow_open_ports)
    if install.generated_crd and not variables["manifests"]:
        crd = generated_crd(profile.document.resource, install.generated_crd)
        return Installation(profile, "process", [crd], crd_is_generated=True)
    # No pod of a prerequisite runs beside a host process: `install.helpers` serve its CRDs and webhooks.
    objects = [*(each for _, objects in _prerequisites(profile) for each in objects), *_manifests(profile)]
    assign_services(profile, objects)
    return Installation(profile, "process", objects)


def install_operator(installation: Installation, cluster: Cluster, say: Say) -> Operator:
    """The operator, ready to be started."""
    profile, install = installation.profile, installation.profile.document.install
    if install.built_in:
        cluster.start_controllers(without=install.built_in)
        controller = cluster.built_in_controller(install.built_in)
        if isinstance(controller, Launch):
            return ProcessOperator(cluster, lambda: controller, install.leader_lock)
        return StaticPodOperator(cluster, controller)
    if installation.method == "deployment" and install.deployment:
        return _deploy(installation, install.deployment, cluster, say)
    services = assign_services(profile, installation.objects)
    program = programs_of(profile)[0]
    if installation.helper:
        program, services = replace(program, helper=installation.helper), {installation.helper: services[program.name]}
    operator = HostOperator(cluster, program, services, install.leader_lock)
    namespace = install.deployment.namespace if install.deployment else "default"
    _apply(cluster, objects_for_host(installation.objects, operator.webhook_relays), namespace)
    cluster.start_controllers(without=None)
    return operator


def _deploy(installation: Installation, wanted: DeploymentName, cluster: Cluster, say: Say) -> Operator:
    images = {name: cluster.load_image(image) for name, image in _other_images(installation.profile).items()}
    for release, objects in copy.deepcopy(installation.prerequisites):
        say(f"Installing {release.name}")
        choose_images(objects, images)
        Workloads(cluster.api, _apply(cluster, objects, release.namespace)).await_ready(cluster, release.name, say)

    objects = copy.deepcopy(installation.objects)
    choose_images(objects, images)
    deployment = _deployment_in(objects, wanted)
    metadata = deployment["metadata"]
    name = DeploymentName(namespace=metadata.get("namespace") or wanted.namespace, name=metadata["name"])
    _customise(main_container(deployment), installation, cluster)
    # It starts once the fault proxy has had its say. On a reused cluster, it goes last, since its webhooks then stop.
    replicas, deployment["spec"]["replicas"] = deployment["spec"].get("replicas") or 1, 0
    beside = _apply(cluster, [each for each in objects if each is not deployment], name.namespace)
    cluster.api.apply(deployment, name.namespace)
    cluster.start_controllers(without=None)
    lock = installation.profile.document.install.leader_lock
    if lock and lock.namespace == wanted.namespace:
        lock = lock.model_copy(update={"namespace": name.namespace})
    operator = DeploymentOperator(cluster, name, lock, replicas, beside)
    operator.stop(signal.SIGKILL)  # an earlier run's must not answer for this one
    operator.reroute(None)  # a killed run's proxy is gone
    return operator


def _apply(cluster: Cluster, objects: list[Json], namespace: str) -> list[Json]:
    return apply_all(cluster.api, [namespace_named(namespace), *objects], cluster.timeouts.startup, namespace)


def _prerequisites(profile: Profile) -> tuple[tuple[Release, list[Json]], ...]:
    found = []
    for position, each in enumerate(profile.document.install.prerequisites):
        key = ("prerequisites", position)
        if source := fill_install(profile, each.manifests, {}, *key, "manifests"):
            release = Release(each.name, each.namespace, fill_install(profile, each.values, {}, *key, "values"))
            is_given = names_in(each.manifests) & profile.overrides.keys()
            folder = Path() if is_given else profile.folder_of("install", "prerequisites")
            found.append((release, read_manifests(str(source), folder, release)))
    return tuple(found)


def _other_images(profile: Profile) -> dict[str, str]:
    filled = fill_install(profile, profile.document.install.images, {}, "images")
    return {named: str(image) for named, image in filled.items() if image}


def _manifests(profile: Profile) -> list[Json]:
    install = profile.document.install
    release = Release(
        install.helm.name or profile.document.resource.kind.lower(),
        install.deployment.namespace if install.deployment else "default",
        fill_install(profile, install.helm.values, {}, "helm", "values"),
    )
    if given := profile.variables["manifests"]:
        return read_manifests(given, Path(), release)
    if named := fill_install(profile, install.manifests, {}, "manifests"):
        return read_manifests(str(named), profile.folder_of("install", "manifests"), release)
    raise UsageError(f"{profile.name} needs its operator's CRD. Give it with --set manifests=PATH.")


def _deployment_in(objects: list[Json], name: DeploymentName) -> Json:
    """A project's chart and its kustomization often name the same Deployment differently."""
    deployments = [each for each in objects if each["kind"] == "Deployment"]
    found = [each for each in deployments if each["metadata"]["name"] == name.name] or deployments
    if len(found) != 1:
        others = f", only {', '.join(each['metadata']['name'] for each in found)}" if found else ""
        raise UsageError(f"The manifests hold no Deployment {name.name}{others}. Check them, or `install.deployment`.")
    if not (((found[0].get("spec") or {}).get("template") or {}).get("spec") or {}).get("containers"):
        raise UsageError(f"The Deployment {found[0]['metadata']['name']} has no containers. Check the manifests.")
    return found[0]


def _customise(container: Json, installation: Installation, cluster: Cluster) -> None:
    profile = installation.profile
    container["args"] = [*(container.get("args") or []), *extra_arguments(profile)]
    if added := extra_variables(profile):
        kept = [each for each in container.get("env") or [] if each["name"] not in added]
        container["env"] = [*kept, *({"name": name, "value": value} for name, value in added.items())]
    if image := profile.variables["image"]:
        use_image(container, cluster.load_image(image))
    elif folder := installation.image_folder:
        use_image(container, cluster.build_image(folder))
