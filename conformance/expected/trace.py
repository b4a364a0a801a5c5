"""A history sorted by job and pod, with the expected state at each point. It grows entry by entry.

Positions (`at`, `*_at`) index the history's entries.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from conformance.expected.fold import Event, EventSeen, JobSeen, PodSeen, WorkloadSeen, advance, submitted
from conformance.expected.pod_life import PodLife, Taken, add_answer, follow, unasked_ending
from conformance.expected.state import SECONDS_TO_SPARE, Expected
from conformance.expected.units import Ending, Result
from conformance.model.base import Json
from conformance.model.contract import Contract
from conformance.model.history import (
    DENIALS,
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
from conformance.model.kueue import WorkloadStatus
from conformance.model.shape import JobShape, ReplicaId
from conformance.model.status import JobStatus, Outcome, PodStatus, Reader


class Version(NamedTuple):
    at: int
    seconds: float
    status: JobStatus
    raw: Json
    columns: Json
    expected: Expected  # once this version was seen


class Moment(NamedTuple):
    """The expected state after one entry, and what the job said then."""

    job: "JobTrace"
    expected: Expected
    version: Version | None

    @property
    def at(self) -> int:
        return self.expected.at

    @property
    def status(self) -> JobStatus:
        return self.version.status if self.version else JobStatus()

    @property
    def is_served(self) -> bool:
        """Of a canary. An operator that has counted its exit has seen every pod change before it."""
        return self.expected.verdict is not None or any(each.succeeded for each in self.status.counts.values())


class Notice(NamedTuple):
    """An Event about the job."""

    at: int
    raw: Json


@dataclass
class JobTrace:
    submission: Submission
    reader: Reader
    expected: Expected  # after the last entry
    moments: list[Moment] = field(default_factory=list, repr=False, compare=False)
    versions: list[Version] = field(default_factory=list)
    pods: dict[str, PodLife] = field(default_factory=dict)
    pods_of: dict[ReplicaId, list[PodLife]] = field(default_factory=dict)
    submitters: dict[str, PodLife] = field(default_factory=dict)
    children: dict[str, Json] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    steps: list[Taken] = field(default_factory=list)
    endings: list[Ending] = field(default_factory=list)
    checkpoints: list[tuple[int, Checkpoint]] = field(default_factory=list)
    expectations: list[tuple[int, Expectation]] = field(default_factory=list)
    crashes: list[tuple[int, Crash]] = field(default_factory=list)
    verdict: Version | None = None  # the first version with an outcome
    deleted: Version | None = None
    canaries: list["JobTrace"] = field(default_factory=list, repr=False, compare=False)  # of the same history
    # For each checkpoint and expectation by which the operator had served the last canary: where that was submitted.
    served_since: dict[int, int] = field(default_factory=dict)

    @property
    def contract(self) -> Contract:
        return self.expected.contract

    @property
    def shape(self) -> JobShape:
        return self.expected.shape

    @property
    def status(self) -> JobStatus:
        return self.versions[-1].status if self.versions else JobStatus()

    @property
    def outcome(self) -> Outcome | None:
        return self.expected.verdict

    @property
    def now(self) -> Moment:
        return Moment(self, self.expected, self.versions[-1] if self.versions else None)

    @property
    def exits(self) -> list[Ending]:
        """The endings that were a program's own."""
        return [ending for ending in self.endings if ending.result is not Result.LOST]

    def advance(self, at: int, event: Event) -> None:
        self.expected = advance(self.expected, at, event)
        if (ending := self.expected.last_ending) and ending.at == at:
            self.endings.append(ending)

    def add_version(self, at: int, seen: Observation, status: JobStatus) -> None:
        is_deleted = seen.deleted or bool(seen.object["metadata"].get("deletionTimestamp"))
        self.advance(at, JobSeen(seen.seconds, status, is_deleted))
        version = Version(at, seen.seconds, status, seen.object, seen.columns or {}, self.expected)
        self.versions.append(version)
        self.moments.append(self.now)
        if self.verdict is None and status.outcomes:
            self.verdict = version
        if seen.deleted:
            self.deleted = version

    def index_of(self, at: int) -> int:
        """Among the moments, of the last one at or before this position."""
        return max(bisect_left(self.moments, at + 1, key=attrgetter("expected.at")) - 1, 0)

    def moment_at(self, at: int) -> Moment:
        return self.moments[self.index_of(at)]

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

    @property
    def operators_pods(self) -> list[PodLife]:
        """Without those that the workload created."""
        return [pod for pod in self.pods.values() if not self.contract.role_of(pod.replica).created_by]

    @property
    def refusal(self) -> str | None:
        """Why the operator itself rejected the job, as a webhook would have before it was stored."""
        events = [] if self.pods else [notice.raw for notice in self.notices if self.reader.is_refusal(notice.raw)]
        return str(events[0].get("message")) if events else None

    @property
    def seconds_of_timely_work(self) -> float | None:
        """How long the work took, if it succeeded well before the job's deadline."""
        deadline = self.shape.options.deadline
        done = next((m.expected for m in self.moments if m.expected.due), None) if deadline is not None else None
        if deadline is None or done is None or done.due != "succeeded":
            return None
        ran = done.seconds_unsuspended(done.seconds)
        return ran if ran < deadline - SECONDS_TO_SPARE else None

    def permits(self, outcome: Outcome, then: Version | Moment) -> bool:
        """Also where only later entries show that the operator would never start the job."""
        may_give_up = any(each.goal is Goal.STARTED_OR_FINISHED for _, each in self.expectations) and not self.pods
        return outcome in then.expected.permitted or (outcome == "failed" and (may_give_up or bool(self.refusal)))

    def reruns(self) -> Iterator[tuple[PodLife, Ending, int]]:
        """Each pod that took up a unit whose result had to stand, that result, and where the work was set going."""
        for pod in self.operators_pods:
            progress = pod.before_creation.units.get(pod.replica) if pod.replica else None
            if progress and progress.ending and progress.is_finished and not progress.may_be_forgotten:
                at = pod.submitted_at if progress.unit.runs_in == "hosted" else pod.created_at
                if at is not None:
                    yield pod, progress.ending, at

    def first_with(self, outcome: Outcome) -> Version | None:
        return next((version for version in self.versions if outcome in version.status.states), None)

    def since_verdict(self) -> list[Version]:
        return [version for version in self.versions if self.verdict and version.at >= self.verdict.at]

    def has_withdrawn(self, version: Version) -> bool:
        """Whether it is being deleted, and says that in place of any verdict, as its contract allows."""
        deleting = version.raw["metadata"].get("deletionTimestamp")
        return bool(deleting) and not version.status.outcomes and self.contract.terms.on_deletion == "may-withdraw"

    def at_rest_since(self) -> int | None:
        """Where a canary showed that the operator had nothing left to write about the finished job."""
        marks = (at for at, mark in self.checkpoints if mark.quiet and mark.proof == "canary")
        return next((at for at in marks if self.verdict and at > self.verdict.at), None)

    def settled(self) -> Version | None:
        """The finished job as it stood when the operator had had its last chance to amend it."""
        last_window = next((at for at, mark in reversed(self.checkpoints) if mark.quiet), -1)
        if self.verdict and last_window > self.verdict.at:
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
        self._common_steps: list[Taken] = []  # a quota or an outage also concerns the jobs that come after it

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
                self._add_event(at, entry)
            case Observation(resource="workload"):
                self._add_workload(at, entry)
            case Observation():
                self._add_object(at, entry)
            case Answer() if (job := self.jobs.get(entry.job)) and entry.pod in job.pods:
                add_answer(job.pods[entry.pod], at, entry)
                _note(job, at, entry)
            case Checkpoint() if job := self.jobs.get(entry.job):
                job.checkpoints.append((at, entry))
                self._add_wait(job, at, entry)
            case Expectation() if job := self.jobs.get(entry.job):
                job.expectations.append((at, entry))
                self._add_wait(job, at, entry)
            case Crash():
                for job in self.jobs.values():
                    job.crashes.append((at, entry))

    def _add_job(self, at: int, submission: Submission) -> None:
        policy = submission.shape.options.policy
        if policy is not None and policy not in self.contract.policies:
            self.doubts.append(Doubt(at, f"The job has the policy {policy!r}, which the profile does not list."))
            return
        expected = submitted(self.contract.under(policy), at, submission)
        job = JobTrace(submission, self.reader, expected, canaries=self._canaries)
        for _, step in self._common_steps:
            job.advance(at, step.model_copy(update={"seconds": submission.seconds}))
        if job.expected.pods_allowed is not None:
            job.steps = [each for each in self._common_steps if each.step.action in DENIALS][-1:]
        job.moments.append(job.now)
        self.jobs[submission.job] = job
        self._canaries += [job] * submission.canary
        self._last_step_at = at

    def _add_step(self, at: int, step: Step) -> None:
        self._last_step_at = at
        if step.job is None:
            self._common_steps.append(Taken(at, step))
        for number, job in self.jobs.items():
            if step.job in (None, number):
                job.steps.append(Taken(at, step))
                if step.pod in job.pods:
                    job.pods[step.pod].steps.append(Taken(at, step))
                _note(job, at, step)

    def _add_wait(self, job: JobTrace, at: int, end: Checkpoint | Expectation) -> None:
        _note(job, at, end)
        if self._canaries and (canary := self._canaries[-1]).now.is_served:
            job.served_since[at] = canary.moments[0].at

    def _add_event(self, at: int, seen: Observation) -> None:
        event = seen.object
        uid = (event.get("involvedObject") or {}).get("uid", "")
        job = self._by_uid.get(uid)
        # The Events watch can run ahead of the job's.
        notices = job.notices if job else self._early_notices.setdefault(uid, [])
        notices.append(Notice(at, event))
        if job:
            _note(job, at, EventSeen(seen.seconds, self.reader.event_outcome(event)))

    def _add_workload(self, at: int, seen: Observation) -> None:
        """By its owner's name, since it may be seen before the job's uid is."""
        metadata = seen.object["metadata"]
        owners = {(metadata["namespace"], each["name"]) for each in metadata.get("ownerReferences") or []}
        for job in self.jobs.values():
            if (job.submission.namespace, job.submission.name) in owners:
                _note(job, at, WorkloadSeen(seen.seconds, None if seen.deleted else WorkloadStatus.of(seen.object)))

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
        elif job:
            self._add_pod(job, at, seen, is_submitter=SUBMITTER_LABEL in labels)

    def _add_version(self, job: JobTrace, at: int, seen: Observation) -> None:
        status, uid = self.reader.status(seen.object), seen.object["metadata"]["uid"]
        if not job.versions:
            self._by_uid[uid] = job
            job.notices = self._early_notices.pop(uid, [])
        if status.unreadable:
            self.doubts.append(Doubt(at, status.unreadable))
        job.add_version(at, seen, status)

    def _add_pod(self, job: JobTrace, at: int, seen: Observation, *, is_submitter: bool) -> None:
        status, known = PodStatus.of(seen.object), job.submitters if is_submitter else job.pods
        if (pod := known.get(seen.object["metadata"]["uid"])) is None:
            pod = self._new_pod(job, at, seen, status, is_submitter=is_submitter)
            known[pod.uid] = pod
        follow(pod, at, seen, status)
        if pod.deleting_at == at:
            pod.before_deletion = advance(job.expected, at, seen)
        _note(job, at, PodSeen(seen.seconds, pod.uid, pod.replica, status, seen.deleted))
        if is_submitter:
            is_unasked = status.ended and all(step.pod != pod.uid for _, step in job.taken(Action.EXIT_SUBMITTER))
            ending = "ended although no step told it to" if is_unasked else None
        else:
            ending = unasked_ending(pod, job.expected)
        if ending and pod.deleting_at is None:
            # Its effects on the job may have been seen before the pod itself was.
            self.doubts.append(Doubt(self._last_step_at, f"Pod {pod.name} {ending}."))

    def _new_pod(self, job: JobTrace, at: int, seen: Observation, status: PodStatus, *, is_submitter: bool) -> PodLife:
        metadata, spec = seen.object["metadata"], seen.object.get("spec") or {}
        owner = next((ref["uid"] for ref in metadata.get("ownerReferences") or [] if ref.get("controller")), None)
        replica = None if is_submitter else self.reader.replica(seen.object)
        pod = PodLife(
            metadata["uid"],
            metadata["name"],
            replica,
            at,
            seen.seconds,
            owner,
            status,
            spec,
            before_creation=advance(job.expected, at, seen),
        )
        if replica:
            pod.previous = job.pod(replica)
            job.pods_of.setdefault(replica, []).append(pod)
        elif not is_submitter:
            self.doubts.append(
                Doubt(
                    at,
                    f"The profile's `pods` expressions read no role and index from pod {pod.name}. "
                    "`job-conformance doctor` shows what each expression reads.",
                )
            )
        return pod


def _note(job: JobTrace, at: int, event: Event) -> None:
    job.advance(at, event)
    job.moments.append(job.now)
