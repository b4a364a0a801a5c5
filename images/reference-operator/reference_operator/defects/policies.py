"""A job's own policy, followed in part."""

from reference_operator.accountant import Accountant
from reference_operator.defects.registry import defect
from reference_operator.executor import Executor
from reference_operator.objects import SUCCEEDED


@defect("parallelism-ignored")
class ParallelismIgnored(Executor):
    def room(self) -> int | None:
        return None


@defect("tolerated-failure-counts-as-success")
class ToleratedFailureCountsAsSuccess(Accountant):
    def work_is_done(self) -> bool:
        results = [self.job.result(worker) for worker in self.job.workers]
        return SUCCEEDED in results and sum(map(bool, results)) >= self.successes_needed()
