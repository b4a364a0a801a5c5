"""Only a job that gets pods shows that an operator's webhooks answer and that its controller has its lease."""

import time
from collections.abc import Callable
from contextlib import suppress

from conformance.clusters.base import Cluster
from conformance.errors import SetupError, after_stall
from conformance.harness.job_client import JobClient
from conformance.host.workspace import tail
from conformance.kube.client import EVENTS, PODS, ApiError
from conformance.kube.pending_pods import Obstacles, refusal_in, why_waiting
from conformance.kube.waiting import Say, wait_until
from conformance.model.base import Json
from conformance.model.history import JOB_LABEL, Submission
from conformance.model.shape import JobShape
from conformance.model.status import PodStatus
from conformance.operators.base import Operator
from conformance.profiles.job_shapes import arrange
from conformance.profiles.refusals import explain_refusal

_RESTARTS_AT_START = 2
# The Events with which Cluster Autoscaler and Karpenter announce a node for a pod.
_NODE_IS_COMING = ("TriggeredScaleUp", "Nominated")


class FirstJob:
    def __init__(
        self, job_client: JobClient, cluster: Cluster, operator: Operator, say: Say, *, and_workload: bool
    ) -> None:
        """With `and_workload`, the job has the usual shape, and each of its pods must run and answer."""
        self._job_client = job_client
        self._cluster = cluster
        self._timeouts = cluster.timeouts
        self._operator = operator
        self._say = say
        self._and_workload = and_workload
        roles = arrange(job_client.profile.contract, 1, support=False, others="usual" if and_workload else "required")
        self._shape = JobShape(roles=roles)
        self._known_incidents = len(operator.incidents())
        self._namespace = ""
        self._first_denial: float | None = None
        self._obstacles = Obstacles()
        self._holdup = ""  # what the present wait last saw

    def run(self, patience: float) -> None:
        """`patience` is for each of the operator's own steps."""
        try:
            self._namespace = self._job_client.new_namespace()
            self._await(self._operator.webhooks_are_ready, patience, "the operator's webhook server")
            self._await(self._submit, patience, "the API server to accept a job")
            self._await(self._has_pods, patience, "the operator to create a pod for a fresh job")
            if self._and_workload:
                self._await(self._answers, self._timeouts.pod, "the job's pods to run, and to answer the pod proxy")
        except SetupError as error:
            if self._cluster.ride_out_stall():
                raise after_stall(error) from error
            parts = {
                "Warnings about the job": self._warnings(),
                "The end of the operator's log": self._operator.log_text(),
            }
            clues = "".join(f"\n{title}:\n{tail(text)}" for title, text in parts.items() if text)
            raise SetupError(f"{error}{clues}") from error
        finally:
            with suppress(SetupError):
                self._job_client.clear()

    def is_served_within(self, seconds: float) -> bool:
        """For an operator that is meant to be down. Then its webhook may refuse the job."""
        self._namespace = self._job_client.new_namespace()
        try:
            self._submit()
            wait_until(self._pods, seconds, "a job's pods")
            return True
        except SetupError:
            return False
        finally:
            with suppress(SetupError):
                self._job_client.clear()

    def _await(self, test: Callable[[], object], seconds: float, what: str) -> None:
        def unless_hopeless() -> object:
            # One that ends while it starts, over a lost lease or to load new certificates, is started again.
            for incident in self._operator.incidents()[self._known_incidents + _RESTARTS_AT_START :]:
                raise SetupError(f"The operator did not start: {incident.detail}")
            if obstacle := self._operator.obstacle():
                raise SetupError(f"The operator cannot run. {obstacle}")
            return test()

        self._holdup = ""
        wait_until(unless_hopeless, seconds, lambda: what + (self._operator.why_waiting() or self._holdup), self._say)

    def _submit(self) -> bool:
        try:
            name = f"first-{self._namespace.rpartition('-')[2]}"
            self._job_client.submit(Submission(job=0, namespace=self._namespace, name=name, shape=self._shape))
        except ApiError as error:
            self._holdup = f" ({error.message})"
            if error.is_refusal and not self._may_relent(error):
                raise SetupError(explain_refusal(self._job_client.profile, self._shape, error.message)) from error
            raise
        return True

    def _may_relent(self, error: ApiError) -> bool:
        """A schema's answer is final. A webhook's may rest on what its operator has yet to set up, such as a queue."""
        self._first_denial = self._first_denial or time.monotonic()
        return "admission webhook" in error.message and time.monotonic() - self._first_denial < self._timeouts.request

    def _has_pods(self) -> bool:
        if not (pods := self._pods()):
            self._holdup = "".join(f" ({warning})" for warning in self._warnings().splitlines()[-1:])
        return bool(pods)

    def _answers(self) -> bool:
        pods = [pod for pod in self._pods() if JOB_LABEL in pod["metadata"].get("labels", {})]
        contract = self._job_client.profile.contract
        waiting = [pod for pod in pods if not PodStatus.of(pod).running]
        self._holdup = next(filter(None, map(why_waiting, waiting)), "")
        if waiting or len(pods) < sum(not contract.role_of(each).created_by for each in self._shape.replicas()):
            return False
        self._holdup = (
            f" (can the control plane reach port {self._job_client.access.placement.port}? See --workload-port)"
        )
        return all(self._job_client.tell(pod, "ping") for pod in pods)

    def _pods(self) -> list[Json]:
        """Raises SetupError if one of them will not start."""
        pods, events = self._job_client.api.items(PODS.path(self._namespace)), self._events()
        for refusal in filter(None, (refusal_in(event.get("message")) for event in events)):
            raise SetupError(refusal.detail)
        self._obstacles.note_pods(pods)
        is_growing = any(event.get("reason") in _NODE_IS_COMING for event in events)
        # Longer than an autoscaler takes to see the pod, or an earlier job to make room.
        room = self._timeouts.pod if is_growing else self._timeouts.reaction
        if obstacle := self._obstacles.older_than(self._timeouts.stuck, if_it_may_pass=room):
            raise SetupError(obstacle)
        return pods

    def _events(self) -> list[Json]:
        return self._job_client.api.items(EVENTS.path(self._namespace)) if self._namespace else []

    def _warnings(self) -> str:
        events = []
        with suppress(SetupError):
            events = [event for event in self._events() if event.get("type") == "Warning"]
        return "\n".join(dict.fromkeys(f"{event.get('reason')}: {event.get('message')}" for event in events))
