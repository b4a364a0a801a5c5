"""What a history must show for its case to have tested anything. rules/premises.py has the checks."""

from enum import StrEnum

from conformance.model.base import Model


class Premise(StrEnum):
    JOBS_ACCEPTED = "jobs-accepted"
    SECOND_JOB = "second-job"
    EMPTY_ROLE = "empty-role"
    UNUSABLE_JOB = "unusable-job"
    PODS_RAN = "pods-ran"
    REPLICA_WAITED = "replica-waited"
    PODS_DENIED = "pods-denied"
    WORK_SUCCEEDED = "work-succeeded"
    WORKER_FINISHED_EARLY = "worker-finished-early"
    REPLICA_FAILED = "replica-failed"
    WORKER_WAITED = "worker-waited"
    SUPPORT_EXITED = "support-exited"
    FAILURE_WAS_RETRYABLE = "failure-was-retryable"
    RETRIES_USED_UP = "retries-used-up"
    REPLICA_OUTLIVED_DECISION = "replica-outlived-decision"
    NODE_WAS_MISSED = "node-was-missed"
    POD_COLLECTED = "pod-collected"
    STEPS_FOLLOW_VERDICT = "steps-follow-verdict"
    DEADLINE_PASSED = "deadline-passed"
    TASKS_RAN = "tasks-ran"
    EVERY_STEP_TAKEN = "every-step-taken"
    EVERY_FAULT_STRUCK = "every-fault-struck"
    WRITE_LANDED_LATE = "write-landed-late"
    STARTED_BEFORE_DEADLINE = "started-before-deadline"
    STEPS_BEFORE_DEADLINE = "steps-before-deadline"
    WORK_BEFORE_DEADLINE = "work-before-deadline"
    STEPS_BEFORE_TTL = "steps-before-ttl"
    SETTLED_BEFORE_TTL = "settled-before-ttl"


class StepInState(Model):
    """A step that found the job at this stage, with a replica in this state. The words are the expected state's."""

    step: str  # an action
    stage: str | None = None  # None: any
    state: str | None = None
    of_own_replica: bool = False  # the step was aimed at the replica in that state

    def is_met_by(self, found: "StepInState") -> bool:
        is_alike = self.step == found.step and self.stage in (None, found.stage) and self.state in (None, found.state)
        return is_alike and (found.of_own_replica or not self.of_own_replica)

    def __str__(self) -> str:
        replica = f"{'its' if self.of_own_replica else 'a'} replica is {self.state}"
        facts = [f"the job is {self.stage}"] * bool(self.stage) + [replica] * bool(self.state)
        return f"{self.step} while {' and '.join(facts)}"


# A slow machine can miss these, so such a case is staged once more, with longer timers.
TIMED = frozenset(
    {
        Premise.STARTED_BEFORE_DEADLINE,
        Premise.STEPS_BEFORE_DEADLINE,
        Premise.WORK_BEFORE_DEADLINE,
        Premise.STEPS_BEFORE_TTL,
        Premise.SETTLED_BEFORE_TTL,
    }
)
