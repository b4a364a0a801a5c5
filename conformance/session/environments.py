"""Where a run's cases take place: on one cluster, or with the disruptive ones on a second.

Those take turns and mostly wait, while the rest keep every core busy, so the two overlap well.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from conformance.errors import SetupError
from conformance.model.case import CaseInfo, Company
from conformance.model.features import Feature
from conformance.session.coordinator import Coordinator, Store
from conformance.session.environment import Environment
from conformance.session.plan import Plan

# With less of either, a second cluster costs more than it saves.
_FEWEST_WORKERS = 8
_FEWEST_CASES_ALONE = 4


def for_second_cluster(plan: Plan, cases: Sequence[CaseInfo], workers: int) -> list[CaseInfo]:
    """With them goes every case that needs the fault proxy, so that no other passes through it."""
    if not (plan.can.is_on_host and plan.profile.document.install.second_cluster and workers >= _FEWEST_WORKERS):
        return []
    applicable = [info for info in cases if plan.profile.contract.features.issuperset(info.needs)]
    moved = list(filter(_is_better_apart, applicable))
    alone = sum(info.company is Company.ALONE for info in moved)
    return moved if alone >= _FEWEST_CASES_ALONE and len(applicable) - len(moved) > workers else []


def _is_better_apart(info: CaseInfo) -> bool:
    """A large job stays: it has no wait to overlap, and its requests would hold up the lease's in the fault proxy."""
    return Feature.API_FAULTS in info.needs or (info.company is Company.ALONE and Feature.LARGE_JOBS not in info.needs)


@dataclass(frozen=True)
class _Assignment:
    coordinator: Coordinator
    cases: Sequence[CaseInfo]


class Environments:
    def __init__(self, plan: Plan, cases: Sequence[CaseInfo], workers: int, undo: ExitStack, store: Store) -> None:
        self._store = store
        self._undo = undo
        self._environments: list[_Assignment] = []
        self.on_second_cluster = for_second_cluster(plan, cases, workers)
        self.main = self._open(plan, [info for info in cases if info not in self.on_second_cluster])
        if self.on_second_cluster:
            self._open(replace(plan, settings=replace(plan.settings, keep=False)), self.on_second_cluster)

    @property
    def addresses(self) -> dict[str, str]:
        """Each case's coordinator, by the case's id."""
        return {
            info.id: str(assignment.coordinator.address)
            for assignment in self._environments
            for info in assignment.cases
        }

    @property
    def main_address(self) -> str:
        return str(self._environments[0].coordinator.address)

    @property
    def authorizations(self) -> list[str]:
        """Those of the clusters that have started."""
        clusters = (getattr(assignment.coordinator.environment, "cluster", None) for assignment in self._environments)
        return [each.access.endpoint.authorization or "" for each in clusters if each and hasattr(each, "access")]

    @property
    def failure(self) -> SetupError | None:
        """What ends the run. That of a second cluster costs only its own cases."""
        return self._environments[0].coordinator.failure

    def get_ahead(self) -> None:
        for assignment in self._environments:
            assignment.coordinator.environment.get_ahead()

    def start(self, say: Callable[[str], None]) -> None:
        for assignment in self._environments:
            environment, needs = (
                assignment.coordinator.environment,
                {need for info in assignment.cases for need in info.needs},
            )
            if environment is self.main:
                environment.start(say, needs)
            else:
                say(f"Starting a second cluster, for {len(assignment.cases)} cases that disturb the operator")
                environment.start(needs=needs, vet=False)
                environment.listener = say
            assignment.coordinator.serve()

    def operator_log(self) -> str:
        first, *others = (assignment.coordinator.environment.operator_log() for assignment in self._environments)
        return first + "".join(f"--- on the second cluster ---\n{log}" for log in others if log)

    def _open(self, plan: Plan, cases: Sequence[CaseInfo]) -> Environment:
        environment = Environment(plan)
        self._undo.callback(environment.close)
        self._environments.append(_Assignment(Coordinator(environment, self._store), cases))
        return environment
