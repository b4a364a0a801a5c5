"""Makes the cluster match the ledger. Every action here is safe to repeat."""

import copy

from reference_operator.client import ApiError, Client, Json
from reference_operator.objects import (
    API_VERSION,
    ATTEMPT_LABEL,
    FINALIZER,
    INDEX_LABEL,
    JOB_NAME_LABEL,
    KIND,
    ROLE_LABEL,
    SUCCEEDED,
    Job,
    Pod,
    Replica,
    seconds_of,
    stamp,
)


def release(client: Client, pod: Pod) -> None:
    if pod.is_held:
        others = [name for name in pod.raw["metadata"]["finalizers"] if name != FINALIZER]
        client.call_unless_gone("PATCH", pod.path, {"metadata": {"uid": pod.uid, "finalizers": others}})


class Executor:
    def __init__(self, job: Job, client: Client) -> None:
        self.job = job
        self.client = client

    def tend_pods(self) -> None:
        for pod in self.job.pods:
            if self.is_counted(pod):
                release(self.client, pod)
            if not pod.deleting and self.is_unwanted(pod):
                self.client.call_unless_gone("DELETE", pod.path, {"preconditions": {"uid": pod.uid}})

    def is_counted(self, pod: Pod) -> bool:
        return bool(self.job.decision or self.job.result(pod.replica) or self.job.pod(pod.replica) is not pod)

    def is_unwanted(self, pod: Pod) -> bool:
        if self.job.decision:
            is_cancelled = self.job.spec.get("shutdown") and pod.live and self.job.pod(pod.replica) is not pod
            return bool(is_cancelled) or self.is_cleaned_up(pod)
        return pod.live and self.job.pod(pod.replica) is not pod

    def is_cleaned_up(self, pod: Pod) -> bool:
        policy = self.job.spec["cleanupPolicy"]
        return bool(policy == "All" or (policy == "Running" and pod.live))

    def starts_pods(self) -> bool:
        return not self.job.decision and not self.job.suspended

    def needs_pod(self, replica: Replica) -> bool:
        return not self.job.result(replica) and self.job.pod(replica) is None and self.may_start(replica)

    def may_start(self, replica: Replica) -> bool:
        return self.job.may_start(replica)

    def room(self) -> int | None:
        most = self.job.spec.get("parallelism")
        return None if most is None else max(most - sum(pod.live for pod in self.job.pods), 0)

    def start_pods(self) -> str | None:
        """Why the API server refused a pod, if it did."""
        for replica in list(filter(self.needs_pod, self.job.replicas if self.starts_pods() else []))[: self.room()]:
            try:
                self.provide_service()
                self.create(self.new_pod(replica))
            except ApiError as error:
                if error.status in (403, 422):
                    return error.message
                raise
        return None

    def provide_service(self) -> None:
        path = f"/api/v1/namespaces/{self.job.namespace}/services"
        if self.job.spec.get("service") and not self.client.call_unless_gone("GET", f"{path}/{self.job.name}"):
            metadata = {"name": self.job.name, "ownerReferences": [{**self._reference(), "controller": True}]}
            spec = {"clusterIP": "None", "selector": {JOB_NAME_LABEL: self.job.name}}
            self.client.call("POST", path, {"metadata": metadata, "spec": spec})

    def create(self, pod: Json) -> None:
        self.client.call("POST", f"/api/v1/namespaces/{self.job.namespace}/pods", pod)

    def new_pod(self, replica: Replica) -> Json:
        job, attempt = self.job, self.job.entry(replica)["attempt"]
        role = job.roles[replica.role]
        pod: Json = copy.deepcopy(role["template"])
        pod["spec"]["restartPolicy"] = "OnFailure" if role["restartPolicy"] == "OnFailure" else "Never"
        metadata = pod.setdefault("metadata", {})
        labels = {JOB_NAME_LABEL: job.name, ROLE_LABEL: replica.role, INDEX_LABEL: str(replica.number)}
        metadata |= {
            # The same name on every try, so that a second creation conflicts with the first.
            "name": f"{job.name}-{str(replica).lower()}-{attempt}",
            "labels": {**metadata.get("labels", {}), **labels, ATTEMPT_LABEL: str(attempt)},
            "finalizers": [FINALIZER],
            "ownerReferences": [{**self._reference(), "controller": True}],
        }
        return pod

    def seconds_to_expiry(self) -> float | None:
        ttl, completed = self.job.spec.get("ttlSeconds"), self.job.status.get("completionTime")
        return None if ttl is None or completed is None else float(seconds_of(completed) + ttl - self.job.now)

    def expire(self) -> None:
        options = {"preconditions": {"uid": self.job.uid}, "propagationPolicy": "Background"}
        self.client.call_unless_gone("DELETE", self.job.path, options)

    def announce_verdict(self, decision: Json) -> None:
        level = "Normal" if decision["outcome"] == SUCCEEDED else "Warning"
        self.announce(level, f"Job{decision['outcome']}", decision["message"])

    def announce_block(self, refusal: str) -> None:
        self.announce("Warning", "PodsRefused", refusal)

    def announce(self, level: str, reason: str, message: str) -> None:
        event = {
            "metadata": {"generateName": f"{self.job.name}-"},
            "involvedObject": {**self._reference(), "namespace": self.job.namespace},
            "type": level,
            "reason": reason,
            "message": message,
            "lastTimestamp": stamp(self.job.now),
            "source": {"component": "reference-operator"},
        }
        self.client.call("POST", f"/api/v1/namespaces/{self.job.namespace}/events", event)

    def _reference(self) -> Json:
        return {"apiVersion": API_VERSION, "kind": KIND, "name": self.job.name, "uid": self.job.uid}
