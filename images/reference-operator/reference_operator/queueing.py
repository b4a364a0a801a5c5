"""Kueue does not know this kind, so for a job that names a queue the operator makes the Workload and obeys it."""

import copy

from reference_operator.client import Client, Json
from reference_operator.objects import API_VERSION, KIND, Job, stamp

QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
POLL_SECONDS = 0.2  # a watch would need Kueue's CRDs in every cluster
_API = "kueue.x-k8s.io/v1beta2"


def holds(workload: Json, condition: str) -> bool:
    return any(
        (c["type"], c["status"]) == (condition, "True") for c in workload.get("status", {}).get("conditions", [])
    )


class QueueLink:
    def __init__(self, job: Job, client: Client) -> None:
        self.job = job
        self.client = client
        self._workloads = f"/apis/{_API}/namespaces/{job.namespace}/workloads"

    def follow(self) -> bool:
        """Whether there is more to follow."""
        job = self.job
        if QUEUE_LABEL not in job.raw["metadata"].get("labels", {}):
            return False
        path = f"{self._workloads}/{job.name}"
        workload = self.client.call_unless_gone("GET", path) or self.client.call("POST", self._workloads, self._new())
        if holds(workload, "Finished"):
            return False
        stored = copy.deepcopy(workload)
        if job.finished:
            self.finish(workload)
        elif holds(workload, "Evicted"):
            self.give_way(workload)
        elif holds(workload, "Admitted") and job.suspended:
            self.start(workload)
        elif holds(workload, "Admitted") and self.pods_are_ready():
            self._set(workload, "PodsReady", True, "Started")
        if workload != stored:
            self.client.call("PUT", f"{path}/status", workload)
        return True

    def finish(self, workload: Json) -> None:
        self._set(workload, "Finished", True, self.job.status["phase"])

    def pods_are_ready(self) -> bool:
        return bool(self.job.status.get("podsReady"))

    def is_active(self) -> bool:
        return any(counts["active"] for counts in self.job.status.get("replicaStatuses", {}).values())

    def give_way(self, workload: Json) -> None:
        if not self.job.suspended:
            self.client.call("PATCH", self.job.path, {"spec": {"suspend": True}})
        elif holds(workload, "QuotaReserved") and not self.is_active():
            del workload["status"]["admission"]
            self._set(workload, "Requeued", True, "Preempted")
            for name, reason in (("QuotaReserved", "Pending"), ("Admitted", "NoReservation"), ("PodsReady", "Evicted")):
                self._set(workload, name, False, reason)

    def start(self, workload: Json) -> None:
        name = workload["status"]["admission"]["podSetAssignments"][0]["flavors"]["pods"]
        flavor = self.client.call("GET", f"/apis/{_API}/resourceflavors/{name}")["spec"]
        placed = {"template": {"spec": {"nodeSelector": flavor["nodeLabels"], "tolerations": flavor["tolerations"]}}}
        spec = {"suspend": False, "roles": dict.fromkeys(self.job.roles, placed)}
        self.client.call("PATCH", self.job.path, {"spec": spec})

    def pod_sets(self) -> list[Json]:
        return [
            {"name": name.lower(), "count": role["replicas"], "template": role["template"]}
            for name, role in self.job.roles.items()
        ]

    def _new(self) -> Json:
        job = self.job
        owner = {"apiVersion": API_VERSION, "kind": KIND, "name": job.name, "uid": job.uid, "controller": True}
        return {
            "apiVersion": _API,
            "kind": "Workload",
            "metadata": {"name": job.name, "ownerReferences": [owner]},
            "spec": {"queueName": job.raw["metadata"]["labels"][QUEUE_LABEL], "podSets": self.pod_sets()},
        }

    def _set(self, workload: Json, name: str, is_true: bool, reason: str) -> None:
        if holds(workload, name) != is_true:
            conditions = workload.setdefault("status", {}).setdefault("conditions", [])
            new = {"type": name, "status": str(is_true), "reason": reason, "message": ""}
            conditions[:] = [each for each in conditions if each["type"] != name]
            conditions.append(new | {"lastTransitionTime": stamp(self.job.now)})
