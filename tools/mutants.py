"""Run the suite against each of the reference operator's defects, and show which rules catch it."""

import argparse
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from conformance.cases.catalogue import all_cases
from conformance.model.case import Equipment
from conformance.model.settings import Settings
from conformance.plugin.options import RUN_OPTIONS
from conformance.profiles.defects import defects_of
from conformance.profiles.loading import load_profile
from conformance.rules.catalogue import RULES
from conformance.session.case_runner import CaseRun, CaseRunner
from conformance.session.coordinator import Coordinator
from conformance.session.environment import Environment
from conformance.session.plan import make_plan
from tools.measuring import EMBEDDED, run_suite

DEFECTS = defects_of(load_profile("reference"))
KUEUE_SET: dict[str, str] = {}  # filled from the command line, for the defects whose cases need Kueue
_CASES = {case.info.id: case for case in all_cases()}
_lane = threading.local()


def environment_with(clusters: ExitStack, operator: str, defects: Sequence[str]) -> Environment:
    """A cluster costs more than a case, so each thread keeps one and changes only the operator."""
    variables = {"defect": ",".join(defects)} if defects else {}
    settings = Settings(operator, "embedded", variables=variables, upgrade_from={"defect": "none"}, proxy="on")
    plan = make_plan(settings if hasattr(_lane, "environment") else replace(settings, kueue_set=KUEUE_SET))
    if hasattr(_lane, "environment"):
        _lane.environment.replace_operator(plan)
    else:
        _lane.environment = Environment(plan)
        clusters.callback(_lane.environment.close)
        _lane.environment.start()
    environment: Environment = _lane.environment
    return environment


def run_case(clusters: ExitStack, name: str, *, planted: bool = True) -> CaseRun:
    """The defect's case."""
    defect = DEFECTS[name]
    environment = environment_with(clusters, defect.operator or "reference", [name] * planted)
    return CaseRunner(Coordinator(environment), strict=True).run_case(_CASES[defect.case])


def can_be_staged(name: str) -> bool:
    return bool(KUEUE_SET) or Equipment.KUEUE not in _CASES[DEFECTS[name].case].info.equipment


def add_kueue_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kueue-set", **RUN_OPTIONS["--kueue-set"], default=[])


def in_its_case(clusters: ExitStack, name: str) -> list[str]:
    judgement = run_case(clusters, name).result
    return [violation.rule for violation in judgement.violations] or [f"({judgement.verdict}: {judgement.reason})"]


def in_every_case(name: str) -> list[str]:
    operator = DEFECTS[name].operator or "reference"
    cases = run_suite([f"--operator={operator}", f"--set=defect={name}", "--strict", *EMBEDDED]).report["cases"]
    return list(dict.fromkeys(violation["rule"] for case in cases for violation in case["violations"]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these defects")
    parser.add_argument("--every-case", action="store_true", help="not only the case meant for each defect")
    parser.add_argument("--one-per-rule", action="store_true", help="only the first defect of each rule")
    parser.add_argument("--jobs", type=int, help="defects at once; default: 10, or 1 with --every-case")
    add_kueue_option(parser)
    options = parser.parse_args()
    KUEUE_SET.update(options.kueue_set)
    if unknown := set(options.names) - DEFECTS.keys():
        parser.error(f"unknown defects: {', '.join(sorted(unknown))}")
    names, caught = options.names or list(filter(can_be_staged, DEFECTS)), []
    left_out = [] if options.names else [name for name in DEFECTS if name not in names]
    if options.one_per_rule:
        firsts = {DEFECTS[name].rule: name for name in reversed(names)}.values()
        names = [name for name in names if name in firsts]
    with ExitStack() as clusters, ThreadPoolExecutor(options.jobs or (1 if options.every_case else 10)) as pool:
        run = in_every_case if options.every_case else partial(in_its_case, clusters)
        for name, rules in zip(names, pool.map(run, names), strict=True):
            meant = DEFECTS[name].rule
            caught += [meant] * (meant in rules)
            shown = ", ".join(f"*{rule}*" if rule == meant else rule for rule in rules)
            print(f"{'caught' if meant in rules else 'MISSED'}  {name:<32} {shown}", flush=True)
    idle = [] if options.names else sorted(RULES.keys() - {*caught, *(DEFECTS[name].rule for name in left_out)})
    if left_out:
        print(f"\nNot run, since they need --kueue-set: {', '.join(left_out)}")
    print(f"\n{len(caught)} of {len(names)} defects were caught by the rule meant for them (marked *).")
    print(f"{len(set(caught))} of {len(RULES)} rules caught a defect.", *(f"IDLE: {rule}" for rule in idle), sep="\n")
    return 0 if len(caught) == len(names) and not idle else 1


if __name__ == "__main__":
    sys.exit(main())
