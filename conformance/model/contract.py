"""What an operator promises. Rules judge a history against this and nothing else."""

from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import Field

from conformance.errors import NotApplicable
from conformance.model.base import Model
from conformance.model.features import Feature
from conformance.model.shape import RESTART_FEATURES, Cleanup, JobOptions, JobShape, ReplicaId, Restart
from conformance.model.status import Outcome


class Role(Model):
    does: Literal["work", "support"] = Field(
        description="work: its exit is the job's result. support: it only serves other roles."
    )
    fatal: bool = Field(True, description="Whether a replica's final failure fails the job.")
    min: int = Field(0, ge=0, description="The fewest replicas that a job can have in this role.")
    max: int | None = Field(None, ge=1, description="The most replicas that a job can have in this role.")
    usual: bool = Field(False, description="A typical job has a replica in this role, although it need not.")
    must_be_listed: bool = Field(
        False, description="Every job names this role, if only with 0 replicas. An ordinary job has one in it."
    )
    may_be_empty: bool = Field(True, description="Whether a job that lists this role may give it 0 replicas.")
    created_by: str | None = Field(None, description="The role whose program, and not the operator, creates its pods.")
    hosts_work: bool = Field(
        False, description="Its work is submitted to an HTTP API in its pod, which reports the result and runs on."
    )
    kept_up: bool = Field(False, description="A support role that gets a new pod whenever one ends, at no cost.")


class SuccessClause(Model):
    roles: list[str] = Field(min_length=1, description="Work roles.")
    replicas: Literal["all", "first", "any"] = Field("all", description="Which of them must exit with 0.")


class Terms(Model):
    """The `contract` section of a profile."""

    source: str = Field(min_length=1, description="Where the operator makes these promises.")
    success: list[SuccessClause] = Field(
        default=[],
        description="The first clause whose roles have replicas decides. Without one, all work must succeed.",
    )
    success_waits_for_support: bool = Field(False, description="Success also needs support roles to exit.")
    success_waits_for_work: bool = Field(False, description="Success may wait for work that it no longer needs.")
    failure: Literal["at-once", "after-all-end"] = Field("at-once", description="When a fatal failure fails the job.")
    count_unit: Literal["pod", "child", "role"] = Field(
        "pod", description="What one count stands for: a pod, a child Job with one pod, or a whole role."
    )
    cleanup: Cleanup | dict[Outcome, Cleanup] | None = Field(
        None, description="Which pods go at the end if the job does not choose: for any outcome, or for each."
    )
    cleanup_delay: int = Field(0, ge=0, le=300, description="The seconds by which the clean-up may follow the verdict.")
    completion_time_on: list[Outcome] = Field(
        default=["succeeded", "failed"], description="The outcomes that set the completion time."
    )
    ttl_delay: int = Field(
        0, ge=0, le=60, description="The seconds by which the operator's documentation lets a TTL act late."
    )
    submitter_timeout: int = Field(
        0, ge=0, le=600, description="The seconds after a submitter's exit at which the operator acts on that."
    )
    submitter_grace: int = Field(
        0, ge=0, le=600, description="The seconds for which a verdict may wait for a submitter that does not exit."
    )
    limit_counts_last_restart: list[Restart] = Field(
        default=[],
        description="Restart modes in which the Nth restart ends a job whose retry limit is N. "
        "In the others, failure N+1 does.",
    )
    reaction_time: int = Field(
        0, ge=0, le=300, description="The seconds for which a change may go unnoticed. Every wait and window gets them."
    )
    running_means: Literal["a-pod-runs", "started", "deployed"] = Field(
        "a-pod-runs",
        description="started: the job stays Running once a pod has run. "
        "deployed: it says Running once it has asked for its pods.",
    )
    deciding_containers: Literal["all", "main"] = Field(
        "all", description="main: a pod whose main container exits with 0 has succeeded, whatever the others do."
    )
    eviction_may_fail: bool = Field(True, description="An evicted or pre-empted pod may fail the job.")
    eviction_may_succeed: bool = Field(
        True, description="An evicted or pre-empted pod whose program exits with 0 may count as finished work."
    )
    retry_restarts: Literal["replica", "job"] | None = Field(
        None, description="What is run again when a pod is replaced. Without this key, either may be."
    )
    retry_limit_per: Literal["job", "replica"] | None = Field(
        None, description="Whose failures use up the retry limit. Without this key, either's may."
    )
    ordered_conditions: bool = Field(False, description="Clients read the job's state from the last of its conditions.")
    after_verdict: Literal["bookkeeping", "frozen"] = Field(
        "bookkeeping", description="bookkeeping: what the profile does not read may change. frozen: nothing may."
    )
    on_deletion: Literal["may-withdraw", "keeps-status"] = Field(
        "may-withdraw", description="may-withdraw: a job that is being deleted may say so in place of its verdict."
    )
    unknown_settings: list[str] = Field(
        default=[], description="The job has these, so only the rules that hold under any policy can fail it."
    )
    sources: dict[str, str] = Field(default={}, description="By key of this section, where `source` is too vague.")


class PolicyTerms(Model):
    """Keys of the contract, as they are under one policy. Those left out stay as they are."""

    success: list[SuccessClause] | None = None
    success_waits_for_support: bool | None = None
    success_waits_for_work: bool | None = None
    failure: Literal["at-once", "after-all-end"] | None = None
    cleanup: Cleanup | dict[Outcome, Cleanup] | None = None
    retry_restarts: Literal["replica", "job"] | None = None
    eviction_may_fail: bool | None = None


class Policy(Model):
    """What a job promises when it chooses a policy of its own."""

    source: str = Field(min_length=1, description="Where the operator makes these promises.")
    roles: dict[str, Role] | None = Field(None, description="In place of the profile's roles.")
    contract: PolicyTerms = PolicyTerms()
    workers: int = Field(3, ge=1, le=10, description="How many work replicas such a job is given.")
    successes_needed: int | None = Field(None, ge=1, description="So many of the deciding replicas are enough.")
    tolerated_failures: int = Field(0, ge=0, description="How many final failures of work the job survives.")
    parallelism: int | None = Field(None, ge=1, description="The most replicas that run at once.")
    restart: Restart = Field("never", description="What the policy's fragments make of a failure.")
    retry_limit: int | None = Field(None, ge=0, le=3, description="The limit that its fragments set.")
    retry_limit_per: Literal["job", "replica"] = "job"


@dataclass(frozen=True)
class Deciders:
    """The replicas whose success makes a job succeed: the first so many of each role, which may be millions."""

    sizes: dict[str, int]
    enough: int | None = None  # None: all of them

    def __contains__(self, replica: ReplicaId) -> bool:
        return replica.number < self.sizes.get(replica.role, 0)

    @property
    def replicas(self) -> list[ReplicaId]:
        return JobShape(roles=self.sizes).replicas()

    @property
    def total(self) -> int:
        return sum(self.sizes.values())

    @property
    def needed(self) -> int:
        return min(self.total, self.enough or self.total)

    def satisfied_by(self, succeeded: set[ReplicaId]) -> bool:
        return sum(replica in self for replica in succeeded) >= self.needed


@dataclass(frozen=True)
class Contract:
    roles: dict[str, Role]
    terms: Terms
    features: frozenset[Feature]
    policies: dict[str, Policy] = field(default_factory=dict)
    policy: Policy = field(default_factory=lambda: Policy(source="the default"))  # the one that it is for

    def under(self, name: str | None) -> "Contract":
        """The contract of a job with this policy."""
        if name is None:
            return self
        policy = self.policies[name]
        terms = self.terms.model_copy(update={key: value for key, value in policy.contract if value is not None})
        return replace(self, roles=policy.roles or self.roles, terms=terms, policy=policy)

    def options_of(self, name: str) -> JobOptions:
        return JobOptions(policy=name, restart=self.policies[name].restart, retry_limit=self.policies[name].retry_limit)

    @property
    def role_names(self) -> list[str]:
        """Under any policy."""
        return list(dict.fromkeys([*self.roles, *(role for p in self.policies.values() for role in p.roles or ())]))

    @property
    def main_container_decides(self) -> bool:
        return self.terms.deciding_containers == "main" or Feature.MAIN_CONTAINER_DECIDES in self.features

    @property
    def retry_limit_per(self) -> Literal["job", "replica"] | None:
        return self.terms.retry_limit_per if self.policy.retry_limit is None else self.policy.retry_limit_per

    @property
    def hosts_work(self) -> bool:
        return any(role.hosts_work for role in self.roles.values())

    def role_of(self, replica: ReplicaId | None) -> Role:
        """Also for a pod in a role that the job's policy does not have."""
        return (replica and self.roles.get(replica.role)) or Role(does="support", fatal=False)

    def roles_that(self, does: Literal["work", "support"]) -> list[str]:
        return [name for name, role in self.roles.items() if role.does == does]

    def replicas_that(self, does: Literal["work", "support"], shape: JobShape) -> list[ReplicaId]:
        roles = self.roles_that(does)
        return [replica for replica in shape.replicas() if replica.role in roles]

    def deciding_clause(self, shape: JobShape) -> int | None:
        """Its position among the success clauses; None if all work must succeed."""
        working = set(self._work_sizes(shape))
        return next((at for at, clause in enumerate(self.terms.success) if working.intersection(clause.roles)), None)

    def deciders(self, shape: JobShape) -> Deciders:
        work = self._work_sizes(shape)
        if (position := self.deciding_clause(shape)) is None:
            return Deciders(work, self.policy.successes_needed)
        clause = self.terms.success[position]
        sizes = {role: size for role, size in work.items() if role in clause.roles}
        enough = 1 if clause.replicas == "any" else self.policy.successes_needed
        return Deciders({next(iter(sizes)): 1} if clause.replicas == "first" else sizes, enough)

    def _work_sizes(self, shape: JobShape) -> dict[str, int]:
        work = self.roles_that("work")
        return {role: size for role, size in shape.roles.items() if size and role in work}

    @property
    def awaited_roles(self) -> list[str]:
        """Whose replicas may all have to end before a success is reported."""
        waits = {"support": self.terms.success_waits_for_support, "work": self.terms.success_waits_for_work}
        return [name for name, role in self.roles.items() if waits[role.does]]

    def spare_workers(self, shape: JobShape) -> list[ReplicaId]:
        """Those whose success alone does not end the job."""
        deciders = self.deciders(shape)
        return [worker for worker in self.replicas_that("work", shape) if not deciders.satisfied_by({worker})]

    def bystanders(self, shape: JobShape) -> list[ReplicaId]:
        """The replicas that the success rule does not name."""
        deciders = self.deciders(shape)
        return [replica for replica in shape.replicas() if replica not in deciders]

    def cleanup(self, chosen: Cleanup | None, outcome: Outcome | None) -> Cleanup | None:
        """The policy for a job that chose this one, if any, and ended so."""
        usual = self.terms.cleanup
        return chosen or ((usual.get(outcome) if outcome else None) if isinstance(usual, dict) else usual)

    def restart_in_a_new_pod(self) -> Restart:
        modes: tuple[Restart, ...] = ("by-exit-code", "replace")
        for mode in modes:
            if RESTART_FEATURES[mode] in self.features:
                return mode
        raise NotApplicable("The profile claims no way to retry a replica in a new pod.")

    def failures_that_end(self, shape: JobShape) -> int | None:
        """How many retryable failures fail the job; None without a limit."""
        limit = shape.options.retry_limit
        if limit is None:
            return None
        return max(1, limit if shape.options.restart in self.terms.limit_counts_last_restart else limit + 1)
