"""What became of one pod, as positions in a history."""

from dataclasses import dataclass, field
from typing import NamedTuple

from conformance.expected.state import SECONDS_TO_SPARE, Expected
from conformance.expected.units import AT_WORK
from conformance.model.base import Json
from conformance.model.history import (
    Action,
    Answer,
    Observation,
    Step,
)
from conformance.model.shape import ReplicaId
from conformance.model.status import PodStatus


class Taken(NamedTuple):
    at: int
    step: Step


@dataclass
class PodLife:
    uid: str
    name: str
    replica: ReplicaId | None
    created_at: int
    created_seconds: float
    owner: str | None  # the uid of its controller
    status: PodStatus
    spec: Json = field(default_factory=dict)  # as it was created
    previous: "PodLife | None" = None  # the replica's pod before this one
    before_creation: Expected = field(kw_only=True, repr=False)
    before_deletion: Expected | None = field(default=None, repr=False)
    running_at: int | None = None
    submitted_at: int | None = None  # to the work API that it hosts
    submitted_again_at: int | None = None  # under another id
    restarted_at: int | None = None
    exited_at: int | None = None  # the main container, for good or until it restarts
    ended_at: int | None = None  # the pod, or the work that it hosts
    ended_seconds: float | None = None
    deleting_at: int | None = None
    gone_at: int | None = None
    steps: list[Taken] = field(default_factory=list)

    @property
    def live(self) -> bool:
        return self.ended_at is None and self.deleting_at is None

    @property
    def holds_resources(self) -> bool:
        """Also after the work that it hosted."""
        return not self.status.ended and self.deleting_at is None

    @property
    def is_terminated(self) -> bool:
        return self.status.ended or self.gone_at is not None

    @property
    def stopped(self) -> bool:
        return self.ended_at is not None or self.gone_at is not None

    @property
    def rival(self) -> "PodLife | None":
        """The replica's earlier pod, if that was still at work when this one was created."""
        earlier = self.before_creation.pods[self.previous.uid] if self.previous else None
        return self.previous if earlier and earlier._replace(is_cut_off=False).phase in AT_WORK else None

    @property
    def is_out_of_reach(self) -> bool:
        """Its node is lost, or cut off."""
        steps = self.taken(Action.LOSE_NODE, Action.CUT_OFF_NODE, Action.RESTORE_NODE)
        return bool(steps) and steps[-1].step.action is not Action.RESTORE_NODE

    def taken(self, *actions: Action) -> list[Taken]:
        return [taken for taken in self.steps if taken.step.action in actions]

    def failures(self, *actions: Action) -> list[Taken]:
        return [taken for taken in self.taken(*actions) if taken.step.code]

    @property
    def was_told_to_exit(self) -> bool:
        """And has not been restarted since."""
        return self.status.restarts < len(self.taken(Action.EXIT)) or self.status.init_restarts < len(
            self.failures(Action.EXIT_INIT)
        )


def follow(pod: PodLife, at: int, seen: Observation, status: PodStatus) -> None:
    restarted = status.restarts > pod.status.restarts
    pod.status = status
    if pod.running_at is None and status.running:
        pod.running_at = at
    if restarted:
        pod.restarted_at = at
    if pod.deleting_at is None and (status.deleting or seen.deleted):
        pod.deleting_at = at
    if status.exit_code is None or restarted:
        pod.exited_at = None
    if status.exit_code is not None and pod.exited_at is None:
        pod.exited_at = at
    if status.ended and pod.ended_at is None:
        pod.ended_at, pod.ended_seconds = at, seen.seconds
    if seen.deleted:
        pod.gone_at = at


def add_answer(pod: PodLife, at: int, answer: Answer) -> None:
    if answer.submissions and pod.submitted_at is None:
        pod.submitted_at = at
    if answer.submissions > 1 and pod.submitted_again_at is None:
        pod.submitted_again_at = at
    if answer.work not in ("absent", "running") and pod.ended_at is None:
        pod.ended_at, pod.ended_seconds = at, answer.seconds


def unasked_ending(pod: PodLife, state: Expected) -> str | None:
    """What the pod did that neither a step nor its job's deadline asked of it."""
    if pod.taken(Action.FAIL_POD, Action.REJECT_POD, Action.LOSE_NODE, Action.KILL_ADDED_CONTAINER):
        return None
    if state.shape.options.shutdown or state.is_late:  # an operator may signal a program, and leave its pod
        return None
    own_deadline = pod.spec.get("activeDeadlineSeconds") if pod.before_creation.shape.options.deadline else None
    if own_deadline and state.seconds - pod.created_seconds >= own_deadline - SECONDS_TO_SPARE:
        return None
    codes = [taken.step.code for taken in pod.taken(Action.EXIT, Action.OBEY_SIGTERM)]
    status = pod.status
    init_failures = pod.failures(Action.EXIT_INIT)
    if status.restarts > len(codes) or status.init_restarts > len(init_failures):
        return "restarted although no step told it to exit"
    # A wrapper whose program is killed may exit with -1.
    asked = [*codes[-1:], *[255] * state.shape.options.memory_limit] if codes else []
    if status.exit_code is not None and status.exit_code not in asked:
        return f"exited with code {status.exit_code}, which no step asked for"
    if status.ended and not codes and not init_failures:
        return f"went to phase {status.phase} although no step told it to exit"
    return None
