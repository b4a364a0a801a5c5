"""Waiting fairly. A node that is slow is trouble; an operator is slow only once it has served a canary."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from conformance.errors import PodStuck, SetupError
from conformance.expected import goals
from conformance.expected.trace import JobTrace
from conformance.harness.job_client import JobClient
from conformance.harness.recorder import Recorder
from conformance.kube.waiting import LongWait
from conformance.model.history import Checkpoint, Entry, Expectation, Goal
from conformance.model.shape import ReplicaId
from conformance.rules.judge import broken_rules

if TYPE_CHECKING:
    from conformance.session.coordinator import RunClient

# What a job still owes, or can still do, once it has a verdict.
_OUTLAST_VERDICT = (Goal.VERDICT, Goal.CLEANUP, Goal.EXPIRY, Goal.PODS_GONE, Goal.FINISHED)
_EXPLANATIONS = (Goal.BLOCK_EXPLAINED, Goal.INVALID_EXPLAINED)
_CHECK_SECONDS = 2
_TIMES_THE_SLOWEST = 3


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
        self.timeouts = job_client.access.timeouts
        self.run_canary = run_canary
        self.operator_is_down = False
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
            if met or goals.is_reached(job, expectation):
                if not met:
                    self.record(expectation)  # under the recorder's lock, so nothing comes between
                met = True
            return met or bool(job.verdict and expectation.goal not in _OUTLAST_VERDICT) or gone()

        def gone() -> bool:
            return job.deleted is not None and expectation.goal is not Goal.PODS_GONE

        if expectation.goal in _EXPLANATIONS and not job.verdict:
            self.run_canary()  # to learn what a healthy job says
            self._await_canarys_event(lambda: False, self.timeouts.catch_up)
        what = f"the operator to bring the job to the goal {expectation.goal.value!r}"
        due = self.recorder.seconds() + extra_seconds
        if not self.await_operator(over, self.timeouts.reaction + extra_seconds, what, extra_seconds):
            self.run_canary()
            if expectation.goal in _EXPLANATIONS and not self._await_canarys_event(over, self.timeouts.canary):
                raise SetupError("No Event announced the end of a later job either, so a missing Event proves nothing.")
            self.await_operator(over, self.timeouts.last_chance)
            self._await_backlog(over, due)
            self.vouch(over)
        if met:
            self.run_client.backlog.note(self.recorder.seconds() - due)
        with self.recorder.changed:
            if not over():
                self.record(expectation)
            elif not met:
                ending = f"had {job.outcome}" if job.verdict else "was deleted"
                raise CannotGoOn(f"The job {ending} while the case waited for {expectation.goal.value!r}.")
        return met

    def await_late_verdict(self, job: JobTrace) -> None:
        """None is owed, but one that comes is judged."""
        self.await_operator(lambda: job.verdict or job.deleted is not None, self.timeouts.reaction, "a verdict")

    def watch_quietly(self, job: JobTrace, *, by_canary: bool) -> None:
        """Record a quiet window. One that would convict the operator is first backed by a canary."""
        began = self.recorder.seconds()
        if not by_canary:
            self.pause(self.timeouts.quiet)
            with self.recorder.changed:
                if not self._would_convict(checkpoint := self._window(job, "status")):
                    return self.record(checkpoint)
        self.run_canary()
        self.pause(self.timeouts.quiet)
        self._await_backlog(lambda: not self._would_convict(self._window(job, "canary")), began)
        self.vouch()
        with self.recorder.changed:
            return self.record(self._window(job, "canary"))

    def pause(self, seconds: float) -> None:
        """Only for what is defined by time: a quiet window, or a timer that must not fire."""
        self.recorder.wait(lambda: False, seconds)

    def vouch(self, over: Callable[[], object] = lambda: False) -> None:
        """Make sure that the history is complete, and that the cluster is a fit witness."""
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
        quiet = 0 if goals.is_deleted(job) else self.timeouts.quiet
        return Checkpoint(job=job.submission.job, proof=proof, quiet=quiet)

    def _would_convict(self, checkpoint: Checkpoint) -> bool:
        job, at = self.recorder.trace.jobs[checkpoint.job], self.recorder.trace.length
        after = broken_rules(replace(job, checkpoints=[*job.checkpoints, (at, checkpoint)]))
        return bool(after and after - broken_rules(job))
