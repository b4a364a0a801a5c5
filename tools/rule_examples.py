"""Record, for each rule that lacks them, a history that breaks it and one of the same case that keeps it."""

import argparse
import gzip
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from conformance.model.history_format import format_history
from conformance.rules.catalogue import RULES
from tools.mutants import DEFECTS, KUEUE_SET, add_kueue_option, run_case

EXAMPLES = Path(__file__).parents[1] / "tests/rules/examples"


def record(clusters: ExitStack, rule: str) -> None:
    name = next(name for name, defect in DEFECTS.items() if defect.rule == rule)
    for ending in ("broken", "kept"):
        file = EXAMPLES / f"{rule}.{ending}.jsonl.gz"
        if not file.exists():
            run = run_case(clusters, name, planted=ending == "broken")
            file.write_bytes(gzip.compress(format_history(run.history).encode(), mtime=0))
            print(f"{file.name}: {run.result.verdict}", flush=True)


if __name__ == "__main__":
    add_kueue_option(parser := argparse.ArgumentParser(description=__doc__))
    KUEUE_SET.update(parser.parse_args().kueue_set)
    with ExitStack() as clusters, ThreadPoolExecutor(3) as pool:
        list(pool.map(partial(record, clusters), RULES))
