"""One job with its pods, as a short history with gaps.

The expected state says what its pods' endings mean, and is widened wherever something may be missing. A rule has a form
of its own for snapshots only where it compares the times of several clocks, takes counts in place of pods that are
gone, or must prove silence without a canary: a history needs none of that.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from conformance.expected.seen_pods import trace_of
from conformance.expected.state import Point
from conformance.expected.trace import JobTrace, Notice
from conformance.expected.units import Result
from conformance.model.base import Json
from conformance.model.contract import Contract, Deciders
from conformance.model.features import Feature
from conformance.model.history import Observation, Submission
from conformance.model.seen import SeenPod, Spec, clearly_before
from conformance.model.shape import JobOptions, JobShape, ReplicaId
from conformance.model.status import JobStatus, Outcome, Readable, Reader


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
    decided: datetime | None = None  # by its own word, although it may have no verdict
    work_outcome: Outcome | None = None  # of hosted work, as the job passes it on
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
        """The pods, then the versions at hand. Others may have come between those."""
        state, verdicts = self._of_pods.expected, [each for status in self.statuses for each in status.outcomes]
        # The verdict itself is left to the forms of its rules, so that one defect is one finding.
        may_succeed = "succeeded" in verdicts or not self.unfinished_deciders
        state = replace(
            state,
            verdict=next(iter(verdicts), None),  # ahead of its version, or the fold would visit every replica
            earned=state.earned or (Point(state.at, 0) if may_succeed else None),
            may_fail=state.may_fail or not self._shows_every_failure or ("failed" in verdicts and not state.fatal),
            first_doubt=None,
            was_denied=True,  # if its status says so
        )
        job = replace(self._of_pods, expected=state, notices=[Notice(0, event) for event in self.events])
        for at, (status, raw) in enumerate(zip(self.statuses, self.versions, strict=True), start=state.at + 1):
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
        """The same, where the job has a completion time."""
        return self.announced if self.status.completed else None

    @property
    def last_exit(self) -> datetime | None:
        return max((pod.finished for pod in self.pods if pod.finished), default=None)

    def came_late(self, pod: SeenPod) -> bool:
        """A pod from after the verdict says nothing of the one before it."""
        return clearly_before(self.announced, pod.created, 0)

    @property
    def may_have_been_interrupted(self) -> bool:
        """Whether a suspension or a resize may have made replicas run again."""
        edited = (self.raw["metadata"].get("generation") or 1) > 1
        return edited and bool(self.contract.features & {Feature.SUSPEND, Feature.RESIZE})

    @cached_property
    def shape(self) -> JobShape:
        return JobShape(roles=self.spec.sizes, options=JobOptions(suspend=self.spec.suspended))

    @cached_property
    def deciders(self) -> Deciders:
        return self.contract.deciders(self.shape)

    @cached_property
    def pods_of(self) -> dict[ReplicaId, list[SeenPod]]:
        found: dict[ReplicaId, list[SeenPod]] = {}
        for pod in self.pods if self.spec.indexed else ():
            if pod.replica and 0 <= pod.replica.number < self.spec.sizes.get(pod.replica.role, 0):
                found.setdefault(pod.replica, []).append(pod)
        return dict(sorted(found.items()))

    @cached_property
    def pods_of_steps(self) -> dict[str, list[SeenPod]]:
        """Without those that say nothing for certain."""
        found: dict[str, list[SeenPod]] = {}
        for pod in self.pods:
            if pod.step and pod.fate != "unclear":
                found.setdefault(pod.step, []).append(pod)
        return found

    @property
    def has_every_pod(self) -> bool:
        return 0 < len(self.pods_of) == sum(self.spec.sizes.values())

    @property
    def has_every_deciding_pod(self) -> bool:
        """Those of every role that can decide the outcome. For hosted work, the job's word on that stands in."""
        roles = self.contract.roles.items()
        deciding = {name for name, role in roles if (role.fatal or role.does == "work") and not role.hosts_work}
        seen = sum(replica.role in deciding for replica in self.pods_of)
        is_complete = seen == sum(size for role, size in self.spec.sizes.items() if role in deciding)
        return is_complete and (bool(seen) or (self.contract.hosts_work and self.outcome == self.work_outcome))

    @property
    def has_younger_pod(self) -> bool:
        """Such a pod may stand in for one that was lost. So may one of unknown age."""
        began = self.status.started or self.status.created
        return any(not (began and pod.created) or clearly_before(began, pod.created) for pod in self.pods)

    @property
    def ends_only_by_exits(self) -> bool:
        """With a pod gone or replaced, or a deadline, something else may have ended the job."""
        has_lost_none = self.has_every_pod and all(pod.fate != "unclear" for pod in self.pods)
        return has_lost_none and not (self.has_younger_pod or self.spec.may_time_out)

    @cached_property
    def successes(self) -> dict[ReplicaId, SeenPod]:
        """Each replica's first pod that exited with 0."""
        done = self.ended_as(Result.SUCCESS) if self.spec.indexed else []
        return {pod.replica: pod for pod in reversed(done) if pod.replica}

    def ended_as(self, *results: Result) -> list[SeenPod]:
        """The first to end first."""
        return [self._replicas_pods[int(each.pod)] for each in self._of_pods.endings if each.result in results]

    @cached_property
    def deciding_success(self) -> SeenPod | None:
        """The exit that met the success rule, if the pods show it met."""
        earned, endings = self._of_pods.expected.earned, self._of_pods.endings
        return next((self._replicas_pods[int(each.pod)] for each in endings if earned and each.at == earned.at), None)

    @cached_property
    def succeeded_at(self) -> datetime | None:
        """If some exits are enough, a pod that is gone may have exited before those that are left."""
        present = sum(replica in self.deciders for replica in self.pods_of)
        return self.deciding_success.finished if self.deciding_success and present == self.deciders.total else None

    @cached_property
    def unfinished_deciders(self) -> dict[ReplicaId, str]:
        """What each was doing, if they are too many for a success to be true."""
        work = [self.contract.roles[role] for role in self.contract.roles_that("work")]
        is_sure = not self.spec.own_settings or [(each.min, each.max) for each in work] == [(1, 1)]  # a lone driver
        deciders = [each for each in self.pods_of if is_sure and each in self.deciders]
        unfinished = {replica: why for replica in deciders if (why := self.why_not_succeeded(replica))}
        return unfinished if self.deciders.total - len(unfinished) < self.deciders.needed else {}

    def why_not_succeeded(self, replica: ReplicaId) -> str | None:
        """Why the replica cannot have exited with 0, by the time of any verdict; None if it may have."""
        pods = self.pods_of[replica]
        if any(pod.fate == "unclear" or self.came_late(pod) for pod in pods):
            return None
        if done := self.successes.get(replica):
            late = clearly_before(self.ended_by, done.finished)
            return f"was still running: it exited at {done.finished:%T}, after {self.ended_by:%T}" if late else None
        if live := next((pod for pod in pods if pod.live), None):
            return "was still running" if live.fate == "running" else "had not started"
        # Under a policy that retries, a failed pod's replacement may have succeeded and be gone.
        last = [pod for pod in pods if not self.spec.retries or pod.fate == "crashed" or pod.passes_for_success]
        return f"had {last[-1].failure}" if last else None

    @property
    def _shows_every_failure(self) -> bool:
        if not self.ends_only_by_exits or self.spec.retries or self.spec.own_settings or self.restarts:
            return False
        failed = sum(pod.fate == "failed" and len(pod.codes) == 1 for pod in self._replicas_pods)
        counted = sum(counts.failed for counts in self.status.counts.values())
        return counted <= failed == sum(not pod.is_healthy for pod in self.pods)

    @cached_property
    def _replicas_pods(self) -> list[SeenPod]:
        if self.spec.indexed or len(self.spec.sizes) != 1:
            return [pod for pods in self.pods_of.values() for pod in pods]
        # Any pods will do, so each success stands for one more replica.
        ((role, size),) = self.spec.sizes.items()
        done = [pod for pod in self.pods if pod.fate == "succeeded"]
        return [replace(pod, replica=ReplicaId(role, number)) for number, pod in enumerate(done[:size])]

    @cached_property
    def _of_pods(self) -> JobTrace:
        submission = Submission(job=0, namespace="", name=self.raw["metadata"]["name"], shape=self.shape)
        retries = self.spec.retries
        may_rerun = self.may_have_been_interrupted or (retries and self.contract.terms.retry_restarts != "replica")
        return trace_of(
            submission, self.reader, self.contract, self._replicas_pods, retries=retries, may_rerun=may_rerun
        )
