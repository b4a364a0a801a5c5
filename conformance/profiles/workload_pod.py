"""The pod template that every job gets. It is admitted under the `restricted` Pod Security level.

Only its own containers are hardened. A setting of the pod would also bind those that an operator injects.
"""

from dataclasses import dataclass, field

from conformance.model.base import Json
from conformance.model.history import HOLDING_SCHEDULER, JOB_LABEL
from conformance.model.shape import JobOptions

DEFAULT_PORT = 8080
PORT_VARIABLE = "WORKLOAD_PORT"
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


def workload_pod(job: int, container: str, options: JobOptions, placement: Placement) -> Json:
    containers = [_container(container, placement.port, placement)]
    if options.memory_limit:
        containers[0]["resources"] = {"limits": {"memory": f"{MEMORY_LIMIT_MIB}Mi"}}
    if options.sidecar:
        containers.append(_container("sidecar", placement.sidecar_port, placement))
    spec: Json = {
        "containers": [] if options.without_containers else containers,
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": _SLOW_SHUTDOWN_SECONDS if options.slow_shutdown else 5,
    }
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
    return {"metadata": {"labels": {JOB_LABEL: str(job)}}, "spec": spec}


def _mount_program(spec: Json) -> None:
    spec["volumes"] = [{"name": PROGRAM_MAP, "configMap": {"name": PROGRAM_MAP}}]
    for container in spec["containers"]:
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
