"""A job that misleads its queue, and a queue that fails its job."""

from reference_operator.client import Json
from reference_operator.defects.registry import defect
from reference_operator.executor import Executor
from reference_operator.objects import Pod, Replica
from reference_operator.queueing import QueueLink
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


@defect("workload-leaves-out-a-role")
class WorkloadLeavesOutARole(QueueLink):
    def pod_sets(self) -> list[Json]:
        return super().pod_sets()[1:]


@defect("quota-freed-without-suspension")
class QuotaFreedWithoutSuspension(QueueLink):
    def is_active(self) -> bool:
        return False

    def give_way(self, workload: Json) -> None:
        self.job.spec["suspend"] = True
        super().give_way(workload)


@defect("readmitted-job-stays-suspended")
class ReadmittedJobStaysSuspended(QueueLink):
    def start(self, workload: Json) -> None:
        if not self.job.status.get("ledger") or not any(each["attempt"] for each in self.job.status["ledger"].values()):
            super().start(workload)


@defect("finished-job-keeps-its-quota")
class FinishedJobKeepsItsQuota(QueueLink):
    def finish(self, workload: Json) -> None:
        pass


@defect("admission-passes-for-readiness")
class AdmissionPassesForReadiness(QueueLink):
    def pods_are_ready(self) -> bool:
        return True
