"""From the ledger to the status that users read."""

from reference_operator.client import Json
from reference_operator.objects import FAILED, SUCCEEDED, Job, Pod, stamp

CONDITION_TYPES = (FAILED, SUCCEEDED, "Blocked", "Suspended", "Running", "Created")


class Reporter:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.status = job.status

    def report(self) -> None:
        job = self.job
        self.report_generation()
        if job.finished:
            self.revisit()
            return
        self.set_condition("Created", True, "Accepted")
        self.report_counts()
        self.status["podsReady"] = self.pods_are_ready()
        if job.decision is None:
            self.report_start()
            self.report_suspension()
            if self.is_running():
                self.set_condition("Running", True, "PodsRunning")
            else:
                self.withdraw("Running", "NoPodRuns")
        elif self.pods_have_stopped():
            self.report_verdict(job.decision)
        self.status["phase"] = self.phase()

    def revisit(self) -> None:
        """The rest of a finished job's status is left alone."""

    def report_generation(self) -> None:
        """Also for a finished job, since `kubectl wait` passes over a condition of an earlier generation."""
        ours = [each for each in self.status.get("conditions", []) if each["type"] in CONDITION_TYPES]
        for part in (self.status, *ours):
            part["observedGeneration"] = self.job.generation

    def report_start(self) -> None:
        if self.job.suspended:
            self.status.pop("startTime", None)
        else:
            self.status.setdefault("startTime", stamp(self.job.now))

    def report_suspension(self) -> None:
        if self.job.suspended:
            self.withdraw("Running", "Suspended")
            self.set_condition("Suspended", True, "Suspended")
        else:
            self.withdraw("Suspended", "Resumed")

    def report_block(self, refusal: str | None) -> None:
        if refusal:
            self.set_condition("Blocked", True, "PodsRefused", refusal)
        else:
            self.withdraw("Blocked", "PodsAccepted")

    def is_running(self) -> bool:
        return not self.job.suspended and any(pod.running for pod in self.job.pods)

    def pods_are_ready(self) -> bool:
        running = {pod.replica for pod in self.job.pods if pod.running}
        return all(replica in running or self.job.result(replica) == SUCCEEDED for replica in self.job.replicas)

    def is_active(self, pod: Pod) -> bool:
        return pod.running and not self.job.decision and not self.job.result(pod.replica)

    def counts(self, role: str) -> Json:
        results = [each.get("result") for each in self.status.get("ledger", {}).values() if each["role"] == role]
        return {
            "active": sum(self.is_active(pod) for pod in self.job.pods if pod.replica.role == role),
            "succeeded": results.count(SUCCEEDED),
            "failed": results.count(FAILED),
        }

    def report_counts(self) -> None:
        self.status["replicaStatuses"] = {role: self.counts(role) for role in self.job.roles}

    def pods_have_stopped(self) -> bool:
        stops_live_pods = self.job.spec["cleanupPolicy"] != "None"
        return not any(not pod.stopped and (pod.deleting or stops_live_pods) for pod in self.job.pods)

    def report_verdict(self, decision: Json) -> None:
        self.withdraw("Blocked", "NoPodsNeeded")
        if not self.job.suspended:
            self.withdraw("Suspended", "Resumed")
        self.withdraw("Running", "Finished")
        self.set_condition(decision["outcome"], True, decision["reason"], decision["message"])
        self.status["completionTime"] = stamp(self.job.now)
        self.status["terminalState"] = decision["outcome"]

    def phase(self) -> str:
        return next(filter(self.job.holds, (SUCCEEDED, FAILED, "Suspended", "Running")), "Pending")

    def withdraw(self, name: str, reason: str) -> None:
        if self.job.holds(name):
            self.set_condition(name, False, reason)

    def set_condition(self, name: str, holds: bool, reason: str, message: str = "") -> None:
        """A condition that changes moves to the end."""
        conditions = self.status.setdefault("conditions", [])
        if any((c["type"], c["status"], c.get("reason")) == (name, str(holds), reason) for c in conditions):
            return
        new: Json = {"type": name, "status": str(holds), "reason": reason, "message": message}
        conditions[:] = [*(c for c in conditions if c["type"] != name), new]
        new |= {"lastTransitionTime": stamp(self.job.now), "observedGeneration": self.job.generation}

    def condition(self, name: str) -> Json | None:
        return next((each for each in self.status.get("conditions", []) if each["type"] == name), None)
