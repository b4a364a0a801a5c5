"""Owns the environment on behalf of cases, which may run in other processes."""

import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from multiprocessing.connection import Connection
from pathlib import Path

from conformance.clusters.base import ClusterAccess
from conformance.errors import ConformanceError, NotApplicable, SetupError
from conformance.model.case import Company
from conformance.model.fault import Traffic
from conformance.model.shape import JobShape
from conformance.operators.base import Incident
from conformance.profiles.refusals import explain_refusal
from conformance.proxy.fault_table import FaultTable
from conformance.session.company_lock import CompanyLock
from conformance.session.environment import Environment
from conformance.tasks.layer import TaskLayer

Store = Callable[[str, str], None]  # takes a case's id and the text of its history


@dataclass(frozen=True)
class RunInfo:
    access: ClusterAccess
    run_id: str
    tasks: TaskLayer | None


class Coordinator:
    def __init__(self, environment: Environment, store: Store = lambda *_: None) -> None:
        self.store = store
        self.environment = environment
        # In the run's private folder, so only this user can connect.
        self.address: Path = environment.workspace.path / "coordinator"
        self.company_lock = CompanyLock()
        self.operator_is_down = False
        self.failure: SetupError | None = None  # once set, no further case can be run
        self._mutex = threading.Lock()
        self._checking = threading.Lock()
        self._incidents_survived = 0

    @cached_property
    def fault_table(self) -> FaultTable:
        proxy = self.environment.proxy
        if proxy is None:
            raise NotApplicable(self.environment.why_no_proxy or "The fault proxy was not started.")
        proxy.on_crash = self._crash_operator
        return proxy.fault_table

    def serve(self) -> None:
        # Not multiprocessing's Listener, which wants to remove its socket after our folder has gone.
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(self.address))
        listener.listen()
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def incidents(self) -> list[Incident]:
        with self._mutex:
            return self.environment.operator.incidents()

    def stop_operator(self, how: signal.Signals) -> None:
        self.operator_is_down = True
        with self._mutex:
            self.environment.stop_operator(how)

    def start_operator(self) -> None:
        self.operator_is_down = False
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

    def tidy(self) -> None:
        """Whatever the last cases did, the next ones find one operator that serves."""
        if self.failure:
            return
        if self.environment.proxy:
            self.environment.proxy.fault_table.release()
        try:
            self.environment.operator.promote_standby()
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

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                connection = Connection(listener.accept()[0].detach())
                threading.Thread(target=self._answer, args=[connection], daemon=True).start()

    def _answer(self, connection: Connection) -> None:
        worker_client = WorkerClient(self)
        with connection, suppress(EOFError, OSError):
            while True:
                method, arguments = connection.recv()
                try:
                    connection.send((getattr(worker_client, method)(*arguments), None))
                except ConformanceError as error:
                    # Subclasses of SetupError do not survive pickling.
                    connection.send((None, SetupError(str(error)) if isinstance(error, SetupError) else error))
        worker_client.leave()


class WorkerClient:
    """One worker's view of the coordinator. It holds one case at a time."""

    def __init__(self, coordinator: Coordinator) -> None:
        self._coordinator = coordinator
        self._environment = coordinator.environment
        self._company_lock = coordinator.company_lock
        self._incidents_known = 0

    def run_info(self) -> RunInfo:
        return RunInfo(self._environment.cluster.access, self._environment.run_id, self._environment.tasks)

    def enter(self, company: Company) -> None:
        self._environment.check_permitted(company)
        self._company_lock.enter(self, company, self._coordinator.tidy)
        self.check_run()
        self._incidents_known = len(self._coordinator.incidents())

    def leave(self) -> None:
        self._company_lock.leave(self, self._coordinator.tidy)

    def say(self, text: str) -> None:
        self._environment.say(text)

    def explain_refusal(self, shape: JobShape, reason: str) -> str:
        """Only the run's main process knows the lines of the profile's files."""
        return explain_refusal(self._environment.plan.profile, shape, reason)

    def store(self, case_id: str, history: str) -> None:
        """A run that cannot keep its evidence ends."""
        try:
            self._coordinator.store(case_id, history)
        except SetupError as error:
            self._coordinator.failure = error  # a full disk is also why a cluster on it dies
            raise

    def check_run(self) -> None:
        if self._coordinator.failure:
            raise self._coordinator.failure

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

    def await_outage(self) -> None:
        """Returns once every other case has ended, or is ready for the outage too."""
        self._company_lock.together(self, lambda: None)

    def stop_operator(self, how: signal.Signals) -> None:
        self._company_lock.together(self, lambda: self._coordinator.stop_operator(how))

    def start_operator(self) -> None:
        def start() -> None:
            self._coordinator.start_operator()
            self._company_lock.end_outage()

        self._company_lock.together(self, start)

    def set_proxy(self, setting: str, *arguments: object) -> None:
        """`setting` is a method of FaultTable."""
        getattr(self._coordinator.fault_table, setting)(*arguments)

    def traffic(self, namespace: str) -> Traffic:
        self.check_run()
        return self._coordinator.fault_table.traffic(namespace)

    def start_standby(self) -> None:
        self._environment.operator.check_stoppable()
        self._environment.operator.start_standby()

    def promote_standby(self) -> None:
        self._environment.operator.promote_standby()
        # The leader may have served the webhooks too.
        self._environment.await_serving(patience=self._environment.cluster.timeouts.failover)
