"""The pod template that every job gets. It is admitted under the `restricted` Pod Security level.

Only its own containers are hardened. A setting of the pod would also bind those that an operator injects.
"""

import json
import re
from dataclasses import dataclass, field

from conformance.model.base import Json
from conformance.model.history import HOLDING_SCHEDULER, JOB_LABEL, SUBMITTER_LABEL
from conformance.model.shape import Hindrance, JobOptions
from conformance.model.status import INIT_CONTAINER, PORT_VARIABLE, SIDECAR
from conformance.profiles.workload_schema import WorkApi

DEFAULT_PORT = 8080
GRACEFUL_VARIABLE = "WORKLOAD_GRACEFUL"
API_VARIABLE = "WORKLOAD_API"
ABSENT = "job-conformance-absent"  # as an image's tag, a Secret's name, and a node's label
TOO_MANY_CPUS = "100k"
MEMORY_LIMIT_MIB = 96
PROGRAM_FILE = "workload.py"
PROGRAM_MAP = "job-conformance-workload"
_SLOW_SHUTDOWN_SECONDS = 600
_NOBODY = 65532


@dataclass(frozen=True)
class Placement:
    """What a cluster needs a workload pod to say."""

    image: str = "job-conformance/workload:local"
    mounts_program: bool = False  # the image is a stock Python, and the program comes from a ConfigMap
    pull_secrets: tuple[str, ...] = ()
    node_selector: dict[str, str] = field(default_factory=dict)
    tolerations: tuple[Json, ...] = ()
    port: int = DEFAULT_PORT  # of the main container

    @property
    def sidecar_port(self) -> int:
        return self.port + 1


def workload_pod(
    job: int, container: str, options: JobOptions, placement: Placement, api: WorkApi | None = None
) -> Json:
    main, labels = _container(container, placement.port, placement), {**(options.labels or {}), JOB_LABEL: str(job)}
    if api:
        main["env"].append({"name": API_VARIABLE, "value": json.dumps(api.to_json())})
        main["ports"] = [{"name": api.port_name, "containerPort": api.port}]
    if options.memory_limit:
        main["resources"] = {"limits": {"memory": f"{MEMORY_LIMIT_MIB}Mi"}}
    if options.graceful:
        main["env"].append({"name": GRACEFUL_VARIABLE, "value": "1"})
    second = _container(SIDECAR, placement.sidecar_port, placement)
    containers = [main, second] if options.sidecar else [main]
    spec: Json = {
        "containers": [] if options.without_containers else containers,
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": _SLOW_SHUTDOWN_SECONDS if options.slow_shutdown else 5,
    }
    if options.init_container:
        spec["initContainers"] = [second | {"name": INIT_CONTAINER}]
    elif options.native_sidecar:
        spec["initContainers"] = [second | {"restartPolicy": "Always"}]
    if options.held:
        spec["schedulerName"] = HOLDING_SCHEDULER
    if placement.mounts_program:
        _mount_program(spec)
    placing = {
        "imagePullSecrets": [{"name": name} for name in placement.pull_secrets],
        "nodeSelector": dict(placement.node_selector),
        "tolerations": list(placement.tolerations),
    }
    spec |= {key: value for key, value in placing.items() if value}
    if options.hindrance:
        _hinder(spec, options.hindrance, job)
    return {"metadata": {"labels": labels}, "spec": spec}


def submitter_pod(job: int, placement: Placement) -> Json:
    pod = workload_pod(job, "submitter", JobOptions(), placement)
    return pod | {"metadata": {"labels": {SUBMITTER_LABEL: str(job)}}}


def has_native_sidecar(pod: Json) -> bool:
    inits = pod["spec"].get("initContainers") or []
    return any(each["name"] == SIDECAR and each.get("restartPolicy") == "Always" for each in inits)


def apart_from(labels: dict[str, str]) -> Json:
    """An affinity that lets a pod run only while no pod with these labels does, however many nodes there are."""
    term = {"labelSelector": {"matchLabels": labels}, "topologyKey": "kubernetes.io/os"}
    return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}


def _hinder(spec: Json, hindrance: Hindrance, job: int) -> None:
    main = spec["containers"][0]
    match hindrance:
        case "missing-image":
            # From the workload's own repository, which the cluster's policies allow.
            main["image"] = re.sub(r"(:[\w.-]+)?(@.*)?$", f":{ABSENT}", main["image"], count=1)
        case "missing-secret":
            main["env"].append({"name": "ABSENT", "valueFrom": {"secretKeyRef": {"name": ABSENT, "key": "absent"}}})
        case "wrong-node":
            spec["nodeSelector"] = {**spec.get("nodeSelector", {}), ABSENT: "true"}
        case "no-room":
            main["resources"] = {"requests": {"cpu": TOO_MANY_CPUS}}
        case "room-for-one":
            main["resources"] = {"requests": {"cpu": "1m"}}  # Volcano holds only pods with requests to their gang
            spec["affinity"] = apart_from({JOB_LABEL: str(job)})


def _mount_program(spec: Json) -> None:
    spec["volumes"] = [{"name": PROGRAM_MAP, "configMap": {"name": PROGRAM_MAP}}]
    for container in [*spec["containers"], *spec.get("initContainers", [])]:
        container["securityContext"]["runAsUser"] = _NOBODY  # a stock image's own user is root
        container["volumeMounts"] = [{"name": PROGRAM_MAP, "mountPath": f"/{PROGRAM_FILE}", "subPath": PROGRAM_FILE}]


def _container(name: str, port: int, placement: Placement) -> Json:
    return {
        "name": name,
        "image": placement.image,
        "imagePullPolicy": "IfNotPresent",
        # Spelt out, because some operators give a container without a command their own.
        "command": ["python3", "-I", "-S", f"/{PROGRAM_FILE}"],
        "env": [{"name": PORT_VARIABLE, "value": str(port)}],
        "securityContext": {
            "runAsNonRoot": True,
            "seccompProfile": {"type": "RuntimeDefault"},
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
        },
    }
