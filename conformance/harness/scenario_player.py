"""Take a scenario's steps, and then let the job run to its end."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

from conformance.errors import NoAnswer, NotApplicable
from conformance.faults.base import Fault, Injector
from conformance.faults.leader import LeaderChange
from conformance.faults.of_steps import POD_FAULTS, operator_fault
from conformance.faults.outage import Outage
from conformance.faults.quota import PodQuota
from conformance.faults.watches import WatchExpiry, WatchHold
from conformance.faults.writes import WriteFault
from conformance.harness.faults import Faults, injecting
from conformance.harness.job import Job
from conformance.harness.replica import Replica
from conformance.harness.trial import Trial
from conformance.harness.waiter import CannotGoOn
from conformance.model.case import Company
from conformance.model.fault import EFFECTS, Target
from conformance.model.history import Action, Goal, Step
from conformance.model.scenario import LOSS_VERBS, Scenario, ScenarioStep

# What the history holds of a step that was taken. Most verbs are their action's name.
_ACTIONS: dict[str, Action] = {
    "fail-init": Action.EXIT_INIT,
    "fail-sidecar": Action.EXIT_SIDECAR,
    "collect-pod": Action.REMOVE_POD,
    "restart-operator": Action.START_OPERATOR,
    **{str(effect): Action.ARM_FAULT for effect in EFFECTS},
}
# An earlier step that needed the operator may have brought these forward.
_UNDOING_VERBS = ("resume", "start-operator", "release-watch", "allow-pods")
# While one of these lasts, the operator owes no new pod.
_HINDRANCES = (Outage, WatchHold, PodQuota)


def play(scenario: Scenario, trial: Trial, writes: list[tuple[Target, ...]] | None = None) -> None:
    """`writes` gets, for each step, the writes with which the operator answered it."""
    with injecting(trial) if scenario.needs_proxy or writes is not None else nullcontext() as faults:
        player, seen = _Player(scenario, trial, faults), 0
        submits = any(step.do == "submit" for step in scenario.steps)
        steps = scenario.steps if submits else [ScenarioStep(do="submit"), *scenario.steps]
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
        self._reactions_due: list[Callable[[], object]] = []  # what the operator must do once it is free to
        self._operator_is_idle = True
        self._has_awaited_a_timer = False

    @contextmanager
    def unless_job_ends(self) -> Iterator[None]:
        """A deadline or a resize can end the job in the middle of a step. The rules say whether it may."""
        try:
            yield
        except (CannotGoOn, NoAnswer):
            if (
                not hasattr(self, "job")
                or self.job.trace.crashes
                or not (self._is_late() or self._was_resized_to_end())
            ):
                raise

    def take(self, step: ScenarioStep) -> None:
        self._await_restart()
        if fault := operator_fault(step):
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
        elif step.replica is None:
            self._act_on_job(step)
        elif replica := self._replica(step.replica):
            self._act_on_replica(step, replica)
        self._operator_is_idle = False
        if self._injector.active_of(WatchHold) and step.do != "hold-watch":
            self._await_idle_operator()
        self._await_reactions()

    def has_taken(self, step: ScenarioStep, since: int) -> bool:
        if step.do == "submit":
            return True
        if step.do == "await-timers":
            return self._has_awaited_a_timer
        entries = self._trial.waiter.recorder.history.entries[0 if step.do in _UNDOING_VERBS else since :]
        taken = [entry for entry in entries if isinstance(entry, Step)]
        if step.replica:  # another replica's exit may be part of the operator's answer
            replica = self._replica(step.replica)
            taken = [each for each in taken if replica and each.replica == replica.id]
        return any(each.action == _ACTIONS.get(step.do, step.do) for each in taken)

    def finish(self) -> None:
        job, options = self.job, self.job.trace.shape.options
        with self.unless_job_ends():
            self._free_operator()
            self._resume()
            if not options.hindrance and (options.policy or not self._is_over()):
                job.finish_work()
            for worker in job.workers if options.sidecar else ():
                if job.trace.pod(worker.id) and not worker.is_live:
                    worker.exit_sidecar()
        if is_due := not options.hindrance or options.deadline or job.trace.verdict:
            backoff = self._trial.timeouts.backoff if options.retry_limit else 0
            job.reports(None, extra_seconds=backoff + (options.deadline or 0))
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
        if self._scenario.job.deadline or self._scenario.job.ttl:
            self._await_company()
        wish, options = self._scenario.job, self._scenario.options(self._trial.timeouts)
        if wish.policy is None:
            self.job = self._trial.submit(
                workers=wish.workers, support=wish.support, others=wish.others, **dict(options)
            )
        else:
            self.job = self._trial.submit_policy(wish.policy, **options.model_dump(exclude={"restart", "retry_limit"}))
        if options.hindrance != "no-room":  # a gang that does not fit may get no pods
            self._reactions_due.append(self.job.gets_pods if self._starts_by_steps() else self.job.wait_until_running)

    def _await_timers(self) -> None:
        options, self._has_awaited_a_timer = self.job.trace.shape.options, True
        if options.ttl and self.job.trace.verdict:
            self.job.runs_for(options.ttl + 1)
        elif options.deadline and not self.job.trace.verdict:
            self.job.outlives(options.deadline + 1)
        else:
            self._has_awaited_a_timer = False

    def _act_on_job(self, step: ScenarioStep) -> None:
        self._free_operator()
        job = self.job
        if step.do == "annotate":
            job.annotate()
        elif step.do == "resume":
            self._resume()
        elif self._is_over():
            if step.do == "delete-children" and job.is_decided:
                job.ends(None)
                job.delete_children()
        elif step.do == "suspend" and not job.trace.expected.is_suspended:
            job.suspend()
            job.is_suspended()
        elif step.do == "resize" and step.by and not self._scenario.job.hindrance:
            job.resize(max(job.trace.shape.roles[job.workers[-1].id.role] + step.by, 1))
            if not job.trace.expected.is_suspended:
                job.reaches(Goal.RESIZED)

    def _act_on_replica(self, step: ScenarioStep, replica: Replica) -> None:
        job = self.job
        if step.do == "collect-pod":
            pod = job.trace.pod(replica.id)
            if pod and replica.looks_lost_once_collected:
                self._free_operator()
            if pod and pod is replica.pod and pod.ended_at is not None and pod.deleting_at is None:
                replica.remove_pod()
            return
        if bool(self._scenario.job.hindrance) != (step.do == "reject-pod"):
            return
        if self._reactions_due or job.trace.expected.is_suspended or step.do == "lose-node":
            self._free_operator()
            self._resume()
        if not self._is_over():
            if replica.is_live:
                self._act_on_live_replica(step, replica)
        elif step.do == "exit" and not job.trace.shape.options.sidecar:
            if self._operator_is_hindered():
                replica.exit_if_live(step.code)
            else:
                job.exit_in_turn([replica], step.code)

    def _act_on_live_replica(self, step: ScenarioStep, replica: Replica) -> None:
        job, pod = self.job, replica.pod
        if step.do == "fail-init" and any(not taken.step.code for taken in pod.taken(Action.EXIT_INIT)):
            return
        if step.do == "lose-node" and pod.status.node:
            return
        if self._starts_by_steps() and step.do not in ("fail-init", "lose-node", "reject-pod"):
            for each in job.replicas:  # an injected init container may wait for another replica
                if each.is_live:
                    each.await_running()
        actions: dict[str, Callable[[], None]] = {
            "exit": partial(replica.exit_if_live, step.code),
            "fail-init": replica.fail_init,
            "fail-sidecar": replica.fail_sidecar if not pod.taken(Action.EXIT_SIDECAR) else lambda: None,
            "reject-pod": replica.release,
        }
        if step.do in POD_FAULTS:
            replica.inject(POD_FAULTS[step.do](step), pod if step.do == "lose-node" else replica.await_ready())
        else:
            actions[step.do]()
        if step.do == "exit" and job.trace.shape.options.sidecar:
            replica.exit_sidecar()
        if step.do in LOSS_VERBS:
            self._reactions_due.append(partial(job.gets_over_loss, replica))
        elif step.do != "fail-sidecar" and job.trace.expected.was_retrying:
            self._reactions_due.append(replica.is_retried)

    def _replica(self, name: str) -> Replica | None:
        kind, _, number = name.partition(" ")
        replicas = self.job.workers if kind == "worker" else self.job.support
        if int(number) >= len(replicas) and not self.job.trace.taken(Action.RESIZE):
            raise NotApplicable(f"With this operator the job has no {name}.")
        return replicas[int(number)] if int(number) < len(replicas) else None

    def _resume(self) -> None:
        if self.job.trace.expected.is_suspended and not self.job.trace.verdict:
            self._await_restart()
            self.job.resume()
            if self._scenario.job.hindrance is None:
                self.job.is_resumed()
            elif self._scenario.job.hindrance != "no-room":
                self.job.gets_pods(self._trial.timeouts.backoff)

    def _starts_by_steps(self) -> bool:
        options = self.job.trace.shape.options
        return options.held or options.init_container or options.hindrance is not None

    def _is_over(self) -> bool:
        return self.job.is_decided or self.job.trace.expected.fatal is not None

    def _is_late(self) -> bool:
        return self.job.trace.expected.deadline_may_have_passed(self._trial.waiter.recorder.seconds())

    def _was_resized_to_end(self) -> bool:
        return bool(self.job.trace.taken(Action.RESIZE)) and self.job.is_decided

    def _operator_is_hindered(self) -> bool:
        return any(self._injector.active_of(kind) for kind in _HINDRANCES)

    def _await_idle_operator(self) -> None:
        if self._faults and not self._operator_is_idle and not self._injector.active_of(Outage):
            self._faults.await_idle()
            self._operator_is_idle = True

    def _await_reactions(self) -> None:
        while self._reactions_due and not self._operator_is_hindered():
            await_reaction = self._reactions_due.pop(0)
            if not self._is_over():
                await_reaction()

    def _free_operator(self) -> None:
        for kind in _HINDRANCES:
            self._injector.end_each(kind)
        self._await_restart()
        self._await_reactions()

    def _await_restart(self) -> None:
        if self._faults:
            self._faults.traffic.await_restart()

    def _await_company(self) -> None:
        if self._trial.company is not Company.SHARED:
            self._trial.await_company()

    def _start_fault(self, fault: Fault[Injector]) -> None:
        if isinstance(fault, Outage | LeaderChange):
            self._injector.end_each(WatchHold)  # the next process starts with a fresh cache
        if isinstance(fault, WatchHold | WatchExpiry | LeaderChange):
            self._injector.end_each(Outage)
        if isinstance(fault, WriteFault | WatchHold):
            self._await_idle_operator()  # so that the fault meets the same write each time
        if isinstance(fault, PodQuota):
            self._injector.end_each(PodQuota)
        if not (isinstance(fault, Outage) and self._injector.active_of(Outage)):
            self._injector.start(fault)
