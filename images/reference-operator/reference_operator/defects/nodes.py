"""A node that is lost, cut off or drained, and what is made of its pods."""

from reference_operator.accountant import Accountant
from reference_operator.client import Json
from reference_operator.defects.registry import defect
from reference_operator.executor import Executor
from reference_operator.objects import Pod, Replica
from reference_operator.reporter import Reporter


@defect("node-loss-counts-twice")
class NodeLossCountsTwice(Reporter):
    def counts(self, role: str) -> Json:
        counts = super().counts(role)
        lost = [pod for pod in self.job.pods if pod.replica.role == role and pod.is_unreachable]
        counts["failed"] += sum(1 + pod.deleting for pod in lost)
        return counts


@defect("unready-pod-gets-a-twin")
class UnreadyPodGetsATwin(Executor):
    def start_pods(self) -> str | None:
        for pod in self.job.pods:
            if pod.live and pod.is_unreachable and sum(each.replica == pod.replica for each in self.job.pods) == 1:
                twin = self.new_pod(pod.replica)
                twin["metadata"]["name"] += "-twin"
                self.create(twin)
        return super().start_pods()


@defect("both-copies-count")
class ReplacesTerminatingPods(Accountant):
    def is_lost(self, pod: Pod, entry: Json) -> bool:
        return super().is_lost(pod, entry) or (pod.deleting and pod.is_disrupted)

    def account(self) -> None:
        for pod in self.job.pods:
            if pod.exit_code == 0 and self.job.pod(pod.replica) is not pod:
                self.job.entry(pod.replica)["lateSuccess"] = True
        super().account()


@defect("both-copies-count")
class KeepsReplacedPods(Executor):
    def is_counted(self, pod: Pod) -> bool:
        return super().is_counted(pod) and (pod.stopped or not pod.is_disrupted)


@defect("both-copies-count")
class CountsPodsThatSucceeded(Reporter):
    def counts(self, role: str) -> Json:
        counts = super().counts(role)
        entries = self.status.get("ledger", {}).values()
        counts["succeeded"] += sum(each["role"] == role and "lateSuccess" in each for each in entries)
        return counts


@defect("second-loss-is-forgotten")
class SecondLossIsForgotten(Executor):
    def needs_pod(self, replica: Replica) -> bool:
        lost = [each for each in self.job.replicas if self.job.entry(each)["attempt"]]
        has_replaced_one = any(self.job.pod(each) for each in lost)
        return super().needs_pod(replica) and not (replica in lost and (has_replaced_one or replica != lost[0]))
