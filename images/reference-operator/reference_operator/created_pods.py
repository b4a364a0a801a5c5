"""The style `driver`: the Worker's program creates the Servers, and the operator only reports on them."""

from reference_operator.accountant import Accountant
from reference_operator.client import Json
from reference_operator.executor import Executor
from reference_operator.objects import FAILED, SUCCEEDED, Pod, Replica

SERVER = "Server"


class OnlyCountsServers(Accountant):
    def account(self) -> None:
        for pod in () if self.job.decision else self.job.pods:
            if pod.replica.role == SERVER and pod.exit_code is not None and not pod.deleting:
                entry = self.job.entry(pod.replica)
                entry |= {"result": FAILED if pod.exit_code else SUCCEEDED, "exitCode": pod.exit_code}
        super().account()

    def enter(self, pod: Pod, entry: Json) -> None:
        if pod.replica.role != SERVER:
            super().enter(pod, entry)

    def fatal_replicas(self) -> list[Replica]:
        return [replica for replica in super().fatal_replicas() if replica.role != SERVER]


class LeavesServersToTheWorker(Executor):
    def needs_pod(self, replica: Replica) -> bool:
        return replica.role != SERVER and super().needs_pod(replica)

    def is_unwanted(self, pod: Pod) -> bool:
        if pod.replica.role == SERVER and not self.job.decision:
            return pod.live and self.job.suspended
        return super().is_unwanted(pod)
