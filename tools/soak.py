"""Measure the figures of docs/reliability.md: no false alarm and no missed bug, idle and with every core busy."""

import argparse
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from conformance.profiles.defects import defects_of
from conformance.profiles.loading import load_profile
from tools.measuring import EMBEDDED, run_suite

OPERATORS = ("reference", "batch-job")
FOUNDING_DEFECTS = (
    "scheduler-decides",
    "empty-role-succeeds",
    "counts-wiped",
    "restart-moves-created",
    "batch-error-dropped",
)
# It ends when its standard input does, so it cannot outlive us.
_SPIN = "import select, sys\nwhile not select.select([sys.stdin], [], [], 0)[0]: sum(range(100_000))"


@contextmanager
def busy_cores(number: int) -> Iterator[None]:
    # Linux may share the CPU out by session, and a run has several: in ours, the spinners would split one share.
    spinners = [
        subprocess.Popen([sys.executable, "-c", _SPIN], stdin=subprocess.PIPE, start_new_session=True)
        for _ in range(number)
    ]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.communicate()


def raises_no_false_alarm(operator: str, runs: int, load: str, out: Path) -> bool:
    verdicts: Counter[str] = Counter()
    for number in range(runs):
        folder = out / f"{operator}-{load}-{number}"
        run = run_suite([f"--operator={operator}", "--known-defects", *EMBEDDED], folder)
        verdicts.update("known" if case["known"] else case["verdict"] for case in run.report["cases"])
        print(f"  {folder}: {dict(run.verdicts)} in {run.seconds:.0f} s", flush=True)
    print(f"{operator}, {load}, {runs} runs: {dict(verdicts)}", flush=True)
    return not verdicts["fail"] and (load == "loaded" or not verdicts["inconclusive"])


def is_always_caught(name: str, runs: int, load: str) -> bool:
    defect = defects_of(load_profile("reference"))[name]
    options = ["--operator=reference", *EMBEDDED, f"--set=defect={name}", f"--case={defect.case}"]
    cases = [run_suite(options).report["cases"][0] for _ in range(runs)]
    caught = sum(defect.rule in [violation["rule"] for violation in case["violations"]] for case in cases)
    print(f"{name}, {load}: caught in {caught} of {runs} runs", flush=True)
    return caught == runs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operator", action="append", choices=OPERATORS)
    parser.add_argument("--idle-runs", type=int, default=20)
    parser.add_argument("--loaded-runs", type=int, default=10)
    parser.add_argument("--defect-runs", type=int, default=10)
    parser.add_argument("--at-once", type=int, default=1, help="series side by side: sooner done, and never idle")
    parser.add_argument("--out", type=Path, default=Path("results/soak"))
    options = parser.parse_args()
    operators = options.operator or OPERATORS
    held: list[bool] = []
    for load, cores, runs in (("idle", 0, options.idle_runs), ("loaded", os.cpu_count() or 1, options.loaded_runs)):
        with busy_cores(cores), ThreadPoolExecutor(options.at_once) as pool:
            if runs:
                held += pool.map(partial(raises_no_false_alarm, runs=runs, load=load, out=options.out), operators)
            if options.defect_runs:
                held += pool.map(partial(is_always_caught, runs=options.defect_runs, load=load), FOUNDING_DEFECTS)
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
