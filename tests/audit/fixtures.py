"""Jobs and pods as kubectl prints them. Times are seconds after the job's creation."""

import json
from datetime import UTC, datetime, timedelta
from functools import cache

from conformance.audit.judge import audit
from conformance.audit.kinds import Kinds
from conformance.audit.kubectl_output import parse_saved
from conformance.profiles.loading import load_profile

END = 300


def at(seconds):
    return f"{datetime(2026, 5, 4, 12, tzinfo=UTC) + timedelta(seconds=seconds):%FT%TZ}"


def condition(name, seconds, status="True"):
    return {"type": name, "status": status, "reason": name, "lastTransitionTime": at(seconds)}


def template(container="tensorflow", **more):
    return {"spec": {"containers": [{"name": container, "image": "example.invalid/model"}], **more}}


def obj(api_version, kind, name, spec, status, created=0, **metadata):
    named = {"name": name, "namespace": "ml", "uid": f"uid-{name}", "creationTimestamp": at(created), **metadata}
    return {"apiVersion": api_version, "kind": kind, "metadata": named, "spec": spec, "status": status}


def tfjob(verdict="Succeeded", counts=None, *, name="mnist", restart="Never", spec=None, status=None, **metadata):
    """One parameter server and two workers. Worker 0 decides."""
    sizes = {"PS": 1, "Worker": 2}
    roles = {role: {"replicas": n, "restartPolicy": restart, "template": template()} for role, n in sizes.items()}
    told = {
        "conditions": [condition("Created", 0), condition("Running", 2)],
        "replicaStatuses": {"Worker": {"succeeded": 2}} if counts is None else counts,
        "startTime": at(1),
    }
    if verdict:
        told["conditions"][1:] = [condition("Running", END, "False"), condition(verdict, END)]
        told["completionTime"] = at(END)
    full_spec = {"tfReplicaSpecs": roles, **(spec or {})}
    return obj("kubeflow.org/v1", "TFJob", name, full_spec, {**told, **(status or {})}, **metadata)


def pod(name, labels, code=None, finished=END, *, container="tensorflow", status=None, **metadata):
    """Running, unless it has an exit code."""
    state = {"running": {}} if code is None else {"terminated": {"exitCode": code, "finishedAt": at(finished)}}
    told = {
        "phase": "Running" if code is None else "Failed" if code else "Succeeded",
        "containerStatuses": [{"name": container, "state": state, "restartCount": 0}],
    }
    return obj("v1", "Pod", name, template(container)["spec"], {**told, **(status or {})}, labels=labels, **metadata)


def tfpod(role, index, *arguments, suffix="", **options):
    labels = {"job-name": "mnist", "replica-type": role, "replica-index": str(index)}
    labels = {f"training.kubeflow.org/{key}": value for key, value in labels.items()}
    return pod(f"mnist-{role}-{index}{suffix}", labels, *arguments, **options)


def batch_job(verdict, counts, reason=None, **spec):
    """With what the API server fills in."""
    defaults = {
        "backoffLimit": 6,
        "completionMode": "NonIndexed",
        "completions": 1,
        "manualSelector": False,
        "parallelism": 1,
        "podReplacementPolicy": "TerminatingOrFailed",
        "selector": {"matchLabels": {"batch.kubernetes.io/controller-uid": "uid-pi"}},
        "suspend": False,
        "template": template("pi", restartPolicy="Never"),
    }
    times = {"startTime": at(0), **({"completionTime": at(END)} if verdict == "Complete" else {})}
    conditions = [condition(verdict, END) | {"reason": reason or verdict}] if verdict else []
    return obj("batch/v1", "Job", "pi", defaults | spec, {"conditions": conditions, **times, **counts})


def batch_pod(suffix, *arguments, **options):
    return pod(f"pi-{suffix}", {"job-name": "pi"}, *arguments, container="pi", **options)


def indexed_job(verdict, counts, interim=None, retries=0):
    """Of two indexes."""
    job = batch_job(verdict, counts, completionMode="Indexed", completions=2, parallelism=2, backoffLimit=retries)
    job["status"]["conditions"][:0] = [condition(interim, END)] if interim else []
    return job


def indexed_pod(index, *arguments, **options):
    annotations = {"batch.kubernetes.io/job-completion-index": str(index)}
    return batch_pod(f"{index}-abcde", *arguments, annotations=annotations, **options)


def failed_tfjob(message):
    job = tfjob("Failed", {"Worker": {"failed": 1}})
    job["status"]["conditions"][-1]["message"] = message
    return job


def kubectl_list(*objects):
    return {"apiVersion": "v1", "items": list(objects), "kind": "List", "metadata": {"resourceVersion": ""}}


def audit_text(text, operator=None):
    kinds = kinds_with(operator)
    return audit(parse_saved(text, "saved.yaml", kinds), kinds)


@cache
def kinds_with(operator):
    return Kinds([load_profile(operator)] if operator else [])


def judged(*objects):
    """The audit of the first job."""
    return audit_text(json.dumps(kubectl_list(*objects))).jobs[0]


def broken(*objects):
    return [finding.rule for finding in judged(*objects).findings]


def left_open(*objects):
    return {rule: gap.reason for gap in judged(*objects).not_judged for rule in gap.rules}
