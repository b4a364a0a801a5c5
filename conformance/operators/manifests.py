"""Put an operator's manifests into a cluster."""

from functools import partial

from tenacity import Retrying, retry_if_exception_message, stop_after_delay, wait_fixed

from conformance.kube.client import CRDS, Api
from conformance.kube.waiting import wait_until
from conformance.model.base import Json
from conformance.profiles.schema import GeneratedCrd, Resource

CRD = "CustomResourceDefinition"
WEBHOOKS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
_FIRST = ("Namespace", CRD)
_LONG_AGO = "2020-01-01T00:00:00Z"


def generated_crd(resource: Resource, options: GeneratedCrd) -> Json:
    group, _, version = resource.api_version.partition("/")
    served = {
        "name": version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
        "subresources": {"status": {}} if options.status_subresource else {},
    }
    return {
        "apiVersion": CRDS.api_version,
        "kind": CRD,
        "metadata": {"name": f"{resource.plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": resource.kind, "plural": resource.plural},
            "versions": [served],
        },
    }


def namespace_named(name: str) -> Json:
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def definitions(objects: list[Json]) -> list[Json]:
    """What must exist before anything else can."""
    return [each for each in objects if each["kind"] in _FIRST]


def apply_all(api: Api, objects: list[Json], seconds: float, namespace: str = "default") -> list[Json]:
    """`namespace` takes the objects that name none. Returns all but the definitions, as they were stored."""
    first = definitions(objects)
    for each in first:
        api.apply(each)
    for name in (each["metadata"]["name"] for each in first if each["kind"] == CRD):
        wait_until(partial(_is_established, api, name), seconds, f"the CRD {name} to be established")
        _backdate(api, name)
    # A prerequisite's webhook is ready a moment before the API server trusts it. These manifests' own come last.
    patiently = Retrying(
        retry=retry_if_exception_message(match=r"(?s).*failed calling webhook"),
        stop=stop_after_delay(api.timeout),
        wait=wait_fixed(0.5),
        reraise=True,
    )
    rest = sorted((each for each in objects if each["kind"] not in _FIRST), key=lambda each: each["kind"] in WEBHOOKS)
    return [patiently(api.apply, each, namespace) for each in rest]


def _is_established(api: Api, name: str) -> bool:
    conditions = api.get(CRDS.path(name=name)).get("status", {}).get("conditions") or []
    return any(each["type"] == "Established" and each["status"] == "True" for each in conditions)


def _backdate(api: Api, name: str) -> None:
    """While a CRD is new, an API server holds each creation for 2 s so that its peers catch up. Ours has none."""
    crd = api.get(CRDS.path(name=name))
    conditions = [
        {**each, "lastTransitionTime": _LONG_AGO} if each["type"] == "Established" else each
        for each in crd["status"]["conditions"]
    ]
    api.patch(CRDS.path(name=name, subresource="status"), {"status": {"conditions": conditions}})
