"""From pods to the ledger, and from the ledger to an outcome."""

from reference_operator.client import Json
from reference_operator.objects import FAILED, SUCCEEDED, Job, Pod, Replica, seconds_of

_FIRST_RETRYABLE_CODE = 128


def decision(outcome: str, reason: str, message: str) -> Json:
    return {"outcome": outcome, "reason": reason, "message": message}


class Accountant:
    def __init__(self, job: Job) -> None:
        self.job = job

    def account(self) -> None:
        job = self.job
        if job.decision:
            return
        for replica in {*job.replicas, *(pod.replica for pod in job.pods)}:
            if not job.result(replica) and (pod := job.pod(replica)):
                self.enter(pod, job.entry(replica))
        if decided := self.decide():
            job.status["decision"] = decided

    def enter(self, pod: Pod, entry: Json) -> None:
        entry["crashes"] = max(entry["crashes"], pod.crashes)
        if pod.deleting and not pod.stopped and pod.exit_code is None:
            entry["interrupted"] = pod.attempt  # once it has ended, it looks like a finished pod that was collected
        was_interrupted = pod.stopped and entry.get("interrupted") == pod.attempt
        if pod.was_lost or was_interrupted or (pod.live and pod.exit_code is None and self.is_to_be_stopped(pod)):
            self.enter_loss(entry)
        elif pod.exit_code == 0:
            entry["result"] = SUCCEEDED
        elif pod.exit_code is not None:
            self.enter_failure(pod.replica, pod.exit_code, entry)

    def is_to_be_stopped(self, pod: Pod) -> bool:
        """Its attempt is written off first, since its program may answer SIGTERM with any exit code."""
        return self.job.suspended or pod.replica not in self.job.replicas

    def enter_loss(self, entry: Json) -> None:
        self.next_attempt(entry)

    def enter_failure(self, replica: Replica, code: int, entry: Json) -> None:
        if self.is_retryable(replica, code):
            entry["failures"] += 1
            self.next_attempt(entry)
        else:
            entry |= {"result": FAILED, "exitCode": code}

    def next_attempt(self, entry: Json) -> None:
        entry |= {
            "attempt": entry["attempt"] + 1,
            "failures": entry["failures"] + entry["crashes"],
            "crashes": 0,
        }

    def is_retryable(self, replica: Replica, code: int) -> bool:
        policy = self.job.roles.get(replica.role, {}).get("restartPolicy")
        return policy in ("OnFailure", "Replace") or (policy == "ExitCode" and code >= _FIRST_RETRYABLE_CODE)

    def decide(self) -> Json | None:
        return self.invalidity() or self.failure() or self.exhaustion() or self.success() or self.lateness()

    def invalidity(self) -> Json | None:
        if not self.job.workers:
            return decision(FAILED, "InvalidSpec", "The job has no workers.")
        for role, spec in self.job.roles.items():
            if spec["replicas"] and not spec.get("template", {}).get("spec", {}).get("containers"):
                return decision(FAILED, "InvalidSpec", f"Role {role} has no containers.")
        return None

    def fatal_replicas(self) -> list[Replica]:
        return self.job.replicas

    def failure(self) -> Json | None:
        results = [self.job.result(worker) for worker in self.job.workers]
        can_succeed = len(results) - results.count(FAILED) >= self.successes_needed()
        for replica in self.fatal_replicas():
            if self.job.result(replica) == FAILED and not (replica in self.job.workers and can_succeed):
                return decision(
                    FAILED, "ReplicaFailed", f"{replica} exited with {self.job.entry(replica)['exitCode']}."
                )
        return None

    def retries_used(self) -> int:
        used = [entry["failures"] + entry["crashes"] for entry in self.job.status.get("ledger", {}).values()]
        return int(max(used, default=0) if self.job.spec.get("retryLimitPer") == "Replica" else sum(used))

    def exhaustion(self) -> Json | None:
        limit = self.job.spec.get("retryLimit")
        if limit is not None and self.retries_used() > limit:
            return decision(FAILED, "RetryLimitExceeded", f"Replicas failed more than {limit} times.")
        return None

    def successes_needed(self) -> int:
        return int(self.job.spec.get("minSuccess", len(self.job.workers)))

    def work_is_done(self) -> bool:
        return sum(self.job.result(worker) == SUCCEEDED for worker in self.job.workers) >= self.successes_needed()

    def success(self) -> Json | None:
        return decision(SUCCEEDED, "WorkDone", "The workers exited with 0.") if self.work_is_done() else None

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
