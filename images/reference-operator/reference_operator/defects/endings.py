"""Pods that end, or never start, in a way that the operator did not foresee."""

from reference_operator.accountant import Accountant
from reference_operator.added_container import ADDED
from reference_operator.client import Json
from reference_operator.defects.registry import defect
from reference_operator.objects import FAILED, SUCCEEDED, Pod
from reference_operator.reporter import Reporter


@defect("init-failure-ignored")
class InitFailureIgnored(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        if not pod.init_exit_code:
            super().enter(pod, entry)


@defect("init-crashes-not-counted")
class InitCrashesNotCounted(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        super().enter(pod, entry)
        entry["crashes"] = pod.crashes - pod.init_crashes


@defect("any-exit-code-fails")
class AnyExitCodeFails(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        super().enter(pod, entry)
        codes = [each["state"].get("terminated", {}).get("exitCode") for each in pod.inits]
        if pod.exit_code == 0 and any(codes):
            entry |= {"result": FAILED, "exitCode": max(filter(None, codes))}


@defect("first-listed-container-decides")
class FirstListedContainerDecides(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        super().enter(pod, entry)
        if pod.ended and entry.get("result"):
            code = pod.raw["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"]
            entry |= {"result": FAILED if code else SUCCEEDED, "exitCode": code}


@defect("failed-pod-needs-an-exit-code")
class FailedPodNeedsAnExitCode(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        if not (pod.ended and "containerStatuses" not in pod.raw["status"]):
            super().enter(pod, entry)


@defect("running-container-outranks-phase")
class RunningContainerOutranksPhase(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        if not (pod.ended and any("running" in c["state"] for c in pod.raw["status"].get("containerStatuses", []))):
            super().enter(pod, entry)


@defect("deleted-exit-zero-succeeds")
@defect("evicted-exit-zero-succeeds")
@defect("stopped-exit-zero-succeeds")
class ExitZeroAlwaysSucceeds(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        if pod.exit_code == 0:
            entry["result"] = SUCCEEDED
        else:
            super().enter(pod, entry)


@defect("suspension-finishes-work")
class SuspensionFinishesWork(Accountant):
    def enter_loss(self, entry: Json) -> None:
        if self.job.suspended:
            entry["result"] = SUCCEEDED
        super().enter_loss(entry)


@defect("out-of-memory-taken-for-loss")
class OutOfMemoryTakenForLoss(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        if pod.ended and pod.ran_out_of_memory:
            self.enter_loss(entry)
        else:
            super().enter(pod, entry)


@defect("running-once-scheduled")
class RunningOnceScheduled(Reporter):
    def is_running(self) -> bool:
        return any(pod.live and "nodeName" in pod.raw["spec"] for pod in self.job.pods) and not self.job.suspended


@defect("running-outlasts-pods")
class RunningOutlastsPods(Reporter):
    def withdraw(self, name: str, reason: str) -> None:
        if reason != "NoPodRuns":
            super().withdraw(name, reason)


@defect("killed-container-is-awaited")
class KilledContainerIsAwaited(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        added = [each for each in pod.raw["status"].get("containerStatuses", []) if each["name"] == ADDED]
        if pod.deleting or not any(each["state"].get("terminated", {}).get("exitCode") for each in added):
            super().enter(pod, entry)


@defect("vanished-pod-comes-back")
class VanishedPodComesBack(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        if pod.deleting and pod.was_lost:
            self.enter_loss(entry)
        else:
            super().enter(pod, entry)
