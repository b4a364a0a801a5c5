"""Only a job that gets pods shows that an operator's webhooks answer and that its controller has its lease."""

from collections.abc import Callable
from contextlib import suppress

from conformance.clusters.api import EVENTS, PODS, ApiError
from conformance.clusters.base import Cluster
from conformance.clusters.waiting import wait_until
from conformance.clusters.workload import tell
from conformance.clusters.workspace import tail
from conformance.errors import SetupError, after_stall
from conformance.harness.site import Site
from conformance.model.base import Json
from conformance.model.history import JOB_LABEL, Submission
from conformance.model.shape import JobShape
from conformance.operators.base import Operator
from conformance.profiles.arranging import arrange
from conformance.profiles.workload_pod import MAIN_PORT

# The kubelet's words for a container that will not start by itself.
_HOPELESS = ("ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError")
_RESTARTS_AT_START = 2


class FirstJob:
    def __init__(self, site: Site, cluster: Cluster, operator: Operator) -> None:
        self._site = site
        self._cluster = cluster
        self._operator = operator
        self._known_incidents = len(operator.incidents())
        self._namespace = ""

    def run(self, *, and_workload: bool) -> None:
        """Without `and_workload`, a wrong image or a firewall costs every case its whole time-out."""
        timeouts = self._cluster.timeouts
        try:
            self._namespace = self._site.new_namespace()
            self._await(self._submit, timeouts.startup, "the API server to accept a job")
            self._await(self._pods, timeouts.startup, "the operator to create a pod for its first job")
            if and_workload:
                self._await(self._answers, timeouts.pod, "the first pod to run, and to answer through the pod proxy")
        except SetupError as error:
            if self._cluster.ride_out_stall():
                raise after_stall(error) from error
            parts = {"Warnings about the job": self._warnings(), "The end of its log": self._operator.log_text()}
            clues = "".join(f"\n{title}:\n{tail(text)}" for title, text in parts.items() if text)
            raise SetupError(f"{error}{clues}") from error
        finally:
            with suppress(SetupError):
                self._site.clear()

    def _await(self, test: Callable[[], object], seconds: float, what: str) -> None:
        def unless_dead() -> object:
            # One that ends while it starts, over a lost lease or to load new certificates, is started again.
            for incident in self._operator.incidents()[self._known_incidents + _RESTARTS_AT_START :]:
                raise SetupError(f"The operator did not start: {incident.detail}")
            return test()

        wait_until(unless_dead, seconds, what)

    def _submit(self) -> bool:
        shape = JobShape(roles=arrange(self._site.profile.contract, workers=1, support=False, others="required"))
        try:
            self._site.submit(Submission(job=0, namespace=self._namespace, name="first", shape=shape))
        except ApiError as error:
            if error.is_refusal:
                raise SetupError(
                    f"The profile's simplest job was refused: {error.message}. Correct the profile's `job`."
                ) from error
            raise
        return True

    def _pods(self) -> list[Json]:
        return self._site.api.items(PODS.path(self._namespace))

    def _answers(self) -> bool:
        for pod in self._pods():
            _refuse_hopeless(pod)
            if JOB_LABEL in pod["metadata"].get("labels", {}) and pod["status"].get("phase") == "Running":
                return bool(tell(self._site.api, self._site.access.workload_sockets, pod, MAIN_PORT, "ping"))
        return False

    def _warnings(self) -> str:
        events = []
        with suppress(SetupError):
            if self._namespace:
                events = self._site.api.items(EVENTS.path(self._namespace), fieldSelector="type=Warning")
        return "\n".join(dict.fromkeys(f"{event.get('reason')}: {event.get('message')}" for event in events))


def _refuse_hopeless(pod: Json) -> None:
    for status in [*pod["status"].get("initContainerStatuses", []), *pod["status"].get("containerStatuses", [])]:
        waiting = status["state"].get("waiting") or {}
        if waiting.get("reason") in _HOPELESS:
            raise SetupError(
                f"The first pod cannot start its container {status['name']} ({status['image']}): "
                f"{waiting.get('message') or waiting['reason']}. "
                "Give an image that the nodes can pull with --base-image or --workload-image, and --pull-secret."
            )
