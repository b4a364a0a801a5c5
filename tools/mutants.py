"""Run the suite against each of the reference operator's defects, and show which rules catch it."""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from conformance.profiles.defects import Defect, defects_of
from conformance.profiles.loading import load_profile, shipped_names
from conformance.rules.catalogue import RULES


class Mutant(NamedTuple):
    operator: str
    name: str
    defect: Defect


def catching_rules(options: argparse.Namespace, mutant: Mutant) -> list[str]:
    """The rules that its case broke, the headline first, and then those that only other cases did."""
    out = options.out / mutant.name
    selection = [] if options.every_case else ["--case", mutant.defect.case]
    arguments = ["--operator", mutant.operator, "--set", f"defect={mutant.name}", "--cluster", "embedded", "--strict"]
    done = subprocess.run(
        [sys.executable, "-m", "conformance", "run", *arguments, *selection, "--out", out],
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 1:
        print(f"{mutant.name}: exit status {done.returncode}\n{done.stdout}{done.stderr}", file=sys.stderr)
        return []
    cases = json.loads((out / "report.json").read_text())["cases"]
    cases.sort(key=lambda case: case["id"] != mutant.defect.case)
    return list(dict.fromkeys(violation["rule"] for case in cases for violation in case["violations"]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these defects")
    parser.add_argument("--every-case", action="store_true", help="not only the case meant for each defect")
    parser.add_argument("--jobs", type=int, default=5, help="runs at once")
    parser.add_argument("--out", type=Path, default=Path("results/mutants"))
    options = parser.parse_args()
    mutants = [
        Mutant(operator, name, defect)
        for operator in shipped_names()
        for name, defect in defects_of(load_profile(operator)).items()
        if not options.names or name in options.names
    ]
    if unknown := set(options.names) - {mutant.name for mutant in mutants}:
        parser.error(f"unknown defects: {', '.join(sorted(unknown))}")

    caught = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for mutant, rules in zip(mutants, pool.map(partial(catching_rules, options), mutants), strict=True):
            by_its_rule = mutant.defect.rule in rules
            caught += [mutant.defect.rule] * by_its_rule
            shown = ", ".join(f"*{rule}*" if rule == mutant.defect.rule else rule for rule in rules)
            print(f"{'caught' if by_its_rule else 'MISSED'}  {mutant.name:<32} {shown}", flush=True)
    idle = [] if options.names else [rule for rule in RULES if rule not in caught]
    print(f"\n{len(caught)} of {len(mutants)} defects were caught by the rule meant for them (marked *).")
    print(f"{len(set(caught))} of {len(RULES)} rules caught a defect.", *(f"IDLE: {rule}" for rule in idle), sep="\n")
    return 0 if len(caught) == len(mutants) and not idle else 1


if __name__ == "__main__":
    sys.exit(main())
