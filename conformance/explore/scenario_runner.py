"""One cluster and operator, on which scenarios are run alone or side by side."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from conformance.cases.scenarios import scenario_case
from conformance.declaring import Case
from conformance.harness.scenario_player import play
from conformance.host.signals import Interruptions
from conformance.model.case import CaseInfo, Company
from conformance.model.fault import Target
from conformance.model.features import Feature
from conformance.model.history import History
from conformance.model.results import CaseResult
from conformance.model.scenario import Scenario
from conformance.session.case_runner import CaseRun, CaseRunner
from conformance.session.coordinator import Coordinator, Store
from conformance.session.doctor.preflight import vet_profile
from conformance.session.environment import Environment
from conformance.session.plan import Plan
from conformance.session.scheduling import default_at_once


@dataclass(frozen=True)
class Attempt:
    scenario: Scenario
    result: CaseResult
    history: History

    @property
    def rules(self) -> list[str]:
        """Those that it broke."""
        return [violation.rule for violation in self.result.violations]


class ScenarioRunner:
    def __init__(self, environment: Environment, interruptions: Interruptions, store: Store) -> None:
        self.interruptions = interruptions
        self.redactor = environment.redactor
        self.plan = environment.plan
        self.why_no_proxy = environment.why_no_proxy
        self.equipment = environment.equipment
        self.at_once = default_at_once(self.plan)
        self._numbers = count(1)
        self._coordinator = Coordinator(environment, store, self.at_once)
        self._patient = CaseRunner(self._coordinator, strict=self.plan.settings.strict)
        self._hasty = CaseRunner(self._coordinator, strict=self.plan.settings.strict, hasty=True)

    def run(self, scenario: Scenario, *, hasty: bool = False) -> Attempt:
        """Alone. What a hasty run finds is only a suspicion. Raises SetupError once the environment has failed."""
        run = self.run_case(_searched(scenario, "explored"), hasty=hasty)
        return Attempt(scenario, run.result, run.history)

    def run_beside_others(self, scenario: Scenario, writes: list[tuple[Target, ...]] | None = None) -> Attempt:
        """Hastily, and with faults that only its own namespace meets."""
        case = _searched(scenario, f"explored-{next(self._numbers)}", writes)
        company = scenario_case(scenario, "").info.company if self.why_no_proxy else Company.SCOPED
        run = self.run_case(replace(case, info=replace(case.info, company=company)), hasty=True)
        return Attempt(scenario, run.result, run.history)

    def stop(self) -> None:
        self._hasty.stop()

    def run_case(self, case: Case, *, hasty: bool = False) -> CaseRun:
        run = (self._hasty if hasty else self._patient).run_case(case)
        self._coordinator.check_run()
        return run


def as_case(scenario: Scenario, name: str) -> Case:
    # The user asked for these faults, whatever the profile claims.
    info = scenario_case(scenario, name).info
    needs = tuple(need for need in info.needs if need is not Feature.API_FAULTS)
    return Case(replace(info, needs=needs, company=Company.ALONE), partial(play, scenario))


def _searched(scenario: Scenario, name: str, writes: list[tuple[Target, ...]] | None = None) -> Case:
    """A search's steps are guesses. It looks only for failures, and is content with the steps that can be taken."""
    case = as_case(scenario, name)
    return Case(replace(case.info, premise=()), partial(play, scenario, writes=writes))


@contextmanager
def open_scenario_runner(
    plan: Plan, say: Callable[[str], None], store: Store, cases: Collection[CaseInfo] | None = None
) -> Iterator[ScenarioRunner]:
    with closing(Interruptions()) as interruptions, Environment(plan) as environment:
        try:
            environment.start(say, cases)
            vet_profile(environment)
            yield ScenarioRunner(environment, interruptions, store)
        finally:
            interruptions.ignore()
