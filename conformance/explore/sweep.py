"""The systematic part of a search: one fault at each point of a few basic scenarios."""

from collections import Counter
from collections.abc import Iterator, Sequence

from conformance.model.contract import Contract
from conformance.model.fault import Effect, Target
from conformance.model.features import Feature
from conformance.model.scenario import Scenario, ScenarioJob, ScenarioStep
from conformance.model.shape import JobShape
from conformance.profiles.job_shapes import arrange, policy_shape

Writes = Sequence[Sequence[Target]]  # for each step, the writes that answered it


def basic_scenarios(contract: Contract) -> list[Scenario]:
    """The smallest job ends well and badly, is retried and suspended; a job with every role ends in both orders."""
    small, full = ScenarioJob(workers=1), ScenarioJob(workers=2, support=True, others="usual")
    workers = [name for name in replica_names(contract, small) if name.startswith("worker")]
    everyone = replica_names(contract, full)
    succeed = [exit_step(name, 0) for name in reversed(workers)]
    plans = [(small, succeed), (small, [exit_step(workers[0], 1)])]
    if Feature.RESTART_BY_REPLACEMENT in contract.features:
        plans.append((ScenarioJob(workers=1, restart="replace"), [exit_step(workers[0], 1)]))
    if Feature.SUSPEND in contract.features:
        plans.append((small, [ScenarioStep(do="suspend"), ScenarioStep(do="resume")]))
    plans += [(full, [exit_step(name, 0) for name in order]) for order in (everyone, everyone[::-1])]
    return [Scenario(job=job, steps=[ScenarioStep(do="submit"), *steps]) for job, steps in plans]


def replica_names(contract: Contract, job: ScenarioJob) -> list[str]:
    if job.policy:
        shape, contract = policy_shape(contract, job.policy), contract.under(job.policy)
    else:
        shape = JobShape(roles=arrange(contract, job.workers, job.support, job.others))
    # Required roles may give a job more workers than it asked for, and a scenario cannot name those.
    workers = min(len(contract.replicas_that("work", shape)), job.workers)
    support = len(contract.replicas_that("support", shape))
    return [*(f"worker {n}" for n in range(workers)), *(f"support {n}" for n in range(support))]


def exit_step(replica: str, code: int) -> ScenarioStep:
    return ScenarioStep(do="exit", replica=replica, code=code)


def crash_points(scenario: Scenario, writes: Writes) -> Iterator[Scenario]:
    """A crash before a write leaves what one after the write before it does, unless a step came between."""
    for position, answers in enumerate(writes):
        if answers:
            yield _insert(scenario, position, ScenarioStep(do="crash-before"))
        yield from (_insert(scenario, position, fault) for fault in _at_each_write("crash-after", answers))


def other_faults(scenario: Scenario, writes: Writes) -> Iterator[Scenario]:
    for position, answers in enumerate(writes):
        faults = [
            ScenarioStep(do="hold-watch", watch="pods"),
            ScenarioStep(do="hold-watch", watch="job"),
            *_at_each_write("lose-reply", answers),
            *_at_each_write("error", answers),
            *_at_each_write("conflict", [target for target in answers if target == "job"]),
        ]
        yield from (_insert(scenario, position, fault) for fault in faults)


def _at_each_write(effect: Effect, answers: Sequence[Target]) -> Iterator[ScenarioStep]:
    """Counted within its target where it has one, since an operator may interleave its targets differently."""
    seen: Counter[Target] = Counter()
    for number, target in enumerate(answers, 1):
        seen[target] += 1
        yield ScenarioStep(do=effect, write=number if target == "any" else seen[target], of=target)


def _insert(scenario: Scenario, position: int, step: ScenarioStep) -> Scenario:
    return scenario.model_copy(update={"steps": [*scenario.steps[:position], step, *scenario.steps[position:]]})
