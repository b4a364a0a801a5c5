"""What passes between the process that directs a run and those that perform its cases."""

from dataclasses import dataclass

from conformance.model.results import KnownFailure
from conformance.model.settings import Settings
from conformance.profiles.profile import Profile

# The attribute of a test report that carries a case's result and history.
OUTCOME = "conformance_outcome"


@dataclass(frozen=True)
class Briefing:
    settings: Settings
    profile: Profile
    coordinator: str
    allure_folder: str | None
    selected: frozenset[str]  # ids
    known_failures: list[KnownFailure]
