"""A job in the suite's own words, before a profile turns it into a manifest."""

from graphlib import CycleError, TopologicalSorter
from typing import Literal, NamedTuple

from conformance.model.base import Model
from conformance.model.features import Feature

Restart = Literal["never", "in-place", "replace", "by-exit-code"]
Cleanup = Literal["none", "running", "all"]
Shutdown = Literal["cancel", "stop"]  # after a stop, the exit handler still runs

# What keeps pods from starting. wrong-node: the kubelet rejects them. room-for-one: the others wait until it ends.
Hindrance = Literal["missing-image", "missing-secret", "wrong-node", "no-room", "room-for-one"]

FIRST_RETRYABLE_EXIT_CODE = 128

RESTART_FEATURES: dict[Restart, Feature] = {
    "in-place": Feature.RESTART_IN_PLACE,
    "replace": Feature.RESTART_BY_REPLACEMENT,
    "by-exit-code": Feature.RETRYABLE_EXIT_CODES,
}
CLEANUP_FEATURES: dict[Cleanup, Feature] = {
    "none": Feature.CLEANUP_NONE,
    "running": Feature.CLEANUP_RUNNING,
    "all": Feature.CLEANUP_ALL,
}


class ReplicaId(NamedTuple):
    role: str
    number: int

    def __str__(self) -> str:
        return f"{self.role.lower()} {self.number}"

    @property
    def as_role(self) -> str:
        """Its name in a job that gives each replica a role of its own."""
        return f"{self.role}-{self.number}"


class JobOptions(Model):
    """What a job asks of its operator, and how its pods are made."""

    restart: Restart = "never"
    retry_limit: int | None = None
    deadline: int | None = None
    ttl: int | None = None
    suspend: bool | None = None
    cleanup: Cleanup | None = None
    admitted: bool = False  # a queue has given it a node selector and a toleration
    queued: bool = False  # the real Kueue suspends and resumes it
    other_children: bool = False  # it asks for those that the claim `quota` names
    own_retries: bool = False  # nothing in it will fail, so it has the profile's `job.withoutFailures`
    held: bool = False  # pods get no node until a step releases them
    on_spare_node: int = 0  # so many of the last workers are released to a node that the case may harm
    hindrance: Hindrance | None = None
    # At most one of these three, since they share a port.
    sidecar: bool = False
    native_sidecar: bool = False
    init_container: bool = False  # it runs until a step ends it
    graceful: bool = False  # the program answers SIGTERM with exit code 0
    labels: dict[str, str] | None = None  # added to the pod template
    policy: str | None = None  # one of the profile's; `restart` and `retry_limit` then only repeat what it says
    slow_shutdown: bool = False  # a grace period longer than any case
    memory_limit: bool = False
    without_containers: bool = False
    depends_on: list[list[int]] | None = None  # for each worker, those that must succeed before it starts
    awaits_start: bool = False  # they need only have started
    exit_handler: bool = False  # the last worker runs once the others have ended, and waits for none by name
    shutdown: Shutdown | None = None

    def features(self) -> list[Feature]:
        """The claims without which a profile cannot express these options."""
        wanted = [
            Feature.POLICIES if self.policy else RESTART_FEATURES.get(self.restart),
            Feature.RETRY_LIMIT if self.retry_limit is not None and not self.policy else None,
            Feature.DEADLINE if self.deadline is not None else None,
            Feature.TTL if self.ttl is not None else None,
            Feature.SUSPEND if self.suspend is not None else None,
            CLEANUP_FEATURES[self.cleanup] if self.cleanup else None,
            Feature.QUEUEING if self.admitted or self.queued else None,
            Feature.QUOTA if self.other_children else None,
            (Feature.START_ORDER if self.awaits_start else Feature.DEPENDENCIES) if self.depends_on else None,
            Feature.EXIT_HANDLER if self.exit_handler else None,
            Feature(self.shutdown) if self.shutdown else None,
        ]
        return [feature for feature in wanted if feature]

    @property
    def containers_cannot_start(self) -> bool:
        return self.hindrance in ("missing-image", "missing-secret")

    @property
    def mistake_in_order(self) -> str | None:
        """Why some worker could never start."""
        order = dict(enumerate(self.depends_on or []))
        for worker, awaited in order.items():
            for missing in sorted(set(awaited) - order.keys()):
                return f"worker {worker} waits for worker {missing}, which does not exist"
        try:
            TopologicalSorter(order).prepare()
        except CycleError as error:
            return f"the workers {', '.join(map(str, sorted(set(error.args[1]))))} wait in a cycle"
        return None

    def without_waiting(self) -> "JobOptions":
        """Each replica keeps its own role, and waits for none."""
        return self.model_copy(update={"depends_on": self.depends_on and [[] for _ in self.depends_on]})

    def of_pods(self) -> "JobOptions":
        """Without those that need a claim."""
        claimed = {"restart", "retry_limit", "deadline", "ttl", "suspend", "cleanup", "admitted", "policy"}
        claimed |= {"queued", "other_children", "depends_on", "awaits_start", "exit_handler", "shutdown"}
        return JobOptions(**self.model_dump(exclude=claimed))


class JobShape(Model):
    """Replicas by the operator's own role names. A role at 0 is in the manifest; an absent one is not."""

    roles: dict[str, int]
    options: JobOptions = JobOptions()

    def replicas(self) -> list[ReplicaId]:
        return [ReplicaId(role, number) for role, count in self.roles.items() for number in range(count)]

    @property
    def exit_handler(self) -> ReplicaId | None:
        order = self.options.depends_on
        return ReplicaId(next(iter(self.roles)), len(order) - 1) if order and self.options.exit_handler else None

    def dependencies(self) -> dict[ReplicaId, list[ReplicaId]]:
        """Of each worker that waits for others. A job with an order has one role."""
        role, order = next(iter(self.roles), ""), enumerate(self.options.depends_on or [])
        return {ReplicaId(role, n): [ReplicaId(role, each) for each in awaited] for n, awaited in order if awaited}
