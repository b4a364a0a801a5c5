"""Workers that wait for each other, started or reported wrongly."""

from reference_operator.accountant import Accountant, decision
from reference_operator.client import Json
from reference_operator.defects.registry import defect
from reference_operator.executor import Executor
from reference_operator.objects import FAILED, SUCCEEDED, Pod, Replica
from reference_operator.reporter import Reporter


@defect("first-dependency-is-enough")
class FirstDependencyIsEnough(Executor):
    def may_start(self, replica: Replica) -> bool:
        return all(self.job.has_reached(*each) for each in self.job.dependencies(replica)[:1])


@defect("pending-dependency-counts-as-started")
class PendingDependencyCountsAsStarted(Executor):
    def may_start(self, replica: Replica) -> bool:
        job = self.job
        return all(
            job.has_reached(other, until) or (until == "Running" and job.pod(other))
            for other, until in job.dependencies(replica)
        )


@defect("failed-dependency-counts-as-done")
class FailedDependencyCountsAsDone(Executor):
    def starts_pods(self) -> bool:
        return super().starts_pods() or any(map(self._follows_a_failure, self.job.replicas))

    def may_start(self, replica: Replica) -> bool:
        return self._follows_a_failure(replica) if self.job.decision else super().may_start(replica)

    def is_cleaned_up(self, pod: Pod) -> bool:
        return super().is_cleaned_up(pod) and not self._follows_a_failure(pod.replica)

    def _follows_a_failure(self, replica: Replica) -> bool:
        results = [self.job.result(other) for other, _ in self.job.dependencies(replica)]
        return FAILED in results and all(results)


@defect("dependency-needs-its-pod")
class DependencyNeedsItsPod(Executor):
    def may_start(self, replica: Replica) -> bool:
        return super().may_start(replica) and all(self.job.pod(other) for other, _ in self.job.dependencies(replica))


@defect("skipped-worker-reads-succeeded")
class SkippedWorkerReadsSucceeded(Reporter):
    def counts(self, role: str) -> Json:
        is_skipped = self.job.decision and not self.job.may_start(Replica(role, 0))
        return super().counts(role) | ({"succeeded": 1} if is_skipped else {})


@defect("impossible-order-waits-for-ever")
class ImpossibleOrderWaitsForEver(Accountant):
    def impossible_order(self) -> Json | None:
        return None


@defect("exit-handler-starts-early")
class ExitHandlerStartsEarly(Executor):
    def may_start(self, replica: Replica) -> bool:
        job = self.job
        return super().may_start(replica) or (replica in job.exit_handlers and any(map(job.result, job.workers)))


@defect("failure-skips-exit-handler")
class FailureSkipsExitHandler(Accountant):
    def after_exit_handlers(self, failure: Json) -> Json | None:
        return failure


@defect("exit-handler-hides-failure")
class ExitHandlerHidesFailure(Accountant):
    def after_exit_handlers(self, failure: Json) -> Json | None:
        is_handled = self.job.exit_handlers and all(
            self.job.result(each) == SUCCEEDED for each in self.job.exit_handlers
        )
        return decision(SUCCEEDED, "WorkDone", "Handled.") if is_handled else super().after_exit_handlers(failure)


@defect("restart-reruns-exit-handler")
class RestartRerunsExitHandler(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        if self.job.is_new_to_process and pod.replica in self.job.exit_handlers:
            self.enter_loss(entry)
        else:
            super().enter(pod, entry)
