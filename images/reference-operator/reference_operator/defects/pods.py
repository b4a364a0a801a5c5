"""The wrong pods started, stopped or left behind."""

import secrets

from reference_operator.accountant import Accountant
from reference_operator.client import Json
from reference_operator.defects.registry import defect
from reference_operator.executor import Executor
from reference_operator.objects import FAILED, Pod, Replica
from reference_operator.observer import Observer
from reference_operator.reporter import Reporter


@defect("restart-duplicates-pods")
class RestartDuplicatesPods(Executor):
    def needs_pod(self, replica: Replica) -> bool:
        return super().needs_pod(replica) or (self.job.is_new_to_process and not self.job.result(replica))

    def new_pod(self, replica: Replica) -> Json:
        pod = super().new_pod(replica)
        pod["metadata"]["name"] += f"-{secrets.token_hex(3)}"
        return pod


@defect("restart-reruns-finished-job")
class RestartRerunsFinishedJob(Executor):
    def starts_pods(self) -> bool:
        return super().starts_pods() or (self.job.is_new_to_process and self.job.finished)


@defect("failed-submission-waits")
@defect("gives-up-after-denial")
class GivesUpAfterDenial(Executor):
    def start_pods(self) -> str | None:
        conditions = self.job.status["conditions"]
        blocked = next((condition for condition in conditions if condition["type"] == "Blocked"), None)
        return blocked["message"] if blocked else super().start_pods()


@defect("unstartable-job-keeps-its-quota")
@defect("long-name-never-starts")
class LongNameNeverStarts(Executor):
    def new_pod(self, replica: Replica) -> Json:
        pod = super().new_pod(replica)
        pod["spec"]["hostname"] = pod["metadata"]["name"]
        return pod


@defect("scale-down-ignored")
class ScaleDownIgnored(Accountant):
    def is_to_be_stopped(self, pod: Pod) -> bool:
        return self.job.suspended


@defect("suspension-leaves-pods")
class SuspensionLeavesPods(Accountant):
    def is_to_be_stopped(self, pod: Pod) -> bool:
        return pod.replica not in self.job.replicas


class _Hasty(Reporter):
    """Without this, pods that are left would also hold up the verdict."""

    def pods_have_stopped(self) -> bool:
        return not any(pod.deleting and not pod.stopped for pod in self.job.pods)


defect("failure-leaves-pods")(_Hasty)
defect("pending-pod-left")(_Hasty)
defect("ttl-postpones-cleanup")(_Hasty)


@defect("failure-leaves-pods")
class FailureLeavesPods(Executor):
    def is_cleaned_up(self, pod: Pod) -> bool:
        over_limit = self.job.decision and self.job.decision["reason"] == "RetryLimitExceeded"
        return super().is_cleaned_up(pod) and not over_limit


@defect("pending-pod-left")
class PendingPodLeft(Executor):
    def is_cleaned_up(self, pod: Pod) -> bool:
        return super().is_cleaned_up(pod) and (pod.running or pod.ended)


@defect("ttl-postpones-cleanup")
class TtlPostponesCleanup(Executor):
    def is_cleaned_up(self, pod: Pod) -> bool:
        return super().is_cleaned_up(pod) and "ttlSeconds" not in self.job.spec


@defect("failed-pod-cleaned-up")
class FailedPodCleanedUp(Executor):
    def is_cleaned_up(self, pod: Pod) -> bool:
        return super().is_cleaned_up(pod) or self.job.result(pod.replica) == FAILED


@defect("pods-have-no-owner")
class PodsHaveNoOwner(Executor):
    def new_pod(self, replica: Replica) -> Json:
        pod = super().new_pod(replica)
        del pod["metadata"]["ownerReferences"]
        return pod


@defect("pods-have-no-owner")
class PodsFoundByName(Observer):
    def belongs(self, pod: Pod, job: Json) -> bool:
        return True


@defect("deleted-pod-of-finished-job-returns")
class DeletedPodOfFinishedJobReturns(Executor):
    def starts_pods(self) -> bool:
        return super().starts_pods() or (self.job.finished and self.job.spec["cleanupPolicy"] == "None")


@defect("one-pod-too-many")
class OnePodTooMany(Executor):
    def start_pods(self) -> str | None:
        if self.job.is_first_pass and self.job.workers and self.starts_pods():
            self.create(self.new_pod(self.job.workers[-1]._replace(number=len(self.job.workers))))
        return super().start_pods()


@defect("restart-replaces-pods")
class RestartReplacesPods(Accountant):
    def is_to_be_stopped(self, pod: Pod) -> bool:
        return self.job.is_new_to_process or super().is_to_be_stopped(pod)


@defect("pods-never-restart")
class PodsNeverRestart(Executor):
    def new_pod(self, replica: Replica) -> Json:
        pod = super().new_pod(replica)
        pod["spec"]["restartPolicy"] = "Never"
        return pod
