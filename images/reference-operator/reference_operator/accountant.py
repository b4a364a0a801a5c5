"""From pods to the ledger, and from the ledger to an outcome."""

from graphlib import CycleError, TopologicalSorter

from reference_operator.client import Json
from reference_operator.objects import FAILED, SUCCEEDED, Job, Pod, Replica, seconds_of

_FIRST_RETRYABLE_CODE = 128


def decision(outcome: str, reason: str, message: str) -> Json:
    return {"outcome": outcome, "reason": reason, "message": message}


def failures_in(entry: Json) -> int:
    return int(entry["failures"] + entry["crashes"])


class Accountant:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._known_failures = {name: failures_in(entry) for name, entry in job.status.get("ledger", {}).items()}

    def account(self) -> None:
        job = self.job
        if job.decision:
            return
        for replica in {*job.replicas, *(pod.replica for pod in job.pods)}:
            if not job.result(replica) and (pod := job.pod(replica)):
                self.enter(pod, job.entry(replica))
        if decided := self.decide():
            job.status["decision"] = decided
        for pod in filter(self.is_stopped_for_good, job.pods):
            self.next_attempt(job.entry(pod.replica))

    def is_stopped_for_good(self, pod: Pod) -> bool:
        """By a shutdown or for an exit handler, whatever the clean-up policy."""
        job = self.job
        is_cancelled = job.decision and job.spec.get("shutdown")
        return bool(
            pod.live
            and job.pod(pod.replica) is pod
            and (is_cancelled or (job.ending and pod.replica not in job.exit_handlers))
        )

    def enter(self, pod: Pod, entry: Json) -> None:
        entry["crashes"] = max(entry["crashes"], pod.crashes)
        if pod.crash_code:
            entry["exitCode"] = pod.crash_code
        if pod.deleting and not pod.stopped and pod.exit_code is None:
            entry["interrupted"] = pod.attempt  # once it has ended, it looks like a finished pod that was collected
        if self.is_lost(pod, entry) or (pod.live and pod.exit_code is None and self.is_to_be_stopped(pod)):
            self.enter_loss(entry)
        elif pod.exit_code == 0:
            entry["result"] = SUCCEEDED
        elif pod.exit_code is not None:
            self.enter_failure(pod.replica, pod.exit_code, entry)

    def is_lost(self, pod: Pod, entry: Json) -> bool:
        return pod.was_lost or (pod.stopped and entry.get("interrupted") == pod.attempt)

    def is_to_be_stopped(self, pod: Pod) -> bool:
        """Its attempt is written off first, since its program may answer SIGTERM with any exit code."""
        return self.job.suspended or pod.replica not in self.job.replicas

    def enter_loss(self, entry: Json) -> None:
        self.next_attempt(entry)

    def enter_failure(self, replica: Replica, code: int, entry: Json) -> None:
        entry["exitCode"] = code
        if self.is_retryable(replica, code):
            entry["failures"] += 1
            self.next_attempt(entry)
        else:
            entry["result"] = FAILED

    def next_attempt(self, entry: Json) -> None:
        entry |= {
            "attempt": entry["attempt"] + 1,
            "failures": failures_in(entry),
            "crashes": 0,
        }

    def is_retryable(self, replica: Replica, code: int) -> bool:
        policy = self.job.roles.get(replica.role, {}).get("restartPolicy")
        return policy in ("OnFailure", "Replace") or (policy == "ExitCode" and code >= _FIRST_RETRYABLE_CODE)

    def decide(self) -> Json | None:
        failure = self.job.ending or self.failure() or self.exhaustion() or self.shutdown()
        return (
            self.invalidity() or (self.after_exit_handlers(failure) if failure else self.success()) or self.lateness()
        )

    def shutdown(self) -> Json | None:
        if self.job.spec.get("shutdown") and not self.work_is_done():
            return decision(FAILED, "Cancelled", "The job was shut down.")
        return None

    def after_exit_handlers(self, failure: Json) -> Json | None:
        job = self.job
        if job.spec.get("shutdown") == "Cancel" or all(map(self.has_had_its_turn, job.exit_handlers)):
            return failure
        job.status["ending"] = failure
        return None

    def has_had_its_turn(self, handler: Replica) -> bool:
        limit = self.job.spec.get("retryLimit")
        return bool(self.job.result(handler)) or (limit is not None and failures_in(self.job.entry(handler)) > limit)

    def invalidity(self) -> Json | None:
        if not self.job.workers:
            return decision(FAILED, "InvalidSpec", "The job has no workers.")
        for role, spec in self.job.roles.items():
            if spec["replicas"] and not spec.get("template", {}).get("spec", {}).get("containers"):
                return decision(FAILED, "InvalidSpec", f"Role {role} has no containers.")
        return self.impossible_order()

    def impossible_order(self) -> Json | None:
        order = {role: [each["role"] for each in spec.get("dependsOn", [])] for role, spec in self.job.roles.items()}
        try:
            if set(TopologicalSorter(order).static_order()) - order.keys():
                return decision(FAILED, "InvalidSpec", "A role waits for one that does not exist.")
        except CycleError:
            return decision(FAILED, "InvalidSpec", "Some roles wait for each other.")
        return None

    def fatal_replicas(self) -> list[Replica]:
        return self.job.replicas

    def failure(self) -> Json | None:
        results = [self.job.result(worker) for worker in self.job.workers]
        can_succeed = len(results) - results.count(FAILED) >= self.successes_needed()
        for replica in self.fatal_replicas():
            if self.job.result(replica) == FAILED and not (replica in self.job.workers and can_succeed):
                return decision(FAILED, "ReplicaFailed", self.cause(str(replica)))
        return None

    def cause(self, name: str) -> str:
        code = self.job.status["ledger"][name].get("exitCode")
        return f"{name} lost its pod." if code is None else f"{name} exited with {code}."

    def retries_used(self) -> int:
        used = [failures_in(entry) for entry in self.job.status.get("ledger", {}).values()]
        return int(max(used, default=0) if self.job.spec.get("retryLimitPer") == "Replica" else sum(used))

    def exhaustion(self) -> Json | None:
        limit = self.job.spec.get("retryLimit")
        if limit is not None and self.retries_used() > limit:
            return decision(
                FAILED, "RetryLimitExceeded", f"The retry limit was exceeded. {self.cause(self.last_to_fail())}"
            )
        return None

    def last_to_fail(self) -> str:
        """If none has just failed, the limit was lowered, and it is the one that failed most."""
        ledger: Json = self.job.status["ledger"]
        counts = {name: failures_in(entry) for name, entry in ledger.items()}
        return max(counts, key=lambda name: (counts[name] > self._known_failures.get(name, 0), counts[name]))

    def successes_needed(self) -> int:
        return int(self.job.spec.get("minSuccess", len(self.job.workers)))

    def work_is_done(self) -> bool:
        return sum(self.job.result(worker) == SUCCEEDED for worker in self.job.workers) >= self.successes_needed()

    def success(self) -> Json | None:
        return decision(SUCCEEDED, "WorkDone", "Enough workers exited with 0.") if self.work_is_done() else None

    def seconds_to_deadline(self) -> float | None:
        deadline, started = self.job.spec.get("deadlineSeconds"), self.job.status.get("startTime")
        if deadline is None or started is None or self.job.suspended:
            return None
        return float(seconds_of(started) + deadline - self.job.now)

    def lateness(self) -> Json | None:
        left = self.seconds_to_deadline()
        if left is not None and left <= 0:
            return decision(FAILED, "DeadlineExceeded", "The job ran longer than its deadline.")
        return None
