"""What is known of each mutant, in a file that a later run goes on from, and the figure that follows from it."""

import json
import threading
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

import yaml

from tools.mutation.sampling import Mutant, key_of

EQUIVALENT = Path(__file__).with_name("equivalent.yaml")
# "open": it came through its short pass, and has yet to meet the whole catalogue.
# "apart": the same, but it leaves so many cases inconclusive that it would hide any mutant beside it.
State = Literal["untried", "open", "apart", "caught", "crashed", "survived"]
UNSETTLED: tuple[State, ...] = ("untried", "open", "apart")


class Results:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        lines = path.read_text().splitlines() if path.exists() else []
        self._records = {record["key"]: record for record in map(json.loads, lines)}

    def state(self, mutant: Mutant) -> State:
        state: State = self._records.get(mutant.key, {}).get("state", "untried")
        return state

    def note(self, mutant: Mutant, state: State, case: str = "", detail: str = "") -> None:
        record = {"key": mutant.key, "state": state, "case": case, "detail": detail}
        record |= {"function": mutant.function, "diff": mutant.diff}
        with self._lock, self._path.open("a") as file:
            self._records[mutant.key] = record
            file.write(json.dumps(record) + "\n")
            print(f"{state:<9}{mutant.key} {mutant.function} {case} {detail}".rstrip(), flush=True)

    def catches(self, function: str | None = None) -> Counter[str]:
        """How many mutants each case has caught, in this function or in any."""
        with self._lock:
            caught = [each for each in self._records.values() if each["state"] == "caught"]
        return Counter(each["case"] for each in caught if function in (None, each["function"]))


def equivalent_keys(path: Path = EQUIVALENT) -> set[str]:
    entries = yaml.safe_load(path.read_text()) or []
    return {key_of(each["file"], each["function"], each["before"], each["after"]) for each in entries}


def summary(mutants: Sequence[Mutant], results: Results, equivalent: Collection[str]) -> str:
    states = Counter(map(results.state, mutants))
    gaps = [each for each in mutants if results.state(each) == "survived" and each.key not in equivalent]
    caught, judged = states["caught"], states["caught"] + len(gaps)
    lines = [f"GAP {gap.diff}" for gap in gaps]
    lines += [
        f"LISTED AS EQUIVALENT, BUT CAUGHT {each.diff}"
        for each in mutants
        if results.state(each) == "caught" and each.key in equivalent
    ]
    if unsettled := sum(states[each] for each in UNSETTLED):
        lines.append(f"No figure yet: {unsettled} of {len(mutants)} mutants are not settled.")
    elif judged:
        lines.append(f"Caught {caught} of {judged} ({caught / judged:.0%}).")
    lines.append(
        f"Of {len(mutants)} mutants: caught {caught}, gaps {len(gaps)}, "
        f"equivalent {states['survived'] - len(gaps)}, crashed {states['crashed']}."
    )
    return "\n".join(lines)
