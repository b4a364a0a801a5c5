"""One run of a task driver: as a process of this machine, or in a pod."""

import json
from contextlib import suppress
from typing import Protocol

from conformance.harness.job_client import JobClient
from conformance.host.workspace import Workspace
from conformance.kube.client import PODS, ApiError
from conformance.model.ledger import WorkPlan
from conformance.model.shape import JobOptions
from conformance.model.status import PodStatus
from conformance.profiles.workload_pod import workload_pod
from conformance.tasks.layer import TaskLayer

LEDGER_LIMIT_BYTES = 1_000_000


class DriverRun(Protocol):
    def exit_status(self) -> int | None:
        """Negative for a signal; None while it runs."""

    def ledger(self) -> bytes:
        """All that it has written so far, up to just beyond the limit."""

    def log_text(self) -> str: ...

    def close(self) -> None: ...


def start_driver(layer: TaskLayer, plan: WorkPlan, job_client: JobClient) -> DriverRun:
    text = json.dumps(plan.model_dump(by_alias=True, exclude={"type", "seconds"}))
    return _InPod(layer, text, job_client) if layer.image else _OnHost(layer, text)


class _OnHost:
    def __init__(self, layer: TaskLayer, plan: str) -> None:
        # Its guardian ends the driver's whole process group, even if this process is killed.
        self._workspace = Workspace()
        self._ledger = self._workspace.path / "ledger.jsonl"
        self._ledger.touch()
        variables = {"TASK_PLAN": plan, "TASK_LEDGER": str(self._ledger), "HOME": str(self._workspace.folder("home"))}
        self._process = self._workspace.spawn("task driver", layer.host_command(variables), foreign=True)

    def exit_status(self) -> int | None:
        return self._process.exit_status()

    def ledger(self) -> bytes:
        with suppress(FileNotFoundError), self._ledger.open("rb") as file:
            return file.read(LEDGER_LIMIT_BYTES + 1)
        return b""

    def log_text(self) -> str:
        return self._process.log_text()

    def close(self) -> None:
        self._workspace.close()


class _InPod:
    """Its log holds the ledger, in the lines that start with a brace."""

    def __init__(self, layer: TaskLayer, plan: str, job_client: JobClient) -> None:
        self._api = job_client.api
        spec = workload_pod(0, "driver", JobOptions(), job_client.access.placement)["spec"]
        env = [{"name": "TASK_PLAN", "value": plan}, {"name": "TASK_LEDGER", "value": "/dev/stdout"}]
        spec["containers"][0] |= {"image": layer.image, "command": layer.command, "env": env}
        self._pod = job_client.api.create(
            PODS.path(job_client.new_namespace()), {"metadata": {"name": "driver"}, "spec": spec}
        )

    def exit_status(self) -> int | None:
        return self._status().exit_code

    def ledger(self) -> bytes:
        return b"".join(line for line in self._log().splitlines(keepends=True) if line.startswith(b"{"))

    def log_text(self) -> str:
        return self._log().decode(errors="replace") or f"Its pod is {self._status().phase}."

    def close(self) -> None:
        self._api.delete(PODS.path_of(self._pod), gracePeriodSeconds=1)

    def _status(self) -> PodStatus:
        return PodStatus.of(self._api.get(PODS.path_of(self._pod)))

    def _log(self) -> bytes:
        status = self._status()
        if not status.running and status.exit_code is None:  # a kubelet that has not heard of the pod would answer 404
            return b""
        try:
            query = {"limitBytes": str(2 * LEDGER_LIMIT_BYTES)}
            return self._api.open("GET", PODS.path_of(self._pod, "log"), query=query).data
        except ApiError as error:
            if error.status != 400:  # the container could not be started
                raise
            return b""
