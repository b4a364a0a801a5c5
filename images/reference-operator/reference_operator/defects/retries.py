"""Too many retries, or too few."""

from reference_operator.accountant import Accountant
from reference_operator.client import Json
from reference_operator.defects.registry import defect
from reference_operator.executor import Executor
from reference_operator.objects import FAILED, Pod, Replica


@defect("final-failure-retried")
class FinalFailureRetried(Accountant):
    def is_retryable(self, replica: Replica, code: int) -> bool:
        return True


@defect("retry-never-starts")
class RetryNeverStarts(Executor):
    def needs_pod(self, replica: Replica) -> bool:
        return super().needs_pod(replica) and not self.job.entry(replica)["failures"]


@defect("retry-limit-off-by-one")
class RetryLimitOffByOne(Accountant):
    def retries_used(self) -> int:
        used = super().retries_used()
        return used + 1 if used else 0


@defect("healed-crash-fails")
class HealedCrashFails(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        super().enter(pod, entry)
        if pod.exit_code == 0 and pod.crashes:
            entry |= {"result": FAILED, "exitCode": 1}


@defect("retry-limit-per-replica")
class RetryLimitPerReplica(Accountant):
    def retries_used(self) -> int:
        return max((e["failures"] + e["crashes"] for e in self.job.status.get("ledger", {}).values()), default=0)


@defect("crashes-not-counted")
class CrashesNotCounted(Accountant):
    def retries_used(self) -> int:
        return sum(entry["failures"] for entry in self.job.status.get("ledger", {}).values())


@defect("suspension-uses-a-retry")
class SuspensionUsesARetry(Accountant):
    def enter_loss(self, entry: Json) -> None:
        entry["failures"] += 1
        super().enter_loss(entry)


@defect("restart-forgets-retries")
class RestartForgetsRetries(Accountant):
    def account(self) -> None:
        for entry in self.job.status.get("ledger", {}).values() if self.job.is_new_to_process else ():
            entry["failures"] = 0
        super().account()
