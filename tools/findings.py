"""Count the findings that each of the reference operator's defects makes, alone and in seeded pairs."""

import argparse
import gzip
import random
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from itertools import combinations
from pathlib import Path

from conformance.cases.catalogue import all_cases
from conformance.declaring import Case
from conformance.model.history_format import format_history, parse_history
from conformance.model.results import CaseResult
from conformance.model.symptom import Symptom, simplest
from conformance.profiles.loading import load_profile
from conformance.rules.grouping import grouped
from conformance.rules.judge import judge
from conformance.session.case_runner import CaseRunner
from conformance.session.coordinator import Coordinator
from tools.mutants import DEFECTS, environment_with

Planted = tuple[str, ...]
_CASES = {case.info.id: case for case in all_cases()}
_AT_ONCE = 24


def style_of(planted: Planted) -> str:
    return next(filter(None, (DEFECTS[name].operator for name in planted)), "reference")


def cases_for(name: str, others: int | None, seed: int) -> list[Case]:
    """The defect's own case, and others of which two in three share a rule or a feature with that."""
    own = _CASES[DEFECTS[name].case]
    rest = [case for case in _CASES.values() if case is not own]
    if others is None:
        return [own, *rest]
    random.Random(f"{seed} {name}").shuffle(rest)
    about = {DEFECTS[name].rule, *own.info.needs}
    related = [case for case in rest if not about.isdisjoint([*case.info.headline, *case.info.needs])]
    related = related[: others * 2 // 3]
    return [own, *related, *[case for case in rest if case not in related][: others - len(related)]]


def record(clusters: ExitStack, out: Path, planted: Planted, cases: list[Case]) -> None:
    """Those that the folder lacks."""
    if missing := [case for case in cases if not _file(out, planted, case).exists()]:
        coordinator = Coordinator(environment_with(clusters, style_of(planted), planted), at_once=_AT_ONCE)
        coordinator.scheduler.enqueue(case.info for case in missing)
        with ThreadPoolExecutor(len(missing)) as pool:
            for case, run in zip(missing, pool.map(CaseRunner(coordinator).run_case, missing), strict=True):
                (file := _file(out, planted, case)).parent.mkdir(parents=True, exist_ok=True)
                (draft := file.with_suffix(".part")).write_bytes(gzip.compress(format_history(run.history).encode()))
                draft.replace(file)


def judged(out: Path, planted: Planted, cases: list[Case]) -> list[CaseResult]:
    """By today's rules, so that a change to them needs no new run."""
    profile, results = cache(load_profile)(style_of(planted)), []
    for case in cases:
        history = parse_history(gzip.decompress(_file(out, planted, case).read_bytes()).decode(), case.info.id)
        results.append(CaseResult.of(case.info, judge(history, profile.contract, profile.reader, strict=True), 0))
    return results


def _file(out: Path, planted: Planted, case: Case) -> Path:
    return out / "+".join(planted) / f"{case.info.id}.jsonl.gz"


def symptoms_in(results: list[CaseResult]) -> list[Symptom]:
    return simplest(Symptom.of(each) for result in results for each in result.violations)


def excuses(known: list[CaseResult], new: list[CaseResult]) -> bool:
    """Whether the failures.txt of one run would keep the other green."""
    listed = symptoms_in(known)
    return all(each.is_among(listed) for each in symptoms_in(new))


def seeded_pairs(names: list[str], seed: int) -> Iterator[Planted]:
    pairs = [pair for pair in combinations(names, 2) if len({DEFECTS[each].operator for each in pair} - {None}) < 2]
    random.Random(seed).shuffle(pairs)
    return iter(pairs)


def main() -> int:
    parser = argparse.ArgumentParser(prog="make findings", description=__doc__)
    parser.add_argument("names", nargs="*", help="only these defects")
    parser.add_argument("--others", type=int, help="cases beside each defect's own; default: the whole catalogue")
    parser.add_argument("--pairs", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1, help="clusters at once")
    parser.add_argument("--out", type=Path, default=Path("results/findings"), help="a run goes on from what is here")
    options = parser.parse_args()
    if unknown := set(options.names) - DEFECTS.keys():
        parser.error(f"unknown defects: {', '.join(sorted(unknown))}")
    names = options.names or list(DEFECTS)
    plans: dict[Planted, list[Case]] = {(name,): cases_for(name, options.others, options.seed) for name in names}
    for pair, _ in zip(seeded_pairs(names, options.seed), range(options.pairs), strict=False):
        plans[pair] = list({case.info.id: case for name in pair for case in plans[name,]}.values())
    with ExitStack() as clusters, ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(partial(record, clusters, options.out), plans, plans.values()))
    return report({planted: judged(options.out, planted, cases) for planted, cases in plans.items()})


def report(results: dict[Planted, list[CaseResult]]) -> int:
    right: dict[int, list[bool]] = {1: [], 2: []}
    hidden = 0
    for planted, cases in results.items():
        broken = {(case.id, rule) for case in cases for rule in case.rules}
        if not all((DEFECTS[name].case, DEFECTS[name].rule) in broken for name in planted):
            print(f"NOT SHOWN  {' with '.join(planted)}")  # one of a pair can keep the other from acting
            right[1] += [False] * (len(planted) == 1)
            continue
        findings = [str(group.symptom) for group in grouped(cases)]
        right[len(planted)].append(len(findings) == len(planted))
        if len(findings) != len(planted):
            print(f"{len(findings)} FINDINGS  {' with '.join(planted)}:", *findings, sep="\n    ")
        for name in planted if len(planted) == 2 else ():
            if excuses(results[name,], cases):
                print(f"HIDDEN  by knowing {name}: {' with '.join(planted)}")
                hidden += 1
    print(f"{sum(right[1])} of {len(right[1])} defects gave exactly one finding.")
    print(f"{sum(right[2])} of {len(right[2])} pairs gave two. In {hidden}, knowing one excused the other.")
    return int(bool(hidden))


if __name__ == "__main__":
    sys.exit(main())
