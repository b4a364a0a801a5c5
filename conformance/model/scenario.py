"""A scenario file: a job and some steps, in words that fit any operator."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from conformance.model.base import Json, Model
from conformance.model.contract import Contract
from conformance.model.fault import EFFECTS, Effect, NodeLoss, StopSignal, Target, Watched
from conformance.model.features import Feature
from conformance.model.history import Action
from conformance.model.shape import Cleanup, JobOptions, Restart, Shutdown
from conformance.model.timeouts import EMBEDDED, Timeouts

SCENARIO_VERSION = 1
MOST_STEPS = 200
LAST_WORKER = "last worker"  # of those whose failure can fail the job, however many the job API allows

Verb = Literal[
    "submit",
    "exit",
    "delete-pod",
    "evict-pod",
    "preempt-pod",
    "fail-pod",
    "reject-pod",
    "lose-node",
    "kill-node",
    "cut-off-node",
    "restore-node",
    "drain-node",
    "kill-added-container",
    "fail-init",
    "fail-sidecar",
    "collect-pod",
    "collect-child",
    "flip-phase",
    "release-pod",
    "start-others",
    "ignore-sigterm",
    "obey-sigterm",
    "add-finalizer",
    "remove-finalizer",
    "stop-work",
    "silence-api",
    "restore-api",
    "hang-submitter",
    "delete-submitter",
    "exit-submitter",
    "finish-work",
    "await-verdict",
    "observe",
    "cancel-job",
    "stop-job",
    "delete-job",
    "delete-children",
    "resize",
    "await-timers",
    "suspend",
    "resume",
    "annotate",
    "restart-operator",
    "stop-operator",
    "start-operator",
    "upgrade",
    "change-leader",
    "deny-pods",
    "deny-children",
    "allow-pods",
    "take-quota",
    "return-quota",
    "hold-watch",
    "release-watch",
    "expire-watch",
    "hold-writes",
    "release-writes",
]
WATCH_VERBS = ("hold-watch", "release-watch", "expire-watch")
WRITE_VERBS = ("hold-writes", "release-writes")
OPERATOR_VERBS = ("restart-operator", "stop-operator", "start-operator")
QUOTA_VERBS = ("deny-pods", "allow-pods")
QUEUE_VERBS = ("take-quota", "return-quota")
NODE_VERBS = ("kill-node", "cut-off-node", "drain-node")
SUBMITTER_VERBS = ("hang-submitter", "delete-submitter", "exit-submitter")
WORK_API_VERBS = ("stop-work", "silence-api", "restore-api")
LOSS_VERBS = ("delete-pod", "evict-pod", "preempt-pod", "fail-pod", "reject-pod", "lose-node", "kill-added-container")
SHUTDOWN_VERBS: dict[str, Shutdown] = {"cancel-job": "cancel", "stop-job": "stop"}

# The keys that each verb takes. The first is required, unless it has a default.
_KEYS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((*LOSS_VERBS, "fail-init", "fail-sidecar", "ignore-sigterm", "add-finalizer"), ("replica", "now")),
    **dict.fromkeys(("start-others", "remove-finalizer", "release-pod", "collect-child"), ("replica",)),
    **dict.fromkeys(WORK_API_VERBS, ("replica",)),
    **dict.fromkeys(("collect-pod", "flip-phase"), ("replica", "earlier")),
    **dict.fromkeys(("suspend", "take-quota", "annotate", "delete-job", "finish-work", *SHUTDOWN_VERBS), ("now",)),
    "resume": ("now", "admitted"),
    "exit": ("replica", "code", "cause", "now"),
    "kill-added-container": ("replica", "code", "now"),
    "exit-submitter": ("code",),
    "cut-off-node": ("evict",),
    "obey-sigterm": ("replica", "code"),
    "lose-node": ("replica", "loss"),
    "delete-pod": ("replica", "force", "earlier", "now"),
    "resize": ("now", "by", "to"),
    "deny-pods": ("allowed",),
    "hold-writes": ("of",),
    **dict.fromkeys(("stop-operator", "restart-operator"), ("signal",)),
    **dict.fromkeys(WATCH_VERBS, ("watch",)),
    **dict.fromkeys(EFFECTS, ("write", "of")),
}
# What the history holds of a step that was taken. The other verbs are their action's name, and None only waits.
_ACTIONS: dict[str, Action | None] = {
    "fail-init": Action.EXIT_INIT,
    "fail-sidecar": Action.EXIT_SIDECAR,
    "collect-pod": Action.REMOVE_POD,
    "collect-child": Action.REMOVE_CHILD,
    "kill-node": Action.LOSE_NODE,
    "restart-operator": Action.START_OPERATOR,
    "await-timers": Action.AWAIT_TIMER,
    "finish-work": Action.EXIT,
    **dict.fromkeys(EFFECTS, Action.ARM_FAULT),
    **dict.fromkeys(("submit", "start-others", "await-verdict", "observe")),
}
# A fault states its own needs.
_NEEDS = {
    "reject-pod": Feature.POD_LOSS,
    "resize": Feature.RESIZE,
    "collect-pod": Feature.POD_COLLECTION,
    "collect-child": Feature.CHILD_COLLECTION,
    **dict.fromkeys(WORK_API_VERBS, Feature.WORK_API),
    **dict.fromkeys(SUBMITTER_VERBS, Feature.SUBMITTER),
    "suspend": Feature.SUSPEND,
    "resume": Feature.SUSPEND,
    "cancel-job": Feature.CANCEL,
    "stop-job": Feature.STOP,
}
_ALSO_BEFORE_SUBMIT = ("change-leader", "deny-children", "take-quota")
_JOB_NEEDED = {
    "fail-init": ("container", "init"),
    "fail-sidecar": ("container", "sidecar"),
    "reject-pod": ("hindrance", "wrong-node"),
    "release-pod": ("held", True),
}


class ScenarioStep(Model):
    do: Literal[Verb, Effect]
    replica: str | None = Field(None, pattern=r"^((worker|support) \d{1,3}|last worker)$")
    code: int = Field(0, ge=0, le=255)
    cause: Literal["missing-file", "out-of-memory"] | None = None  # in place of a code
    earlier: bool = False  # aimed at the pod that the replica had before its present one
    evict: bool = False
    admitted: bool = False
    watch: Watched | None = None
    write: int = Field(1, ge=1)
    of: Target = "any"
    loss: NodeLoss = "evicted"
    now: bool = False  # as things stand: nothing is started, resumed or ended for its sake
    force: bool = False
    signal: StopSignal = "SIGKILL"
    allowed: int = Field(0, ge=0)
    by: int | None = Field(None, ge=-10, le=10)
    to: int | None = Field(None, ge=0, le=200)

    @model_validator(mode="after")
    def _has_the_keys_of_its_verb(self) -> Self:
        keys = _KEYS.get(self.do, ())
        for key in sorted(self.model_fields_set - {"do", *keys}):
            raise ValueError(f"`{self.do}` takes no `{key}`; remove it")
        if keys and getattr(self, keys[0]) is None:
            raise ValueError(f"`{self.do}` needs `{keys[0]}`; add it")
        if self.do == "resize" and (self.by is None) == (self.to is None):
            raise ValueError("`resize` needs `by` or `to`; give one of them")
        if self.cause and self.code:
            raise ValueError("`cause` sets the exit code; remove `code`")
        return self

    def takes(self, key: str) -> bool:
        return key in _KEYS.get(self.do, ())

    @property
    def action(self) -> Action | None:
        return _ACTIONS[self.do] if self.do in _ACTIONS else Action(self.do)

    @property
    def needs_proxy(self) -> bool:
        return self.do in (*EFFECTS, *WATCH_VERBS, *WRITE_VERBS)


class ScenarioJob(Model):
    workers: int = Field(2, ge=0, le=200)
    support: bool = False
    others: Literal["usual", "every-role", "required", "omitted", "zero"] = "required"
    restart: Literal[Restart, "new-pod"] = "never"
    retry_limit: int | None = Field(None, ge=0)
    cleanup: Cleanup | None = None
    deadline: bool = False  # how long depends on the cluster
    ttl: bool = False
    policy: str | None = None  # it sets the roles, the workers and the retries
    container: Literal["init", "sidecar", "native-sidecar"] | None = None
    held: bool = False
    on_spare_node: int = Field(1, ge=1, description="So many of the last workers run on the node that steps harm.")
    suspended: bool = Field(False, description="It is submitted so.")
    without_containers: bool = False
    longest_name: bool = False
    graceful: bool = False
    slow_shutdown: bool = Field(False, description="Its pods' grace period is longer than any scenario.")
    depends_on: list[list[int]] | None = Field(None, description="For each worker, those that must succeed first.")
    awaits_start: bool = Field(False, description="They need only have started.")
    exit_handler: bool = Field(False, description="The last worker runs once the others have ended, however.")
    hindrance: Literal["missing-image", "missing-secret", "wrong-node", "no-room"] | None = None

    @model_validator(mode="after")
    def _order_is_possible(self) -> Self:
        order = self.depends_on or []
        if (self.awaits_start or self.exit_handler) and not order:
            raise ValueError(f"`{'awaitsStart' if self.awaits_start else 'exitHandler'}` needs `dependsOn`; add it")
        if self.exit_handler and (order[-1] or not order[1:]):
            raise ValueError("an exit handler follows all other workers; end `dependsOn` with an empty list for it")
        if self.depends_on is not None and len(order) != self.workers:
            raise ValueError(f"`dependsOn` has {len(order)} lists for {self.workers} workers; give each worker one")
        if mistake := JobOptions(depends_on=self.depends_on).mistake_in_order:
            raise ValueError(f"{mistake}; correct `dependsOn`, in which workers count from 0")
        if any(other > worker for worker, awaited in enumerate(order) for other in awaited):
            raise ValueError(
                "a worker in `dependsOn` waits for a later one; number them in the order in which they run"
            )
        if order and (self.policy or self.hindrance or self.support):
            raise ValueError("`dependsOn` goes with none of `policy`, `hindrance` and `support`; remove one of them")
        return self


class Scenario(Model):
    schema_version: Literal[1] = 1
    summary: str = ""
    rules: list[str] = Field(default=[], description="The rules that it is about; the first makes the headline.")
    job: ScenarioJob = ScenarioJob()
    steps: list[ScenarioStep] = Field(default=[], max_length=MOST_STEPS)

    @model_validator(mode="after")
    def _steps_are_possible(self) -> Self:
        verbs = [step.do for step in self.steps]
        if verbs.count("submit") > 1:
            raise ValueError("a scenario submits one job; remove the second `submit`")
        if verbs.count("upgrade") > 1:
            raise ValueError("a scenario has one earlier build; remove the second `upgrade`")
        for step in self.steps[: verbs.index("submit") if "submit" in verbs else 0]:
            if not step.needs_proxy and step.do not in (*OPERATOR_VERBS, *QUOTA_VERBS, *_ALSO_BEFORE_SUBMIT):
                raise ValueError(f"`{step.do}` comes before `submit`; move it down")
        for verb, (key, value) in _JOB_NEEDED.items():
            if verb in verbs and getattr(self.job, key) != value:
                raise ValueError(f"`{verb}` needs `{key}: {str(value).lower()}` in `job`; add it")
        if self.job.hindrance and set(verbs) & {*NODE_VERBS}:
            raise ValueError("a step on a node needs pods that run there; remove `hindrance`")
        if self.is_queued and (self.job.suspended or set(verbs) & {"suspend", "resume", "resize"}):
            raise ValueError(
                "Kueue suspends and resumes this job; remove `suspended`, `suspend`, `resume` and `resize`"
            )
        if "return-quota" in verbs and "take-quota" not in verbs:
            raise ValueError("`return-quota` needs a `take-quota` before it; add one")
        if self.job.policy and ("resize" in verbs or self.job.restart != "never" or self.job.retry_limit is not None):
            raise ValueError("a policy sets the job's size and retries; remove `resize`, `restart` and `retryLimit`")
        if self.job.depends_on and "resize" in verbs:
            raise ValueError("`dependsOn` sets the job's size; remove `resize`")
        if "stop-job" in verbs and not self.job.exit_handler:
            raise ValueError("`stop-job` needs `exitHandler: true` in `job`; add it, or use `cancel-job`")
        if "kill-added-container" in verbs and (self.job.container == "sidecar" or self.job.restart == "in-place"):
            raise ValueError("`kill-added-container` ends a pod; remove `container: sidecar` and `restart: in-place`")
        if self.job.container == "sidecar" and self.job.restart != "never":
            raise ValueError("`container: sidecar` goes only with `restart: never`; remove one of them")
        for kind, _, number in (step.replica.partition(" ") for step in self.steps if step.replica):
            if kind == "worker" and int(number) >= self.job.workers:
                raise ValueError(f"there is no worker {number}, as they count from 0; raise `job.workers`")
        return self

    @property
    def needs_proxy(self) -> bool:
        return any(step.needs_proxy for step in self.steps)

    @property
    def is_queued(self) -> bool:
        return any(step.do in QUEUE_VERBS for step in self.steps)

    @property
    def is_unusable(self) -> bool:
        return not self.job.workers or self.job.without_containers

    def options(self, timeouts: Timeouts = EMBEDDED) -> JobOptions:
        job, verbs = self.job, {step.do for step in self.steps}
        harms_a_node = not verbs.isdisjoint(NODE_VERBS)
        return JobOptions(
            restart="never" if job.restart == "new-pod" else job.restart,
            retry_limit=job.retry_limit,
            cleanup=job.cleanup,
            suspend=True if job.suspended or self.is_queued else False if verbs & {"suspend", "resume"} else None,
            queued=self.is_queued,
            other_children="deny-children" in verbs,
            on_spare_node=job.on_spare_node * harms_a_node,
            memory_limit=any(step.cause == "out-of-memory" for step in self.steps),
            without_containers=job.without_containers,
            deadline=round(timeouts.roomy_deadline) if job.deadline else None,
            ttl=round(timeouts.short_timer) if job.ttl else None,
            policy=job.policy,
            held=job.held or harms_a_node or "lose-node" in verbs or job.hindrance == "wrong-node",
            hindrance=job.hindrance,
            init_container=job.container == "init",
            sidecar=job.container == "sidecar",
            native_sidecar=job.container == "native-sidecar",
            graceful=job.graceful,
            depends_on=job.depends_on,
            awaits_start=job.awaits_start,
            exit_handler=job.exit_handler,
            slow_shutdown=job.slow_shutdown or "ignore-sigterm" in verbs,
        )

    def job_keys(self, contract: Contract, timeouts: Timeouts) -> dict[str, Any]:
        """For `Trial.submit`."""
        keys = self.job.model_dump(include={"workers", "support", "others"}) | dict(self.options(timeouts))
        return keys | ({"restart": contract.restart_in_a_new_pod()} if self.job.restart == "new-pod" else {})

    def features(self) -> list[Feature]:
        options = self.options()
        of_pods = [Feature.PENDING_PODS] * (options.held or options.hindrance is not None)
        of_pods += [Feature.SIDECARS] * (options.sidecar or options.native_sidecar)
        of_steps = [_NEEDS[step.do] for step in self.steps if step.do in _NEEDS]
        of_steps += [Feature.QUEUEING for step in self.steps if step.admitted]
        of_pods += [Feature.INVALID_SPECS] * self.is_unusable + [Feature.LONG_NAMES] * self.job.longest_name
        return list(dict.fromkeys([*options.features(), *of_pods, *of_steps]))

    def to_file(self) -> Json:
        return {"schemaVersion": SCENARIO_VERSION, **self.model_dump(mode="json", by_alias=True, exclude_defaults=True)}
