"""Measure the figures of docs/performance.md, each beside what it is compared with. Leave the machine idle."""

import argparse
import json
import math
import random
import secrets
import shutil
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from statistics import mean, median, stdev

from conformance.cases.catalogue import all_cases
from conformance.clusters.embedded import releases, spare
from conformance.clusters.embedded.control_plane import ControlPlane
from conformance.clusters.embedded.programs import paths_of
from conformance.clusters.kind import cluster as kind
from conformance.clusters.kind.engine import missing_tool
from conformance.host.workspace import Workspace
from conformance.kube.client import Api
from conformance.kube.waiting import wait_until
from conformance.model import timeouts
from conformance.model.base import Json
from conformance.model.case import Equipment
from conformance.model.history import Observation
from conformance.model.history_format import parse_history
from conformance.profiles.applicability import why_not_applicable
from conformance.profiles.loading import load_profile
from conformance.rules.judge import judge
from tools import chainsaw
from tools.measuring import EMBEDDED, KIND, Measurement, run_suite

REFERENCE = "--operator=reference"
ONE_CASE = "--case=all-succeed[one-worker]"
SEED = 20270102
SAMPLE_SIZE = 24
SHARDS = 4


def passing(*arguments: str, out: Path | None = None, with_memory: bool = False) -> Measurement:
    run = run_suite([REFERENCE, *arguments], out, with_memory=with_memory)
    for case in run.report["cases"]:
        if case["verdict"] in ("fail", "inconclusive"):
            print(f"  (with {' '.join(arguments)}, {case['id']} was {case['verdict']}: {case.get('reason', '')})")
    return run


def core(repeats: int) -> Iterator[str]:
    yield f"core cases, embedded: {median(passing(*EMBEDDED, '--level=core').seconds for _ in range(repeats)):.1f} s"


def embedded_against_serial(_repeats: int) -> Iterator[str]:
    """Once, like the next, since it takes minutes."""
    yield missing_tool() or against_serial("embedded", passing(*EMBEDDED).seconds)


def kind_against_serial(_repeats: int) -> Iterator[str]:
    """The whole catalogue takes too long there, so one shard stands for all. The cluster's start counts once."""
    if missing := missing_tool():
        yield missing
        return
    start, shard = serial_sample()[0], passing(*KIND, f"--shard=1/{SHARDS}").seconds
    yield against_serial("kind", start + SHARDS * (shard - start))


def against_serial(cluster: str, seconds: float) -> str:
    """With the estimate's 95% margin."""
    (start, sample), cases = serial_sample(), len(applicable_cases())
    serial, margin = start + cases * mean(sample), 1.96 * cases * stdev(sample) / math.sqrt(len(sample))
    return (
        f"{cases} cases on {cluster}: {seconds:.0f} s; "
        f"one at a time on kind: {serial:.0f} ± {margin:.0f} s; {serial / seconds:.1f} x"
    )


def applicable_cases() -> list[str]:
    """With no option that adds Kueue or an earlier build."""
    profile, infos = load_profile("reference"), (case.info for case in all_cases())
    usual = (info for info in infos if {*info.equipment} <= {Equipment.SPARE_NODE})
    return sorted(info.id for info in usual if not why_not_applicable(info, profile))


@cache
def serial_sample() -> tuple[float, list[float]]:
    """The seconds outside the cases, which are mostly the cluster's start, and those of each case."""
    sample = random.Random(SEED).sample(applicable_cases(), SAMPLE_SIZE)
    run = passing(*KIND, "-n0", *(f"--case={case}" for case in sample))
    seconds = [case["seconds"] for case in run.report["cases"]]
    return run.seconds - sum(seconds), seconds


def one_case(repeats: int) -> Iterator[str]:
    def bare() -> float:
        started = time.monotonic()
        with closing(Workspace()) as workspace:
            version = releases.DEFAULT_VERSION
            control_plane = ControlPlane(workspace, paths_of(version, {}), int(version.split(".")[1]))
            with closing(Api(control_plane.start(timeouts.EMBEDDED))) as api:
                wait_until(lambda: api.text("/readyz") == "ok", timeouts.EMBEDDED.startup, "the API server")
            return time.monotonic() - started

    pairs = [(passing(*EMBEDDED, ONE_CASE).seconds, bare()) for _ in range(repeats)]
    whole, start = (median(each) for each in zip(*pairs, strict=True))
    yield f"one case, whole command: {whole:.1f} s; bare etcd and kube-apiserver: {start:.1f} s; {whole / start:.1f} x"

    others, kept = set(spare.waiting()), []
    for _ in range(repeats + 1):
        kept.append(passing(*EMBEDDED, ONE_CASE, "--keep").seconds)
        time.sleep(2 * start)  # the user edits, while the next control plane starts
    for link in set(spare.waiting()) - others:
        spare.dismiss(link)
    yield f"one case, with --keep: {median(kept[1:]):.1f} s"


def against_chainsaw(repeats: int) -> Iterator[str]:
    if missing := missing_tool() or (not shutil.which("chainsaw") and "It is not on the PATH."):
        yield f"Chainsaw was not measured. {missing}"
        return
    name = f"{kind.NAME_PREFIX}-bench-{secrets.token_hex(3)}"
    options = [*KIND, "--keep", f"--kind-name={name}", *(f"--case={case}" for case in chainsaw.SCENARIOS)]
    with tempfile.TemporaryDirectory() as scratch, closing(Workspace()) as workspace:
        out, tests, env = Path(scratch), workspace.folder("tests"), {"KUBECONFIG": str(workspace.path / "kubeconfig")}
        try:
            first = passing(*options, out=out).report["cases"][0]  # starts the cluster and the operator
            entries = parse_history((out / first["history"]).read_text(), "history").entries
            pod = next(each.object for each in entries if isinstance(each, Observation) and each.resource == "pod")
            chainsaw.write_tests(tests, pod["spec"]["containers"][0]["image"])
            workspace.run("kind export", ["kind", "export", "kubeconfig", f"--name={name}"], env)

            def theirs() -> float:
                started = time.monotonic()
                workspace.run("chainsaw", ["chainsaw", "test", "--parallel=8", tests], env)
                return time.monotonic() - started

            pairs = [(passing(*options).seconds, theirs()) for _ in range(repeats)]
        finally:
            workspace.run("kind delete", ["kind", "delete", "cluster", f"--name={name}"], env)
    ours, its = (median(each) for each in zip(*pairs, strict=True))
    yield f"{len(chainsaw.SCENARIOS)} founding scenarios on one kind cluster: {ours:.1f} s; Chainsaw: {its:.1f} s"


def in_layers(steps: int) -> Json:
    """Ten steps run at a time."""
    return {"workers": steps, "dependsOn": [[number - 10] * (number >= 10) for number in range(steps)]}


def scale(repeats: int, job: Callable[[int], Json] = lambda workers: {"workers": workers}) -> Iterator[str]:
    profile = load_profile("reference")
    for workers in (20, 200):
        with tempfile.TemporaryDirectory() as scratch:
            scenario, out = Path(scratch, "large.json"), Path(scratch, "out")
            scenario.write_text(json.dumps({"job": job(workers)}))
            options = [*EMBEDDED, f"--scenarios={scenario}", "--case=scenario"]
            runs = [passing(*options, out=out, with_memory=True) for _ in range(repeats)]
            history = parse_history(text := (out / runs[-1].report["cases"][0]["history"]).read_text(), "history")
        times = []
        for _ in range(max(repeats, 5)):
            started = time.process_time()
            judge(history, profile.contract, profile.reader)
            times.append(time.process_time() - started)
        tracemalloc.start()
        judge(history, profile.contract, profile.reader)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield (
            f"{workers} replicas: the case {median(run.report['cases'][0]['seconds'] for run in runs):.1f} s, "
            f"the run {median(run.peak_megabytes for run in runs):.0f} MB; judging its {len(history.entries)} entries "
            f"({len(text) / 1024:.0f} kB) "
            f"{median(times) * 1000:.0f} ms, {peak / 1024:.0f} kB"
        )


BENCHMARKS: dict[str, Callable[[int], Iterator[str]]] = {
    "one-case": one_case,
    "core": core,
    "scale": scale,
    "steps": partial(scale, job=in_layers),
    "chainsaw": against_chainsaw,
    "embedded": embedded_against_serial,
    "kind": kind_against_serial,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=list(BENCHMARKS))
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    passing(*EMBEDDED, ONE_CASE)  # warms the cache
    for name in options.only or BENCHMARKS:
        for line in BENCHMARKS[name](options.repeats):
            print(line, flush=True)


if __name__ == "__main__":
    main()
