"""The pods that a job's own program creates, as its profile describes them."""

import re

from conformance.model.base import Json
from conformance.model.shape import ReplicaId
from conformance.profiles.profile import Profile
from conformance.profiles.templates import TemplateMistake, fill

_LONGEST_STEM = 40


def created_pod(profile: Profile, job: Json, creator: Json, replica: ReplicaId) -> Json:
    described, where = profile.document.workload.creates[replica.role], ["workload", "creates", replica.role]
    template = profile.reader.templates[replica.role].read(job)
    if not isinstance(template, dict) or "spec" not in template:
        raise TemplateMistake([*where, "template"], "reads no pod template from the job. Correct the expression.")
    name, given = job["metadata"]["name"], template.get("metadata") or {}
    added = fill(described.labels, {**profile.variables, "name": name, "index": replica.number}, [*where, "labels"])
    copied = {
        key: text for key, text in creator["metadata"].get("labels", {}).items() if key in described.copied_labels
    }
    owner = job if described.owner == "job" else {**creator, "apiVersion": "v1", "kind": "Pod"}
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {"controller": True}
    metadata = {
        "generateName": re.sub(r"[^a-z0-9]", "-", f"{name[:_LONGEST_STEM]} {replica} "),
        "labels": {**given.get("labels", {}), **copied, **{key: str(value) for key, value in added.items()}},
        "annotations": given.get("annotations", {}),
        "ownerReferences": [reference | {key: owner["metadata"].get(key) for key in ("name", "uid")}],
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}
