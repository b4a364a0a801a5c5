"""`explore`: search for bugs with crash points and random scenarios."""

import json
import secrets
import threading
from argparse import ArgumentParser, Namespace
from contextlib import closing

from conformance.cases.scenarios import format_scenario
from conformance.cli import complain
from conformance.cli.scenario_runs import (
    add_environment_options,
    explain_with_replay,
    plan_from,
    status_without_failure,
    whole_number,
)
from conformance.errors import SetupError
from conformance.explore.scenario_runner import Attempt, ScenarioRunner, open_scenario_runner
from conformance.explore.search import Search
from conformance.model.history_format import format_history
from conformance.model.text import counted, indented, printable
from conformance.model.verdict import Verdict
from conformance.plugin.options import positive_number
from conformance.reports.folder import FINDINGS, LATEST, OutputFolder, folder_for
from conformance.rules.catalogue import RULES


def add_arguments(parser: ArgumentParser) -> None:
    add_environment_options(parser)
    parser.add_argument("--minutes", type=positive_number, default=10, help="how long to search; default: 10")
    parser.add_argument("--seed", type=int, help="for the random scenarios; default: a new one")
    parser.add_argument("--max-findings", type=whole_number, metavar="N", help="stop after this many")


def execute(options: Namespace) -> int:
    plan = plan_from(options)
    seed = secrets.randbelow(1_000_000) if options.seed is None else options.seed
    folder = OutputFolder(folder_for(plan.settings, f"{plan.profile.name}-explore"), "explore")
    folder.open(
        [
            FINDINGS,
            LATEST,
            "histories/inconclusive-*.jsonl",
            *(f"{kind}/*-{rule}.*" for kind in ("histories", "scenarios") for rule in RULES),
        ]
    )
    storing = threading.Lock()

    def store(_: str, history: str) -> None:
        with storing:
            folder.write(LATEST, history)

    with closing(folder), open_scenario_runner(plan, _say, store) as scenario_runner:
        log = _Log(scenario_runner, folder)
        if reason := scenario_runner.why_no_proxy:
            _say(f"{reason} The search goes on without its faults.")
        _say(f"Exploring for {options.minutes:g} min with seed {seed}")
        search = Search(
            scenario_runner,
            options.minutes * 60,
            seed,
            not reason,
            log.attempt,
            log.save_findings,
            options.max_findings,
        )
        log.search = search
        has_ended = False
        try:
            search.run()
            has_ended = True
        except SetupError as error:
            if not search.findings:
                raise
            complain(SetupError(scenario_runner.redactor.text(str(error))))
        finally:
            scenario_runner.interruptions.ignore()
            log.close(has_ended=has_ended)
    if search.findings:
        return 1
    # Now and then a scenario races with the operator. A search in which many do has seen too little.
    if search.unpursued or search.verdicts[Verdict.INCONCLUSIVE] * 10 > search.verdicts.total():
        return 3
    return status_without_failure(plan) if search.verdicts[Verdict.PASS] else 2


def _say(text: str) -> None:
    print(printable(text), flush=True)


class _Log:
    search: Search

    def __init__(self, scenario_runner: ScenarioRunner, folder: OutputFolder) -> None:
        self._scenario_runner = scenario_runner
        self._folder = folder
        self._files: list[str] = []
        self._doubts = 0

    def attempt(self, phase: str, attempt: Attempt) -> None:
        minutes, seconds = divmod(int(self.search.elapsed), 60)
        written = attempt.scenario.to_file()
        job = " ".join(key if value is True else f"{key}={value}" for key, value in written.get("job", {}).items())
        steps = f"[{job}] " + ", ".join(" ".join(map(str, step.values())) for step in written.get("steps", []))
        outcome = ", ".join(attempt.rules) or attempt.result.verdict
        _say(f"{minutes:3}:{seconds:02} {phase:<11} {steps} → {outcome}")
        if attempt.result.verdict is Verdict.INCONCLUSIVE:
            self._doubts += 1
            _say(f"{'':19}{indented(attempt.result.reason or '')}")
            self._folder.write(f"histories/inconclusive-{self._doubts}.jsonl", format_history(attempt.history))

    def save_findings(self) -> None:
        """Those not yet saved. One that was interrupted here is saved again."""
        for finding in self.search.findings[len(self._files) :]:
            attempt, name = finding.attempt, f"{len(self._files) + 1}-{finding.rules[0]}"
            scenario = attempt.scenario.model_copy(update={"summary": attempt.result.violations[0].message})
            self._folder.write(file := f"scenarios/{name}.yaml", format_scenario(scenario))
            self._folder.write(f"histories/{name}.jsonl", format_history(attempt.history))
            self._write_summary([*self._files, file])
            self._folder.replace_earlier()
            _say(f"\n{explain_with_replay(attempt, self._scenario_runner, self._folder.path / file)}\n")
            self._files.append(file)

    def close(self, *, has_ended: bool) -> None:
        search = self.search
        self.save_findings()
        self._write_summary(self._files)
        if has_ended and search.verdicts[Verdict.PASS]:
            self._folder.replace_earlier()
        tally = ", ".join(f"{number} {verdict}" for verdict, number in search.verdicts.items())
        _say(f"\n{counted(search.verdicts.total(), 'scenario')} in {search.elapsed:.0f} s: {tally}")
        _say(f"They reached {counted(len(search.reached), 'different pair')} of a step and a state.")
        remedy = " Raise --minutes." if has_ended else ""
        if not has_ended:
            _say("The search was cut short.")
        if has_ended and search.has_enough_findings:
            _say("The search stopped at --max-findings. Raise it, or leave it out, to search on.")
        elif search.unswept:
            _say(f"There was no time for {counted(search.unswept, 'fault point')}.{remedy}")
        if search.unconfirmed:
            _say(f"{counted(search.unconfirmed, 'suspicion')} did not recur with ordinary time-outs.")
        if search.unpursued:
            _say(f"There was no time to confirm {counted(search.unpursued, 'suspicion')}.{remedy}")
        _say(f"{counted(len(self._files), 'finding')}{':' if self._files else '.'}")
        for finding, file in zip(search.findings, self._files, strict=True):
            notes = f"seen {finding.sightings}x{'' if finding.is_shrunk else ', not shrunk'}"
            _say(f"  {', '.join(finding.rules)} ({notes}): {self._folder.path / file}")
        for line in self._folder.note_on_earlier:
            _say(line)

    def _write_summary(self, files: list[str]) -> None:
        search = self.search
        findings = [
            {
                "rules": finding.rules,
                "message": finding.attempt.result.violations[0].message,
                "scenario": file,
                "steps": len(finding.attempt.scenario.steps),
                "shrunk": finding.is_shrunk,
                "foundAfterSeconds": round(finding.found_after, 1),
                "sightings": finding.sightings,
            }
            for finding, file in zip(search.findings, files, strict=False)
        ]
        summary = {
            "schemaVersion": 1,
            "seed": search.seed,
            "seconds": round(search.elapsed, 1),
            "scenarios": dict(search.verdicts),
            "unconfirmed": search.unconfirmed,
            "unpursued": search.unpursued,
            "unswept": search.unswept,
            "reached": sorted(map(str, search.reached)),
            "findings": findings,
        }
        self._folder.write(FINDINGS, json.dumps(summary, indent=2) + "\n")
