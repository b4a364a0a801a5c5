"""Take a scenario's steps, and then let the job run to its end."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

from conformance.errors import NoAnswer, NotApplicable
from conformance.expected.steps import LOSSES
from conformance.faults.base import Fault, Injector
from conformance.faults.leader import LeaderChange
from conformance.faults.of_steps import POD_FAULTS, operator_fault
from conformance.faults.outage import Outage
from conformance.faults.quota import PodQuota
from conformance.faults.upgrade import Upgrade
from conformance.faults.watches import WatchExpiry, WatchHold
from conformance.faults.writes import WriteFault, WriteHold
from conformance.harness.faults import Faults, injecting
from conformance.harness.job import Job
from conformance.harness.reactions import Reactions
from conformance.harness.replica import Replica
from conformance.harness.trial import Trial
from conformance.harness.waiter import CannotGoOn
from conformance.model.case import Company
from conformance.model.fault import Target
from conformance.model.features import Feature
from conformance.model.history import Action, Goal, Step
from conformance.model.scenario import LAST_WORKER, LOSS_VERBS, SHUTDOWN_VERBS, Scenario, ScenarioStep

# An earlier step that needed the operator may have brought these forward.
_UNDOING_VERBS = (
    "resume",
    "start-operator",
    "release-watch",
    "release-writes",
    "allow-pods",
    "obey-sigterm",
    "remove-finalizer",
)
_VERBS_BEFORE_RUNNING = ("fail-init", "lose-node", "reject-pod")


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
            with player.unless_job_ends():
                player.take(step)
            if not player.has_taken(step, since):
                what = " of ".join(filter(None, [step.do, step.replica]))
                trial.waiter.record(Step(action=Action.PASS_OVER, detail=f"step {number} ({what})"))
            if faults and writes is not None:
                faults.await_idle()
                writes.append(faults.traffic.read().writes[seen:])
                seen += len(writes[-1])
        player.finish()


class _Player:
    """A step that the job has outrun, such as the exit of a pod that is gone, is passed over, and noted."""

    job: Job

    def __init__(self, scenario: Scenario, trial: Trial, faults: Faults | None) -> None:
        self._scenario = scenario
        self._trial = trial
        self._faults = faults
        self._injector = trial.injector
        self._reactions = Reactions(trial.injector)
        self._backoff = trial.timeouts.backoff
        self._operator_is_idle = True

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
        elif step.do == "release-writes":
            self._injector.end_each(WriteHold)
        elif fault := operator_fault(step):
            self._start_fault(fault)
            if isinstance(fault, WriteFault):
                return
            if step.do in ("restart-operator", "change-leader"):
                self._injector.end_each(type(fault))
        elif step.do == "release-watch" and step.watch:
            self._injector.end(WatchHold(step.watch))
        elif step.do in ("start-operator", "allow-pods"):
            self._injector.end_each(Outage if step.do == "start-operator" else PodQuota)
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
            if not options.hindrance and not self._is_deleted() and not self._is_overdue():
                self._await_replacements()
                self._finish_work()
        if self._is_deleted():
            if Feature.NAME_REUSE in job.trace.contract.features:
                job.leaves_no_finalizers()
            job.await_deletion()
            if not job.trace.contract.features.isdisjoint((Feature.NAME_REUSE, Feature.TTL)):
                job.expect(Goal.PODS_GONE, extra_seconds=self._backoff)
        is_due = not self._is_deleted() and (not options.hindrance or options.deadline or job.trace.verdict)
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
        job.stays_as_it_is()

    def _submit(self) -> None:
        self._injector.end_each(Outage)  # its webhooks may be needed
        wish, trial = self._scenario.job, self._trial
        if (wish.deadline or wish.ttl) and trial.company is not Company.SHARED:
            trial.await_company()
        if wish.policy is None:
            self.job = trial.submit(**self._scenario.job_keys(trial.contract, trial.timeouts))
        else:
            options = self._scenario.options(trial.timeouts).model_dump(exclude={"restart", "retry_limit"})
            self.job = trial.submit_policy(wish.policy, **options)
        if wish.hindrance != "no-room":  # a gang that does not fit may get no pods
            starts = self.job.gets_pods if self._starts_by_steps() else self.job.wait_until_running
            self._expect(partial(starts, self._backoff * bool(self._injector.active_of(PodQuota))))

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
        job.reports(None, extra_seconds=self._backoff * bool(options.retry_limit) + (options.deadline or 0))

    def _await_replacements(self) -> None:
        """Or a race decides whether the operator ever sees them run."""
        if not self._is_over():
            for worker in self.job.workers:
                if worker.is_live and self.job.trace.pods_of[worker.id][1:]:
                    worker.await_running()
                    self.job.is_up_to_date()

    def _finish_work(self) -> None:
        job, options = self.job, self.job.trace.shape.options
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
            self._resume()
        elif step.do == "finish-work" and not self._scenario.job.hindrance:
            self._resume()
            self._finish_work()
        elif step.do in ("await-verdict", "delete-children") and self._is_over():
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
        elif step.do == "resize" and step.by and is_open and not self._scenario.job.hindrance:
            job.resize(max(job.trace.shape.roles[job.workers[-1].id.role] + step.by, 1))
            if not self._is_suspended():
                self._expect(partial(job.reaches, Goal.RESIZED, extra_seconds=self._backoff))

    def _act_on_replica(self, step: ScenarioStep, replica: Replica) -> None:
        if step.do == "collect-pod":
            self._collect(replica)
        elif step.do == "remove-finalizer":
            replica.remove_finalizers()
        elif step.do == "obey-sigterm":
            if (pod := replica.stubborn_pod) and pod.deleting_at:
                replica.obey_sigterm(step.code)
        elif step.do == "delete-pod" and step.force and (pod := replica.stubborn_pod) and pod.deleting_at:
            replica.inject(POD_FAULTS[step.do](step), pod)
        elif bool(self._scenario.job.hindrance) == (step.do == "reject-pod") and not self._is_deleted():
            if not step.now and (self._reactions.are_due or self._is_suspended() or step.do == "lose-node"):
                self._catch_up()
            if step.do == "start-others" and not self._is_over():
                self._start_all_but(replica)
            elif step.do != "start-others" and (step.now or not self._is_over()):
                if not step.now and self._starts_by_steps():
                    replica.await_creation()
                if replica.is_live:
                    self._act_on_live_replica(step, replica)
            elif step.do == "exit" and not self.job.trace.shape.options.sidecar:
                if self._reactions.are_held_up:
                    replica.exit_if_live(step.code)
                else:
                    self.job.exit_in_turn([replica], step.code)

    def _collect(self, replica: Replica) -> None:
        pod = self.job.trace.pod(replica.id)
        if pod and replica.looks_lost_once_collected:
            self._reactions.await_all()
        if pod and pod is replica.pod and pod.ended_at is not None and pod.deleting_at is None:
            replica.remove_pod()

    def _act_on_live_replica(self, step: ScenarioStep, replica: Replica) -> None:
        job, pod = self.job, replica.pod
        if step.do == "fail-init" and any(not taken.step.code for taken in pod.taken(Action.EXIT_INIT)):
            return
        if (step.do == "lose-node" and pod.status.node) or (
            step.do == "fail-sidecar" and pod.taken(Action.EXIT_SIDECAR)
        ):
            return
        if self._starts_by_steps() and not step.now and step.do not in _VERBS_BEFORE_RUNNING:
            for each in job.replicas:  # an injected init container may wait for another replica
                if each.is_live:
                    each.await_running()
        if step.do == "add-finalizer":
            self._reactions.make_stuck(replica)
        elif step.do in POD_FAULTS:
            is_starting = step.now and self._starts_by_steps() and not pod.running_at
            stays_starting = step.do == "lose-node" or (is_starting and step.do != "kill-added-container")
            if not (stays_starting and step.do in ("preempt-pod", "fail-pod") and not pod.status.node):
                replica.inject(POD_FAULTS[step.do](step), pod if stays_starting else replica.await_ready())
        else:
            actions: dict[str, Callable[[], None]] = {
                "exit": partial(replica.exit_if_live, step.code),
                "fail-init": replica.fail_init,
                "fail-sidecar": replica.fail_sidecar,
                "reject-pod": replica.release,
                "ignore-sigterm": partial(self._reactions.make_stubborn, replica),
            }
            actions[step.do]()
        if step.do == "exit" and job.trace.shape.options.sidecar:
            replica.exit_sidecar()
        if step.do in LOSS_VERBS and pod.taken(*LOSSES):
            self._expect(partial(job.gets_over_loss, replica), replica)
        elif step.do in ("exit", "fail-init") and job.trace.expected.was_retrying:
            job.is_up_to_date()  # first, since the retry would put the counts right
            self._expect(replica.is_retried, replica)
        elif step.do == "exit" and job.trace.shape.options.depends_on:
            self._expect(partial(job.gets_pods if self._starts_by_steps() else job.wait_until_running, self._backoff))
        return

    def _start_all_but(self, replica: Replica) -> None:
        for other in self.job.replicas:
            if other.id != replica.id and other.is_live:
                other.await_running()
        replica.await_creation()
        options = self.job.trace.shape.options
        if options.init_container and not options.held and replica.is_live and replica.pod.running_at is None:
            replica.await_init()
        if not self._reactions.are_held_up:
            self.job.is_up_to_date()

    def _await_a_live_replica(self) -> None:
        self._await_if_it_comes(lambda: self.job.is_decided or any(each.is_live for each in self.job.replicas))

    def _await_verdict_or_rerun(self) -> None:
        """A failure that the operator first saw together with a suspension may have gone with its pod."""
        self._await_if_it_comes(lambda: self.job.trace.verdict or self.job.trace.expected.due != "failed")

    def _await_if_it_comes(self, test: Callable[[], object]) -> None:
        """For what the operator does not owe."""
        self._trial.waiter.await_operator(test, self._trial.timeouts.reaction + self._backoff)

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

    def _replica(self, name: str) -> Replica | None:
        if name == LAST_WORKER:
            return (self.job.fatal_workers or self.job.workers)[-1]
        kind, _, number = name.partition(" ")
        replicas = self.job.workers if kind == "worker" else self.job.support
        if int(number) >= len(replicas) and not self.job.trace.taken(Action.RESIZE):
            raise NotApplicable(f"With this operator the job has no {name}.")
        return replicas[int(number)] if int(number) < len(replicas) else None

    def _resume(self) -> None:
        if self._is_suspended() and not self.job.trace.verdict and not self._is_deleted():
            self.job.resume()
            self._reactions.clear()
            self._reactions.add(self._await_verdict_or_rerun, unless=self._is_deleted)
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

    def _start_fault(self, fault: Fault[Injector]) -> None:
        if isinstance(fault, Outage | LeaderChange):
            self._reactions.end_holds()  # the next process starts with a fresh cache
        if isinstance(fault, WatchHold | WriteHold | WatchExpiry | LeaderChange):
            self._injector.end_each(Outage)
        if isinstance(fault, WriteFault | WatchHold | WriteHold):
            self._await_idle_operator()  # so that the fault meets the same write each time
        if isinstance(fault, PodQuota | WriteHold):
            self._injector.end_each(type(fault))
        if not (isinstance(fault, Outage) and self._injector.active_of(Outage)):
            self._injector.start(fault)

    def _await_idle_operator(self) -> None:
        if self._faults and not self._operator_is_idle and not self._injector.active_of(Outage):
            self._faults.await_idle()
            self._operator_is_idle = True

    def _record(self, action: Action) -> None:
        self._trial.waiter.record(Step(action=action, job=self.job.trace.submission.job))

    def _starts_by_steps(self) -> bool:
        options = self.job.trace.shape.options
        return options.held or options.init_container or options.hindrance is not None

    def _is_over(self) -> bool:
        return self.job.is_decided or self.job.trace.expected.is_failing

    def _is_suspended(self) -> bool:
        return self.job.trace.expected.is_suspended

    def _is_deleted(self) -> bool:
        return self.job.trace.expected.was_told_to_go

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
