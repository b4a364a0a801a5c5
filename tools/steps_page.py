"""The page that says which case has each step in each state, or why none can."""

from collections.abc import Iterator
from itertools import groupby

from conformance.cases.steps_in_states.pairs import Pair, all_pairs
from conformance.cases.steps_in_states.states import STATES
from conformance.cases.steps_in_states.steps import STEPS


def steps_page() -> str:
    return "\n".join(_lines()) + "\n"


def _lines() -> Iterator[str]:
    possible = [pair for pair in all_pairs() if not pair.why_impossible]
    yield "# Each step in each state\n"
    yield "`make docs` writes this page. [Judging](judging.md#each-step-in-each-state) says how the cases work.\n"
    yield (
        f"Of the pairs of {len(STATES)} states and {len(STEPS)} steps, {len(possible)} can be staged. "
        f"The cases of {sum(pair.is_generated for pair in possible)} are generated, as `while-<state>[<step>]`.\n"
    )
    yield "| step | |\n|---|---|"
    yield from (f"| `{name}` | {step.summary} |" for name, step in STEPS.items())
    for name, state in STATES.items():
        yield f"\n## {name}\n\nA job {state.summary.rstrip(',')}.\n\n| steps | case, or why there is none |\n|---|---|"
        rows = sorted((*_answer(pair), pair.step) for pair in all_pairs() if pair.state == name)
        for (_, text), alike in groupby(rows, lambda row: row[:2]):
            yield f"| {', '.join(f'`{row[2]}`' for row in alike)} | {text} |"


def _answer(pair: Pair) -> tuple[int, str]:
    """With its rank on the page."""
    if pair.why_impossible:
        return 2, pair.why_impossible
    return (0, f"`while-{pair.state}`") if pair.is_generated else (1, f"`{pair.case_id}`")
