"""A job's and a pod's status in the suite's own words."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, Protocol

from conformance.model.base import Json
from conformance.model.shape import ReplicaId

Outcome = Literal["succeeded", "failed"]
State = Literal["created", "running", "restarting", "suspended", "succeeded", "failed"]
Counter = Literal["active", "succeeded", "failed"]
# What a profile may or may not have an expression for.
Readable = Literal[
    State,
    "active-count",
    "succeeded-count",
    "failed-count",
    "start-time",
    "completion-time",
    "column",
    "succeeded-event",
    "failed-event",
]

OUTCOMES: tuple[Outcome, ...] = ("succeeded", "failed")
INIT_CONTAINER = "job-conformance-init"  # the suite's own; an operator may add others
# A kubelet lists containers by name, so this comes before the main one, whatever an operator calls that.
SIDECAR = "auxiliary"
PORT_VARIABLE = "WORKLOAD_PORT"  # each of the suite's containers has it


def parse_time(text: object) -> datetime | None:
    try:
        time = datetime.fromisoformat(text) if isinstance(text, str) else None
    except ValueError:
        return None
    return time.replace(tzinfo=UTC) if time and time.tzinfo is None else time


@dataclass(frozen=True)
class Condition:
    type: str
    status: str
    reason: str = ""
    message: str = ""
    changed: datetime | None = None
    state: State | None = None  # what the profile says that this type means
    observed_generation: int | None = field(default=None, compare=False)

    @property
    def holds(self) -> bool:
        return self.status == "True"

    @property
    def blames_a_quota(self) -> bool:
        """In the API server's own words, which no healthy job has."""
        return "exceeded quota" in self.message


@dataclass(frozen=True)
class Counts:
    active: int = 0
    succeeded: int = 0
    failed: int = 0

    def of(self, counter: Counter) -> int:
        return int(getattr(self, counter))

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.active + other.active, self.succeeded + other.succeeded, self.failed + other.failed)


@dataclass(frozen=True)
class QueueReadings:
    active: bool = False
    finished: bool = False
    pods_ready: bool = False
    suspended: bool = False  # in its spec


@dataclass(frozen=True)
class Conventional:
    """Fields that mean the same in every job API that has them, so a profile needs no key for them."""

    generation: int | None = None
    observed_generation: int | None = None
    imminent: frozenset[Outcome] = frozenset()  # announced ahead of the verdict
    # By role, from beside its active count.
    ready: dict[str, int] = field(default_factory=dict)
    terminating: dict[str, int] = field(default_factory=dict)
    indexes: dict[tuple[str, Outcome], list[range]] = field(default_factory=dict)


@dataclass(frozen=True)
class JobStatus:
    # A set, or a job that says both Succeeded and Failed would look like one of them.
    states: frozenset[State] = frozenset()
    conditions: tuple[Condition, ...] = ()
    counts: dict[str, Counts] = field(default_factory=dict)
    of_replicas: dict[ReplicaId, Counts] = field(default_factory=dict)  # where each has a role of its own
    created: datetime | None = None
    started: datetime | None = None
    completed: datetime | None = None
    # The verdicts in a field that repeats the conditions; None if the profile names no such field.
    field_outcomes: frozenset[Outcome] | None = None
    phase: str | None = field(default=None, compare=False)  # only to be shown
    queue: QueueReadings = field(default=QueueReadings(), compare=False)
    conventional: Conventional = field(default=Conventional(), compare=False)
    unreadable: str | None = None  # why `counts` is not what the job says

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for outcome in OUTCOMES if outcome in self.states]

    @property
    def failed_conditions(self) -> list[Condition]:
        return [each for each in self.conditions if each.state == "failed" and each.holds]

    def count(self, role: str, counter: Counter) -> int:
        return self.counts.get(role, Counts()).of(counter)


@dataclass(frozen=True)
class PodStatus:
    phase: str
    node: str | None
    deleting: bool
    running: bool  # the main container, like the three fields below
    restarts: int
    exit_code: int | None
    finished: datetime | None
    waiting: str | None = None  # the main container's reason
    init_running: bool = False
    init_restarts: int = 0
    is_between_restarts: bool = False  # the kubelet will start a container again
    ready: bool = False
    is_unschedulable: bool = False
    has_deadline: bool = False
    finalizers: tuple[str, ...] = ()

    @property
    def ended(self) -> bool:
        return self.phase in ("Succeeded", "Failed")

    @classmethod
    def of(cls, pod: Json) -> "PodStatus":
        spec, status = pod.get("spec") or {}, pod.get("status") or {}
        main = _named(_main_container(spec).get("name"), status.get("containerStatuses"))
        init = _named(INIT_CONTAINER, status.get("initContainerStatuses"))
        state = main.get("state") or {}
        terminated = state.get("terminated") or {}
        return cls(
            phase=status.get("phase") or "Pending",
            node=spec.get("nodeName"),
            deleting=bool(pod["metadata"].get("deletionTimestamp")),
            running="running" in state,
            restarts=main.get("restartCount", 0),
            exit_code=terminated.get("exitCode"),
            finished=parse_time(terminated.get("finishedAt")),
            waiting=(state.get("waiting") or {}).get("reason"),
            init_running="running" in (init.get("state") or {}),
            init_restarts=init.get("restartCount", 0),
            is_between_restarts=spec.get("restartPolicy") == "OnFailure" and any(map(_has_failed, (main, init))),
            finalizers=tuple(pod["metadata"].get("finalizers") or ()),
            is_unschedulable=any(c.get("reason") == "Unschedulable" for c in status.get("conditions") or []),
            has_deadline="activeDeadlineSeconds" in spec,
            ready=any((c.get("type"), c.get("status")) == ("Ready", "True") for c in status.get("conditions") or []),
        )


def _main_container(spec: Json) -> Json:
    """An operator may put a container of its own ahead of the suite's."""
    containers = [each for each in spec.get("containers") or [] if each.get("name") != SIDECAR]
    ours = (each for each in containers if any(entry.get("name") == PORT_VARIABLE for entry in each.get("env") or []))
    return next(ours, containers[0] if containers else {})


def _has_failed(container: Json) -> bool:
    state = container.get("state") or {}
    last = state.get("terminated") or ("waiting" in state and (container.get("lastState") or {}).get("terminated"))
    return bool(last and last.get("exitCode"))


def _named(name: str | None, containers: list[Json] | None) -> Json:
    return next((each for each in containers or [] if each.get("name") == name), {})


class Reader(Protocol):
    """Turns one operator's raw objects into the types above."""

    def status(self, job: Json) -> JobStatus: ...

    def replica(self, pod: Json) -> ReplicaId | None: ...

    def job_name(self, pod: Json) -> str | None: ...

    def is_refusal(self, event: Json) -> bool: ...

    def event_outcome(self, event: Json) -> Outcome | None: ...

    def printed_state(self, columns: Json) -> tuple[str, Outcome | None] | None:
        """The state that `kubectl get` shows and the verdict that it means; None without such a column."""

    def reads(self, what: Readable) -> bool: ...
