"""What passes between pytest's main process and its workers."""

from dataclasses import dataclass

from conformance.model.results import KnownFailure
from conformance.model.settings import Settings
from conformance.profiles.profile import Profile

# The attribute of a test report that carries a case's result.
OUTCOME = "conformance_outcome"


@dataclass(frozen=True)
class WorkerConfig:
    settings: Settings
    profile: Profile
    coordinators: dict[str, str]  # the address for each selected case, by its id
    main_coordinator: str  # for the user's own cases
    allure_folder: str | None
    known_failures: list[KnownFailure]
