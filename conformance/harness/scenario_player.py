"""Take a scenario's steps, and then let the job run to its end."""

from collections.abc import Callable
from contextlib import ExitStack, nullcontext

from conformance.errors import NotApplicable
from conformance.harness.faults import Faults, injecting
from conformance.harness.job import Job
from conformance.harness.replica import Replica
from conformance.harness.trial import Trial
from conformance.model.fault import EFFECTS, Target
from conformance.model.scenario import OPERATOR_VERBS, WATCH_VERBS, Scenario, ScenarioStep
from conformance.rules import causes


def play(scenario: Scenario, trial: Trial, writes: list[tuple[Target, ...]] | None = None) -> None:
    """`writes` gets, for each step, the writes with which the operator answered it."""
    watches = scenario.needs_proxy or writes is not None
    with injecting(trial) if watches else nullcontext() as faults:
        player, seen = _Player(scenario, trial, faults), 0
        submits = any(step.do == "submit" for step in scenario.steps)
        for step in scenario.steps if submits else [ScenarioStep(do="submit"), *scenario.steps]:
            player.take(step)
            if faults and writes is not None:
                faults.await_idle()
                writes.append(faults.traffic().writes[seen:])
                seen += len(writes[-1])
        player.finish()


class _Player:
    """A step that the job has outrun, such as the exit of a pod that is gone, is passed over."""

    job: Job

    def __init__(self, scenario: Scenario, trial: Trial, faults: Faults | None) -> None:
        self._scenario = scenario
        self._trial = trial
        self._faults = faults
        self._outage: ExitStack | None = None
        self._owed: list[Callable[[], object]] = []  # what the operator must do once it can see again
        self._answered = True

    def take(self, step: ScenarioStep) -> None:
        faults = self._faults
        if faults:
            faults.await_restart()
        if faults and step.do in EFFECTS:
            self._let_operator_rest()  # so that the same write is the Nth each time
            faults.arm(step.do, step.write, step.of)
            return
        if faults and step.do in WATCH_VERBS and step.watch:
            self._start_operator()
            if step.do == "hold-watch":
                self._let_operator_rest()
            {"hold-watch": faults.hold, "release-watch": faults.release, "expire-watch": faults.expire}[step.do](
                step.watch
            )
        elif step.do in OPERATOR_VERBS:
            if step.do != "start-operator":
                self._stop_operator()
            if step.do != "stop-operator":
                self._start_operator()
        elif step.replica:
            self._act_on_replica(step.do, self._replica(step.replica), step.code)
        else:
            self._act_on_job(step.do)
        self._answered = False
        if faults and faults.holds_a_watch and step.do != "hold-watch":
            self._let_operator_rest()
        self._collect_debts()

    def finish(self) -> None:
        self._restore_sight()
        job = self.job
        self._resume()
        if not self._is_over():
            job.finish_work()
        job.reports(None, extra_seconds=self._trial.timeouts.backoff if job.trace.shape.options.retry_limit else 0)
        if self._faults:
            self._faults.await_idle()
            self._faults.disarm()
        job.ends(None)
        job.stays_as_it_is()

    def _act_on_job(self, verb: str) -> None:
        if verb == "submit":
            self._start_operator()  # its webhooks may be needed
            wish, options = self._scenario.job, self._scenario.options()
            self.job = self._trial.submit(
                workers=wish.workers, support=wish.support, others=wish.others, **dict(options)
            )
            self._owed.append(self.job.wait_until_running)
            return
        self._restore_sight()
        if verb == "annotate":
            self.job.annotate()
        elif verb == "resume":
            self._resume()
        elif not self._is_over() and not causes.is_suspended(self.job.trace):
            self.job.suspend()
            self.job.is_suspended()

    def _act_on_replica(self, verb: str, replica: Replica, code: int) -> None:
        job = self.job
        if verb == "collect-pod":
            pod = job.trace.pod(replica.id)
            if pod and replica.looks_lost_once_collected:
                self._restore_sight()
            if pod and pod is replica.pod and pod.ended_at is not None and pod.deleting_at is None:
                replica.remove_pod()
            return
        if self._owed or causes.is_suspended(job.trace):
            self._restore_sight()
            self._resume()
        if self._is_over():
            if verb == "exit" and self._is_blind():
                replica.exit_if_live(code)
            elif verb == "exit":
                job.exit_in_turn([replica], code)
        elif replica.is_live and verb == "exit":
            replica.exit_if_live(code)
            if causes.was_retrying(job.trace, self._trial.waiter.recorder.trace.length):
                self._owed.append(replica.is_retried)
        elif replica.is_live:
            (replica.delete_pod if verb == "delete-pod" else replica.evict_pod)()
            self._owed.append(replica.is_replaced_or_job_fails)

    def _replica(self, name: str) -> Replica:
        kind, _, number = name.partition(" ")
        replicas = self.job.workers if kind == "worker" else self.job.support
        if int(number) >= len(replicas):
            raise NotApplicable(f"With this operator the job has no {name}.")
        return replicas[int(number)]

    def _resume(self) -> None:
        if causes.is_suspended(self.job.trace):
            if self._faults:
                self._faults.await_restart()
            self.job.resume()
            self.job.is_resumed()

    def _is_over(self) -> bool:
        trace = self.job.trace
        return bool(trace.verdict or causes.first_fatal_exit(trace) or causes.verdict_is_due(trace))

    def _is_blind(self) -> bool:
        return self._outage is not None or bool(self._faults and self._faults.holds_a_watch)

    def _let_operator_rest(self) -> None:
        if self._faults and not self._answered and self._outage is None:
            self._faults.await_idle()
            self._answered = True

    def _collect_debts(self) -> None:
        while self._owed and not self._is_blind():
            debt = self._owed.pop(0)
            if not self._is_over():
                debt()

    def _restore_sight(self) -> None:
        self._start_operator()
        if self._faults:
            self._faults.release()
            self._faults.await_restart()
        self._collect_debts()

    def _stop_operator(self) -> None:
        if self._outage is None:
            if self._faults:
                self._faults.release()  # the next process starts with a fresh cache
            self._outage = ExitStack()
            self._outage.enter_context(self._trial.operator_down())

    def _start_operator(self) -> None:
        outage, self._outage = self._outage, None
        if outage:
            outage.close()
