"""Reads a job and its pods."""

from reference_operator.client import Client, Json
from reference_operator.objects import JOB_NAME_LABEL, Pod, job_path


class Observer:
    poll_seconds: float | None = None  # for what no watch shows

    def __init__(self, client: Client) -> None:
        self.client = client

    def pods(self, namespace: str, name: str) -> list[Pod]:
        """Also those of an earlier job with this name."""
        path = f"/api/v1/namespaces/{namespace}/pods?labelSelector={JOB_NAME_LABEL}%3D{name}"
        return [self.pod(raw) for raw in self.client.call("GET", path)["items"]]

    def pod(self, raw: Json) -> Pod:
        return Pod(raw)

    def job(self, namespace: str, name: str) -> Json | None:
        job = self.client.call_unless_gone("GET", job_path(namespace, name))
        return None if job is None or "deletionTimestamp" in job["metadata"] else job

    def belongs(self, pod: Pod, job: Json) -> bool:
        return job["metadata"]["uid"] in pod.owners
