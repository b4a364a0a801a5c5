"""What is known of a case without running it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from conformance.model.contract import Contract
from conformance.model.features import Feature
from conformance.model.history import Action, PremisePart
from conformance.model.premise import Premise
from conformance.model.timeouts import Timeouts
from conformance.model.verdict import Level


class Company(StrEnum):
    """Which cases may run at the same time: those of one company. They run in this order.

    An outage's cases get their jobs ready while the company before them ends.
    """

    SHARED = "shared"
    SIGKILL = "SIGKILL"  # these share one outage of the operator
    SIGTERM = "SIGTERM"
    STALE_PODS = "stale-pods"  # these share one hold of the operator's watch of pods
    STALE_JOB = "stale-job"
    ALONE = "alone"
    UPGRADE = "upgrade"  # these start under the earlier build, and share one upgrade
    # For a search. A crash or a hold concerns only the case's own namespace, and outages are shared as they come.
    SCOPED = "scoped"


class Requirement(StrEnum):
    """What a case needs of a profile or of its job, beyond features. profiles/applicability.py has the tests."""

    SUPPORT_ROLE = "support-role"
    TWO_SUPPORT_ROLES = "two-support-roles"
    WORK_IN_PODS = "work-in-pods"  # it ends work before the operator has seen every pod run
    WORK_OUTLIVES_JOB = "work-outlives-job"
    CHILD_JOBS = "child-jobs"
    ADDED_CONTAINER = "added-container"
    SUBMITTER_POD = "submitter-pod"
    OTHER_CHILDREN = "other-children"
    KNOWN_TO_KUEUE = "known-to-kueue"
    RETRY_SCOPE = "retry-scope"
    SECOND_REPLICA = "second-replica"
    REPLICA_AFTER_FIRST_WORKER = "replica-after-first-worker"  # in the order of the roles
    SECOND_WORKER = "second-worker"  # the first and another can each fail the job
    RETRY_OF_ONE_REPLICA = "retry-of-one-replica"  # the others run on
    FAILS_AT_ONCE = "fails-at-once"
    LAST_WORKER_IS_SPARE = "last-worker-is-spare"
    SPARE_WORKER = "spare-worker"  # one whose success does not end the job
    BYSTANDER = "bystander"  # a replica that success does not need
    FATAL_BYSTANDER = "fatal-bystander"
    NO_WORKERS = "no-workers"


class Equipment(StrEnum):
    """What a case needs of its run, which has it only where a case does."""

    EARLIER_BUILD = "earlier-build"
    SPARE_NODE = "spare-node"  # one that runs nothing else, and may be harmed
    KUEUE = "kueue"


_WITHOUT_FAILURES = (
    *(Premise.WORK_SUCCEEDED, Premise.PODS_RAN, Premise.WORKER_FINISHED_EARLY, Premise.SUPPORT_EXITED),
    *(Premise.REPLICA_OUTLIVED_DECISION, Premise.STEPS_FOLLOW_VERDICT, Premise.POD_COLLECTED, Action.OPERATOR_STOPPED),
)
Choice = Callable[[Contract, Timeouts], Mapping[str, Any]]


class JobRequest:
    """The job that a case submits, in the keys of `Trial.submit`. A choice gives those that depend on the run."""

    def __init__(self, *choices: Choice, longest_name: bool = False, **keys: Any) -> None:
        self.longest_name = longest_name  # that the API server accepts
        self._choices = [*choices, lambda *_: keys]

    def __or__(self, other: "JobRequest") -> "JobRequest":
        return JobRequest(*self._choices, *other._choices, longest_name=self.longest_name or other.longest_name)

    def keys(self, contract: Contract, timeouts: Timeouts) -> dict[str, Any]:
        return {key: value for choose in self._choices for key, value in choose(contract, timeouts).items()}


@dataclass(frozen=True)
class CaseInfo:
    name: str
    variant: str | None
    summary: str
    family: str
    headline: tuple[str, ...]
    needs: tuple[Feature, ...] = ()
    company: Company = Company.SHARED
    slow: bool = False  # started first, so that it does not finish last
    stated_level: Level = Level.EXTENDED
    is_own: bool = False  # a user's
    job: JobRequest = field(default_factory=JobRequest, compare=False)
    applies: tuple[Requirement, ...] = ()
    equipment: tuple[Equipment, ...] = ()
    acts_on_nodes: bool = False
    premise: tuple[PremisePart, ...] = ()

    @property
    def id(self) -> str:
        return f"{self.name}[{self.variant}]" if self.variant else self.name

    @property
    def level(self) -> Level:
        """Every operator must pass a core case, so a variant that needs a feature is never one."""
        return Level.OWN if self.is_own else Level.EXTENDED if self.needs else self.stated_level

    @property
    def is_without_failures(self) -> bool:
        """Its work succeeds, and its premise has nothing that could be a failure or a loss."""
        return Premise.WORK_SUCCEEDED in self.premise and all(each in _WITHOUT_FAILURES for each in self.premise)
