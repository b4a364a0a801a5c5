"""Point a Deployment's main container at the fault proxy, and back.

The changes are applied under a field manager of their own, so applying nothing under it undoes exactly them.
"""

from dataclasses import dataclass

from conformance.errors import NotApplicable
from conformance.kube.client import APPLY_PATCH, DEPLOYMENTS, Api, ApiError
from conformance.model.base import Json

_NAME = "job-conformance-proxy"
_AUTHORITIES = "job-conformance/proxy-ca"
# Where Kubernetes' clients look. A container that mounts its own volume here gets no other.
_ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount"


@dataclass(frozen=True)
class Route:
    container: str
    host: str
    port: int
    authorities: str  # PEM


def reroute(api: Api, namespace: str, name: str, route: Route | None) -> None:
    body: Json = {"apiVersion": DEPLOYMENTS.api_version, "kind": "Deployment", "metadata": {"name": name}}
    if route:
        body["spec"] = {"template": _template(route)}
    try:
        path, headers = DEPLOYMENTS.path(namespace, name), {"Content-Type": APPLY_PATCH}
        api.open("PATCH", path, body, query={"fieldManager": _NAME}, headers=headers)
    except ApiError as error:
        if route and error.status == 409:
            raise NotApplicable(
                f"The operator's Deployment chooses its own way to the API server, which the fault proxy would have "
                f"to replace: {error.message}"
            ) from error
        raise


def _template(route: Route) -> Json:
    fields = {"ca.crt": f"metadata.annotations['{_AUTHORITIES}']", "namespace": "metadata.namespace"}
    files = [{"path": path, "fieldRef": {"fieldPath": field}} for path, field in fields.items()]
    sources = [{"serviceAccountToken": {"path": "token"}}, {"downwardAPI": {"items": files}}]
    env = {"KUBERNETES_SERVICE_HOST": route.host, "KUBERNETES_SERVICE_PORT": str(route.port)}
    container = {
        "name": route.container,
        "env": [{"name": name, "value": value} for name, value in env.items()],
        "volumeMounts": [{"name": _NAME, "mountPath": _ACCOUNT_FOLDER, "readOnly": True}],
    }
    return {
        "metadata": {"annotations": {_AUTHORITIES: route.authorities}},
        "spec": {"containers": [container], "volumes": [{"name": _NAME, "projected": {"sources": sources}}]},
    }
