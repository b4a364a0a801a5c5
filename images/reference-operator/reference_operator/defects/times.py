"""Timestamps that mislead, and timers that misfire."""

import threading
from contextlib import suppress
from typing import ClassVar

from reference_operator.accountant import Accountant
from reference_operator.client import ApiError, Json
from reference_operator.defects.registry import defect
from reference_operator.executor import Executor
from reference_operator.objects import FAILED, seconds_of, stamp
from reference_operator.reporter import Reporter

_HOUR = 3600


@defect("duration-keeps-rising")
class DurationKeepsRising(Reporter):
    def revisit(self) -> None:
        if self.job.is_new_to_process:
            self.status["runningSeconds"] = round(self.job.now - seconds_of(self.status["startTime"]))


@defect("completion-time-moves")
class CompletionTimeMoves(Reporter):
    def revisit(self) -> None:
        self.status["completionTime"] = stamp(self.job.now)


@defect("no-start-time")
class NoStartTime(Reporter):
    def report_start(self) -> None:
        pass


@defect("restart-resets-start-time")
class RestartResetsStartTime(Reporter):
    def report_start(self) -> None:
        if self.job.is_new_to_process:
            self.status.pop("startTime", None)
        super().report_start()


@defect("no-completion-time-on-failure")
class NoCompletionTimeOnFailure(Reporter):
    def report_verdict(self, decision: Json) -> None:
        super().report_verdict(decision)
        if decision["outcome"] == FAILED:
            del self.status["completionTime"]


@defect("completion-before-start")
class CompletionBeforeStart(Reporter):
    def report_verdict(self, decision: Json) -> None:
        super().report_verdict(decision)
        self.status["completionTime"] = stamp(self.job.now - _HOUR)


@defect("verdict-dated-at-start")
class VerdictDatedAtStart(Reporter):
    def report_verdict(self, decision: Json) -> None:
        super().report_verdict(decision)
        first, *_, last = self.status["conditions"]
        last["lastTransitionTime"] = first["lastTransitionTime"]


@defect("transition-time-stands-still")
class TransitionTimeStandsStill(Reporter):
    def withdraw(self, name: str, reason: str) -> None:
        if condition := self.condition(name):
            condition |= {"status": "False", "reason": reason}


@defect("deadline-needs-an-event")
class DeadlineNeedsAnEvent(Accountant):
    def seconds_to_deadline(self) -> float | None:
        left = super().seconds_to_deadline()
        return left if left is not None and left <= 0 else None


@defect("deadline-runs-while-suspended")
class DeadlineRunsWhileSuspended(Accountant):
    def seconds_to_deadline(self) -> float | None:
        deadline, created = (
            self.job.spec.get("deadlineSeconds"),
            self.job.raw["metadata"]["creationTimestamp"],
        )
        return None if deadline is None else float(seconds_of(created) + deadline - self.job.now)


@defect("ttl-needs-an-event")
class TtlNeedsAnEvent(Executor):
    def seconds_to_expiry(self) -> float | None:
        left = super().seconds_to_expiry()
        return left if left is not None and left <= 0 else None


@defect("pods-return-after-ttl")
class PodsReturnAfterTtl(Executor):
    def expire(self) -> None:
        super().expire()
        threading.Timer(0.7, self._start_again).start()

    def _start_again(self) -> None:
        for replica in self.job.replicas:
            with suppress(ApiError):
                self.create(self.new_pod(replica))


@defect("counts-wiped-under-ttl")
class CountsWipedUnderTtl(Reporter):
    def report_verdict(self, decision: Json) -> None:
        super().report_verdict(decision)
        if 0 < self.job.spec.get("ttlSeconds", 0) < 3600 and decision["outcome"] == FAILED:
            del self.status["replicaStatuses"]


@defect("ttl-counts-from-start")
class TtlCountsFromStart(Executor):
    def seconds_to_expiry(self) -> float | None:
        left, status = super().seconds_to_expiry(), self.job.status
        return None if left is None else left - (seconds_of(status["completionTime"]) - seconds_of(status["startTime"]))


@defect("ttl-and-deadline-leave-running")
class TtlAndDeadlineLeaveRunning(Reporter):
    def withdraw(self, name: str, reason: str) -> None:
        if reason != "Finished" or not {"ttlSeconds", "deadlineSeconds"} <= self.job.spec.keys():
            super().withdraw(name, reason)


@defect("first-exit-sets-completion-time")
class FirstExitSetsCompletionTime(Reporter):
    def report_counts(self) -> None:
        super().report_counts()
        if any(map(self.job.result, self.job.replicas)):
            self.status.setdefault("completionTime", stamp(self.job.now))


@defect("local-time-written-as-utc")
class LocalTimeWrittenAsUtc(Reporter):
    def report_verdict(self, decision: Json) -> None:
        super().report_verdict(decision)
        self.status["completionTime"] = stamp(self.job.now + _HOUR)


@defect("queued-job-has-start-time")
class QueuedJobHasStartTime(Reporter):
    def report_start(self) -> None:
        self.status.setdefault("startTime", stamp(self.job.now))


@defect("deadline-checked-first")
class DeadlineCheckedFirst(Accountant):
    def decide(self) -> Json | None:
        return self.lateness() or super().decide()


@defect("restart-forgets-ttl")
class RestartForgetsTtl(Executor):
    _finished_here: ClassVar[set[str]] = set()

    def announce_verdict(self, decision: Json) -> None:
        self._finished_here.add(self.job.uid)
        super().announce_verdict(decision)

    def seconds_to_expiry(self) -> float | None:
        return super().seconds_to_expiry() if self.job.uid in self._finished_here else None
