"""Write a first profile, with a comment at each guess."""

import re
import textwrap
from collections.abc import Iterator

import yaml

from conformance.authoring.container_template import containers_in, derive_from_containers
from conformance.authoring.job_api import JobApi
from conformance.authoring.job_template import JobTemplate, derive_from_pods
from conformance.authoring.sample_settings import pod_templates
from conformance.authoring.status_guess import guess_status, guess_steps
from conformance.model.base import Json
from conformance.model.features import PROMISES, Feature
from conformance.model.text import listing
from conformance.session.doctor import vocabulary
from conformance.session.doctor.paths import Place, at, is_single, jmespath_to, nest

# A feature, the names of the field that asks for it, and that field's value.
_FEATURE_FIELDS = [
    (Feature.RETRY_LIMIT, vocabulary.RETRY_LIMIT.pattern, "{{ retryLimit }}"),
    (Feature.DEADLINE, vocabulary.DEADLINE.pattern, "{{ deadline }}"),
    (Feature.TTL, vocabulary.TTL.pattern, "{{ ttl }}"),
    (Feature.SUSPEND, "suspend", "{{ suspend }}"),
    (Feature.CLEANUP_NONE, r"clean\w*Policy", "None"),
    (Feature.CLEANUP_RUNNING, r"clean\w*Policy", "Running"),
    (Feature.CLEANUP_ALL, r"clean\w*Policy", "All"),
]
_ADDED_CONTAINERS = (
    "CHECK whether your operator adds a container that reports a step's result. On kind the real one runs, and\n"
    "`job.companions` can give it its rights. For the embedded cluster, describe it under `workload.addedContainers`.\n"
    "The shipped profile argo-workflow does both."
)
_POD = ("spec", "template", "spec")
_NEED_NO_FIELD = (Feature.PENDING_PODS, Feature.POD_LOSS, Feature.QUOTA, Feature.NAME_REUSE)


def draft_profile(api: JobApi, manifests: str) -> str:
    """`manifests` is the path of the CRD, as the profile must spell it."""
    template, spec = _derive_template(api), api.crd["spec"]
    resource = {"apiVersion": api.sample["apiVersion"], "kind": api.sample["kind"], "plural": spec["names"]["plural"]}
    labels = {"job": "job-name", "role": "replica-type", "index": "replica-index"}
    pods = {key: jmespath_to(["metadata", "labels", f"{spec['group']}/{name}"]) for key, name in labels.items()}
    if not template.has_child_jobs:
        pods["job"] = "metadata.ownerReferences[0].name"
    if len(template.roles) == 1:
        pods["role"] = f"'{next(iter(template.roles))}'"
    if template.is_one_child_job:
        pods["job"] = 'metadata.labels."job-name"'
        pods["index"] = 'metadata.annotations."batch.kubernetes.io/job-completion-index"'
    status = guess_status(api, list(template.roles))
    if not pod_templates(api.sample.get("spec")):
        del status["counts"]  # a step has no replicas
        pods = {"job": pods["job"]} | ({} if template.steps else {"role": pods["role"], "index": "`0`"})
        status |= {"ownRoles": own} if (own := guess_steps(api, template.steps)) else {}
    sections = [
        _section(
            "A draft. `job-conformance doctor --operator FILE` tries its expressions on real jobs, and suggests\n"
            "better ones. What is marked CHECK only you can know: a wrong promise accuses your operator falsely.",
            {"title": resource["kind"], "resource": resource},
        ),
        _section(
            "CHECK, guessed from the names. A role does `work` if its exit is the job's result, and `support` if it\n"
            "only serves others. Add `min: 1` if no job can do without it, and `fatal: false` if the job outlives its\n"
            "failure. Keep `usual` where a typical job has the role. The last work role is the one that cases scale.",
            {"roles": template.roles},
        ),
        _section(
            "CHECK against your documentation, and name it as `source`. Without `success`, all work must succeed.\n"
            "`success: [{roles: [Master]}, {roles: [Worker], replicas: first}]`: the master, or else worker 0.\n"
            "`failure: after-all-end`: a failure waits for the other replicas.\n"
            "`successWaitsForSupport: true`: success waits for support roles to exit.\n"
            "`reactionTime: 60`: it polls. `runningMeans: deployed`: it says Running before a pod does.\n"
            "These ask more, so add each that holds: `retryRestarts: replica`, `afterVerdict: frozen`,\n"
            "`onDeletion: keeps-status`, `orderedConditions: true`.",
            {"contract": _contract(template)},
        ),
        _section(
            "The sample, with retries off and the suite's workload in place of its pods. `role` is filled in for each\n"
            "role, and the results go into `manifest` as `rolesByName` or `roleList`." + _left_out(template),
            {"job": template.job},
        ),
        _comment(_ADDED_CONTAINERS) if template.steps else "",
        _comment("What your operator promises beyond the core. Each line that you uncomment adds cases.\nfeatures:")
        + "".join(_feature_lines(api, template)),
        _section("JMESPath, from a pod. A CRD does not name its pods' labels, so these are guesses.", {"pods": pods}),
        _section(
            "JMESPath, from a job. Where the CRD and the sample show nothing, these are the usual fields. Delete one\n"
            "only if your API has no such thing: what you leave out is not checked.",
            {"status": status},
        ),
        _section(
            "`--set binary=PATH` runs `process` on the embedded cluster: add the flags that your program needs.\n"
            "Without a webhook's `port` and `certDir`, tell it to use {{ webhookPort }} and {{ certDir }}.\n"
            "`opensPorts` gives it a network of its own; drop that once it listens on 127.0.0.1 only. For kind, point\n"
            "`manifests` at the whole installation, and give `deployment: {namespace: NAMESPACE, name: NAME}`.",
            {"install": _install(api, manifests)},
        ),
    ]
    return "\n".join(filter(None, sections))


def _derive_template(api: JobApi) -> JobTemplate:
    body = {key: value for key, value in api.sample.items() if key not in ("apiVersion", "kind", "metadata", "status")}
    body["metadata"] = {"annotations": at(api.sample, ["metadata", "annotations"]) or {}}
    pods = pod_templates(body)
    return derive_from_pods(api, body, pods) if pods else derive_from_containers(api, body)


def _contract(template: JobTemplate) -> Json:
    contract: Json = {"source": "guessed by `job-conformance init` from a sample job"}
    if template.deciders:
        contract["success"] = [{"roles": [name]} for name in template.deciders]
    if template.steps:  # as workflow engines do
        contract |= {"failure": "after-all-end", "runningMeans": "deployed"}
    if template.has_child_jobs and not template.is_one_child_job:
        contract["countUnit"] = "child"
    return contract


def _left_out(template: JobTemplate) -> str:
    """The contract is that of a job that chooses nothing."""
    heading = "\nLeft out, since they choose how a job ends. To test such a job, describe it under `policies`."
    return "\n  ".join([heading, *map(jmespath_to, template.policies)]) if template.policies else ""


def _feature_lines(api: JobApi, template: JobTemplate) -> Iterator[str]:
    scalars = [place for place, schema in api.fields.items() if schema.get("type") not in ("object", "array")]
    fields = [place for place in scalars if place[:1] == ("spec",) and is_single(place)]
    claims: dict[Feature, Json] = {}
    doubtful: list[Place] = []
    for feature, names, value in _FEATURE_FIELDS:
        named = [place for place in fields if re.fullmatch(names, str(place[-1]), re.IGNORECASE)]
        if place := min((each for each in named if _is_the_jobs_own(each, api)), key=len, default=None):
            claims[feature] = {"source": f"the CRD's {jmespath_to(place)}", "manifest": nest(place, value)}
        else:
            doubtful += named
    if place := template.order_field:
        claims[Feature.DEPENDENCIES] = {"source": f"the CRD's {place[-1]}", "role": nest(place, "{{ dependsOn }}")}
    for feature, claim in claims.items():
        yield _comment(f"  {feature}: {_dump(claim, flow=True)}")
    for feature in _NEED_NO_FIELD:
        yield _comment(f"  {feature}: {{source: WHERE}}  # {PROMISES[feature]}")
    if doubtful:
        names = listing(dict.fromkeys(map(jmespath_to, doubtful)), most=6)
        yield _comment(
            f"Not taken for the job's own, since they seem to be about a part of it or its schedule: {names}"
        )


def _is_the_jobs_own(place: Place, api: JobApi) -> bool:
    """Each step to it holds all the job's pods, or is named as the job's settings are."""
    pods = pod_templates(api.sample) or containers_in({"spec": api.sample.get("spec")})
    return all(
        vocabulary.JOB_SETTINGS.fullmatch(str(step)) or all(pod[:depth] == place[:depth] for pod in pods)
        for depth, step in enumerate(place[:-1], 1)
    )


def _install(api: JobApi, manifests: str) -> Json:
    install: Json = {"manifests": manifests, "process": {"command": ["{{ binary }}"], "opensPorts": True}}
    kinds = [each["kind"] for each in api.manifests]
    if any(kind.endswith("WebhookConfiguration") for kind in kinds):
        install["process"]["webhook"] = _webhook(api)
    if kinds.count("Deployment") == 1:
        metadata = api.manifests[kinds.index("Deployment")]["metadata"]
        install["deployment"] = {"namespace": at(metadata, ["namespace"]) or "default", "name": metadata["name"]}
        if env := _environment(api.manifests[kinds.index("Deployment")], install["deployment"]["namespace"]):
            install["process"]["env"] = env
    return install


def _webhook(api: JobApi) -> Json:
    """Where the Deployment has its certificates and its port, since many programs cannot be told otherwise."""
    webhook: Json = {}
    for pod in (at(each, _POD) for each in api.manifests if each["kind"] == "Deployment"):
        secrets = {each.get("name"): at(each, ["secret", "secretName"]) for each in at(pod, ["volumes"]) or []}
        given = {each["metadata"].get("name") for each in api.manifests if each["kind"] == "Secret"}
        for mount in at(pod, ["containers", 0, "volumeMounts"]) or []:
            if secrets.get(mount.get("name")) and str(mount.get("mountPath")).startswith("/tmp/"):
                webhook["certDir"] = mount["mountPath"].rstrip("/")
                # An empty Secret among the manifests is one that the program fills.
                webhook |= {"secret": secrets[mount["name"]]} if secrets[mount["name"]] in given else {}
        for port in at(pod, ["containers", 0, "ports"]) or []:
            webhook |= {"port": port.get("containerPort")} if "webhook" in str(port.get("name")) else {}
    return webhook


def _environment(deployment: Json, namespace: str) -> Json:
    """A process has no service account from which to learn its namespace."""
    variables = at(deployment, [*_POD, "containers", 0, "env"]) or []
    told = [
        each["name"] for each in variables if at(each, ["valueFrom", "fieldRef", "fieldPath"]) == "metadata.namespace"
    ]
    return dict.fromkeys(told, namespace)


def _section(comment: str, keys: Json) -> str:
    return _comment(comment) + _dump(keys, flow=False) + "\n"


def _comment(text: str) -> str:
    return textwrap.indent(text, "# ") + "\n"


class _Dumper(yaml.SafeDumper):
    """One line for each thing that a user may have to change."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        plain = text.isprintable() and not text.startswith(("{", "'"))
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=None if plain else '"')

    def represent_items(self, items: list[object]) -> yaml.SequenceNode:
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)

    def represent_keys(self, keys: Json) -> yaml.MappingNode:
        return self.represent_mapping("tag:yaml.org,2002:map", keys, flow_style=True if "does" in keys else None)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_items)
_Dumper.add_representer(dict, _Dumper.represent_keys)


def _dump(value: Json, *, flow: bool) -> str:
    return yaml.dump(value, Dumper=_Dumper, default_flow_style=flow, sort_keys=False, width=1_000_000).rstrip()
