"""The style `http`: the Worker's pod hosts the work, and an HTTP API in it says how that is doing."""

import copy
import json
from contextlib import suppress
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from reference_operator.accountant import Accountant
from reference_operator.client import ApiError, Json
from reference_operator.executor import Executor
from reference_operator.objects import JOB_NAME_LABEL, ROLE_LABEL, WORKER, Pod
from reference_operator.observer import Observer

ABSENT = "absent"
_PORT = 8700
_SECONDS_TO_ANSWER = 2
_CODES = {"done": 0, "broken": 1, "cancelled": 143}


class Host(Pod):
    def __init__(self, raw: Json) -> None:
        super().__init__(raw)
        self.service = f"api-{min(self.owners)}"
        self.submitter = f"submitter-{self.uid}"
        self.work = self.ask(f"/work/{self.uid}") if self.running else None  # None: no answer

    @property
    def exit_code(self) -> int | None:
        return _CODES.get(self.work or "")

    @property
    def was_lost(self) -> bool:
        return self.stopped

    def ask(self, path: str, body: Json | None = None) -> str | None:
        url = f"http://{self.service}.{self.raw['metadata']['namespace']}.svc:{_PORT}{path}"
        try:
            with urlopen(
                Request(url, json.dumps(body).encode() if body else None), timeout=_SECONDS_TO_ANSWER
            ) as reply:
                return str(json.load(reply)["state"])
        except HTTPError as error:
            return ABSENT if error.code == 404 else None
        except (OSError, HTTPException, ValueError):
            return None


class AsksTheHost(Observer):
    poll_seconds = 0.8

    def pod(self, raw: Json) -> Pod:
        pod = Pod(raw)
        return Host(raw) if pod.replica.role == WORKER and pod.owners else pod  # an orphan hosts no job's work


class KnowsNoExitCode(Accountant):
    def cause(self, name: str) -> str:
        """The API says only that the work failed."""
        has_failed = name.startswith(WORKER) and "exitCode" in self.job.status["ledger"][name]
        return f"The work of {name} failed." if has_failed else super().cause(name)


class SubmitsTheWork(Executor):
    def tend_pods(self) -> None:
        super().tend_pods()
        for pod in self.job.pods:
            if isinstance(pod, Host) and pod.live and self.starts_pods() and self.job.pod(pod.replica) is pod:
                self.tend_host(pod)

    def tend_host(self, host: Host) -> None:
        if host.work is None:
            spec = {"selector": {JOB_NAME_LABEL: self.job.name, ROLE_LABEL: WORKER}, "ports": [{"port": _PORT}]}
            metadata = {"name": host.service, "ownerReferences": host.raw["metadata"]["ownerReferences"]}
            self._ensure("services", {"metadata": metadata, "spec": spec})
        elif host.work == ABSENT and "submitter" in self.job.spec:
            self._ensure("pods", self._submitter_of(host))
        elif host.work == ABSENT:
            host.ask("/work", {"id": host.uid})

    def _submitter_of(self, host: Host) -> Json:
        pod: Json = copy.deepcopy(self.job.spec["submitter"])
        owner = {"apiVersion": "v1", "kind": "Pod", "name": host.raw["metadata"]["name"], "uid": host.uid}
        pod["metadata"] |= {"name": host.submitter, "annotations": {"work-id": host.uid}, "ownerReferences": [owner]}
        return pod

    def _ensure(self, plural: str, body: Json) -> None:
        with suppress(ApiError):  # it exists, or the next look tries again
            self.client.call("POST", f"/api/v1/namespaces/{self.job.namespace}/{plural}", body)
