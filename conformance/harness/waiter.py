"""Waiting fairly. A node that is slow is trouble; an operator is slow only once it has served a canary."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from conformance.errors import PodStuck, SetupError
from conformance.expected import duties
from conformance.expected.trace import JobTrace
from conformance.expected.work_duties import WORK_DUTIES
from conformance.harness.added_containers import AddedContainers
from conformance.harness.job_client import JobClient
from conformance.harness.recorder import Recorder
from conformance.kube.waiting import LongWait
from conformance.model.history import Checkpoint, Entry, Expectation, Goal
from conformance.model.shape import ReplicaId

if TYPE_CHECKING:
    from conformance.session.coordinator import RunClient

# What a job still owes, or can still do, once it has a verdict.
_OUTLAST_JOB = (Goal.PODS_GONE, Goal.FINALIZERS_GONE)
_OUTLAST_VERDICT = (Goal.VERDICT, Goal.CLEANUP, Goal.EXPIRY, Goal.FINISHED, Goal.SHUT_DOWN, *_OUTLAST_JOB)
_OF_THE_QUEUE = (Goal.ADMITTED, Goal.PREEMPTED, Goal.QUOTA_RETURNED, Goal.READINESS_NOTED)
_EXPLANATIONS = (Goal.BLOCK_EXPLAINED, Goal.INVALID_EXPLAINED)
_CHECK_SECONDS = 2
_TIMES_THE_SLOWEST = 3
_MOST_PROOFS = 2  # one more for what fell due during the first; a status that keeps changing proves nothing


class CannotGoOn(Exception):
    """The job is not where the case's next step needs it. The rules decide whether that is a fault."""


class PodGone(CannotGoOn):
    """Some operators remove a job's pods first, and write its verdict next."""

    def __init__(self, replica: ReplicaId, job: JobTrace) -> None:
        super().__init__(f"The pod of {replica} was gone before the case had finished with it.")
        self.job = job


class Waiter:
    def __init__(
        self, job_client: JobClient, recorder: Recorder, run_client: "RunClient", run_canary: Callable[..., None]
    ) -> None:
        self.job_client = job_client
        self.recorder = recorder
        self.run_client = run_client
        self.added_containers = AddedContainers(job_client, recorder)
        self.timeouts = job_client.access.timeouts
        self.run_canary = run_canary
        self.operator_is_down = False
        self.proves_every_silence = False  # for rules that the expected state does not know
        self.is_cut_off: Callable[[], bool] = lambda: False  # by a crash that is still to come

    def record(self, entry: Entry) -> None:
        self.recorder.record(entry)

    def note_incidents(self) -> None:
        incidents = self.run_client.new_incidents()
        for incident in incidents:
            self.record(incident)
        if incidents:
            raise CannotGoOn(incidents[0].detail)

    def say(self, text: str) -> None:
        self.run_client.say(f"{self.recorder.history.header.case}: {text}")

    def await_operator(
        self, test: Callable[[], object], seconds: float, what: str = "the operator", expected_seconds: float = 0
    ) -> bool:
        """Whether the test came true in time. A crash ends the wait."""
        while True:
            wait = LongWait(self.say, what, expected_seconds)
            held = self._await(lambda: test() or self.is_cut_off(), seconds, wait, self.note_incidents)
            if not self.ride_out_crash():
                return held

    def ride_out_crash(self) -> bool:
        """Whether there was one."""
        if crashed := self.is_cut_off():
            self.run_client.share_a_restart()
        return crashed

    def await_cluster(self, test: Callable[[], object], what: Callable[[], str]) -> None:
        """Wait for what the operator has no part in. `what` completes "waiting for ..."."""
        if not self._await(test, self.timeouts.pod, LongWait(self.say, what)):
            raise PodStuck(f"Gave up after {self.timeouts.pod:.0f} s of waiting for {what()}.")

    def expect(self, expectation: Expectation, extra_seconds: float = 0) -> bool:
        """Record the expectation where it is met, or where the operator has no excuse left."""
        job = self.recorder.trace.jobs[expectation.job]
        met = False

        def over() -> bool:
            nonlocal met
            if met or duties.shortfall(job.now, expectation.goal, expectation.replica) == "":
                if not met:
                    self.record(expectation)  # under the recorder's lock, so nothing comes between
                met = True
            return met or bool(job.verdict and expectation.goal not in (*_OUTLAST_VERDICT, *_OF_THE_QUEUE)) or gone()

        def gone() -> bool:
            return job.deleted is not None and expectation.goal not in _OUTLAST_JOB

        if expectation.goal in _EXPLANATIONS and not job.verdict:
            self.run_canary()  # to learn what a healthy job says
            self._await_canarys_event(lambda: False, self.timeouts.catch_up)
        what = f"the operator to bring the job to the goal {expectation.goal.value!r}"
        due = self.recorder.seconds() + extra_seconds
        if not self._await_goal(job, over, what, extra_seconds):
            self.run_canary()
            if expectation.goal in _OF_THE_QUEUE:
                self.run_client.check_kueue()
            if expectation.goal in _EXPLANATIONS and not self._await_canarys_event(over, self.timeouts.canary):
                raise SetupError("No Event announced the end of a later job either, so a missing Event proves nothing.")
            self._give_last_chance(over, due)
        if met:
            self.run_client.backlog.note(self.recorder.seconds() - due)
        with self.recorder.changed:
            if not over():
                self.record(expectation)
            elif not met:
                ending = f"had {job.outcome}" if job.verdict else "was deleted"
                raise CannotGoOn(f"The job {ending} while the case waited for {expectation.goal.value!r}.")
        if met and expectation.goal in WORK_DUTIES:
            self.await_status(job)
        return met

    def await_queue(self, job: JobTrace, goal: Goal) -> None:
        if not self.expect(Expectation(job=job.submission.job, goal=goal)):
            self.record_listing(job)
            raise CannotGoOn(duties.shortfall(job.now, goal) or "The queue went on waiting for the job's word.")

    def record_listing(self, job: JobTrace) -> None:
        """What the API now holds of the job, its pods and its Workload can be compared."""
        self.recorder.sync()
        self.record(Checkpoint(job=job.submission.job, proof="listing"))

    def await_status(self, job: JobTrace, over: Callable[[], object] = lambda: False) -> None:
        """Until the job's status says all that it owes at once, or the history proves that it does not."""

        def is_true() -> object:
            return over() or not self._is_behind(job)

        for _ in range(_MOST_PROOFS):
            began = self.recorder.seconds()
            if self.await_operator(is_true, self._reaction(job), "the job's status to follow its pods"):
                return
            self.run_canary()
            self._give_last_chance(is_true, began)
            with self.recorder.changed:
                if not is_true():
                    self.record(self._window(job, "canary"))

    def await_late_verdict(self, job: JobTrace) -> None:
        """None is owed, but one that comes is judged."""
        self.await_operator(lambda: job.verdict or job.deleted is not None, self.timeouts.reaction, "a verdict")

    def watch_quietly(self, job: JobTrace, *, by_canary: bool) -> None:
        """Record a quiet window. One in which the job lacks something is backed by a canary."""
        self.await_status(job)
        began = self.recorder.seconds()
        if not by_canary and not self.proves_every_silence:
            self.pause(self.timeouts.quiet)
            with self.recorder.changed:
                if not duties.needs_amending(job):
                    return self.record(self._window(job, "status"))
        self.run_canary()
        self.pause(self.timeouts.quiet)
        self._await_backlog(lambda: not self.proves_every_silence and not duties.needs_amending(job), began)
        self.await_status(job)
        self.confirm_evidence()
        with self.recorder.changed:
            return self.record(self._window(job, "canary"))

    def conclude(self, job: JobTrace) -> None:
        """At the end of a case, whatever it waited for."""
        if self.operator_is_down or job.expected.is_deleted:
            return
        self.await_status(job)
        at, last = job.checkpoints[-1] if job.checkpoints else (0, None)
        is_proven = last and last.proof == "canary" and last.quiet and not (job.steps and job.steps[-1].at > at)
        if (job.settled() and duties.needs_amending(job)) or (self.proves_every_silence and not is_proven):
            self.watch_quietly(job, by_canary=True)

    def pause(self, seconds: float) -> None:
        """Only for what is defined by time: a quiet window, or a timer that must not fire."""
        self.recorder.wait(lambda: False, seconds)

    def confirm_evidence(self, over: Callable[[], object] = lambda: False) -> None:
        """Make sure that the history is complete, and that the cluster did not hold up the operator."""
        began = self.recorder.seconds()
        had_stalled = self.run_client.await_health()
        self.recorder.sync()
        if had_stalled or self.recorder.seconds() - began > self.timeouts.stall:
            # The operator was held up too, so its silence has shown nothing yet.
            self.recorder.wait(over, self.timeouts.last_chance)
            if self.run_client.await_health():
                raise SetupError("The cluster stalled twice in a row. Is the machine or its disk overloaded?")
            self.recorder.sync()
        self.note_incidents()

    def _await(
        self, test: Callable[[], object], seconds: float, wait: LongWait, check: Callable[[], None] = lambda: None
    ) -> bool:
        end = self.recorder.seconds() + seconds
        while not self.recorder.wait(test, min(_CHECK_SECONDS, end - self.recorder.seconds())):
            check()
            self.run_client.check_run()
            if self.recorder.seconds() >= end:
                return False
            wait.goes_on()
        return True

    def _reaction(self, job: JobTrace) -> float:
        return self.timeouts.reaction_to(len(job.expected.units))

    def _is_behind(self, job: JobTrace) -> bool:
        return not job.submission.canary and not self.operator_is_down and duties.is_behind(job)

    def _await_goal(self, job: JobTrace, over: Callable[[], object], what: str, extra_seconds: float) -> bool:
        """The status must stay true all the while, as through a back-off."""
        end = self.recorder.seconds() + self._reaction(job) + extra_seconds
        while (left := end - self.recorder.seconds()) > 0:
            if not self.await_operator(lambda: over() or self._is_behind(job), left, what, extra_seconds):
                return False
            self.await_status(job, over)
            if self.recorder.wait(over, 0):
                return True
        return False

    def _give_last_chance(self, over: Callable[[], object], due: float) -> None:
        """Once the operator has served a canary."""
        self.await_operator(over, self.timeouts.last_chance)
        self._await_backlog(over, due)
        self.confirm_evidence(over)

    def _await_backlog(self, over: Callable[[], object], due: float) -> None:
        """A canary can overtake a job, as in a queue with shards or priorities. Other cases' waits show by how much."""

        def seconds_left() -> float:
            patience = _TIMES_THE_SLOWEST * self.run_client.backlog.slowest(within=self.timeouts.canary)
            return due + min(patience, self.timeouts.startup) - self.recorder.seconds()

        while (left := seconds_left()) > 0 and not self.await_operator(over, left, "the operator's backlog"):
            pass

    def _await_canarys_event(self, over: Callable[[], bool], seconds: float) -> bool:
        """Events wait in a queue of their own, which can be far behind the operator's other writes."""
        canary = [job for job in self.recorder.trace.jobs.values() if job.submission.canary][-1]

        def announced() -> bool:
            return over() or any(canary.reader.event_outcome(notice.raw) for notice in canary.notices)

        promised = canary.reader.reads("succeeded-event")
        return not promised or self.await_operator(announced, seconds, "an Event about a finished job")

    def _window(self, job: JobTrace, proof: Literal["status", "canary"]) -> Checkpoint:
        """A job that was deleted meanwhile did not have the whole of it to amend its status."""
        quiet = 0 if job.expected.is_deleted else self.timeouts.quiet
        return Checkpoint(job=job.submission.job, proof=proof, quiet=quiet)
