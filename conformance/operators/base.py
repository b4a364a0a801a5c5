"""What the harness needs from a running operator."""

import re
import signal
from abc import ABC, abstractmethod
from functools import cached_property

from conformance.errors import NotApplicable
from conformance.kube.client import LEASES, Api, Kind
from conformance.model.history import Crash, Trouble
from conformance.model.text import printable
from conformance.operators.crash_reports import CrashReports
from conformance.profiles.schema import LeaderLock

Incident = Crash | Trouble
LOG_END_BYTES = 64_000

_LOST_LEASE = re.compile(r"leader ?election (lost|stopped)|failed to renew lease", re.IGNORECASE)
_CAUSE = re.compile(r"^(flag provided but not defined|panic:|fatal error:|F\d{4} |\w+Error\b).*", re.MULTILINE)


class Operator(ABC):
    @cached_property
    def crash_reports(self) -> CrashReports:
        return CrashReports()

    @abstractmethod
    def start(self) -> None:
        """Also after `stop`. The operator need not serve yet."""

    @abstractmethod
    def stop(self, how: signal.Signals) -> None:
        """On return nothing of it runs."""

    @abstractmethod
    def incidents(self) -> list[Incident]:
        """Each time so far that it ended without being told to."""

    @abstractmethod
    def log_text(self) -> str:
        """The end of its log."""

    def long_log_text(self) -> str:
        """Enough of its log's end to reach back to the start of a case that has just ended."""
        return self.log_text()

    @abstractmethod
    def identity(self) -> str:
        """The image, or the binary's digest."""

    def close(self) -> None:  # noqa: B027 - most operators end with their cluster
        """Leave the cluster fit for its next user."""

    def obstacle(self) -> str | None:
        """What has kept a pod of it from starting for too long. To be asked again and again while it starts."""
        return None

    def why_waiting(self) -> str:
        """What its pods say while it does not serve, for the end of a sentence."""
        return ""

    def webhooks_are_ready(self) -> bool:
        """A server that registers its own rules lets jobs pass until it starts, and fails them until it is ready."""
        return True

    def check_stoppable(self) -> None:  # noqa: B027 - we may stop whatever we started
        """Raise NotPermitted if this run may not stop the operator."""

    def start_standby(self) -> None:
        """Run a second replica beside the leader."""
        raise NotApplicable("A second replica of the operator cannot be run on this cluster.")

    def promote_standby(self) -> None:
        """Kill the leader, and leave its lease to expire. Does nothing without a standby."""
        return


def incident(ending: str, log: str, *, killed: bool) -> Incident:
    """A SIGKILL comes from outside, and an operator that loses its lease is right to exit."""
    if killed:
        return Trouble(detail=f"The operator {ending}. Is the machine short of memory?")
    if _LOST_LEASE.search(log[-2000:]):
        return Trouble(detail="The operator lost its leader lease. Is the machine or the API server overloaded?")
    causes = [match.group() for match in _CAUSE.finditer(log)] or log[-2000:].strip().splitlines()
    return Crash(detail=f"it {ending}" + (f" ({printable(causes[-1])[:300]})." if causes else "."))


def remove_lock(api: Api, lock: LeaderLock | None) -> None:
    if not lock:
        return
    if core := lock.resource.removesuffix("leases"):
        api.delete(Kind("v1", core).path(lock.namespace, lock.name))
    if lock.resource.endswith("leases"):
        api.delete(LEASES.path(lock.namespace, lock.name))
