"""Make a failing scenario as small as it can be while it still fails. Each try costs a run, so this is greedy."""

from collections.abc import Callable, Iterator

from pydantic import ValidationError

from conformance.model.base import Json
from conformance.model.scenario import Scenario


def shrink(scenario: Scenario, still_fails: Callable[[Scenario], bool]) -> Scenario:
    tried = {scenario.model_dump_json()}
    while True:
        for candidate in _simpler(scenario):
            if (text := candidate.model_dump_json()) not in tried:
                tried.add(text)
                if still_fails(candidate):
                    scenario = candidate
                    break
        else:
            return scenario


def _simpler(scenario: Scenario) -> Iterator[Scenario]:
    written = scenario.to_file()
    for change in _changes(written.get("job", {}), written.get("steps", []), scenario.job.workers):
        try:
            yield Scenario.model_validate({**written, **change})
        except ValidationError:
            continue  # a step names a worker that is no longer there


def _changes(job: Json, steps: list[Json], workers: int) -> Iterator[Json]:
    """The boldest first."""
    submit = [step for step in steps if step["do"] == "submit"]
    yield {"steps": submit}
    for position in reversed(range(len(steps))):
        if steps[position] not in submit:
            yield {"steps": steps[:position] + steps[position + 1 :]}
    for key in sorted(job.keys() - {"workers"}):
        yield {"job": {name: value for name, value in job.items() if name != key}}
    if workers > 1:
        order = {"dependsOn": job["dependsOn"][:-1]} if "dependsOn" in job else {}
        yield {"job": {**job, **order, "workers": workers - 1}}
    for position, step in enumerate(steps):
        if step.get("now"):
            yield {"steps": [*steps[:position], {**step, "now": False}, *steps[position + 1 :]]}
        if step.get("write", 1) > 1:
            yield {"steps": [*steps[:position], {**step, "write": step["write"] - 1}, *steps[position + 1 :]]}
