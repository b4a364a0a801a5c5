"""Run reproducers on kind: those in a run's folder, or one for each rule, with its defect planted and without."""

import argparse
import gzip
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from conformance.clusters.base import Cluster
from conformance.clusters.kind.engine import engine
from conformance.model.history import History
from conformance.model.history_format import parse_history
from conformance.model.settings import Settings
from conformance.profiles.loading import load_profile
from conformance.reports.finding_text import SCRIPT_FILE
from conformance.reports.reproducers.script import CONSENT, GAVE_UP, NOT_SHOWN, SHOWN, Reproducer, reproducer
from conformance.reports.reproducers.stock_jobs import STOCK_IMAGE
from conformance.rules.catalogue import RULES
from conformance.rules.judge import judge, replay
from conformance.session.environment import Environment
from conformance.session.plan import make_plan
from tools.mutants import DEFECTS
from tools.rule_examples import EXAMPLES

_WORDS = {SHOWN: "shown", NOT_SHOWN: "not shown", GAVE_UP: "gave up"}
_AT_ONCE = 4
# Prints a tar archive with Debian's busybox, the libraries that it needs, and nothing else.
_BUSYBOX_ALONE = """
mkdir -p /image/bin && mkdir -m 1777 /image/tmp && cp "$(command -v busybox)" /image/bin/
for name in $(busybox --list | grep -vx busybox); do ln -s busybox "/image/bin/$name"; done
ldd /image/bin/busybox | grep -o '/[^ ]*' | xargs -r cp -L --parents -t /image
tar -C /image -c .
"""

Outcome = subprocess.CompletedProcess[str]


def recorded(file: Path) -> History:
    return parse_history(gzip.decompress(file.read_bytes()).decode(), file.name)


def reproducer_from(history: History, rule: str) -> Reproducer:
    profile = load_profile(history.header.operator)
    violations = judge(history, profile.contract, profile.reader, strict=True).violations
    violation = next(each for each in violations if each.rule == rule)
    return reproducer(history, replay(history, profile.contract, profile.reader), violation, profile, None)


def example_of(rule: str) -> Reproducer:
    return reproducer_from(recorded(EXAMPLES / f"{rule}.broken.jsonl.gz"), rule)


def provide_stock_image(cluster: Cluster) -> None:
    """Offline, a local image bears its name. Otherwise the node pulls it."""
    if base := os.environ.get("OFFLINE_BASE_IMAGE"):
        command = [engine(), "run", "--rm", "--network=none", base, "sh", "-ec", _BUSYBOX_ALONE]
        archive = subprocess.run(command, capture_output=True, check=True).stdout
        subprocess.run([engine(), "import", "-", STOCK_IMAGE], input=archive, capture_output=True, check=True)
        cluster.load_image(STOCK_IMAGE)


def run_script(cluster: Cluster, script: str) -> Outcome:
    env = {"PATH": os.environ["PATH"], "KUBECONFIG": str(cluster.kubeconfig), "HOME": str(cluster.workspace.path)}
    env |= {CONSENT: "yes", "TRIES": "60"}
    command = ["sh", "-c", f"exec </dev/null 2>&1\n{script}"]
    return subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=False)


def with_defect(environment: Environment, defect: str) -> None:
    environment.replace_operator(make_plan(replace(environment.plan.settings, variables={"defect": defect})))


def _kind(operator: str, variables: dict[str, str]) -> Environment:
    images = (os.environ.get(f"OFFLINE_{name}_IMAGE") for name in ("NODE", "BASE"))
    settings = Settings(operator, "kind", variables=variables, node_image=next(images), base_image=next(images))
    return Environment(make_plan(settings))


def _run_all(cluster: Cluster, scripts: dict[str, str], wanted: int) -> int:
    """How many ended as wanted. One that stops the operator runs alone."""

    def run(name: str) -> bool:
        done = run_script(cluster, scripts[name])
        details = "" if done.returncode == wanted else f"\n{done.stdout}"
        print(f"{name}: {_WORDS.get(done.returncode, done.returncode)}{details}", flush=True)
        return done.returncode == wanted

    alone = [name for name, script in scripts.items() if CONSENT in script]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        count = sum(pool.map(run, [name for name in scripts if name not in alone]))
    return count + sum(map(run, alone))


def _of_a_run(folder: Path, operator: str | None, variables: dict[str, str]) -> bool:
    report = json.loads((folder / "report.json").read_text())
    files = {f"{n} {each['rule']}": folder / SCRIPT_FILE.format(n) for n, each in enumerate(report["findings"], 1)}
    scripts = {name: file.read_text() for name, file in files.items() if file.exists()}
    with _kind(operator or report["operator"]["name"], variables) as environment:
        environment.start()
        provide_stock_image(environment.cluster)
        shown = _run_all(environment.cluster, scripts, SHOWN)
    print(f"{len(files)} findings, {len(scripts)} with a script, {shown} shown.")
    return shown == len(scripts)


def _of_the_reference(rules: list[str]) -> bool:
    scripts = {rule: script for rule in rules if (script := example_of(rule).script)}
    with _kind("reference", {}) as environment:
        environment.start()
        provide_stock_image(environment.cluster)
        run_all = partial(_run_all, environment.cluster)
        clean, shown = run_all({f"{rule}, without a defect": each for rule, each in scripts.items()}, NOT_SHOWN), 0
        for rule, script in scripts.items():
            case = recorded(EXAMPLES / f"{rule}.broken.jsonl.gz").header.case
            planted = [name for name, each in DEFECTS.items() if each.rule == rule]
            defect = next((name for name in planted if DEFECTS[name].case == case), planted[0])
            with_defect(environment, defect)
            shown += run_all({f"{rule}, with {defect}": script}, SHOWN)
    print(f"{len(rules)} rules, {len(scripts)} with a script, {shown} shown, {clean} not shown without the defect.")
    return shown == clean == len(scripts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, help="a run's folder, which you trust: its scripts are run")
    parser.add_argument("--operator", help="with --results: the profile, if it is not a shipped one")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="with --results")
    parser.add_argument("rules", nargs="*", help="without --results. Default: all")
    options = parser.parse_args()
    if options.results:
        sys.exit(not _of_a_run(options.results, options.operator, dict(each.split("=", 1) for each in options.set)))
    sys.exit(not _of_the_reference(options.rules or list(RULES)))
