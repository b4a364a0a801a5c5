"""The real Kueue beside the operator. It is installed as an operator is, and is not under test."""

import json
import threading
from contextlib import suppress
from dataclasses import replace

from conformance.assets import MANIFESTS
from conformance.clusters.base import Cluster
from conformance.clusters.capabilities import Capabilities
from conformance.errors import SetupError, UsageError
from conformance.host.workspace import tail
from conformance.kube.queues import QUEUED, Queue
from conformance.kube.waiting import Say, wait_until
from conformance.model.base import Json
from conformance.model.kueue import WorkloadStatus
from conformance.model.settings import Settings
from conformance.model.text import listing
from conformance.operators.installation import Installation, install_operator, plan_installation
from conformance.operators.manifests import WEBHOOKS
from conformance.profiles.profile import STANDARD_VARIABLES, Profile
from conformance.profiles.schema import Install
from conformance.profiles.templates import merge
from conformance.profiles.yaml_source import read_document

_NAMESPACE = "kueue-system"
_CONFIGURATION_FILE = "controller_manager_config.yaml"
_IN_A_POD = {"health": {"healthProbeBindAddress": ":8081"}}  # where its Deployment's probes look


def plan_kueue(operator: Profile, can: Capabilities, settings: Settings) -> Installation:
    """Raises UsageError for whatever is missing."""
    source = read_document(MANIFESTS / "kueue.yaml")
    variables = source.value["variables"]
    for key in settings.kueue_set.keys() - {*STANDARD_VARIABLES, *variables}:
        raise UsageError(f"--kueue-set {key}: Kueue has only {listing([*STANDARD_VARIABLES, *variables])}.")
    configuration = source.value["configuration"] | {"integrations": _integrations(operator)}
    install = merge({"process": {"files": {"config.yaml": configuration}}}, source.value["install"])
    document = operator.document.model_copy(update={"install": Install.model_validate(install), "variables": variables})
    try:
        plan = plan_installation(Profile("kueue", document, settings.kueue_set, (source,)), can, settings)
    except (UsageError, SetupError) as error:
        raise type(error)(f"For Kueue: {str(error).replace('--set', '--kueue-set')}") from error
    objects = [_adapted(each, configuration) for each in plan.objects if each["kind"] != "APIService"]
    return replace(plan, objects=objects, helper="kueue")


def _integrations(operator: Profile) -> Json:
    resource, kueue = operator.document.resource, operator.document.status.kueue
    if kueue is None:
        raise UsageError(
            f"The profile {operator.name} does not say that Kueue can manage its jobs. "
            "Give it `status.kueue`, or leave out --kueue: other cases play a queue's part."
        )
    group, _, version = resource.api_version.partition("/")
    if kueue.external:
        return {"frameworks": ["batch/job"], "externalFrameworks": [f"{resource.kind}.{version}.{group}"]}
    return {"frameworks": sorted({"batch/job", f"{group}/{resource.kind.lower()}"})}


def _adapted(each: Json, configuration: Json) -> Json:
    """Its webhooks must not change what the other cases see."""
    if each["kind"] in WEBHOOKS:
        only_ours = {"namespaceSelector": {"matchLabels": {QUEUED: "true"}}}
        return each | {"webhooks": [hook | only_ours for hook in each.get("webhooks") or []]}
    if each["kind"] == "ConfigMap" and _CONFIGURATION_FILE in (each.get("data") or {}):
        return each | {"data": {_CONFIGURATION_FILE: json.dumps(configuration | _IN_A_POD)}}
    return each


class Kueue:
    def __init__(self, installation: Installation, cluster: Cluster, say: Say) -> None:
        self._cluster = cluster
        self._probing = threading.Lock()
        self._program = install_operator(installation, cluster, say)

    def start(self) -> None:
        self._program.start()
        self.await_serving(self._cluster.timeouts.startup)

    def close(self) -> None:
        self._program.close()

    def identity(self) -> str:
        return self._program.identity()

    def await_serving(self, seconds: float) -> None:
        """Until it has admitted a fresh Workload."""
        queue = Queue(self._cluster.api, _NAMESPACE)

        def admits() -> bool:
            queue.create()
            queue.add_rival()
            return WorkloadStatus.of(queue.rival()).is_admitted

        def has_ended() -> str | None:
            return next((each.detail for each in self._program.incidents()), None) or self._program.obstacle()

        with self._probing:
            try:
                wait_until(lambda: has_ended() or admits(), seconds, "Kueue to admit a Workload", self._cluster.say)
                if cause := has_ended():
                    raise SetupError(f"Kueue does not run. {cause}")
            except SetupError as error:
                raise SetupError(f"{error}\nThe end of Kueue's log:\n{tail(self._program.log_text())}") from error
            with suppress(SetupError):
                queue.remove_rival()
