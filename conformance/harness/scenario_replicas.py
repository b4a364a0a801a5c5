"""The steps of a scenario that are aimed at one replica."""

from collections.abc import Callable
from functools import partial

from conformance.errors import NotApplicable
from conformance.expected.pod_life import PodLife
from conformance.expected.steps import LOSSES
from conformance.faults.nodes import NodeCutOff
from conformance.faults.of_steps import POD_FAULTS
from conformance.harness.replica import Replica
from conformance.harness.scenario_job import ScenarioJobState
from conformance.model.history import Action
from conformance.model.scenario import LOSS_VERBS, WORK_API_VERBS, ScenarioStep

_VERBS_BEFORE_RUNNING = ("fail-init", "lose-node", "reject-pod", "release-pod")


class ReplicaSteps(ScenarioJobState):
    def _act_on_replica(self, step: ScenarioStep, replica: Replica) -> None:
        pod = self.job.trace.pod(replica.id)
        pod = pod and pod.previous if step.earlier else pod
        if not step.force and any(each.is_out_of_reach for each in self.job.trace.pods_of.get(replica.id, ())):
            self._injector.end_each(NodeCutOff)
        if step.do in ("collect-pod", "collect-child", "flip-phase"):
            if pod:
                self._act_on_ended_pod(step, replica, pod)
        elif step.earlier:
            if pod and not pod.is_terminated:
                replica.inject(POD_FAULTS[step.do](step), pod)
        elif step.do == "restore-api":
            self._reactions.end_silence()
        elif step.do in WORK_API_VERBS and not self.job.trace.contract.role_of(replica.id).hosts_work:
            raise NotApplicable(f"With this operator, {step.replica} does not serve the work API.")
        elif step.do == "remove-finalizer":
            replica.remove_finalizers()
        elif step.do == "obey-sigterm":
            if (pod := replica.stubborn_pod) and pod.deleting_at:
                replica.obey_sigterm(step.code)
        elif step.do == "delete-pod" and step.force and (pod := replica.stubborn_pod or pod) and _lingers(pod):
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

    def _act_on_ended_pod(self, step: ScenarioStep, replica: Replica, pod: PodLife) -> None:
        if step.do == "collect-pod" and not step.earlier and replica.looks_lost_once_collected:
            self._reactions.await_all()
        if pod.ended_at is None or pod.deleting_at is not None or not (step.earlier or pod is replica.pod):
            return
        if step.do == "collect-pod":
            replica.remove_pod(pod)
        elif step.do == "collect-child":
            replica.remove_child()
        elif pod.status.phase == "Succeeded":
            replica.inject(POD_FAULTS[step.do](step), pod)
            if not step.earlier:
                self._expect(partial(self.job.gets_over_loss, replica), replica)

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
                "exit": replica.exhaust_memory
                if step.cause == "out-of-memory"
                else partial(replica.exit_if_live, step.code, missing_file=bool(step.cause)),
                "stop-work": replica.stop_work,
                "silence-api": partial(self._reactions.make_silent, replica),
                "release-pod": replica.release,
                "fail-init": replica.fail_init,
                "fail-sidecar": replica.fail_sidecar,
                "reject-pod": replica.release,
                "ignore-sigterm": partial(self._reactions.make_stubborn, replica),
            }
            actions[step.do]()
        if step.do == "exit" and job.trace.shape.options.sidecar:
            replica.exit_sidecar()
        if step.do in (*LOSS_VERBS, "stop-work") and pod.taken(*LOSSES):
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


def _lingers(pod: PodLife) -> bool:
    return pod.deleting_at is not None and not pod.is_terminated
