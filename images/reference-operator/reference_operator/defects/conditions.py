"""Conditions, state fields and Events that tell different stories."""

from reference_operator.client import Json
from reference_operator.defects.registry import defect
from reference_operator.executor import Executor
from reference_operator.objects import FAILED, SUCCEEDED, seconds_of
from reference_operator.reporter import Reporter


def _move_to_end(reporter: Reporter, name: str) -> None:
    reporter.status.get("conditions", []).sort(key=lambda condition: condition["type"] == name)


@defect("restart-moves-created")
class RestartMovesCreated(Reporter):
    def report(self) -> None:
        if self.job.is_new_to_process:
            _move_to_end(self, "Created")
        super().report()


@defect("restart-moves-running")
class RestartMovesRunning(Reporter):
    def revisit(self) -> None:
        if self.job.is_new_to_process:
            _move_to_end(self, "Running")


@defect("running-follows-verdict")
class RunningFollowsVerdict(Reporter):
    def revisit(self) -> None:
        if self.is_running():
            self.set_condition("Running", True, "PodsRunning")


@defect("running-left-true")
class RunningLeftTrue(Reporter):
    def withdraw(self, name: str, reason: str) -> None:
        if reason != "Finished":
            super().withdraw(name, reason)


@defect("conditions-pile-up")
class ConditionsPileUp(Reporter):
    def withdraw(self, name: str, reason: str) -> None:
        old = self.condition(name)
        super().withdraw(name, reason)
        if old and reason == "Finished":
            self.status["conditions"].insert(-1, {**old, "status": "False"})


@defect("deadline-fails-finished-job")
class DeadlineFailsFinishedJob(Reporter):
    def revisit(self) -> None:
        deadline = self.job.spec.get("deadlineSeconds")
        if deadline and self.job.now >= seconds_of(self.status["startTime"]) + deadline:
            self.set_condition(FAILED, True, "DeadlineExceeded")


@defect("verdict-recomputed")
class VerdictRecomputed(Reporter):
    def revisit(self) -> None:
        if self.job.holds(SUCCEEDED) and not self.job.pods:
            self.status["conditions"].remove(self.condition(SUCCEEDED))
            self.set_condition(FAILED, True, "PodsMissing")
            self.status |= {"phase": FAILED, "terminalState": FAILED}


@defect("state-field-misses-deadline")
class StateFieldMissesDeadline(Reporter):
    def report_verdict(self, decision: Json) -> None:
        super().report_verdict(decision)
        if decision["reason"] == "DeadlineExceeded":
            del self.status["terminalState"]


@defect("column-misses-failure")
class ColumnMissesFailure(Reporter):
    def phase(self) -> str:
        return "Running" if self.job.holds(FAILED) else super().phase()


@defect("contrary-event")
class ContraryEvent(Executor):
    def announce_verdict(self, decision: Json) -> None:
        super().announce_verdict(decision)
        self.announce("Normal", "JobSucceeded", "The job has completed.")


@defect("running-while-pending")
class RunningWhilePending(Reporter):
    def is_running(self) -> bool:
        return not self.job.suspended and any(pod.live for pod in self.job.pods)


@defect("running-not-restored")
class RunningNotRestored(Reporter):
    def is_running(self) -> bool:
        return super().is_running() and self.condition("Running") is None


@defect("running-while-suspended")
class RunningWhileSuspended(Reporter):
    def withdraw(self, name: str, reason: str) -> None:
        if not self.job.suspended:
            super().withdraw(name, reason)


@defect("suspended-left-true")
class SuspendedLeftTrue(Reporter):
    def withdraw(self, name: str, reason: str) -> None:
        if reason != "Resumed":
            super().withdraw(name, reason)


@defect("verdict-before-pods-stop")
class VerdictBeforePodsStop(Reporter):
    def pods_have_stopped(self) -> bool:
        return True


@defect("block-only-in-event")
@defect("block-unexplained")
@defect("blocked-job-is-reassured")
class BlockNotInStatus(Reporter):
    def report_block(self, refusal: str | None) -> None:
        pass


@defect("block-unexplained")
@defect("blocked-job-is-reassured")
class BlockNotInEvents(Executor):
    def announce_block(self, refusal: str) -> None:
        pass


@defect("blocked-job-is-reassured")
@defect("invalid-job-is-reassured")
class EveryJobIsReassured(Reporter):
    def report_start(self) -> None:
        super().report_start()
        self.set_condition("Checked", True, "Checked", "The spec is valid and the quota is sufficient.")


@defect("invalid-job-gets-the-usual-warning")
class EveryJobIsWarned(Executor):
    def tend_pods(self) -> None:
        super().tend_pods()
        if self.job.is_first_pass:
            self.announce("Warning", "Deprecated", f"{self.job.name} uses a version of the API that will be removed.")


@defect("waiting-job-says-suspended")
class WaitingJobSaysSuspended(Reporter):
    def report_suspension(self) -> None:
        if self.condition("Running") and not self.is_running():
            self.set_condition("Suspended", True, "Suspended")
        else:
            super().report_suspension()


@defect("failure-has-no-reason")
class FailureHasNoReason(Reporter):
    def report_verdict(self, decision: Json) -> None:
        super().report_verdict({**decision, "reason": ""})
