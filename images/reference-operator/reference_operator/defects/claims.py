"""The parts of a status beside its verdict and its counts that lie."""

from reference_operator.accountant import Accountant
from reference_operator.client import Json
from reference_operator.defects.registry import defect
from reference_operator.executor import Executor
from reference_operator.objects import SUCCEEDED, WORKER, Pod, Replica
from reference_operator.reporter import Reporter


@defect("ready-count-only-rises")
class ReadyCountOnlyRises(Reporter):
    def counts(self, role: str) -> Json:
        counts, before = super().counts(role), self.status.get("replicaStatuses", {}).get(role, {})
        return {**counts, "ready": max(counts["active"], before.get("ready", 0))}


@defect("first-indexes-listed")
class FirstIndexesListed(Reporter):
    def counts(self, role: str) -> Json:
        counts = super().counts(role)
        return {**counts, "completedIndexes": ",".join(map(str, range(counts["succeeded"])))}


@defect("success-announced-early")
class SuccessAnnouncedEarly(Reporter):
    def report_counts(self) -> None:
        super().report_counts()
        if any(self.job.result(worker) == SUCCEEDED for worker in self.job.workers):
            self.set_condition("SuccessCriteriaMet", True, "CompletionsReached")


@defect("generation-observed-once")
class GenerationObservedOnce(Reporter):
    def report_generation(self) -> None:
        self.status.setdefault("observedGeneration", self.job.generation)


@defect("failure-blames-first-worker")
class FailureBlamesFirstWorker(Accountant):
    def cause(self, name: str) -> str:
        return super().cause(name).replace(name, f"{WORKER}-0")


@defect("restarting-while-starting")
class RestartingWhileStarting(Reporter):
    def report_counts(self) -> None:
        super().report_counts()
        if self.job.pods:
            self.withdraw("Restarting", "PodsCreated")
        elif not self.job.decision:
            self.set_condition("Restarting", True, "PodsMissing")


@defect("block-never-withdrawn")
class BlockNeverWithdrawn(Reporter):
    def withdraw(self, name: str, reason: str) -> None:
        if name != "Blocked":
            super().withdraw(name, reason)


@defect("start-time-set-at-the-end")
class StartTimeSetAtTheEnd(Reporter):
    def report_start(self) -> None:
        pass

    def report_verdict(self, decision: Json) -> None:
        super().report_start()
        super().report_verdict(decision)


@defect("success-event-per-worker")
class SuccessEventPerWorker(Executor):
    def tend_pods(self) -> None:
        if not self.job.decision and any(pod.is_held and pod.exit_code == 0 for pod in self.job.pods):
            self.announce("Normal", "JobSucceeded", "A worker has exited with 0.")
        super().tend_pods()


@defect("counts-wait-for-the-quota")
class CountsWaitForTheQuota(Reporter):
    def report_counts(self) -> None:
        if not self.job.holds("Blocked"):
            super().report_counts()


@defect("created-is-false")
class CreatedIsFalse(Reporter):
    def set_condition(self, name: str, holds: bool, reason: str, message: str = "") -> None:
        super().set_condition(name, holds and name != "Created", reason, message)


@defect("event-precedes-verdict")
class EventPrecedesVerdict(Executor):
    def tend_pods(self) -> None:
        if self.job.decision and any(pod.live for pod in self.job.pods):
            self.announce_verdict(self.job.decision)
        super().tend_pods()


@defect("restart-blanks-the-counts")
class RestartBlanksTheCounts(Reporter):
    def is_active(self, pod: Pod) -> bool:
        return super().is_active(pod) and not self.job.is_new_to_process


@defect("restart-withdraws-running")
class RestartWithdrawsRunning(Reporter):
    def is_running(self) -> bool:
        return super().is_running() and not self.job.is_new_to_process


@defect("phase-ignores-suspension")
class PhaseIgnoresSuspension(Reporter):
    def phase(self) -> str:
        phase = super().phase()
        return "Running" if phase == "Suspended" and self.condition("Running") else phase


@defect("wanted-pods-count-as-active")
class WantedPodsCountAsActive(Reporter):
    def counts(self, role: str) -> Json:
        missing = [each for each in self.job.replicas if each.role == role and self.job.pod(each) is None]
        counts = super().counts(role)
        return {**counts, "active": counts["active"] + len(missing) * self.job.holds("Blocked")}


@defect("success-is-a-warning")
class SuccessIsAWarning(Executor):
    def announce(self, level: str, reason: str, message: str) -> None:
        super().announce("Warning", reason, message)


@defect("pods-lack-a-controller")
class PodsLackAController(Executor):
    def new_pod(self, replica: Replica) -> Json:
        pod = super().new_pod(replica)
        del pod["metadata"]["ownerReferences"][0]["controller"]
        return pod
