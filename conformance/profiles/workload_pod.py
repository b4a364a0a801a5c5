"""The pod template that every job gets. It is admitted under the `restricted` Pod Security level."""

from dataclasses import dataclass

from conformance.model.base import Json
from conformance.model.history import HOLDING_SCHEDULER, JOB_LABEL
from conformance.model.shape import JobOptions

MAIN_PORT = 8080
SIDECAR_PORT = 8081
PORT_VARIABLE = "WORKLOAD_PORT"
MEMORY_LIMIT_MIB = 96
_SLOW_SHUTDOWN_SECONDS = 600


@dataclass(frozen=True)
class Placement:
    """What a cluster needs a workload pod to say."""

    image: str = "job-conformance/workload:local"


def workload_pod(job: int, container: str, options: JobOptions, placement: Placement) -> Json:
    containers = [_container(container, MAIN_PORT, placement)]
    if options.memory_limit:
        containers[0]["resources"] = {"limits": {"memory": f"{MEMORY_LIMIT_MIB}Mi"}}
    if options.sidecar:
        containers.append(_container("sidecar", SIDECAR_PORT, placement))
    spec: Json = {
        "containers": [] if options.without_containers else containers,
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": _SLOW_SHUTDOWN_SECONDS if options.slow_shutdown else 5,
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
    }
    if options.held:
        spec["schedulerName"] = HOLDING_SCHEDULER
    return {"metadata": {"labels": {JOB_LABEL: str(job)}}, "spec": spec}


def _container(name: str, port: int, placement: Placement) -> Json:
    return {
        "name": name,
        "image": placement.image,
        "imagePullPolicy": "IfNotPresent",
        # Spelt out, because some operators give a container without a command their own.
        "command": ["python3", "-I", "-S", "/workload.py"],
        "env": [{"name": PORT_VARIABLE, "value": str(port)}],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
