"""What is known of a case without running it."""

from dataclasses import dataclass
from enum import StrEnum

from conformance.model.features import Feature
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
    # For a search. An outage, a crash or a hold concerns only the case's own namespace, and restarts are shared.
    SCOPED = "scoped"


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
    is_own: bool = False  # a user's

    @property
    def id(self) -> str:
        return f"{self.name}[{self.variant}]" if self.variant else self.name

    @property
    def level(self) -> Level:
        return Level.OWN if self.is_own else Level.EXTENDED if self.needs else Level.CORE
