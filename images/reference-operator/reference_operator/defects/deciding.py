"""The wrong outcome, or none."""

from typing import ClassVar

from reference_operator.accountant import Accountant
from reference_operator.client import Json
from reference_operator.defects.registry import defect
from reference_operator.objects import FAILED, JOB_NAME_LABEL, SUCCEEDED, Pod, Replica
from reference_operator.observer import Observer


@defect("scheduler-decides")
class SchedulerDecides(Accountant):
    def work_is_done(self) -> bool:
        coordinators = [replica for replica in self.job.replicas if replica.role == "Coordinator"]
        return super().work_is_done() or any(self.job.result(each) == SUCCEEDED for each in coordinators)


@defect("empty-role-succeeds")
class EmptyRoleSucceeds(Accountant):
    def work_is_done(self) -> bool:
        return super().work_is_done() or any(role["replicas"] == 0 for role in self.job.roles.values())


@defect("one-worker-is-enough")
class OneWorkerIsEnough(Accountant):
    def work_is_done(self) -> bool:
        return any(self.job.result(worker) == SUCCEEDED for worker in self.job.workers)


@defect("failure-counts-as-done")
class FailureCountsAsDone(Accountant):
    def decide(self) -> Json | None:
        return self.invalidity() or self.success() or super().decide()

    def work_is_done(self) -> bool:
        return super().work_is_done() or all(self.job.result(worker) for worker in self.job.workers)


@defect("success-checked-first")
class SuccessCheckedFirst(Accountant):
    def decide(self) -> Json | None:
        return self.invalidity() or self.success() or super().decide()


@defect("support-failure-ignored")
class SupportFailureIgnored(Accountant):
    def fatal_replicas(self) -> list[Replica]:
        return self.job.workers


@defect("collected-pod-fails")
class CollectedPodFails(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        super().enter(pod, entry)
        if pod.deleting and pod.exit_code == 0:
            entry |= {"result": FAILED, "exitCode": -1}


@defect("collected-pod-reruns")
class CollectedPodReruns(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        if pod.deleting and pod.stopped:
            self.enter_loss(entry)
        else:
            super().enter(pod, entry)


@defect("lost-pod-ignored")
class LostPodIgnored(Accountant):
    def enter_loss(self, entry: Json) -> None:
        pass


@defect("sidecar-blocks-verdict")
class SidecarBlocksVerdict(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        if pod.stopped or pod.exit_code != 0:
            super().enter(pod, entry)


@defect("crash-on-empty-role")
class CrashOnEmptyRole(Accountant):
    def invalidity(self) -> Json | None:
        for role in self.job.roles.values():
            _ = role["template"]["spec"]["containers"][0]
        return super().invalidity()


@defect("invalid-job-waits")
@defect("invalid-job-is-reassured")
@defect("invalid-job-gets-the-usual-warning")
class InvalidJobWaits(Accountant):
    def decide(self) -> Json | None:
        return super().decide() if self.job.workers else None


@defect("namesake-pods-adopted")
class NamesakePodsAdopted(Observer):
    def pods(self, namespace: str, name: str) -> list[Pod]:
        every_namespace = self.client.call("GET", f"/api/v1/pods?labelSelector={JOB_NAME_LABEL}%3D{name}")
        return [Pod(raw) for raw in every_namespace["items"]]

    def belongs(self, pod: Pod, job: Json) -> bool:
        return True


@defect("name-prefix-finds-pods")
class NamePrefixFindsPods(Observer):
    def pods(self, namespace: str, name: str) -> list[Pod]:
        listed = self.client.call("GET", f"/api/v1/namespaces/{namespace}/pods?labelSelector={JOB_NAME_LABEL}")
        return [Pod(raw) for raw in listed["items"] if raw["metadata"]["name"].startswith(f"{name}-")]

    def belongs(self, pod: Pod, job: Json) -> bool:
        return True


@defect("leftover-pod-adopted")
class LeftoverPodAdopted(Observer):
    _jobs: ClassVar[dict[tuple[str, str], Json | None]] = {}  # as each one's present pass read it

    def job(self, namespace: str, name: str) -> Json | None:
        self._jobs[namespace, name] = super().job(namespace, name)
        return self._jobs[namespace, name]

    def pods(self, namespace: str, name: str) -> list[Pod]:
        """A deleted job's pod keeps its finalizer while it runs, so its end is always seen."""
        job, pods = self._jobs[namespace, name], super().pods(namespace, name)
        if job is None:
            return [pod for pod in pods if pod.stopped]
        for pod in pods:
            pod.deleting &= job["metadata"]["uid"] in pod.owners  # or the adopted pod's work would be written off
        return pods

    def belongs(self, pod: Pod, job: Json) -> bool:
        return True
