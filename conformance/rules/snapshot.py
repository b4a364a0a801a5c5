"""One job with its pods, and what follows from them whatever happened before."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from conformance.expected.fold import submitted
from conformance.expected.trace import JobTrace, Notice
from conformance.model.base import Json
from conformance.model.contract import Contract
from conformance.model.features import Feature
from conformance.model.history import Observation, Submission
from conformance.model.seen import SeenPod, Spec
from conformance.model.shape import JobShape, ReplicaId
from conformance.model.status import JobStatus, Outcome, Readable, Reader

# Times come from several machines' clocks, and a kubelet reports an exit a moment after it.
CLOCK_SLACK = 5

_SUBMISSION = Submission(job=0, namespace="", name="", shape=JobShape(roles={}))


def clearly_before(earlier: datetime | None, later: datetime | None, seconds: float = CLOCK_SLACK) -> bool:
    return earlier is not None and later is not None and (later - earlier).total_seconds() > seconds


class Quorum(NamedTuple):
    """The success rule: the first so many replicas of each role, or enough of them."""

    sizes: dict[str, int]
    enough: int | None

    def includes(self, replica: ReplicaId) -> bool:
        return replica.number < self.sizes.get(replica.role, 0)

    @property
    def total(self) -> int:
        return sum(self.sizes.values())

    @property
    def needed(self) -> int:
        return min(self.total, self.enough or self.total)


@dataclass
class Snapshot:
    reader: Reader
    contract: Contract  # under the job's policy
    versions: list[Json]  # oldest first; more than one if the job was watched
    statuses: list[JobStatus]
    spec: Spec
    pods: list[SeenPod]
    events: list[Json]
    lacks: frozenset[Readable] = frozenset()  # left out of the text, or kept where the profile does not look
    failures: int | None = None  # all that it has had, if its status counts those that were retried too
    restarts: int | None = None
    state_changed: datetime | None = None  # for an API without conditions
    may_need_no_work: bool = False  # its own policy ends it well whatever its pods did
    operator_seen: datetime | None = None  # when it last wrote to any job of the same listing and namespace

    @property
    def raw(self) -> Json:
        return self.versions[-1]

    @property
    def status(self) -> JobStatus:
        return self.statuses[-1]

    def shows(self, what: Readable) -> bool:
        return self.reader.reads(what) and what not in self.lacks

    @cached_property
    def history(self) -> JobTrace:
        """The versions at hand. Others may have come between them."""
        notices = [Notice(0, event) for event in self.events]
        job = JobTrace(_SUBMISSION, self.reader, submitted(self.contract, 0, _SUBMISSION), notices=notices)
        for at, (status, raw) in enumerate(zip(self.statuses, self.versions, strict=True)):
            job.add_version(at, Observation(resource="job", object=raw), status)
        return job

    @cached_property
    def outcome(self) -> Outcome | None:
        """None also for a job that says both."""
        outcomes = self.status.outcomes
        return outcomes[0] if len(outcomes) == 1 else None

    @cached_property
    def announced(self) -> datetime | None:
        """When the job says that it ended. Operators may date a transition too early, which is only advised against."""
        if not self.outcome:
            return None
        changes = [c.changed for c in self.status.conditions if c.state == self.outcome and c.holds]
        stamp = max(filter(None, [self.status.completed, self.state_changed, *changes]), default=None)
        is_of_the_start = not clearly_before(self.status.started or self.status.created, stamp, 1)
        return None if is_of_the_start and not self.status.completed else stamp

    @property
    def ended_by(self) -> datetime | None:
        """The same, where a completion time vouches for it."""
        return self.announced if self.status.completed else None

    def came_late(self, pod: SeenPod) -> bool:
        """A pod from after the verdict says nothing of the one before it."""
        return clearly_before(self.announced, pod.created, 0)

    @property
    def may_have_been_interrupted(self) -> bool:
        """Whether a suspension or a resize may have made replicas run again."""
        edited = (self.raw["metadata"].get("generation") or 1) > 1
        return edited and bool(self.contract.features & {Feature.SUSPEND, Feature.RESIZE})

    @cached_property
    def quorum(self) -> Quorum:
        # Two replicas a role tell "all" from "first", and a job may have millions.
        sizes = self.spec.sizes
        deciders = self.contract.deciders(JobShape(roles={role: min(size, 2) for role, size in sizes.items()}))
        return Quorum({r.role: sizes[r.role] if r.number else 1 for r in deciders.replicas}, deciders.enough)

    @cached_property
    def pods_of(self) -> dict[ReplicaId, list[SeenPod]]:
        found: dict[ReplicaId, list[SeenPod]] = {}
        for pod in self.pods if self.spec.indexed else ():
            if pod.replica and 0 <= pod.replica.number < self.spec.sizes.get(pod.replica.role, 0):
                found.setdefault(pod.replica, []).append(pod)
        return dict(sorted(found.items()))

    @property
    def has_every_pod(self) -> bool:
        return 0 < len(self.pods_of) == sum(self.spec.sizes.values())

    @property
    def has_younger_pod(self) -> bool:
        """Such a pod may stand in for one that was lost. So may one of unknown age."""
        began = self.status.started or self.status.created
        return any(not (began and pod.created) or clearly_before(began, pod.created) for pod in self.pods)

    @cached_property
    def successes(self) -> dict[ReplicaId, SeenPod]:
        """Each replica's first pod that exited with 0."""
        done = {replica: [pod for pod in pods if pod.fate == "succeeded"] for replica, pods in self.pods_of.items()}
        return {replica: min(pods, key=finishing_order) for replica, pods in done.items() if pods}

    @cached_property
    def final_failures(self) -> list[SeenPod]:
        """Failed pods that the job's restart policy does not replace, the first to end first."""
        failed = (pod for pods in self.pods_of.values() for pod in pods if pod.fate == "failed")
        return [] if self.spec.retries else sorted(failed, key=finishing_order)

    @cached_property
    def fatal_failures(self) -> list[SeenPod]:
        """Without those that the job's policy tolerates."""
        fatal = [pod for pod in self.final_failures if pod.replica and self.contract.roles[pod.replica.role].fatal]
        return fatal[self.quorum.total - self.quorum.needed :] if self.contract.policy.tolerated_failures else fatal

    @cached_property
    def deciding_success(self) -> SeenPod | None:
        """The exit that met the success rule, if the pods show it met."""
        done = [pod for r, pod in self.successes.items() if self.quorum.includes(r)]
        if not self.spec.indexed:  # any pods will do
            done = [pod for pod in self.pods if pod.fate == "succeeded" and len(self.spec.sizes) == 1]
        done.sort(key=finishing_order)
        return done[self.quorum.needed - 1] if 0 < self.quorum.needed <= len(done) else None

    @property
    def succeeded_at(self) -> datetime | None:
        """If some exits are enough, a pod that is gone may have exited before those that are left."""
        present = sum(map(self.quorum.includes, self.pods_of))
        return self.deciding_success.finished if self.deciding_success and present == self.quorum.total else None


def finishing_order(pod: SeenPod) -> float:
    return pod.finished.timestamp() if pod.finished else 0
