"""The random part of a search. Hypothesis makes the scenarios; shrinking.py shrinks them with far fewer runs."""

from collections.abc import Iterator
from itertools import count
from typing import get_args

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis import strategies as st

from conformance.explore.sweep import exit_step, replica_names
from conformance.model.contract import Contract
from conformance.model.fault import EFFECTS, Target, Watched
from conformance.model.features import Feature
from conformance.model.scenario import OPERATOR_VERBS, WATCH_VERBS, Scenario, ScenarioJob, ScenarioStep
from conformance.model.shape import CLEANUP_FEATURES, RESTART_FEATURES

_BATCH = 40
_MOST_STEPS = 10
_UNDOES = {"release-watch": "hold-watch", "start-operator": "stop-operator", "resume": "suspend"}
_EXIT_CODES = (0, 0, 0, 1, 137)


def random_scenarios(contract: Contract, first_seed: int, *, with_proxy: bool) -> Iterator[Scenario]:
    """Without end and without repeats. The same seed gives the same ones."""
    seen: set[str] = set()
    for batch in count():
        for scenario in _batch(_scenarios(contract, with_proxy), f"{first_seed}/{batch}"):
            if (text := scenario.model_dump_json()) not in seen:
                seen.add(text)
                yield scenario


def _batch(strategy: st.SearchStrategy[Scenario], batch_seed: str) -> list[Scenario]:
    drawn: list[Scenario] = []

    @seed(batch_seed)
    @settings(
        max_examples=_BATCH,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        verbosity=Verbosity.quiet,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def collect(scenario: Scenario) -> None:
        drawn.append(scenario)

    collect()
    # Hypothesis begins with the simplest, and follows each example with near copies of it.
    return drawn[::-4]


@st.composite
def _scenarios(draw: st.DrawFn, contract: Contract, with_proxy: bool) -> Scenario:
    claims = contract.features
    restart = draw(st.sampled_from(["never", "never", *(r for r, need in RESTART_FEATURES.items() if need in claims)]))
    job = ScenarioJob(
        workers=draw(st.integers(1, 3)),
        support=draw(st.booleans()) and bool(contract.roles_that("support")),
        others=draw(st.sampled_from(["usual", "required", "every-role"])),
        restart=restart,
        retry_limit=draw(st.integers(0, 2)) if restart != "never" and Feature.RETRY_LIMIT in claims else None,
        cleanup=draw(st.sampled_from([None, *(c for c, need in CLEANUP_FEATURES.items() if need in claims)])),
    )
    replicas = st.sampled_from(replica_names(contract, job))
    exits = st.builds(exit_step, replicas, st.sampled_from(_EXIT_CODES))
    pod_verbs = ["delete-pod", "evict-pod"] * (Feature.POD_LOSS in claims)
    pod_verbs += ["collect-pod"] * 2 * (Feature.POD_COLLECTION in claims)
    verbs = [*OPERATOR_VERBS, "annotate", *["suspend", "suspend", "resume"] * (Feature.SUSPEND in claims)]
    faults = [
        _steps(do=st.sampled_from(list(EFFECTS)), write=st.integers(1, 3), of=st.sampled_from(get_args(Target))),
        _steps(do=st.sampled_from(["hold-watch", *WATCH_VERBS]), watch=st.sampled_from(get_args(Watched))),
    ] * with_proxy
    kinds = [exits, exits, _steps(do=st.sampled_from(verbs)), *faults]
    if pod_verbs:
        kinds.append(_steps(do=st.sampled_from(pod_verbs), replica=replicas))
    before = draw(st.lists(st.one_of(faults), max_size=1)) if faults else []
    after = [draw(draw(st.sampled_from(kinds))) for _ in range(draw(st.integers(3, _MOST_STEPS)))]
    return Scenario(job=job, steps=list(_that_do_something(job, [*before, ScenarioStep(do="submit"), *after])))


def _steps(**keys: st.SearchStrategy[object]) -> st.SearchStrategy[ScenarioStep]:
    return st.fixed_dictionaries(keys).map(ScenarioStep.model_validate)


def _that_do_something(job: ScenarioJob, steps: list[ScenarioStep]) -> Iterator[ScenarioStep]:
    """A run is dear, so steps that would be passed over are not paid for."""
    begun: set[tuple[str, str | None]] = set()
    ended: set[str | None] = set()
    # Without a limit of its own a job has its operator's default, which the contract does not state.
    failures_left = 1 if job.restart != "never" and job.retry_limit is None else len(steps)
    for step in steps:
        if step.replica and (step.replica in ended) != (step.do == "collect-pod"):
            continue
        if step.do in _UNDOES:
            if (_UNDOES[step.do], step.watch) not in begun:
                continue
            begun.remove((_UNDOES[step.do], step.watch))
        elif step.do in _UNDOES.values():
            begun.add((step.do, step.watch))
        elif step.do == "exit":
            failures_left -= bool(step.code)
            if step.code and failures_left < 0:
                continue
            if not step.code or job.restart == "never":
                ended.add(step.replica)
        yield step
