"""What runs a platform's operators from inside its cluster: a Job, or a Sonobuoy plugin that starts that Job."""

from dataclasses import replace

from conformance.clusters.existing.marker import POD_VARIABLE
from conformance.clusters.existing.options import parse_cluster_options
from conformance.model.base import Json
from conformance.model.settings import Settings
from conformance.platforms.bundle import JUNIT
from conformance.platforms.discovery import PlatformSettings
from conformance.platforms.rights import NAME, roles_for
from conformance.reports.command import arguments_for

JOB_VARIABLE = "JOB_CONFORMANCE_JOB"  # its uid
_SECONDS_TO_END = 300  # a run that is told to end first brings its operator back
_SECONDS_ON_A_LOST_NODE = 30  # until then no other pod can do that
_RESTRICTED = {
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "runAsNonRoot": True,
    "seccompProfile": {"type": "RuntimeDefault"},
}


def with_image(settings: PlatformSettings, image: str) -> PlatformSettings:
    """The suite's image has python3, so it can run the workload too."""
    shared = settings.shared
    return (
        settings
        if shared.workload_image or shared.base_image
        else replace(settings, shared=replace(shared, base_image=image))
    )


def images_for(settings: PlatformSettings, image: str) -> list[str]:
    return list(dict.fromkeys([image, parse_cluster_options(settings.shared).placement.image]))


def job_manifests(settings: PlatformSettings, runs: list[Settings], image: str) -> list[Json]:
    options = parse_cluster_options(settings.shared)
    deployments = {run.operator: run.deployment for run in runs if run.deployment}
    resolved = replace(settings, operators=tuple(run.operator for run in runs), deployments=deployments)
    fields = {"POD_NAME": "metadata.name", JOB_VARIABLE: "metadata.labels['controller-uid']"}
    container = _container(image, ["pod", *_arguments(resolved)]) | {
        "env": [
            *({"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}} for name, path in fields.items()),
            {"name": POD_VARIABLE, "value": f"{NAME}/$(POD_NAME)"},
        ],
        "resources": {"requests": {"cpu": "250m", "memory": "512Mi"}},
        "securityContext": _RESTRICTED | {"readOnlyRootFilesystem": True},
        "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}],
    }
    lost_node = {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": _SECONDS_ON_A_LOST_NODE}
    pod = {
        "serviceAccountName": NAME,
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": _SECONDS_TO_END,
        "imagePullSecrets": [{"name": each.name} for each in options.pull_secrets if each.namespace == NAME],
        "nodeSelector": dict(options.placement.node_selector),
        "tolerations": [
            *options.placement.tolerations,
            *({"key": f"node.kubernetes.io/{state}"} | lost_node for state in ("not-ready", "unreachable")),
        ],
        "containers": [container],
        "volumes": [{"name": "tmp", "emptyDir": {}}],
    }
    metadata = {"name": NAME, "namespace": NAME}
    template = {"spec": {key: value for key, value in pod.items() if value}}
    return [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAME, "labels": options.namespace_labels}},
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata},
        *roles_for(runs),
        {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"template": template}},
    ]


def sonobuoy_plugin(settings: PlatformSettings, image: str) -> Json:
    return {
        "sonobuoy-config": {
            "driver": "Job",
            "plugin-name": "job-conformance",
            "result-format": "junit",
            "result-files": [JUNIT],
        },
        "spec": _container(image, ["sonobuoy", f"--image={image}", *_arguments(settings)]) | {"name": "plugin"},
    }


def _container(image: str, arguments: list[str]) -> Json:
    # The kubelet would put a variable's value in the place of $(NAME).
    return {
        "name": "suite",
        "image": image,
        "args": [each.replace("$", "$$") for each in arguments],
        "securityContext": _RESTRICTED,
    }


def _arguments(settings: PlatformSettings) -> list[str]:
    return [
        *(f"--operator={name}" for name in settings.operators),
        *(f"--deployment={name}={value}" for name, value in settings.deployments.items()),
        *(f"--operator-version={name}={value}" for name, value in settings.versions.items()),
        *arguments_for(replace(settings.shared, operator="", cluster="auto", context=None)),
        *([] if settings.at_once is None else [f"--cases-at-once={settings.at_once}"]),
    ]
