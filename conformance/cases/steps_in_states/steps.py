"""What a user or a cluster can do to a job or its pods, and in which states it cannot."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from conformance.cases.steps_in_states.states import FIRST_WORKER, RETRYABLE_CODE, Pod, State
from conformance.expected.state import Stage
from conformance.expected.units import UnitState
from conformance.model.base import Json
from conformance.model.case import Requirement
from conformance.model.features import Feature
from conformance.model.scenario import LAST_WORKER

Impossible = str  # the reason


@dataclass(frozen=True)
class StepRow:
    summary: str
    in_state: Callable[[State], Json | Impossible]
    failure: Literal["fatal", "retryable"] | None = None
    job: Json = field(default_factory=dict)
    needs: tuple[Feature, ...] = ()
    applies: tuple[Requirement, ...] = ()


_WHY_NOT: dict[Pod, Impossible] = {
    "absent": "The replica has no pod.",
    "unscheduled": "The pod has no node, and runs nothing.",
    "initializing": "The main container has not started.",
    "running": "The pod has not ended.",
    "terminating": "The pod is being deleted already.",
    "ended": "The pod has ended.",
}
_GONE = "The job is gone."


def _of_last_worker(by_pod: Mapping[Pod, Json | Impossible]) -> Callable[[State], Json | Impossible]:
    def in_state(state: State) -> Json | Impossible:
        step = by_pod.get(state.pod, _WHY_NOT[state.pod])
        return step if isinstance(step, str) else {**step, "replica": LAST_WORKER}

    return in_state


def _exit(code: int) -> Callable[[State], Json | Impossible]:
    of_init: dict[Pod, Json] = {"initializing": {"do": "fail-init", "now": True}} if code else {}
    running, terminating = {"do": "exit", "code": code, "now": True}, {"do": "obey-sigterm", "code": code}
    return _of_last_worker({"running": running, "terminating": terminating, **of_init})


def _loss(do: str, *pods: Pod, **keys: object) -> Callable[[State], Json | Impossible]:
    return _of_last_worker({pod: {"do": do, "now": True, **keys} for pod in pods})


def _node_loss(state: State) -> Json | Impossible:
    if state.pod == "unscheduled":
        return {"do": "lose-node", "replica": LAST_WORKER}
    return _WHY_NOT["absent"] if state.pod == "absent" else "The suite cannot lose a node that really has a pod."


def _collection(state: State) -> Json | Impossible:
    if state.unit is UnitState.BACKING_OFF and not state.is_unseen:
        return "An operator that has seen the failure may have removed the pod itself."
    return _of_last_worker({"ended": {"do": "collect-pod"}})(state)


def _of_first_worker(do: str, **keys: object) -> Callable[[State], Json | Impossible]:
    step = {"do": do, "replica": FIRST_WORKER, "now": True, **keys}
    return lambda state: step if state.first_worker_runs else "No other worker runs."


def _of_job(do: str, **keys: object) -> Callable[[State], Json | Impossible]:
    def in_state(state: State) -> Json | Impossible:
        if state.stage is Stage.DELETED:
            return _GONE
        if do in ("suspend", "resume") and (state.stage is Stage.SUSPENDED) == (do == "suspend"):
            return "The job is suspended already." if do == "suspend" else "The job is not suspended."
        return {"do": do, "now": True, **keys}

    return in_state


def _deadline(state: State) -> Json | Impossible:
    if state.stage is Stage.SUSPENDED:
        return "A suspended job's time does not count."
    return _GONE if state.stage is Stage.DELETED else {"do": "await-timers"}


def _restart(state: State) -> Json | Impossible:
    return "The operator is down." if state.is_unseen else {"do": "restart-operator"}


_TWO = (Requirement.SECOND_WORKER,)

STEPS = {
    "succeeds": StepRow("The last worker exits with 0.", _exit(0)),
    "fails": StepRow("The last worker fails for good.", _exit(1), "fatal"),
    "crashes": StepRow("The last worker fails, and may be retried.", _exit(RETRYABLE_CODE), "retryable"),
    "pod-deleted": StepRow("Its pod is deleted.", _loss("delete-pod", "unscheduled", "initializing", "running")),
    "force-deleted": StepRow(
        "Its pod is deleted by force.", _loss("delete-pod", "initializing", "running", "terminating", force=True)
    ),
    "evicted": StepRow("Its pod is evicted.", _loss("evict-pod", "unscheduled", "initializing", "running")),
    "preempted": StepRow("Its pod is pre-empted.", _loss("preempt-pod", "initializing", "running")),
    "failed-by-node": StepRow(
        "Its node fails its pod.",
        _of_last_worker(
            {
                "unscheduled": {"do": "reject-pod"},
                "initializing": {"do": "fail-pod", "now": True},
                "running": {"do": "fail-pod", "now": True},
            }
        ),
    ),
    "node-lost": StepRow("Its node is lost.", _node_loss),
    "added-container-killed": StepRow(
        "A container that the operator added to its pod is killed.", _loss("kill-added-container", "running")
    ),
    "collected": StepRow("Its pod is collected.", _collection),
    "other-succeeds": StepRow("Another worker exits with 0.", _of_first_worker("exit"), applies=_TWO),
    "other-fails": StepRow("Another worker fails for good.", _of_first_worker("exit", code=1), "fatal", applies=_TWO),
    "other-crashes": StepRow(
        "Another worker fails, and may be retried.",
        _of_first_worker("exit", code=RETRYABLE_CODE),
        "retryable",
        applies=_TWO,
    ),
    "other-evicted": StepRow("Another worker's pod is evicted.", _of_first_worker("evict-pod"), applies=_TWO),
    "suspended": StepRow("The job is suspended.", _of_job("suspend")),
    "resumed": StepRow("The job is resumed.", _of_job("resume")),
    "grown": StepRow("The job gets one more worker.", _of_job("resize", by=1)),
    "shrunk": StepRow("The job loses its last worker.", _of_job("resize", by=-1), applies=_TWO),
    "annotated": StepRow("Another client writes the job.", _of_job("annotate"), needs=(Feature.CONCURRENT_WRITERS,)),
    "cancelled": StepRow("The job is cancelled.", _of_job("cancel-job")),
    "job-deleted": StepRow("The job is deleted.", _of_job("delete-job")),
    "deadline": StepRow("The job's deadline passes.", _deadline, job={"deadline": True}),
    "restart": StepRow("The operator is killed, and starts again.", _restart),
}
