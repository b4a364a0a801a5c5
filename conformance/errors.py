"""Every error that a user can meet. Each message gives the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class ConformanceError(Exception):
    exit_status = 3


class UsageError(ConformanceError):
    """The command line or an input file is wrong."""

    exit_status = 2


class SetupError(ConformanceError):
    """The machine, the cluster or the operator's installation failed. No rule was broken."""


class PodStuck(SetupError):
    """A pod does not do what its node should make it do. The cause may block every case."""


class NoAnswer(SetupError):
    """A workload did not take a command, as when its pod is being deleted."""


class OperatorSilent(SetupError):
    """The operator did not serve a canary. The cause may block every case."""


class NotApplicable(ConformanceError):
    """The job API or the cluster cannot express the case."""


class NotPermitted(NotApplicable):
    """The case applies, but this run may not do what it needs."""


def after_stall(error: SetupError) -> SetupError:
    """For what went wrong while the cluster stood still, so that nobody looks for the cause in the operator."""
    return SetupError(f"The cluster stalled. Is the machine or its disk overloaded? Meanwhile: {error}")


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests the closest known name, with a leading space, or nothing. Never the name itself."""
    matches = get_close_matches(name, [each for each in known if each != name], n=1, cutoff=0.5)
    return f" Did you mean {matches[0]!r}?" if matches else ""
