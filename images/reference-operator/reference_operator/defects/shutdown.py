"""Jobs that are cancelled or stopped, and go on or read as a success."""

from reference_operator.accountant import Accountant, decision
from reference_operator.client import Json
from reference_operator.defects.registry import defect
from reference_operator.objects import SUCCEEDED


@defect("pending-job-ignores-cancel")
class PendingJobIgnoresCancel(Accountant):
    def shutdown(self) -> Json | None:
        return super().shutdown() if any(pod.running for pod in self.job.pods) else None


@defect("cancelled-job-succeeds")
class CancelledJobSucceeds(Accountant):
    def shutdown(self) -> Json | None:
        return super().shutdown() and decision(SUCCEEDED, "Cancelled", "Nothing has failed.")
