"""Run the suite on a seeded sample of mechanical changes to the reference operator, and say how many it catches."""

import argparse
import signal
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from functools import cache
from pathlib import Path

from conformance.errors import SetupError
from tools.mutation.planted import planted_cases
from tools.mutation.results import Results, equivalent_keys, summary
from tools.mutation.running import Clusters, cases_of
from tools.mutation.sampling import Mutant, sample
from tools.mutation.search import Search


def measure(mutants: list[Mutant], results: Results, jobs: int) -> None:
    # In a thread, so that Ctrl-C finds this one free to stop the runs.
    with closing(Clusters(jobs)) as clusters, ThreadPoolExecutor(1) as pool:
        try:
            search = pool.submit(Search(clusters.run, cache(cases_of), planted_cases, results).settle, mutants, jobs)
            while wait([search], timeout=1).not_done:
                pass  # a signal that another thread receives is handled only when this one wakes
            search.result()
        finally:
            clusters.stop()


def main() -> int:
    parser = argparse.ArgumentParser(prog="make mutation", description=__doc__)
    parser.add_argument("keys", nargs="*", help="only these mutants of the sample")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, default=100)
    parser.add_argument("--out", type=Path, help="a run goes on from the results here; default: results/mutation-SEED")
    parser.add_argument("--jobs", type=int, default=3, help="clusters at once; default: 3")
    parser.add_argument("--retry-survivors", action="store_true", help="after a change to the rules or the cases")
    parser.add_argument("--summary", action="store_true", help="run nothing, and print what is known")
    options = parser.parse_args()
    if min(options.size, options.jobs) < 1:
        parser.error("--size and --jobs must be 1 or more")
    mutants = sample(options.seed, options.size)
    if unknown := set(options.keys) - {each.key for each in mutants}:
        parser.error(f"not in this sample: {', '.join(sorted(unknown))}")
    mutants = [each for each in mutants if each.key in options.keys or not options.keys]
    out = options.out or Path(f"results/mutation-{options.seed}")
    out.mkdir(parents=True, exist_ok=True)
    results, equivalent = Results(out / "results.jsonl"), equivalent_keys()
    for mutant in mutants if options.retry_survivors else ():
        if results.state(mutant) == "survived" and mutant.key not in equivalent:
            results.note(mutant, "open")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        # Those listed as equivalent go last and by themselves: some slow the operator, and would hide a missed timer.
        for is_listed in () if options.summary else (False, True):
            measure([each for each in mutants if (each.key in equivalent) is is_listed], results, options.jobs)
    except (SetupError, KeyboardInterrupt) as error:
        print(f"{str(error) or 'Interrupted.'}\nThe same command goes on from {out}.", file=sys.stderr)
        return 3 if isinstance(error, SetupError) else 130
    print(summary(mutants, results, equivalent))
    return 0


if __name__ == "__main__":
    sys.exit(main())
