"""Take a scenario's steps, and then let the job run to its end."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

from conformance.errors import NoAnswer
from conformance.expected.steps import LOSSES
from conformance.faults.base import Fault, Injector
from conformance.faults.leader import LeaderChange
from conformance.faults.nodes import NodeCutOff
from conformance.faults.of_steps import CASE_FAULTS, ENDED_BY
from conformance.faults.outage import Outage
from conformance.faults.quota import Quota
from conformance.faults.rival import RivalWorkload
from conformance.faults.upgrade import Upgrade
from conformance.faults.watches import WatchExpiry, WatchHold
from conformance.faults.writes import WriteFault, WriteHold
from conformance.harness.faults import injecting
from conformance.harness.scenario_replicas import ReplicaSteps
from conformance.harness.trial import Refused, Trial
from conformance.harness.waiter import CannotGoOn
from conformance.model.case import Company
from conformance.model.fault import EFFECTS, Target
from conformance.model.features import Feature
from conformance.model.history import EARLY, Action, Goal, Step
from conformance.model.scenario import NODE_VERBS, QUEUE_VERBS, SHUTDOWN_VERBS, SUBMITTER_VERBS, Scenario, ScenarioStep

# An earlier step that needed the operator may have brought these forward.
_UNDOING_VERBS = (
    "resume",
    "start-operator",
    "release-watch",
    "release-writes",
    "allow-pods",
    "restore-node",
    "restore-api",
    "return-quota",
    "obey-sigterm",
    "remove-finalizer",
)


def play(scenario: Scenario, trial: Trial, writes: list[tuple[Target, ...]] | None = None) -> None:
    """`writes` gets, for each step, the writes with which the operator answered it."""
    with injecting(trial) if scenario.needs_proxy or writes is not None else nullcontext() as faults:
        player, seen = _Player(scenario, trial, faults), 0
        submits = any(step.do == "submit" for step in scenario.steps)
        steps = scenario.steps if submits else [ScenarioStep(do="submit"), *scenario.steps]
        if any(step.do == "upgrade" for step in steps):
            trial.injector.start(Upgrade())
        for number, step in enumerate(steps, int(submits)):
            since = trial.waiter.recorder.trace.length
            try:
                with player.unless_job_ends():
                    player.take(step)
            except Refused:
                if not scenario.is_unusable:
                    raise
                return trial.run_canary()  # its webhook saw the job, and may not have survived it
            if not player.has_taken(step, since):
                what = " of ".join(filter(None, [step.do, step.replica]))
                trial.waiter.record(Step(action=Action.PASS_OVER, detail=f"step {number} ({what})"))
            if faults and writes is not None:
                faults.await_idle()
                writes.append(faults.traffic.read().writes[seen:])
                seen += len(writes[-1])
        return player.finish()


class _Player(ReplicaSteps):
    """A step that the job has outrun, such as the exit of a pod that is gone, is passed over, and noted."""

    @contextmanager
    def unless_job_ends(self) -> Iterator[None]:
        """A deadline, a resize or an earlier loss can end the job in mid-step. The rules say whether it may."""
        try:
            yield
        except (CannotGoOn, NoAnswer):
            if not hasattr(self, "job") or self.job.trace.crashes or not (self._is_late() or self._has_ended_early()):
                raise

    def take(self, step: ScenarioStep) -> None:
        self._injector.await_restart()
        if step.do == "upgrade":
            self._reactions.end_holds()
            self._injector.end(Upgrade())
        elif step.do in QUEUE_VERBS:
            self._act_on_queue(step)
        elif step.do in NODE_VERBS:
            self._act_on_node(step)
        elif step.do in CASE_FAULTS or step.do in ENDED_BY:
            if step.do in CASE_FAULTS:
                self._start_fault(CASE_FAULTS[step.do](step))
            if step.do in EFFECTS:
                return
            if step.do in ENDED_BY:
                self._injector.end_each(ENDED_BY[step.do])
        elif step.do == "release-watch" and step.watch:
            self._injector.end(WatchHold(step.watch))
        elif step.do == "submit":
            self._submit()
        elif step.do == "await-timers":
            self._await_timers()
        elif self._scenario.job.ttl and self._is_over():
            return  # the job may be gone at any moment
        elif step.do == "observe":
            self._reactions.let_operator_see()
            self.job.stays_as_it_is()
        elif step.replica is None:
            self._act_on_job(step)
        elif replica := self._replica(step.replica):
            self._act_on_replica(step, replica)
        self._operator_is_idle = False
        if self._injector.active_of(WatchHold) and step.do != "hold-watch":
            self._await_idle_operator()
        self._await_stubborn_pods_deletion()
        self._reactions.await_unless_held_up()

    def has_taken(self, step: ScenarioStep, since: int) -> bool:
        if step.action is None:
            return True
        entries = self._trial.waiter.recorder.history.entries[0 if step.do in _UNDOING_VERBS else since :]
        taken = [entry for entry in entries if isinstance(entry, Step)]
        if step.replica:  # another replica's exit may be part of the operator's answer
            replica = self._replica(step.replica)
            taken = [each for each in taken if replica and each.replica == replica.id]
        return any(each.action is step.action for each in taken)

    def finish(self) -> None:
        job, options = self.job, self.job.trace.shape.options
        with self.unless_job_ends():
            self._catch_up()
            if (
                not (options.hindrance or job.trace.expected.cannot_run)
                and not self._is_deleted()
                and not self._is_overdue()
            ):
                self._await_replacements()
                self._finish_work()
        if self._is_deleted():
            if Feature.NAME_REUSE in job.trace.contract.features:
                job.leaves_no_finalizers()
            job.await_deletion()
            if not job.trace.contract.features.isdisjoint((Feature.NAME_REUSE, Feature.TTL)):
                job.expect(Goal.PODS_GONE, extra_seconds=self._backoff)
        may_never_end = (options.hindrance and not options.deadline) or job.trace.expected.cannot_run
        is_due = not self._is_deleted() and (not may_never_end or job.trace.verdict)
        if is_due:
            self._await_verdict()
        if self._faults:
            self._faults.await_idle()
            self._faults.disarm()
        if is_due and options.ttl:
            job.settles()
            job.expires()
            return
        if is_due:
            job.awaits_cleanup()
        if is_due and options.queued:
            job.gives_up_its_quota()
        job.stays_as_it_is()

    def _submit(self) -> None:
        self._injector.end_each(Outage)  # its webhooks may be needed
        wish, trial = self._scenario.job, self._trial
        if (wish.deadline or wish.ttl) and trial.company is not Company.SHARED:
            trial.await_company()
        is_admitted_at_once = self._scenario.is_queued and not self._injector.active_of(RivalWorkload)
        if is_admitted_at_once:
            self._reactions.let_operator_see()
            self._injector.start(RivalWorkload())
        if wish.policy is None:
            self.job = trial.submit(**self._scenario.job_keys(trial.contract, trial.timeouts))
        else:
            options = self._scenario.options(trial.timeouts).model_dump(exclude={"restart", "retry_limit"})
            self.job = trial.submit_policy(wish.policy, **options)
        if is_admitted_at_once:
            self._injector.end(RivalWorkload())
        if self._is_suspended():
            self._expect(self.job.is_suspended)
        elif self._scenario.is_unusable:
            self._reactions.add(partial(self.job.expect, Goal.INVALID_EXPLAINED), unless=self._is_deleted)
        elif wish.hindrance != "no-room":  # a gang that does not fit may get no pods
            starts = self.job.gets_pods if self._starts_by_steps() else self.job.wait_until_running
            self._expect(partial(starts, self._backoff * bool(self._injector.active_of(Quota))))

    def _await_timers(self) -> None:
        job, options = self.job, self.job.trace.shape.options
        if options.ttl and job.trace.verdict:
            self._record(Action.AWAIT_TIMER)
            job.runs_for(options.ttl + 1)
        elif options.deadline:
            self._record(Action.AWAIT_TIMER)
            job.outlives(options.deadline + 1)

    def _await_verdict(self) -> None:
        job, options = self.job, self.job.trace.shape.options
        for _ in job.replicas:  # a failure may wait for replicas that have yet to get their pods
            if job.trace.expected.is_failing and not job.is_decided:
                self._await_a_live_replica()
                job.release_verdict()
        extra_seconds = self._backoff * bool(options.retry_limit) + (options.deadline or 0)
        if job.trace.taken(Action.HANG_SUBMITTER, Action.DELETE_SUBMITTER) or self._submitter_left_early():
            extra_seconds += self._backoff + job.trace.contract.terms.submitter_grace
        job.reports(None, extra_seconds=extra_seconds)

    def _await_replacements(self) -> None:
        """Or a race decides whether the operator ever sees them run."""
        if not self._is_over():
            for worker in self.job.workers:
                if worker.is_live and self.job.trace.pods_of[worker.id][1:]:
                    worker.await_running()
                    self.job.is_up_to_date()

    def _finish_work(self) -> None:
        job, options = self.job, self.job.trace.shape.options
        self._injector.end_each(NodeCutOff)
        self._reactions.end_silence()
        if options.policy or not self._is_over():
            job.finish_work()
        for worker in job.workers if options.sidecar else ():
            if job.trace.pod(worker.id) and not worker.is_live:
                worker.exit_sidecar()

    def _act_on_job(self, step: ScenarioStep) -> None:
        if not step.now:
            self._reactions.await_all()
        job, is_open = self.job, step.now or not self._is_over()
        if self._is_deleted():
            return
        if step.do == "annotate":
            job.annotate()
        elif step.do == "delete-job":
            job.ask_for_deletion()
        elif step.do in SHUTDOWN_VERBS and is_open and not job.trace.shape.options.shutdown:
            job.shut_down(SHUTDOWN_VERBS[step.do])
            self._reactions.clear()
            self._reactions.add(job.is_shut_down, unless=self._is_deleted)
        elif step.do == "resume":
            self._resume(admitted=step.admitted)
        elif step.do in SUBMITTER_VERBS:
            if is_open and not self._is_suspended():
                steps = (job.hang_submitter, job.delete_submitter, partial(job.exit_submitter, step.code))
                steps[SUBMITTER_VERBS.index(step.do)]()
        elif step.do == "finish-work" and not (self._scenario.job.hindrance or job.trace.expected.cannot_run):
            self._resume()
            self._finish_work()
        elif step.do in ("await-verdict", "delete-children") and self._is_over() and not self._may_idle():
            self._reactions.await_all()
            self._await_verdict()
            job.awaits_cleanup()
            if step.do == "delete-children":
                job.ends(None)
                job.delete_children()
        elif step.do == "suspend" and is_open and not self._is_suspended():
            job.suspend()
            self._reactions.clear()
            self._expect(job.is_suspended)
        elif step.do == "resize" and is_open and not self._scenario.job.hindrance:
            job.resize(max(job.size + (step.by or 0), 1) if step.to is None else step.to)
            if not self._is_suspended():
                self._expect(partial(job.reaches, Goal.RESIZED, extra_seconds=self._backoff))

    def _await_a_live_replica(self) -> None:
        self._await_if_it_comes(lambda: self.job.is_decided or any(each.is_live for each in self.job.replicas))

    def _await_stubborn_pods_deletion(self) -> None:
        """Where the last step asks for it. The next step then finds them Terminating."""
        stubborn = [replica for replica in self._reactions.stubborn if replica.is_live]
        if not (stubborn and self._reactions.operator_sees):
            return
        waits_for_them = Feature.VERDICT_AFTER_TERMINATION in self.job.trace.contract.features
        if self._is_deleted():
            stubborn[0].await_deletion()
        elif not self.job.trace.verdict and (
            (self._is_suspended() and not self._is_over()) or (waits_for_them and self.job.is_decided)
        ):
            # A pod that one of them owns may stay for as long as that does.
            waiter = self._trial.waiter
            if not waiter.await_operator(lambda: not any(each.is_live for each in stubborn), waiter.timeouts.reaction):
                self.job.reaches(Goal.PODS_STOPPED)

    def _start_fault(self, fault: Fault[Injector]) -> None:
        if isinstance(fault, Outage | LeaderChange):
            self._reactions.end_holds()  # the next process starts with a fresh cache
        if isinstance(fault, WatchHold | WriteHold | WatchExpiry | LeaderChange):
            self._injector.end_each(Outage)
        if isinstance(fault, WriteFault | WatchHold | WriteHold):
            self._await_idle_operator()  # so that the fault meets the same write each time
        for kind in (each for each in (Quota, WriteHold) if isinstance(fault, each)):
            self._injector.end_each(kind)
        if not (isinstance(fault, Outage) and self._injector.active_of(Outage)):
            self._injector.start(fault)

    def _await_idle_operator(self) -> None:
        if self._faults and not self._operator_is_idle and not self._injector.active_of(Outage):
            self._faults.await_idle()
            self._operator_is_idle = True

    def _record(self, action: Action) -> None:
        self._trial.waiter.record(Step(action=action, job=self.job.trace.submission.job))

    def _is_late(self) -> bool:
        return self.job.trace.expected.deadline_may_have_passed(self._trial.waiter.recorder.seconds())

    def _is_overdue(self) -> bool:
        """A step has waited for the deadline, and no suspension has stopped its clock."""
        trace = self.job.trace
        return bool(
            trace.shape.options.deadline and trace.taken(Action.AWAIT_TIMER) and not trace.taken(Action.SUSPEND)
        )

    def _has_ended_early(self) -> bool:
        return self.job.is_decided and bool(self.job.trace.taken(Action.RESIZE, Action.SUSPEND, *LOSSES))

    def _act_on_queue(self, step: ScenarioStep) -> None:
        """Kueue's writes pass the operator's webhooks, and it goes by the operator's word, so nothing holds that up."""
        if hasattr(self, "job"):
            self._reactions.await_all()
        if step.do == "return-quota":
            self._resume()
        elif not self._injector.active_of(RivalWorkload) and not (hasattr(self, "job") and self._has_nothing_left()):
            self._injector.end_each(Outage)
            self._injector.start(RivalWorkload())
            if hasattr(self, "job") and not step.now:
                self._expect(self.job.gives_up_its_quota)
                self._expect(self.job.is_suspended)

    def _act_on_node(self, step: ScenarioStep) -> None:
        job = self.job
        self._injector.end_each(NodeCutOff)
        if self._reactions.are_due or self._is_suspended():
            self._catch_up()
        if self._has_nothing_left() or self._trial.waiter.run_client.spare_node.is_harmed:
            return
        for replica in job.replicas:
            if replica.is_live:
                replica.await_running()
        since = self._trial.waiter.recorder.trace.length
        self._injector.start(CASE_FAULTS[step.do](step))
        lost = {each.step.replica for each in job.trace.taken(*LOSSES) if each.at >= since}
        for replica in (each for each in job.replicas if each.id in lost):
            self._expect(partial(job.gets_over_loss, replica), replica)

    def _submitter_left_early(self) -> bool:
        return any(step.detail == EARLY for _, step in self.job.trace.taken(Action.EXIT_SUBMITTER))

    def _may_idle(self) -> bool:
        """A job that has no work may wait for some."""
        return self.job.trace.expected.cannot_run and not self.job.trace.verdict
