"""The roles of a run inside the cluster: those of rbac.yaml, cut down to the operators and options at hand."""

import json
from collections.abc import Iterator
from functools import cache

from conformance.assets import MANIFESTS
from conformance.clusters.existing.options import parse_cluster_options
from conformance.model.base import Json
from conformance.model.history import Submission
from conformance.model.settings import Settings
from conformance.model.shape import JobShape
from conformance.operators.sources import Release, read_manifests
from conformance.profiles.job_shapes import arrange
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.profile import Profile
from conformance.profiles.workload_pod import Placement

NAME = "job-conformance-platform"  # of the namespace, the account, the roles and the Job
_RBAC = "rbac.authorization.k8s.io"
_JOB_VERBS = ["create", "get", "list", "watch", "patch", "delete"]
_CLUSTER = ""


def roles_for(runs: list[Settings]) -> list[Json]:
    """With their bindings: one for the cluster, and one for each namespace that needs more."""
    rules: dict[str, dict[str, Json]] = {}
    for namespace, rule in [
        (NAME, _rule("", "configmaps", ["create", "list"])),
        *(e for run in runs for e in _rules(run)),
    ]:
        rules.setdefault(namespace, {})[json.dumps(rule)] = rule
    return [each for namespace in sorted(rules) for each in _role(namespace, list(rules[namespace].values()))]


def _rules(run: Settings) -> Iterator[tuple[str, Json]]:
    profile, options = load_profile(run.operator), parse_cluster_options(run)
    deployment = options.deployment or profile.document.install.deployment
    has_proxy = bool(deployment and run.proxy == "on")
    everywhere = [
        *(rule for rule in _shipped("") if rule["apiGroups"] == [""]),
        *_of_jobs(profile),
        *_shipped("-created-pods") * bool(profile.document.workload.creates),
        *_shipped("-copy-secrets") * bool(options.pull_secrets),
        *_shipped("-proxy") * has_proxy,
    ]
    yield from ((_CLUSTER, rule) for rule in everywhere)
    for secret in options.pull_secrets:
        yield secret.namespace, _rule("", "secrets", ["get"]) | {"resourceNames": [secret.name]}
    if deployment:
        for rule in [*_shipped("-disrupt" if run.allow_disruption else "-observe"), *_shipped("-reroute") * has_proxy]:
            only_its_own = {"resourceNames": [deployment.name]} if "apps" in rule["apiGroups"] else {}
            yield deployment.namespace, rule | only_its_own


def _of_jobs(profile: Profile) -> Iterator[Json]:
    """And of their children, which a case deletes."""
    document = profile.document
    yield _rule(_group(document.resource.api_version), document.resource.plural, _JOB_VERBS)
    if document.job.child_jobs:
        yield _rule("batch", "jobs", ["list", "watch", "delete"])
    for child in (each for claim in document.features.values() for each in claim.children):
        plural, _, group = child.partition(".")
        yield _rule(group, plural, ["list", "delete"])
    for other in (load_profile(each.name) for each in document.install.prerequisites if each.name in shipped_names()):
        yield _rule(_group(other.document.resource.api_version), other.document.resource.plural, ["list", "delete"])
    shape = JobShape(roles=arrange(profile.contract, workers=1, support=False, others="required"))
    job = Submission(job=0, namespace="any", name="any", shape=shape)
    for companion in profile.render(job, Placement(image="any")).companions:
        yield _rule(_group(companion["apiVersion"]), f"{companion['kind'].lower()}s", ["create", "get", "patch"])
        yield from companion.get("rules", [])  # nobody may grant what they lack


@cache
def _shipped(suffix: str) -> list[Json]:
    objects = read_manifests("rbac.yaml", MANIFESTS, Release(NAME, NAME))
    name = f"job-conformance{suffix}"
    return next(
        list(each["rules"]) for each in objects if (each["kind"], each["metadata"]["name"]) == ("ClusterRole", name)
    )


def _group(api_version: str) -> str:
    return api_version.rpartition("/")[0]


def _rule(group: str, plural: str, verbs: list[str]) -> Json:
    return {"apiGroups": [group], "resources": [plural], "verbs": verbs}


def _role(namespace: str, rules: list[Json]) -> list[Json]:
    kind = "Role" if namespace else "ClusterRole"
    head = {"apiVersion": f"{_RBAC}/v1", "metadata": {"name": NAME} | ({"namespace": namespace} if namespace else {})}
    binding = {
        "roleRef": {"apiGroup": _RBAC, "kind": kind, "name": NAME},
        "subjects": [{"kind": "ServiceAccount", "name": NAME, "namespace": NAME}],
    }
    return [head | {"kind": kind, "rules": rules}, head | {"kind": f"{kind}Binding"} | binding]
