"""Replica counts that lie."""

from reference_operator.client import Json
from reference_operator.defects.registry import defect
from reference_operator.objects import SUCCEEDED, Pod
from reference_operator.reporter import Reporter
from reference_operator.status_format import StatusFormat


@defect("counts-wiped")
class CountsWiped(Reporter):
    def revisit(self) -> None:
        self.status["replicaStatuses"] = {role: {} for role in self.job.roles}


@defect("failure-not-counted")
class FailureNotCounted(Reporter):
    def counts(self, role: str) -> Json:
        return {**super().counts(role), "failed": 0}


@defect("pod-counted-twice")
class PodCountedTwice(Reporter):
    def counts(self, role: str) -> Json:
        counts = super().counts(role)
        counts["succeeded"] += sum(pod.replica.role == role and pod.exit_code == 0 for pod in self.job.pods)
        return counts


@defect("live-pods-counted-succeeded")
class LivePodsCountedSucceeded(Reporter):
    def counts(self, role: str) -> Json:
        counts = super().counts(role)
        if self.job.decision and self.job.decision["outcome"] == SUCCEEDED:
            counts["succeeded"] = self.job.roles[role]["replicas"]
        return counts


@defect("active-count-stays")
class ActiveCountStays(Reporter):
    def counts(self, role: str) -> Json:
        counts = super().counts(role)
        if self.job.decision:
            counts["active"] = self.status.get("replicaStatuses", {}).get(role, {}).get("active", 0)
        return counts


@defect("active-count-missing")
class ActiveCountMissing(Reporter):
    def is_active(self, pod: Pod) -> bool:
        return super().is_active(pod) and pod.replica.number == 0


@defect("terminating-pod-is-active")
class TerminatingPodIsActive(Reporter):
    def is_active(self, pod: Pod) -> bool:
        return super().is_active(pod) or (pod.deleting and not pod.stopped)


@defect("suspended-job-keeps-its-quota")
@defect("suspended-job-keeps-active-count")
class SuspendedJobKeepsActiveCount(Reporter):
    def report_counts(self) -> None:
        if not self.job.suspended or "replicaStatuses" not in self.status:
            super().report_counts()


@defect("successes-counted-at-the-end")
class SuccessesCountedAtTheEnd(Reporter):
    def counts(self, role: str) -> Json:
        return super().counts(role) | ({} if self.job.decision else {"succeeded": 0})


@defect("exit-uncounted-twice")
class ExitUncountedTwice(Reporter):
    def counts(self, role: str) -> Json:
        counts = super().counts(role)
        return {**counts, "active": counts["active"] - counts["succeeded"]}


@defect("upgrade-loses-the-ledger")
class UpgradeLosesTheLedger(StatusFormat):
    def written(self, status: Json, job: Json) -> Json:
        return super().written(status | {"ledgerVersion": 2}, job)

    def read(self, status: Json) -> Json:
        for entry in () if "ledgerVersion" in status or "decision" in status else status.get("ledger", {}).values():
            entry.pop("result", None)
            entry["attempt"] += 1
        return super().read(status)
