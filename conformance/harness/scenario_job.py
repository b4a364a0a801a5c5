"""The job of a scenario as it stands, and what its operator still owes for the steps so far."""

from collections.abc import Callable
from functools import partial

from conformance.errors import NotApplicable
from conformance.faults.rival import RivalWorkload
from conformance.harness.faults import Faults
from conformance.harness.job import Job
from conformance.harness.reactions import Reactions
from conformance.harness.replica import Replica
from conformance.harness.trial import Trial
from conformance.model.history import Action
from conformance.model.scenario import LAST_WORKER, Scenario


class ScenarioJobState:
    job: Job

    def __init__(self, scenario: Scenario, trial: Trial, faults: Faults | None) -> None:
        self._scenario = scenario
        self._trial = trial
        self._faults = faults
        self._injector = trial.injector
        self._reactions = Reactions(trial.injector)
        self._backoff = trial.timeouts.backoff
        self._operator_is_idle = True

    def _replica(self, name: str) -> Replica | None:
        if name == LAST_WORKER:
            return next(reversed(self.job.fatal_workers or self.job.workers), None)
        kind, _, number = name.partition(" ")
        replicas = self.job.workers if kind == "worker" else self.job.support
        if int(number) >= len(replicas) and not self.job.trace.taken(Action.RESIZE):
            raise NotApplicable(f"With this operator the job has no {name}.")
        return replicas[int(number)] if int(number) < len(replicas) else None

    def _resume(self, *, admitted: bool = False) -> None:
        if self._is_suspended() and not self.job.trace.verdict and not self._is_deleted():
            if self._scenario.is_queued:
                self._reactions.await_all()
                self._injector.end(RivalWorkload())
            else:
                self.job.admit() if admitted else self.job.resume()
            self._reactions.clear()
            self._reactions.add(self._await_verdict_or_rerun, unless=self._is_deleted)
            if self.job.trace.expected.cannot_run:
                return
            if self._scenario.job.hindrance is None:
                self._expect(self.job.is_resumed)
            elif self._scenario.job.hindrance != "no-room":
                self._expect(partial(self.job.gets_pods, self._backoff))
            self._reactions.await_unless_held_up()

    def _catch_up(self) -> None:
        self._reactions.await_all()
        self._resume()

    def _expect(self, wait: Callable[[], object], replica: Replica | None = None) -> None:
        def is_void() -> bool:
            is_dropped = replica is not None and replica.id not in self.job.trace.shape.replicas()
            return is_dropped or self._is_over() or self._is_deleted() or (bool(replica) and self._is_suspended())

        self._reactions.add(wait, unless=is_void)

    def _await_verdict_or_rerun(self) -> None:
        """A failure that the operator first saw together with a suspension may have gone with its pod."""
        self._await_if_it_comes(lambda: self.job.trace.verdict or self.job.trace.expected.due != "failed")

    def _await_if_it_comes(self, test: Callable[[], object]) -> None:
        """For what the operator does not owe."""
        self._trial.waiter.await_operator(test, self._trial.timeouts.reaction + self._backoff)

    def _starts_by_steps(self) -> bool:
        options = self.job.trace.shape.options
        return options.held or options.init_container or options.hindrance is not None

    def _is_over(self) -> bool:
        return self.job.is_decided or self.job.trace.expected.is_failing

    def _has_nothing_left(self) -> bool:
        return self._is_over() or self._is_deleted() or self.job.trace.expected.cannot_run

    def _is_suspended(self) -> bool:
        return self.job.trace.expected.is_suspended

    def _is_deleted(self) -> bool:
        return self.job.trace.expected.was_told_to_go
