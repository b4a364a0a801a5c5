"""Other ways to be correct. Each has a profile, manifests/operators/reference-<style>.yaml."""

from reference_operator.accountant import Accountant
from reference_operator.added_container import AddsAContainer, AwaitsTheAddedContainer
from reference_operator.client import Json
from reference_operator.created_pods import LeavesServersToTheWorker, OnlyCountsServers
from reference_operator.executor import Executor
from reference_operator.hosted_work import AsksTheHost, KnowsNoExitCode, SubmitsTheWork
from reference_operator.objects import Replica
from reference_operator.patient import AwaitsTheSiblings, LeavesTheDeadlineToTheNodes
from reference_operator.reporter import CONDITION_TYPES
from reference_operator.status_format import StatusFormat

POLL_SECONDS = 2
_NOT_YET = "NotYet"


class EarlyConditions(StatusFormat):
    """As Kubernetes' API conventions advise."""

    def written(self, status: Json, job: Json) -> Json:
        known = {each["type"]: each for each in status.get("conditions", [])}
        since = job["metadata"]["creationTimestamp"]
        blank = {"status": "Unknown", "reason": _NOT_YET, "message": "Not known yet.", "lastTransitionTime": since}
        blank["observedGeneration"] = job["metadata"]["generation"]
        return {**status, "conditions": [known.get(name, {"type": name, **blank}) for name in CONDITION_TYPES]}

    def read(self, status: Json) -> Json:
        return {**status, "conditions": [c for c in status.get("conditions", []) if c.get("reason") != _NOT_YET]}


class SortedConditions(StatusFormat):
    def written(self, status: Json, job: Json) -> Json:
        conditions = _renamed(status, "Created", "Submitted")
        return {**status, "conditions": sorted(conditions, key=lambda each: each["type"])}

    def read(self, status: Json) -> Json:
        return {**status, "conditions": _renamed(status, "Submitted", "Created")}


class PhaseOnly(StatusFormat):
    def written(self, status: Json, job: Json) -> Json:
        shown = {key: value for key, value in status.items() if key not in ("conditions", "terminalState")}
        return {**shown, "flags": {c["type"]: [c["status"], c["reason"], c["message"]] for c in status["conditions"]}}

    def read(self, status: Json) -> Json:
        keys = ("type", "status", "reason", "message")
        conditions = [dict(zip(keys, [name, *rest], strict=True)) for name, rest in status.pop("flags", {}).items()]
        return {**status, "conditions": conditions}


class ListedCounts(StatusFormat):
    def written(self, status: Json, job: Json) -> Json:
        roles = [{"role": role, **counts} for role, counts in sorted(status.get("replicaStatuses", {}).items())]
        return {**{key: value for key, value in status.items() if key != "replicaStatuses"}, "roles": roles}

    def read(self, status: Json) -> Json:
        counts = {each.pop("role"): each for each in status.pop("roles", [])}
        return {**status, "replicaStatuses": counts}


class RestartsEveryReplica(Accountant):
    def account(self) -> None:
        self._restarts = False
        super().account()
        for entry in self.job.status["ledger"].values() if self._restarts and not self.job.decision else ():
            entry.pop("result", None)
            self.next_attempt(entry)

    def enter_failure(self, replica: Replica, code: int, entry: Json) -> None:
        super().enter_failure(replica, code, entry)
        self._restarts |= "result" not in entry


class ForgetsFailuresWhileSuspended(Accountant):
    """The suspension would have stopped that pod anyway."""

    def enter_failure(self, replica: Replica, code: int, entry: Json) -> None:
        if self.job.suspended:
            self.enter_loss(entry)
        else:
            super().enter_failure(replica, code, entry)


class AwaitsTheOldPods(Executor):
    def starts_pods(self) -> bool:
        return super().starts_pods() and all(pod.stopped or self.job.pod(pod.replica) is pod for pod in self.job.pods)


class AwaitsTheLeader(Executor):
    """The leader is the first replica of the first role that has any: Coordinator, Server, Worker."""

    def needs_pod(self, replica: Replica) -> bool:
        leader = min(self.job.replicas)
        pod = self.job.pod(leader)
        is_over = self.job.result(leader) or self.job.ending
        may_start = replica == leader or bool(is_over) or (pod is not None and pod.running)
        return may_start and super().needs_pod(replica)


def _renamed(status: Json, old: str, new: str) -> list[Json]:
    return [{**each, "type": new} if each["type"] == old else each for each in status.get("conditions", [])]


STYLES: dict[str, list[type]] = {
    "plain": [],
    "early": [EarlyConditions],
    "sorted": [SortedConditions],
    "phase": [PhaseOnly],
    "listed": [ListedCounts],
    "whole-job": [RestartsEveryReplica, ForgetsFailuresWhileSuspended, AwaitsTheOldPods],
    "leader-first": [AwaitsTheLeader],
    "patient": [AwaitsTheSiblings, LeavesTheDeadlineToTheNodes],
    "http": [AsksTheHost, KnowsNoExitCode, SubmitsTheWork],
    "driver": [OnlyCountsServers, LeavesServersToTheWorker],
    "added-container": [AddsAContainer, AwaitsTheAddedContainer],
    "polling": [],  # the controller watches nothing
}
