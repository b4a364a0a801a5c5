"""A ReferenceJob and its pods, as one pass of the reconciler sees them."""

import copy
import time
from datetime import UTC, datetime
from typing import NamedTuple

from reference_operator.client import Json

GROUP = "reference.job-conformance.test"
API_VERSION = f"{GROUP}/v1"
KIND = "ReferenceJob"
PLURAL = "referencejobs"
JOB_NAME_LABEL = f"{GROUP}/job-name"
ROLE_LABEL = f"{GROUP}/role"
INDEX_LABEL = f"{GROUP}/index"
ATTEMPT_LABEL = f"{GROUP}/attempt"
# Keeps a pod in the API until its result is in the job's status.
FINALIZER = f"{GROUP}/uncounted"

WORKER = "Worker"
SUCCEEDED = "Succeeded"
FAILED = "Failed"
_SIGNALLED = (137, 143)


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def seconds_of(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


class Replica(NamedTuple):
    role: str
    number: int

    def __str__(self) -> str:
        return f"{self.role}-{self.number}"


class Pod:
    def __init__(self, raw: Json) -> None:
        self.raw = raw
        metadata, status = raw["metadata"], raw.get("status", {})
        labels = metadata["labels"]
        self.uid: str = metadata["uid"]
        self.path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
        self.replica = Replica(labels[ROLE_LABEL], int(labels[INDEX_LABEL]))
        self.attempt = int(labels[ATTEMPT_LABEL])
        self.owners = {owner["uid"] for owner in metadata.get("ownerReferences", [])}
        self.is_held = FINALIZER in metadata.get("finalizers", [])
        self.deleting = "deletionTimestamp" in metadata
        self.ended = status.get("phase") in (SUCCEEDED, FAILED)
        self.live = not self.ended and not self.deleting
        self.running = self.live and status.get("phase") == "Running"
        # With no grace period left, no node will report on it again.
        self.stopped = self.ended or (self.deleting and not metadata.get("deletionGracePeriodSeconds"))
        containers = {each["name"]: each for each in status.get("containerStatuses", [])}
        self._main: Json = containers.pop(raw["spec"]["containers"][0]["name"], {})
        self._ending: Json = self._main.get("state", {}).get("terminated", {})
        self.inits: list[Json] = status.get("initContainerStatuses", [])
        sidecars = {each["name"] for each in raw["spec"].get("initContainers", []) if each.get("restartPolicy")}
        self._init_steps = [each for each in self.inits if each["name"] not in sidecars]
        self.is_disrupted = any(
            (each["type"], each["status"]) == ("DisruptionTarget", "True") for each in status.get("conditions", [])
        )
        holding = {each["type"] for each in status.get("conditions", []) if each["status"] == "True"}
        self.is_unreachable = not self.ended and "ContainersReady" in holding and "Ready" not in holding
        self._sidecar_runs = any("running" in each["state"] for each in containers.values())
        self._restarts_in_place = raw["spec"].get("restartPolicy") == "OnFailure"

    @property
    def exit_code(self) -> int | None:
        """The main container's, or a failed init container's, once that will not run again."""
        code: int | None = self.init_exit_code or self._ending.get("exitCode")
        is_final = self.stopped or (self._sidecar_runs and not (code and self._restarts_in_place))
        return code if is_final else None

    @property
    def init_exit_code(self) -> int | None:
        return next(filter(None, (_exit_code(each) for each in self._init_steps)), None)

    @property
    def was_lost(self) -> bool:
        """Whether it was stopped from outside, which says nothing about its work."""
        if not self.stopped:
            return False
        signalled = self.exit_code in _SIGNALLED and not self.ran_out_of_memory
        by_others = self.is_disrupted or "reason" in self.raw["status"]
        return self.exit_code is None or by_others or (self.deleting and signalled)

    @property
    def ran_out_of_memory(self) -> bool:
        return self._ending.get("reason") == "OOMKilled"

    @property
    def crashes(self) -> int:
        """Failures that the node retries inside the pod."""
        return sum(map(self.crashes_of, [self._main, *self._init_steps]))

    @property
    def crash_code(self) -> int | None:
        """The exit code of the latest of those failures."""
        for container in filter(self.crashes_of, [self._main, *self._init_steps]):
            return _exit_code(container) or _exit_code(container, "lastState")
        return None

    @property
    def init_crashes(self) -> int:
        return sum(map(self.crashes_of, self._init_steps))

    def crashes_of(self, container: Json) -> int:
        backing_off = container.get("state", {}).get("waiting", {}).get("reason") == "CrashLoopBackOff"
        is_down = self._restarts_in_place and self.live and (backing_off or _exit_code(container))
        return int(container.get("restartCount", 0)) + bool(is_down)


def _exit_code(container: Json, state: str = "state") -> int | None:
    code: int | None = container.get(state, {}).get("terminated", {}).get("exitCode")
    return code


class Job:
    def __init__(self, raw: Json, pods: list[Pod], *, is_new_to_process: bool) -> None:
        self.raw = raw
        self.pods = pods
        self.is_new_to_process = is_new_to_process
        self.is_first_pass = "status" not in raw
        self.now = time.time()
        self.name: str = raw["metadata"]["name"]
        self.namespace: str = raw["metadata"]["namespace"]
        self.uid: str = raw["metadata"]["uid"]
        self.generation: int = raw["metadata"]["generation"]
        self.path = job_path(self.namespace, self.name)
        self.spec: Json = raw.get("spec", {})
        self.roles: Json = self.spec.get("roles", {})
        self.replicas = [Replica(role, n) for role, spec in self.roles.items() for n in range(spec["replicas"])]
        self.workers = [replica for replica in self.replicas if replica.role.partition("-")[0] == WORKER]
        self.exit_handlers = [replica for replica in self.replicas if self.roles[replica.role].get("exitHandler")]
        self.status: Json = copy.deepcopy(raw.get("status", {}))  # as it will be written
        self._pods = {(pod.replica, pod.attempt): pod for pod in pods}

    @property
    def suspended(self) -> bool:
        return bool(self.spec.get("suspend"))

    @property
    def decision(self) -> Json | None:
        """The outcome, from when it is certain. It is announced once the pods have stopped."""
        return self.status.get("decision")

    @property
    def ending(self) -> Json | None:
        """The failure that becomes the decision once the exit handlers have run."""
        return self.status.get("ending")

    @property
    def finished(self) -> bool:
        return any(self.holds(outcome) for outcome in (SUCCEEDED, FAILED))

    def holds(self, condition: str) -> bool:
        return any(c["type"] == condition and c["status"] == "True" for c in self.status.get("conditions", []))

    def entry(self, replica: Replica) -> Json:
        """The replica's line in the ledger, which outlives its pods."""
        blank = {"role": replica.role, "attempt": 0, "failures": 0, "crashes": 0}
        entry: Json = self.status.setdefault("ledger", {}).setdefault(str(replica), blank)
        return entry

    def result(self, replica: Replica) -> str | None:
        return self.entry(replica).get("result")

    def dependencies(self, replica: Replica) -> list[tuple[Replica, str]]:
        """The replicas that it waits for, and what for."""
        awaited = {each["role"]: each["until"] for each in self.roles.get(replica.role, {}).get("dependsOn", [])}
        return [(Replica(role, n), until) for role, until in awaited.items() for n in range(self._size(role))]

    def has_reached(self, replica: Replica, until: str) -> bool:
        pod = self.pod(replica)
        return self.result(replica) == SUCCEEDED or (until == "Running" and pod is not None and pod.running)

    def may_start(self, replica: Replica) -> bool:
        if replica in self.exit_handlers:
            return self.only_exit_handlers_are_left()
        return not self.ending and all(self.has_reached(*each) for each in self.dependencies(replica))

    def only_exit_handlers_are_left(self) -> bool:
        if self.ending:
            return all(pod.stopped for pod in self.pods if pod.replica not in self.exit_handlers)
        return all(self.result(each) == SUCCEEDED for each in self.workers if each not in self.exit_handlers)

    def _size(self, role: str) -> int:
        return int(self.roles.get(role, {}).get("replicas", 0))

    def pod(self, replica: Replica) -> Pod | None:
        """The pod of the replica's present attempt."""
        return self._pods.get((replica, self.entry(replica)["attempt"]))


def job_path(namespace: str, name: str) -> str:
    return f"/apis/{API_VERSION}/namespaces/{namespace}/{PLURAL}/{name}"
