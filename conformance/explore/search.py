"""Try scenarios until the time is up, and turn each new kind of failure into a small, confirmed finding."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from conformance.expected.coverage import steps_in_states
from conformance.explore import sweep
from conformance.explore.generating import Generator
from conformance.explore.scenario_runner import Attempt, ScenarioRunner
from conformance.explore.shrinking import shrink
from conformance.model.fault import CRASHES, Target
from conformance.model.premise import StepInState
from conformance.model.scenario import OPERATOR_VERBS, Scenario
from conformance.model.verdict import Verdict
from conformance.rules.judge import replay

_CONFIRMATION_TRIES = 2
_TELLING_KEYS = ("deadline", "ttl", "policy", "container", "held", "graceful", "hindrance")
# The rest is for random scenarios, however slow the operator.
_SWEEP_SHARE = 0.6
# Shrinking may go on for this long after the search has ended.
_OVERTIME_SECONDS = 60


_Writes = list[tuple[Target, ...]]


class _Try(NamedTuple):
    phase: str
    scenario: Scenario
    writes: _Writes | None = None  # to be filled in


@dataclass
class Counterexample:
    """One cause: the rules that a confirmed scenario breaks."""

    attempt: Attempt
    rules: list[str]  # the one that it was found by comes first
    found_after: float
    is_shrunk: bool
    sightings: int = 1

    def explains(self, scenario: Scenario, rule: str) -> bool:
        return rule in self.rules and ingredients(self.attempt.scenario) <= ingredients(scenario)


def ingredients(scenario: Scenario) -> set[str]:
    """The kinds of thing that happen in it, in whatever order and to whichever replica."""
    job = scenario.job
    kinds = {f"restart {job.restart}"} if job.restart != "never" else set()
    kinds |= {f"{key} {value}" for key, value in job if key in _TELLING_KEYS and value}
    for step in scenario.steps:
        if step.do in (*CRASHES, *OPERATOR_VERBS):
            kinds.add("outage")
        elif step.do == "exit" and step.replica:
            kinds |= {
                f"{'support' if 'support' in step.replica else 'worker'} exits {'badly' if step.code else 'well'}"
            }
        else:
            kinds.add(f"{step.do} {step.watch or ''}")
    return kinds


@dataclass
class Search:
    scenario_runner: ScenarioRunner
    seconds: float
    seed: int
    with_proxy: bool
    on_attempt: Callable[[str, Attempt], None]
    on_finding: Callable[[], None]  # when a pursuit has ended, and `findings` are final
    most_findings: int | None = None
    findings: list[Counterexample] = field(default_factory=list)
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    unconfirmed: int = 0
    unpursued: int = 0  # suspicions for which no time was left, or that an interruption cut off
    reached: set[StepInState] = field(default_factory=set)
    unswept: int = 0  # crash points and other faults that were not tried
    _suspects: list[Attempt] = field(default_factory=list)
    _started: float = field(default_factory=time.monotonic)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def has_enough_findings(self) -> bool:
        return len(self.findings) == self.most_findings

    def run(self) -> None:
        profile = self.scenario_runner.plan.profile
        self._generator = Generator(
            profile, self.seed, with_proxy=self.with_proxy, equipment=self.scenario_runner.equipment
        )
        self._generator.reached = self.reached
        basics: list[tuple[Scenario, _Writes]] = [(each, []) for each in sweep.basic_scenarios(profile.contract)]
        self._try_all(_Try("basic", scenario, writes if self.with_proxy else None) for scenario, writes in basics)
        points = list(_sweep_order(basics))
        self.unswept = len(points)
        self._try_all(self._after_the_basics(points))

    def _after_the_basics(self, points: list[tuple[str, Scenario]]) -> Iterator[_Try]:
        for phase, scenario in points:
            if self.elapsed < self.seconds * _SWEEP_SHARE:
                self.unswept -= 1
                yield _Try(phase, scenario)
        yield from (_Try("random", scenario) for scenario in self._generator)

    def _is_over(self) -> bool:
        return self.elapsed >= self.seconds or self.has_enough_findings

    def _try_all(self, tries: Iterator[_Try]) -> None:
        """Side by side, until one breaks a rule in a new way. That is pursued once the others have ended."""
        running: dict[Future[Attempt], str] = {}
        suspects = self._suspects
        with ThreadPoolExecutor(self.scenario_runner.at_once) as pool, self._stopping_on_error():
            while True:
                room = 0 if suspects or self._is_over() else self.scenario_runner.at_once - len(running)
                for each in islice(tries, room):
                    running[pool.submit(self.scenario_runner.run_beside_others, each.scenario, each.writes)] = (
                        each.phase
                    )
                if not running and not suspects:
                    return
                for ended in wait(running, return_when=FIRST_COMPLETED).done:
                    self._note(running.pop(ended), attempt := ended.result())
                    suspects += [attempt] * bool(self._unexplained(attempt))
                suspects.sort(key=lambda attempt: len(attempt.scenario.steps))
                while suspects and not running:
                    self._pursue_all(suspects[0])
                    del suspects[0]

    @contextmanager
    def _stopping_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.unpursued += sum(bool(self._unexplained(attempt)) for attempt in self._suspects)
            self.scenario_runner.stop()
            raise

    def _note(self, phase: str, attempt: Attempt) -> None:
        self.verdicts[attempt.result.verdict] += 1
        self.on_attempt(phase, attempt)
        for known in self.findings:
            known.sightings += any(known.explains(attempt.scenario, rule) for rule in attempt.rules)
        profile = self.scenario_runner.plan.profile
        for job in replay(attempt.history, profile.contract, profile.reader).judged_jobs:
            self.reached |= steps_in_states(job)

    def _unexplained(self, attempt: Attempt) -> list[str]:
        return [r for r in attempt.rules if not any(known.explains(attempt.scenario, r) for known in self.findings)]

    def _pursue_all(self, attempt: Attempt) -> None:
        for rule in attempt.rules:
            if rule not in self._unexplained(attempt) or self.has_enough_findings:
                continue
            if self.elapsed > self.seconds + _OVERTIME_SECONDS:
                self.unpursued += 1
            else:
                self._pursue(attempt.scenario.model_copy(update={"rules": [rule]}), rule)

    def _pursue(self, scenario: Scenario, rule: str) -> None:
        """It is among the findings from the moment of its confirmation, so that no interruption loses it."""
        found_after, earlier = self.elapsed, list(self.findings)

        def keep(attempt: Attempt, *, is_shrunk: bool) -> None:
            new = [r for r in attempt.rules if not any(known.explains(attempt.scenario, r) for known in earlier)]
            finding = Counterexample(attempt, sorted(new, key=lambda each: each != rule), found_after, is_shrunk)
            self.findings[:] = [*earlier, finding] if rule in new else earlier

        def still_fails(candidate: Scenario) -> bool:
            if self.elapsed > self.seconds + _OVERTIME_SECONDS:
                return False
            attempt = self.scenario_runner.run(candidate, hasty=True)
            self.on_attempt("shrinking", attempt)
            return rule in attempt.rules

        if not self._confirm(scenario, rule, partial(keep, is_shrunk=False)):
            self.unconfirmed += 1
            return
        smallest = shrink(scenario, still_fails)
        if smallest is scenario or not self._confirm(smallest, rule, partial(keep, is_shrunk=True)):
            self.findings[-1].is_shrunk = True
        self.on_finding()

    def _confirm(self, scenario: Scenario, rule: str, keep: Callable[[Attempt], None]) -> bool:
        """With the time-outs of an ordinary run."""
        for _ in range(_CONFIRMATION_TRIES):
            attempt = self.scenario_runner.run(scenario)
            if recurs := rule in attempt.rules:
                keep(attempt)
            self.on_attempt("confirming", attempt)
            if recurs:
                return True
        return False


def _sweep_order(basics: list[tuple[Scenario, _Writes]]) -> Iterator[tuple[str, Scenario]]:
    """The small job gets every fault before the large one gets any. A start that was swept is not swept again."""
    seen: set[tuple[object, ...]] = set()
    for group in (basics[:-2], basics[-2:]):
        for phase, make in (("crash point", sweep.crash_points), ("fault", sweep.other_faults)):
            for scenario in chain.from_iterable(make(*basic) for basic in group):
                fault_at = next(at for at, step in enumerate(scenario.steps) if step.needs_proxy)
                start = (scenario.job, *scenario.steps[: fault_at + 2])
                if start not in seen:
                    seen.add(start)
                    yield phase, scenario
