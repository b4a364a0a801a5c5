"""The style `patient`: each replica runs to its own end, and a failure is reported once no worker is left."""

import math

from reference_operator.accountant import Accountant, failures_in
from reference_operator.client import Json
from reference_operator.executor import Executor
from reference_operator.objects import FAILED, Pod, Replica, seconds_of


class AwaitsTheSiblings(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        if self.is_lost(pod, entry) and not self.is_to_be_stopped(pod):
            if not self.lateness():  # after the deadline, its node was meant to end it
                entry.pop("exitCode", None)
                entry["result"] = FAILED
            return
        super().enter(pod, entry)
        if failures_in(entry) > self.job.spec.get("retryLimit", math.inf):
            entry.setdefault("result", FAILED)

    def exhaustion(self) -> Json | None:
        """A replica that has used its retries fails alone."""
        return None

    def decide(self) -> Json | None:
        # Only for the workers: the other roles serve them, and need never exit.
        job = self.job
        others = (each for each in job.workers if each not in job.exit_handlers and not job.spec.get("shutdown"))
        if self.failure() and any(not job.result(each) and (job.pod(each) or job.may_start(each)) for each in others):
            return self.lateness()
        return super().decide()


class LeavesTheDeadlineToTheNodes(Executor):
    def new_pod(self, replica: Replica) -> Json:
        pod = super().new_pod(replica)
        if (left := Accountant(self.job).seconds_to_deadline()) is not None:
            own = pod["spec"].get("activeDeadlineSeconds", math.inf)
            pod["spec"]["activeDeadlineSeconds"] = min(math.ceil(left), own)
        return pod

    def is_unwanted(self, pod: Pod) -> bool:
        if not self.job.decision and pod.live and pod.crashes and self.job.result(pod.replica) == FAILED:
            return True  # or its node would go on restarting it
        return super().is_unwanted(pod)

    def is_cleaned_up(self, pod: Pod) -> bool:
        return super().is_cleaned_up(pod) and not (pod.running and self._is_overdue(pod))

    def _is_overdue(self, pod: Pod) -> bool:
        """A pod's deadline counts from its own start, so one that waited for a node has time left."""
        deadline = pod.raw["spec"].get("activeDeadlineSeconds")
        return deadline is not None and seconds_of(pod.raw["status"]["startTime"]) + deadline <= self.job.now + 1
