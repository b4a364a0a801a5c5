"""Everything that one case did and saw, in the order in which the harness learnt of it.

A step is written before it is taken, and an object after it was stored. So whatever a step caused comes
after it, and whatever was seen before a step was in the API before that step.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from conformance.model.base import Json, Model
from conformance.model.ledger import DriverEntry, WorkPlan
from conformance.model.premise import Premise, StepInState
from conformance.model.shape import JobShape, ReplicaId
from conformance.model.status import Outcome
from conformance.model.verdict import Level

HISTORY_VERSION = 1
# On a job and on its pods. Names can be reused and uids are unknown at creation; this is neither.
JOB_LABEL = "job-conformance/job"
# In its place on the pod that submits a job's work, which is no replica.
SUBMITTER_LABEL = "job-conformance/submitter-of"
# On a job that gives each replica a role of its own, and on each of its pods. An operator may copy the job's to them.
OWN_ROLES_LABEL = "job-conformance/own-roles"
OWN_ROLE_LABEL = "job-conformance/own-role"
FINALIZER = "job-conformance.test/hold"
# A pod that names this scheduler stays Pending until a step binds it.
HOLDING_SCHEDULER = "job-conformance-hold"
# What a queue's admission adds to a job's pods. Every node that can run the workload meets both.
ADMISSION_SELECTOR = {"kubernetes.io/os": "linux"}
ADMISSION_TOLERATION = {"key": "job-conformance/admitted", "operator": "Exists", "effect": "NoSchedule"}


class _Entry(Model):
    seconds: float = 0


class Submission(_Entry):
    type: Literal["submission"] = "submission"
    job: int
    namespace: str
    name: str
    shape: JobShape
    canary: bool = False  # only there to show that the operator is alive; not judged


Resource = Literal["job", "pod", "event", "child", "workload"]  # the last is Kueue's


class Observation(_Entry):
    """One version of an object, as a watch delivered it."""

    type: Literal["observation"] = "observation"
    resource: Resource
    deleted: bool = False
    object: Json
    columns: Json | None = None  # what `kubectl get` prints for it


WorkState = Literal["absent", "running", "succeeded", "failed", "stopped"]


class Answer(_Entry):
    """What the work API in a pod did with a request or a step. One that repeats the last is left out."""

    type: Literal["answer"] = "answer"
    job: int
    pod: str  # uid
    request: str  # a method and a path, or a step's command
    status: int | None = None  # None: it hung up, or this was a command
    work: WorkState  # afterwards
    submissions: int = 0  # those that it has accepted


class Action(StrEnum):
    EXIT = "exit"
    EXIT_SIDECAR = "exit-sidecar"
    EXIT_INIT = "exit-init"
    FAIL_POD = "fail-pod"
    REJECT_POD = "reject-pod"
    PREEMPT_POD = "preempt-pod"
    LOSE_NODE = "lose-node"
    CUT_OFF_NODE = "cut-off-node"  # the pod runs on, and nobody hears of it
    RESTORE_NODE = "restore-node"
    DRAIN_NODE = "drain-node"  # its pods' evictions follow
    KILL_ADDED_CONTAINER = "kill-added-container"  # the program then exits with the step's code
    DELETE_POD = "delete-pod"
    EVICT_POD = "evict-pod"
    FLIP_PHASE = "flip-phase"  # of a pod that had succeeded, to Failed
    REMOVE_POD = "remove-pod"
    REMOVE_CHILD = "remove-child"
    DELETE_CHILDREN = "delete-children"
    IGNORE_SIGTERM = "ignore-sigterm"
    OBEY_SIGTERM = "obey-sigterm"
    RESTORE_SIGTERM = "restore-sigterm"  # before any came
    ADD_FINALIZER = "add-finalizer"  # once it is deleted the pod stays Terminating, also after it has ended
    REMOVE_FINALIZER = "remove-finalizer"
    RELEASE_POD = "release-pod"
    STOP_WORK = "stop-work"
    SILENCE_API = "silence-api"
    RESTORE_API = "restore-api"
    HANG_SUBMITTER = "hang-submitter"
    DELETE_SUBMITTER = "delete-submitter"
    EXIT_SUBMITTER = "exit-submitter"
    SUSPEND = "suspend"
    RESUME = "resume"
    RESIZE = "resize"
    CANCEL_JOB = "cancel-job"
    STOP_JOB = "stop-job"
    ANNOTATE = "annotate"
    DELETE_JOB = "delete-job"
    AWAIT_TIMER = "await-timer"  # nothing is touched until the job's deadline or TTL has passed
    REFUSED = "refused"
    DENY_PODS = "deny-pods"
    DENY_CHILDREN = "deny-children"  # those that are no pods
    ALLOW_PODS = "allow-pods"
    TAKE_QUOTA = "take-quota"  # for a rival in Kueue, which then makes the suspension that follows
    RETURN_QUOTA = "return-quota"  # and likewise the resumption
    STOP_OPERATOR = "stop-operator"
    OPERATOR_STOPPED = "operator-stopped"  # and the history holds all that it wrote
    START_OPERATOR = "start-operator"
    UPGRADE = "upgrade"  # the earlier build has stopped, and all that follows is of the one under test
    CHANGE_LEADER = "change-leader"
    ARM_FAULT = "arm-fault"
    FAULT = "fault"
    HOLD_WATCH = "hold-watch"
    RELEASE_WATCH = "release-watch"
    EXPIRE_WATCH = "expire-watch"
    HOLD_WRITES = "hold-writes"
    RELEASE_WRITES = "release-writes"  # its code is how many were held
    PASS_OVER = "pass-over"  # a step of a scenario that could not be taken


DENIALS = (Action.DENY_PODS, Action.DENY_CHILDREN)
PremisePart = Premise | Action | StepInState  # an action: such a step was taken, and had its effect


BY_FORCE = "by force"  # the detail of a deletion that leaves the pod no grace period
EARLY = "before the work has ended"  # that of a submitter's exit


class Step(_Entry):
    type: Literal["step"] = "step"
    action: Action
    job: int | None = None  # None: it concerns every job
    replica: ReplicaId | None = None
    pod: str | None = None  # uid
    code: int | None = None
    shape: JobShape | None = None
    detail: str | None = None


class Goal(StrEnum):
    """What an operator owes in bounded time."""

    PODS = "pods"
    SUBMITTED = "submitted"
    RUNNING = "running"
    ACTIVE_COUNT = "active-count"
    VERDICT = "verdict"
    RETRY = "retry"
    REPLACEMENT = "replacement"
    SUSPENDED = "suspended"
    PODS_STOPPED = "pods-stopped"
    RESUMED = "resumed"
    TERMINATING_UNCOUNTED = "terminating-uncounted"
    STOPPED_UNCOUNTED = "stopped-uncounted"
    SUCCESSES_COUNTED = "successes-counted"
    NOT_RUNNING = "not-running"
    CLEANUP = "cleanup"
    EXPIRY = "expiry"
    PODS_GONE = "pods-gone"
    FINALIZERS_GONE = "finalizers-gone"
    BLOCK_EXPLAINED = "block-explained"
    INVALID_EXPLAINED = "invalid-explained"
    RESIZED = "resized"
    SHUT_DOWN = "shut-down"
    ACTIVE = "active"  # this and the next four are as a queue reads the job
    INACTIVE = "inactive"
    PODS_READY = "pods-ready"
    FINISHED = "finished"
    STARTED_OR_FINISHED = "started-or-finished"
    ADMITTED = "admitted"  # this and the next three are owed by the real queue
    PREEMPTED = "preempted"
    QUOTA_RETURNED = "quota-returned"
    READINESS_NOTED = "readiness-noted"
    START_TIME = "start-time"
    PHASE = "phase"
    COLUMN = "column"
    CREATED = "created"
    EVENT_CONFIRMED = "event-confirmed"
    BLOCK_WITHDRAWN = "block-withdrawn"
    GENERATION_OBSERVED = "generation-observed"
    READY_COUNT = "ready-count"  # and that of the pods that are terminating
    INDEXES_LISTED = "indexes-listed"
    FINAL_COUNTS = "final-counts"  # this and the rest are of a finished job
    FINAL_ACTIVE_COUNT = "final-active-count"
    FINAL_STATE = "final-state"
    FINAL_SECOND_FIELD = "final-second-field"
    FINAL_COLUMN = "final-column"
    FINAL_START_TIME = "final-start-time"
    COMPLETION_TIME = "completion-time"


class Expectation(_Entry):
    """The goal is due here: it was reached, or the operator let it time out while serving a canary."""

    type: Literal["expectation"] = "expectation"
    job: int
    goal: Goal
    replica: ReplicaId | None = None
    outcome: Outcome | None = None


class Checkpoint(_Entry):
    """The operator has caught up with every earlier step."""

    type: Literal["checkpoint"] = "checkpoint"
    job: int
    # listing: not of the operator. The history holds all that the API held when the last wait ended.
    proof: Literal["status", "canary", "listing"]
    quiet: float = 0  # how long the harness then watched on


class Crash(_Entry):
    type: Literal["crash"] = "crash"
    detail: str


class Trouble(_Entry):
    """From here on the history is no evidence: a watch had a gap, or the harness or cluster failed."""

    type: Literal["trouble"] = "trouble"
    detail: str


class Skip(_Entry):
    type: Literal["skip"] = "skip"
    detail: str
    left_out: bool = False


class End(_Entry):
    """The case ran to its end, and the watches were current."""

    type: Literal["end"] = "end"
    stopped_early: str | None = None  # why the case's remaining steps could not be taken


Entry = Annotated[
    Submission
    | Observation
    | Answer
    | Step
    | Expectation
    | Checkpoint
    | Crash
    | Trouble
    | Skip
    | End
    | WorkPlan
    | DriverEntry,
    Field(discriminator="type"),
]


class Header(Model):
    type: Literal["header"] = "header"
    schema_version: int = HISTORY_VERSION
    case: str
    level: Level
    headline: list[str] = []  # the rules that the case is about
    premise: list[PremisePart] = []  # what the entries must show for a pass
    operator: str


@dataclass
class History:
    header: Header
    entries: list[Entry] = field(default_factory=list)
