"""A job that misleads its queue."""

from reference_operator.client import Json
from reference_operator.defects.registry import defect
from reference_operator.executor import Executor
from reference_operator.objects import Pod, Replica
from reference_operator.reporter import Reporter


@defect("inactive-before-pods-stop")
class InactiveBeforePodsStop(Reporter):
    def is_active(self, pod: Pod) -> bool:
        return super().is_active(pod) and not self.job.suspended


@defect("one-pod-makes-ready")
class OnePodMakesReady(Reporter):
    def pods_are_ready(self) -> bool:
        return self.is_running()


@defect("tolerations-dropped")
class TolerationsDropped(Executor):
    def new_pod(self, replica: Replica) -> Json:
        pod = super().new_pod(replica)
        pod["spec"].pop("tolerations", None)
        return pod
