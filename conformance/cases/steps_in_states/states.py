"""The states in which a step can find a job, and how each is brought about.

A state is about the job's last worker. Each lasts until the scenario ends it, however quick the operator is.
"""

from dataclasses import dataclass, field
from typing import Literal

from conformance.expected.state import Stage
from conformance.expected.units import UnitState
from conformance.model.base import Json
from conformance.model.case import Requirement
from conformance.model.features import Feature
from conformance.model.scenario import LAST_WORKER

FIRST_WORKER = "worker 0"
# Retryable under every restart policy, and not what a pod ends with that is deleted.
RETRYABLE_CODE = 130

Pod = Literal["absent", "unscheduled", "initializing", "running", "terminating", "ended"]


@dataclass(frozen=True)
class State:
    summary: str  # it completes "A job ..."
    steps: list[Json]
    stage: Stage | None  # the job's. None: starting or running, as the job has other replicas or not
    unit: UnitState  # the last worker's
    pod: Pod
    first_worker_runs: bool = False
    is_unseen: bool = False  # the operator is down
    job: Json = field(default_factory=dict)
    failure: Literal["fatal", "retryable"] | None = None  # what its steps need of the restart policy
    needs: tuple[Feature, ...] = ()
    applies: tuple[Requirement, ...] = ()


def _last(do: str, **keys: object) -> Json:
    return {"do": do, "replica": LAST_WORKER, **keys}


_DENY, _STOP, _VERDICT = {"do": "deny-pods"}, {"do": "stop-operator"}, {"do": "await-verdict"}
_OBSERVE = {"do": "observe"}  # the operator has tried to create the pod, unless it backs off
_FIRST_FAILS = {"do": "exit", "replica": FIRST_WORKER, "code": 1, "now": True}
_OUTLIVES = (Requirement.SECOND_WORKER, Requirement.FAILS_AT_ONCE)

STATES = {
    "due": State(
        "whose pods a quota denies", [_DENY, {"do": "submit"}, _OBSERVE], Stage.STARTING, UnitState.DUE, "absent"
    ),
    "unscheduled": State(
        "whose last worker waits for a node",
        [_last("start-others")],
        None,
        UnitState.STARTING,
        "unscheduled",
        first_worker_runs=True,
        job={"held": True},
    ),
    "initializing": State(
        "whose last worker is in its init container",
        [_last("start-others")],
        None,
        UnitState.STARTING,
        "initializing",
        first_worker_runs=True,
        job={"container": "init"},
    ),
    "running": State("whose replicas all run", [], Stage.RUNNING, UnitState.RUNNING, "running", first_worker_runs=True),
    "backing-off": State(
        "whose last worker has failed, and cannot yet have a new pod,",
        [_DENY, _last("exit", code=RETRYABLE_CODE), _OBSERVE],
        None,
        UnitState.BACKING_OFF,
        "ended",
        first_worker_runs=True,
        failure="retryable",
    ),
    "backing-off-unseen": State(
        "whose last worker has failed, and is to be retried once the operator is back,",
        [_STOP, _last("exit", code=RETRYABLE_CODE)],
        None,
        UnitState.BACKING_OFF,
        "ended",
        first_worker_runs=True,
        is_unseen=True,
        failure="retryable",
    ),
    "terminating": State(
        "whose last worker's pod is deleted, and ignores SIGTERM,",
        [_DENY, _last("ignore-sigterm"), _last("delete-pod", now=True)],
        None,
        UnitState.STOPPING,
        "terminating",
        first_worker_runs=True,
        failure="retryable",  # or the loss might end the job at once
    ),
    "partly-done": State(
        "whose last worker has succeeded",
        [_last("exit")],
        Stage.PARTLY_DONE,
        UnitState.SUCCEEDED,
        "ended",
        first_worker_runs=True,
        applies=(Requirement.LAST_WORKER_IS_SPARE,),
    ),
    "suspending": State(
        "that is suspended, and has a pod that ignores SIGTERM,",
        [_last("ignore-sigterm"), {"do": "suspend", "now": True}],
        Stage.SUSPENDED,
        UnitState.STOPPING,
        "terminating",
    ),
    "suspended": State("that ran and is suspended", [{"do": "suspend"}], Stage.SUSPENDED, UnitState.BLOCKED, "absent"),
    "succeeding-unseen": State(
        "whose work has succeeded while the operator is down",
        [_STOP, {"do": "finish-work", "now": True}],
        Stage.DECIDED,
        UnitState.SUCCEEDED,
        "ended",
        is_unseen=True,
    ),
    "failing-unseen": State(
        "whose last worker has failed for good while the operator is down",
        [_STOP, _last("exit", code=1)],
        Stage.DECIDED,
        UnitState.FAILED,
        "ended",
        first_worker_runs=True,
        is_unseen=True,
        failure="fatal",
    ),
    "failing": State(
        "whose failure waits for a pod that ignores SIGTERM",
        [_last("ignore-sigterm"), _FIRST_FAILS],
        Stage.DECIDED,
        UnitState.STOPPING,
        "terminating",
        failure="fatal",
        needs=(Feature.VERDICT_AFTER_TERMINATION,),
        applies=_OUTLIVES,
    ),
    "succeeded": State(
        "that has succeeded", [{"do": "finish-work"}, _VERDICT], Stage.FINISHED, UnitState.SUCCEEDED, "ended"
    ),
    "failed": State(
        "that has failed", [_last("exit", code=1), _VERDICT], Stage.FINISHED, UnitState.FAILED, "ended", failure="fatal"
    ),
    "outlived": State(
        "that has failed, and whose last worker runs on,",
        [_FIRST_FAILS, _VERDICT],
        Stage.FINISHED,
        UnitState.RUNNING,
        "running",
        job={"cleanup": "none"},
        failure="fatal",
        applies=_OUTLIVES,
    ),
    "deleted": State(
        "that is deleted, and has a pod that ignores SIGTERM,",
        [_last("ignore-sigterm"), {"do": "delete-job", "now": True}],
        Stage.DELETED,
        UnitState.STOPPING,
        "terminating",
    ),
}
