"""Ask the API server, before the first case, for what no case can do without."""

from collections.abc import Iterator, Sequence

from conformance.assets import MANIFESTS
from conformance.errors import SetupError
from conformance.kube.client import EVENTS, NAMESPACES, PODS, SERVICE_ACCOUNTS, Api, Kind

Need = tuple[Kind, Sequence[str]]  # and verbs

_REVIEWS = Kind("authorization.k8s.io/v1", "selfsubjectaccessreviews")
_WATCH = ("list", "watch")
NAMESPACE_NEEDS: list[Need] = [(NAMESPACES, ("create", "list", "patch", "delete"))]


def case_needs(job_kind: Kind) -> list[Need]:
    return [
        (job_kind, ("create", "delete", *_WATCH)),
        (PODS, _WATCH),
        (Kind("v1", "pods/proxy"), ("create",)),
        (EVENTS, _WATCH),
        (SERVICE_ACCOUNTS, ("create",)),
    ]


def require(api: Api, needs: Sequence[Need], namespace: str = "", name: str = "", *, purpose: str = "A run") -> None:
    if lacking := list(_denied(api, needs, namespace, name)):
        raise SetupError(
            f"{purpose} needs permissions that this context's user lacks: {'; '.join(lacking)}. "
            f"{MANIFESTS / 'rbac.yaml'} has the roles to ask for."
        )


def _denied(api: Api, needs: Sequence[Need], namespace: str, name: str) -> Iterator[str]:
    for kind, verbs in needs:
        resource, _, subresource = kind.plural.partition("/")
        group = kind.api_version.rpartition("/")[0]
        about = {"group": group, "resource": resource, "subresource": subresource, "namespace": namespace, "name": name}
        if denied := [verb for verb in verbs if not _is_allowed(api, {**about, "verb": verb})]:
            yield f"{', '.join(denied)} {kind.plural}" + (f" ({group})" if group else "")


def _is_allowed(api: Api, attributes: dict[str, str]) -> bool:
    return bool(api.create(_REVIEWS.path(), {"spec": {"resourceAttributes": attributes}})["status"]["allowed"])
