"""What every fault says of itself, and what it can be aimed at."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

from conformance.expected.pod_life import PodLife
from conformance.expected.trace import JobTrace
from conformance.faults.traffic import ProxyTraffic
from conformance.kube.client import PODS, Api
from conformance.kube.queues import WORKLOADS, Queue
from conformance.kube.stranded_pod import StrandedPod
from conformance.model.base import Json
from conformance.model.case import Company, Equipment, Requirement
from conformance.model.features import Feature
from conformance.model.history import Action, Step
from conformance.model.premise import Premise

if TYPE_CHECKING:
    from conformance.harness.waiter import Waiter

_Target = TypeVar("_Target")


class Fault(ABC, Generic[_Target]):
    """A value: it holds no state, so a case can declare it before there is a cluster."""

    blinds_operator: ClassVar[bool] = False  # nothing can be expected of the operator until its end
    acts_on_nodes: ClassVar[bool] = False  # or on their scheduler, so a shared cluster cannot stage it
    equipment: ClassVar[tuple[Equipment, ...]] = ()

    @property
    def needs(self) -> tuple[Feature, ...]:
        """The claims without which a case with this fault does not apply."""
        return ()

    @property
    def applies(self) -> tuple[Requirement, ...]:
        """What else it needs of the profile."""
        return ()

    @property
    def company(self) -> Company:
        """The cases that can share a cluster with one that has this fault."""
        return Company.SHARED

    @property
    @abstractmethod
    def evidence(self) -> tuple[Premise | Action, ...]:
        """What a history shows if it happened."""

    @abstractmethod
    def start(self, target: _Target, /) -> None:
        """Raises NotApplicable if this cluster cannot stage it."""

    def end(self, _target: _Target, /) -> None:
        """Most faults are over as soon as they have happened."""


def company_for(faults: Iterable["AnyFault"]) -> Company:
    """Cases share one disturbance of the operator, so a case that causes a second runs alone."""
    disturbing = [fault.company for fault in faults if fault.company is not Company.SHARED]
    return Company.ALONE if disturbing[1:] else next(iter(disturbing), Company.SHARED)


class Injector:
    """Starts and ends the faults of one case that are aimed at the operator or at the case's namespace."""

    def __init__(self, waiter: "Waiter", company: Company, namespace: Callable[[], str]) -> None:
        self.waiter = waiter
        self.company = company
        self.active: list[Fault[Injector]] = []  # started, and not ended by the case
        self.hinders_namespace = False  # so a canary in it would be held up too
        self._namespace = namespace
        self._started: list[Fault[Injector]] = []
        self._traffic: ProxyTraffic | None = None
        self._company_is_ready = False

    @property
    def namespace(self) -> str:
        return self._namespace()

    @property
    def operator_sees(self) -> bool:
        return not any(fault.blinds_operator for fault in self.active)

    @property
    def traffic(self) -> ProxyTraffic:
        """Its first use has the proxy observe the namespace. Raises NotApplicable in a run without the proxy."""
        if self._traffic is None:
            self._traffic = ProxyTraffic(self.waiter, self.namespace, is_scoped=self.company is Company.SCOPED)
            self.hinders_namespace = True
        return self._traffic

    @cached_property
    def queue(self) -> Queue:
        """Its first use gives the namespace a queue in Kueue."""
        self.waiter.recorder.watch_kind(self.namespace, "workload", WORKLOADS)
        return self.waiter.job_client.new_queue(self.namespace)

    def start(self, fault: "Fault[Injector]") -> None:
        needed = company_for([*self._started, fault])
        if needed not in (Company.SHARED, self.company) and self.company not in (
            Company.ALONE,
            Company.UPGRADE,
            Company.SCOPED,
        ):
            raise ValueError(f"a case with the faults {[*self._started, fault]} needs the company {needed.name}")
        self._started.append(fault)
        fault.start(self)
        self.active.append(fault)

    def end(self, fault: "Fault[Injector]") -> None:
        if fault in self.active:
            self.active = [each for each in self.active if each != fault]
            fault.end(self)

    def end_each(self, kind: type) -> None:
        for fault in self.active_of(kind):
            self.end(fault)

    def active_of(self, kind: type) -> "list[Fault[Injector]]":
        return [fault for fault in self.active if isinstance(fault, kind)]

    def await_company(self) -> None:
        """Returns once the other cases are ready for the outage or the hold. A timer is best started after that."""
        if not self._company_is_ready and self.company is not Company.SCOPED:
            self._company_is_ready = True
            self.waiter.run_client.together(lambda: None)

    def await_restart(self) -> None:
        """After a crash at a write, if there was one."""
        if self._traffic:
            self._traffic.await_restart()

    def stop_observing(self) -> None:
        traffic, self._traffic = self._traffic, None
        if traffic:
            traffic.close()

    def record(self, action: Action, *, code: int | None = None, detail: str | None = None) -> None:
        self.waiter.record(Step(action=action, code=code, detail=detail))


@dataclass(frozen=True)
class Victim:
    """The pod at which a fault is aimed."""

    waiter: "Waiter"
    job: JobTrace
    pod: PodLife

    @property
    def api(self) -> Api:
        return self.waiter.job_client.api

    @property
    def raw(self) -> Json:
        return self.waiter.recorder.latest(self.pod.uid)

    def path(self, subresource: str | None = None) -> str:
        return PODS.path(self.job.submission.namespace, self.pod.name, subresource)

    def record(self, action: Action, *, code: int | None = None, detail: str | None = None) -> None:
        job, pod = self.job.submission.job, self.pod
        self.waiter.record(Step(action=action, job=job, replica=pod.replica, pod=pod.uid, code=code, detail=detail))

    def await_pod(self, test: Callable[[PodLife], object], what: str) -> None:
        self.waiter.await_cluster(lambda: test(self.pod), lambda: f"pod {self.pod.name} to {what}")

    def await_collection(self, reason: str | None = None) -> None:
        """Of a deleted pod with no kubelet. If a finalizer keeps it, its operator may wait for the pod collector."""
        has_ended = self.waiter.recorder.wait(lambda: self.pod.is_terminated, self.waiter.timeouts.catch_up)
        if not (has_ended or self.waiter.job_client.access.can.is_shared):
            StrandedPod(self.api, self.raw).mark_failed(reason)
        self.await_pod(lambda pod: pod.is_terminated, "be collected")

    def await_deletion(self, what: str) -> None:
        self.await_pod(lambda pod: pod.deleting_at, what)
        if not self.raw["spec"].get("nodeName"):
            self.await_collection()


AnyFault = Fault[Injector] | Fault[Victim]
