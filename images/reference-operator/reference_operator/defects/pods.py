"""The wrong pods started, stopped or left behind."""

import secrets

from reference_operator.accountant import Accountant
from reference_operator.client import ApiError, Json
from reference_operator.defects.registry import defect
from reference_operator.executor import Executor, release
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


@defect("failure-leaves-finalizers")
class FailureLeavesFinalizers(Executor):
    def is_counted(self, pod: Pod) -> bool:
        has_failed = self.job.decision and self.job.decision["outcome"] == FAILED
        return bool(self.job.result(pod.replica)) if has_failed else super().is_counted(pod)


@defect("lingering-pod-ends-the-retry")
class LingeringPodEndsTheRetry(Accountant):
    def account(self) -> None:
        super().account()
        for pod in self.job.pods:
            if (
                pod.ended
                and not pod.is_held
                and self.job.pod(pod.replica) is not pod
                and pod.raw["metadata"].get("finalizers")
            ):
                self.job.entry(pod.replica)["abandoned"] = True


@defect("lingering-pod-ends-the-retry")
class AwaitsTheOldPodOnce(Executor):
    def is_unwanted(self, pod: Pod) -> bool:
        return super().is_unwanted(pod) or (not self.job.decision and self.job.pod(pod.replica) is not pod)

    def needs_pod(self, replica: Replica) -> bool:
        lingers = any(pod.replica == replica for pod in self.job.pods)
        return super().needs_pod(replica) and not lingers and not self.job.entry(replica).get("abandoned")


@defect("denied-service-is-only-logged")
class DeniedServiceIsOnlyLogged(Executor):
    def provide_service(self) -> None:
        try:
            super().provide_service()
        except ApiError as error:
            raise ApiError(500, error.message) from error


@defect("resumption-skips-a-lingering-pod")
class NotesLingeringPods(Accountant):
    def account(self) -> None:
        super().account()
        for pod in self.job.pods:
            if pod.deleting and pod.ended and not pod.is_held and not self.job.suspended:
                self.job.entry(pod.replica)["abandoned"] = True


@defect("resumption-skips-a-lingering-pod")
class SkipsAbandonedReplicas(Executor):
    def needs_pod(self, replica: Replica) -> bool:
        return super().needs_pod(replica) and not self.job.entry(replica).get("abandoned")


@defect("late-pod-outlives-its-job")
@defect("deleted-jobs-pods-keep-finalizers")
class DeletedJobsPodsKeepFinalizers(Observer):
    def pods(self, namespace: str, name: str) -> list[Pod]:
        return super().pods(namespace, name) if self.job(namespace, name) else []


@defect("suspension-stops-only-running-pods")
class SuspensionStopsOnlyRunningPods(Accountant):
    """It goes by its own status, and so misses the pods of a job that did not yet say Running."""

    def account(self) -> None:
        self._was_running = self.job.holds("Running")
        super().account()

    def is_to_be_stopped(self, pod: Pod) -> bool:
        return super().is_to_be_stopped(pod) and (not self.job.suspended or self._was_running)


@defect("exit-during-a-write-is-lost")
class ReleasesWhatHasEndedSince(Executor):
    def tend_pods(self) -> None:
        has_counted_one = any(map(self.job.result, self.job.replicas))  # which spares a canary's only worker
        for pod in Observer(self.client).pods(self.job.namespace, self.job.name) if has_counted_one else ():
            if pod.ended:
                release(self.client, pod)
        super().tend_pods()


@defect("exit-during-a-write-is-lost")
class TakesReleasedPodsForCounted(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        if pod.is_held:
            super().enter(pod, entry)
