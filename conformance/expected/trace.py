"""A history sorted by job and pod. It grows entry by entry, so the harness can wait on it too.

Positions (`at`, `*_at`) index the history's entries.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from conformance.expected.pod_life import PodLife, Taken, add_answer, follow, mischief_of
from conformance.model.base import Json
from conformance.model.contract import Contract
from conformance.model.history import (
    JOB_LABEL,
    SUBMITTER_LABEL,
    Action,
    Answer,
    Checkpoint,
    Crash,
    Entry,
    Expectation,
    Goal,
    Observation,
    Step,
    Submission,
)
from conformance.model.shape import Cleanup, JobShape, ReplicaId
from conformance.model.status import JobStatus, Outcome, PodStatus, Reader


class Version(NamedTuple):
    at: int
    seconds: float
    status: JobStatus
    raw: Json
    columns: Json


class Notice(NamedTuple):
    """An Event about the job."""

    at: int
    raw: Json


@dataclass
class JobTrace:
    submission: Submission
    contract: Contract
    reader: Reader
    versions: list[Version] = field(default_factory=list)
    pods: dict[str, PodLife] = field(default_factory=dict)
    pods_of: dict[ReplicaId, list[PodLife]] = field(default_factory=dict)
    submitters: dict[str, PodLife] = field(default_factory=dict)
    children: dict[str, Json] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    steps: list[Taken] = field(default_factory=list)
    checkpoints: list[tuple[int, Checkpoint]] = field(default_factory=list)
    awaited: set[Goal] = field(default_factory=set)
    unmet: list[tuple[int, Expectation]] = field(default_factory=list)
    crashes: list[tuple[int, Crash]] = field(default_factory=list)
    shapes: list[tuple[int, JobShape]] = field(default_factory=list)
    verdict: Version | None = None  # the first version with an outcome
    deleted: Version | None = None
    canaries: list["JobTrace"] = field(default_factory=list, repr=False, compare=False)  # of the same history

    @property
    def shape(self) -> JobShape:
        return self.shapes[-1][1]

    @property
    def status(self) -> JobStatus:
        return self.versions[-1].status if self.versions else JobStatus()

    @property
    def outcome(self) -> Outcome | None:
        return self.verdict.status.outcomes[0] if self.verdict else None

    @property
    def cleanup(self) -> Cleanup | None:
        return self.contract.cleanup(self.shape.options.cleanup, self.outcome)

    def shape_at(self, at: int) -> JobShape:
        return next(shape for since, shape in reversed(self.shapes) if since <= at)

    def taken(self, *actions: Action, before: int | None = None) -> list[Taken]:
        return [t for t in self.steps if t.step.action in actions and (before is None or t.at < before)]

    def pod(self, replica: ReplicaId) -> PodLife | None:
        """The replica's newest pod."""
        pods = self.pods_of.get(replica)
        return pods[-1] if pods else None

    @property
    def all_pods(self) -> list[PodLife]:
        return [*self.pods.values(), *self.submitters.values()]

    @property
    def hosts(self) -> list[PodLife]:
        """The pods that serve the work API, oldest first."""
        return [pod for pod in self.pods.values() if self.contract.role_of(pod.replica).hosts_work]

    def first_with(self, outcome: Outcome) -> Version | None:
        return next((version for version in self.versions if outcome in version.status.states), None)

    def since_verdict(self) -> list[Version]:
        return [version for version in self.versions if self.verdict and version.at >= self.verdict.at]

    def has_withdrawn(self, version: Version) -> bool:
        """Whether it is being deleted, and says that in place of any verdict, as its contract allows."""
        deleting = version.raw["metadata"].get("deletionTimestamp")
        return bool(deleting) and not version.status.outcomes and self.contract.terms.on_deletion == "may-withdraw"

    def version_before(self, at: int) -> Version | None:
        return next((version for version in reversed(self.versions) if version.at < at), None)

    def at_rest_since(self) -> int | None:
        """Where a canary showed that the operator had nothing left to write about the finished job."""
        marks = (at for at, mark in self.checkpoints if mark.quiet and mark.proof == "canary")
        return next((at for at in marks if self.verdict and at > self.verdict.at), None)

    def settled(self) -> Version | None:
        """The finished job as it stood when the operator had had its last chance to amend it."""
        if self.verdict and any(at > self.verdict.at and mark.quiet for at, mark in self.checkpoints):
            return next(version for version in reversed(self.versions) if not self.has_withdrawn(version))
        return None


class Doubt(NamedTuple):
    at: int
    detail: str


class Trace:
    def __init__(self, contract: Contract, reader: Reader) -> None:
        self.contract = contract
        self.reader = reader
        self.jobs: dict[int, JobTrace] = {}
        self.doubts: list[Doubt] = []  # pods that did what nobody asked, and what the profile cannot read
        self.length = 0
        self._canaries: list[JobTrace] = []
        self._by_uid: dict[str, JobTrace] = {}
        self._early_notices: dict[str, list[Notice]] = {}
        self._last_step_at = 0
        self._denial: list[Taken] = []  # a quota also concerns the jobs that come after it

    @property
    def judged_jobs(self) -> list[JobTrace]:
        return [job for job in self.jobs.values() if not job.submission.canary]

    def add(self, entry: Entry) -> None:
        at = self.length
        self.length += 1
        match entry:
            case Submission():
                self._add_job(at, entry)
            case Step():
                self._add_step(at, entry)
            case Observation(resource="event"):
                self._add_event(at, entry.object)
            case Observation():
                self._add_object(at, entry)
            case Answer() if entry.job in self.jobs and entry.pod in self.jobs[entry.job].pods:
                add_answer(self.jobs[entry.job].pods[entry.pod], at, entry)
            case Checkpoint() if entry.job in self.jobs:
                self.jobs[entry.job].checkpoints.append((at, entry))
            case Crash():
                for job in self.jobs.values():
                    job.crashes.append((at, entry))

    def _add_job(self, at: int, submission: Submission) -> None:
        policy = submission.shape.options.policy
        if policy is not None and policy not in self.contract.policies:
            self.doubts.append(Doubt(at, f"The job has the policy {policy!r}, which the profile does not list."))
            return
        contract, shapes = self.contract.under(policy), [(at, submission.shape)]
        job = JobTrace(submission, contract, self.reader, steps=[*self._denial], shapes=shapes, canaries=self._canaries)
        self.jobs[submission.job] = job
        self._canaries += [job] * submission.canary
        self._last_step_at = at

    def _add_step(self, at: int, step: Step) -> None:
        self._last_step_at = at
        if step.action in (Action.DENY_PODS, Action.ALLOW_PODS):
            self._denial = [Taken(at, step)] if step.action is Action.DENY_PODS else []
        for number, job in self.jobs.items():
            if step.job in (None, number):
                job.steps.append(Taken(at, step))
                if step.shape:
                    job.shapes.append((at, step.shape))
                if step.pod in job.pods:
                    job.pods[step.pod].steps.append(Taken(at, step))

    def _add_event(self, at: int, event: Json) -> None:
        uid = (event.get("involvedObject") or {}).get("uid", "")
        job = self._by_uid.get(uid)
        # The Events watch can run ahead of the job's.
        notices = job.notices if job else self._early_notices.setdefault(uid, [])
        notices.append(Notice(at, event))

    def _add_object(self, at: int, seen: Observation) -> None:
        metadata = seen.object["metadata"]
        if seen.resource == "child":
            for each in self.jobs.values():
                each.children[metadata["uid"]] = seen.object
            return
        labels = metadata.get("labels") or {}
        label = labels.get(SUBMITTER_LABEL) or labels.get(JOB_LABEL, "")
        job = self.jobs.get(int(label)) if label.isdecimal() else None
        if job and seen.resource == "job":
            self._add_version(job, at, seen)
        elif job and SUBMITTER_LABEL in labels:
            self._add_submitter(job, at, seen)
        elif job:
            self._add_pod(job, at, seen)

    def _add_version(self, job: JobTrace, at: int, seen: Observation) -> None:
        version = Version(at, seen.seconds, self.reader.status(seen.object), seen.object, seen.columns or {})
        if not job.versions:
            uid = seen.object["metadata"]["uid"]
            self._by_uid[uid] = job
            job.notices = self._early_notices.pop(uid, [])
        if version.status.unreadable:
            self.doubts.append(Doubt(at, version.status.unreadable))
        job.versions.append(version)
        if job.verdict is None and version.status.outcomes:
            job.verdict = version
        if seen.deleted:
            job.deleted = version

    def _add_pod(self, job: JobTrace, at: int, seen: Observation) -> None:
        status = PodStatus.of(seen.object)
        pod = job.pods.get(seen.object["metadata"]["uid"]) or self._new_pod(job, at, seen.object, status)
        follow(pod, at, seen, status)
        if pod.deleting_at is None and (mischief := mischief_of(pod)):
            # Its effects on the job may have been seen before the pod itself was.
            self.doubts.append(Doubt(self._last_step_at, f"Pod {pod.name} {mischief}."))

    def _add_submitter(self, job: JobTrace, at: int, seen: Observation) -> None:
        metadata, status = seen.object["metadata"], PodStatus.of(seen.object)
        new = PodLife(metadata["uid"], metadata["name"], None, at, None, status)
        pod = job.submitters.setdefault(new.uid, new)
        follow(pod, at, seen, status)
        was_told = any(step.pod == pod.uid for _, step in job.taken(Action.EXIT_SUBMITTER))
        if status.ended and pod.deleting_at is None and not was_told:
            self.doubts.append(Doubt(self._last_step_at, f"Pod {pod.name} ended although no step told it to."))

    def _new_pod(self, job: JobTrace, at: int, raw: Json, status: PodStatus) -> PodLife:
        metadata = raw["metadata"]
        owner = next((ref["uid"] for ref in metadata.get("ownerReferences") or [] if ref.get("controller")), None)
        pod = PodLife(
            metadata["uid"], metadata["name"], self.reader.replica(raw), at, owner, status, raw.get("spec") or {}
        )
        job.pods[pod.uid] = pod
        if pod.replica is None:
            self.doubts.append(
                Doubt(
                    at,
                    f"The profile's `pods` expressions read no role and index from pod {pod.name}. "
                    "`job-conformance doctor` shows what each expression reads.",
                )
            )
        else:
            earlier = job.pods_of.setdefault(pod.replica, [])
            pod.previous = earlier[-1] if earlier else None
            pod.rivals = [other for other in earlier if other.live]
            earlier.append(pod)
        return pod
