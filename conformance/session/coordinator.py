"""Owns one environment on behalf of the cases that run in it side by side."""

import signal
import threading
from collections.abc import Callable
from functools import cached_property

from conformance.clusters.spare_node import SpareNode
from conformance.errors import NotApplicable, SetupError
from conformance.model.base import Json
from conformance.model.case import CaseInfo, Company, Equipment
from conformance.operators.base import Incident
from conformance.proxy.fault_table import FaultTable
from conformance.session.backlog import Backlog
from conformance.session.environment import Environment
from conformance.session.scheduling import Scheduler
from conformance.tasks.layer import TaskLayer

Store = Callable[[str, str], None]  # takes a case's id and the text of its history


class Coordinator:
    def __init__(self, environment: Environment, store: Store = lambda *_: None, at_once: int = 1) -> None:
        self.environment = environment
        self.scheduler = Scheduler(at_once, self._tidy, lambda: len(environment.cluster.spare_nodes))
        self.backlog = Backlog()
        self.operator_is_down = False
        self.failure: SetupError | None = None  # once set, no further case can be run
        self._store = store
        self._mutex = threading.Lock()
        self._checking = threading.Lock()
        self._incidents_survived = 0
        self._incidents_of_other_builds: list[Incident] = []
        self._has_earlier_build = False

    @cached_property
    def fault_table(self) -> FaultTable:
        proxy = self.environment.proxy
        if proxy is None:
            raise NotApplicable(self.environment.why_no_proxy or "The fault proxy was not started.")
        proxy.on_crash = self._crash_operator
        return proxy.fault_table

    def store(self, case_id: str, history: str) -> None:
        """A run that cannot keep its evidence ends."""
        try:
            self._store(case_id, history)
        except SetupError as error:
            self.failure = error  # a full disk is also why a cluster on it dies
            raise

    def check_run(self) -> None:
        if self.failure:
            raise SetupError(str(self.failure))

    def incidents(self) -> list[Incident]:
        with self._mutex:
            return [*self._incidents_of_other_builds, *self.environment.operator.incidents()]

    def install(self, *, earlier: bool) -> None:
        """One of the two builds, while the operator is down."""
        environment, plan = self.environment, self.environment.plan
        with self._mutex:
            old, self._has_earlier_build = environment.operator, earlier
            self._incidents_of_other_builds += old.incidents()
            environment.install(plan.earlier if earlier and plan.earlier else plan.installation)
            environment.operator.crash_reports = old.crash_reports

    def go_back_to_earlier_build(self) -> None:
        self.stop_operator(signal.SIGTERM)
        self.install(earlier=True)
        self.start_operator()
        self.environment.earlier_identity = self.environment.operator.identity()

    def stop_operator(self, how: signal.Signals) -> None:
        self.check_run()  # a run that is ending must leave the operator as it found it
        self.operator_is_down = True
        with self._mutex:
            self.environment.stop_operator(how)

    def start_operator(self) -> None:
        self.operator_is_down = False
        if self.environment.proxy:
            self.environment.proxy.fault_table.reconnect()
        with self._mutex:
            self.environment.operator.start()
        self.environment.await_serving()  # unlocked: a fault that is still armed may crash it meanwhile

    def check_serving(self, after_silence: bool) -> None:
        """End the run if a fresh job of the usual shape is stuck too, since every further case would be."""
        timeouts = self.environment.cluster.timeouts
        with self._checking:
            try:
                if not (self.failure or self.operator_is_down):
                    patience = timeouts.reaction if after_silence else timeouts.canary
                    self.environment.await_serving(and_workload=True, patience=patience)
            except SetupError as error:
                self.failure = SetupError(f"No further case can run. {error}")

    def _tidy(self) -> None:
        """Whatever the last cases did, the next ones find one operator that serves."""
        if self.failure:
            return
        if self.environment.proxy:
            self.environment.proxy.fault_table.release()
        try:
            self.environment.operator.promote_standby()
            if self._has_earlier_build:
                self.stop_operator(signal.SIGKILL)
                self.install(earlier=False)
            if self.operator_is_down:
                self.start_operator()
            elif len(self.incidents()) > self._incidents_survived:
                with self._mutex:
                    self.environment.revive_operator()
            self._incidents_survived = len(self.incidents())
        except SetupError as error:
            self.failure = error

    def _crash_operator(self) -> None:
        """Kill it, and bring it back as a kubelet would."""
        try:
            self.stop_operator(signal.SIGKILL)
            self.fault_table.is_dying = False
            self.fault_table.release()  # the next process starts with a fresh cache
            self.start_operator()
        except SetupError as error:
            self.failure = error
        finally:
            self.fault_table.note_restart()


class RunClient:
    """One case's view of the coordinator."""

    def __init__(self, coordinator: Coordinator, info: CaseInfo) -> None:
        self._coordinator = coordinator
        self._environment = coordinator.environment
        self._scheduler = coordinator.scheduler
        self._info = info
        self.backlog = coordinator.backlog
        self.is_in_outage = False
        self._spare_node: SpareNode | None = None
        self._incidents_known = 0

    @property
    def tasks(self) -> TaskLayer | None:
        return self._environment.tasks

    @property
    def fault_table(self) -> FaultTable:
        return self._coordinator.fault_table

    @property
    def spare_node(self) -> SpareNode:
        if self._spare_node is None:
            raise ValueError("a case that uses a spare node must declare a fault that harms it")
        return self._spare_node

    def await_turn(self) -> None:
        self._environment.check_permitted(self._info)
        self._scheduler.enter(self._info)
        self.check_run()
        if Equipment.SPARE_NODE in self._info.equipment:
            self._spare_node = self._environment.cluster.spare_nodes[self._scheduler.node_of(self._info.id)]
        self._incidents_known = len(self._coordinator.incidents())

    def leave(self) -> None:
        """A node that does not come back ends the run. One that is ending leaves its nodes to the cluster."""
        try:
            if self._spare_node and not self._coordinator.failure:
                self._spare_node.restore()
        except SetupError as error:
            self._coordinator.failure = self._coordinator.failure or error
        finally:
            self._scheduler.leave(self._info.id)

    def check_kueue(self) -> None:
        """Raise SetupError unless it serves, since its silence would then say nothing about this job."""
        if self._environment.kueue:
            self._environment.kueue.await_serving(self._environment.cluster.timeouts.canary)

    def say(self, text: str) -> None:
        self._environment.say(text)

    def check_run(self) -> None:
        self._coordinator.check_run()

    def check_serving(self, after_silence: bool) -> None:
        self._coordinator.check_serving(after_silence)
        self.check_run()

    def await_health(self) -> bool:
        """Whether the cluster had stalled. One that does not recover ends the run."""
        cluster = self._environment.cluster
        try:
            if self._coordinator.failure:  # the run has waited once already
                cluster.check_health()
                return False
            return cluster.ride_out_stall()
        except SetupError as error:
            self._coordinator.failure = error
            raise

    def new_incidents(self) -> list[Incident]:
        incidents = self._coordinator.incidents()
        new, self._incidents_known = incidents[self._incidents_known :], len(incidents)
        return new

    def together(self, action: Callable[[], None]) -> None:
        """Done once, when every other case has ended or has asked too."""
        self._scheduler.together(self._info.id, action)

    def stop_operator(self, how: signal.Signals) -> None:
        self._scheduler.together(self._info.id, lambda: self._coordinator.stop_operator(how))
        self.is_in_outage = True

    def start_operator(self) -> None:
        def start() -> None:
            self._coordinator.start_operator()
            if self._environment.proxy and self._info.company is Company.SCOPED:
                self._environment.proxy.fault_table.note_restart()
            self._scheduler.end_outage()

        self.is_in_outage = False
        self._scheduler.together(self._info.id, start)

    def go_back_to_earlier_build(self) -> None:
        self.together(self._coordinator.go_back_to_earlier_build)

    def install_own_build(self) -> None:
        """During an outage."""
        self.together(lambda: self._coordinator.install(earlier=False))

    def share_a_restart(self) -> None:
        """For a case whose namespace a crash has cut off. It joins the next outage."""
        self.stop_operator(signal.SIGKILL)
        self.start_operator()

    def kill_container(self, pod: Json, name: str) -> None:
        self._environment.cluster.signal_pod(pod, signal.SIGKILL, container=name)

    def start_standby(self) -> None:
        self._environment.operator.check_stoppable()
        if not self._environment.stopping_is_proven:
            self._coordinator.stop_operator(signal.SIGTERM)
            self._coordinator.start_operator()
        self._environment.operator.start_standby()

    def promote_standby(self) -> None:
        self._environment.operator.promote_standby()
        # The leader may have served the webhooks too.
        self._environment.await_serving(patience=self._environment.cluster.timeouts.failover)
