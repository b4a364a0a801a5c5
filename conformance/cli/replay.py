"""`replay`: run a scenario file or a case several times, and count how often it fails."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from contextlib import closing
from pathlib import Path

from conformance.cases.catalogue import shipped_case
from conformance.cases.scenarios import read_scenario
from conformance.cli.scenario_runs import (
    add_environment_options,
    explain_with_replay,
    plan_from,
    status_without_failure,
    whole_number,
)
from conformance.errors import UsageError
from conformance.explore.scenario_runner import ScenarioRunner, as_case, open_scenario_runner
from conformance.model.features import Feature
from conformance.model.text import indented
from conformance.model.verdict import Verdict
from conformance.reports.folder import TRY, OutputFolder, folder_for
from conformance.reports.progress import print_lines
from conformance.session.case_runner import CaseRun
from conformance.session.plan import why_no_proxy


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE")
    parser.add_argument("--case", metavar="ID", help="in place of a file: a shipped case, such as a finding's smallest")
    add_environment_options(parser)
    parser.add_argument("--tries", type=whole_number, default=10, metavar="N", help="default: 10")


def execute(options: Namespace) -> int:
    if (options.file is None) == (options.case is None):
        raise UsageError("Give either a scenario file, or --case ID.")
    scenario = read_scenario(options.file) if options.file else None
    case = as_case(scenario, options.file.stem) if scenario else shipped_case(options.case)
    needs_proxy = scenario.needs_proxy if scenario else Feature.API_FAULTS in case.info.needs
    plan = plan_from(options, proxy="on" if scenario or needs_proxy else "auto")
    if needs_proxy and (reason := why_no_proxy(plan)):
        raise UsageError(reason)
    folder = OutputFolder(folder_for(plan.settings, f"{plan.profile.name}-replay"), "replay")
    attempts: list[CaseRun] = []
    folder.open([TRY.format("*")], inputs=[options.file] if options.file else [])

    def store(_: str, history: str) -> None:
        folder.write(TRY.format(len(attempts) + 1), history)

    what = [str(options.file)] if options.file else ["--case", case.info.id]
    with closing(folder), open_scenario_runner(plan, print, store, [case.info]) as scenario_runner:
        try:
            for number in range(1, options.tries + 1):
                attempt = scenario_runner.run_case(case)
                if attempt.result.verdict is Verdict.NOT_APPLICABLE:
                    raise UsageError(f"{options.case or 'The scenario'} does not apply. {attempt.result.reason}")
                attempts.append(attempt)
                note = ", ".join(attempt.result.rules) or attempt.result.reason or ""
                print(indented(f"try {number}: {attempt.result.verdict} {note}").rstrip(), flush=True)
            scenario_runner.interruptions.ignore()
            if any(attempt.result.verdict is not Verdict.INCONCLUSIVE for attempt in attempts):
                folder.replace_earlier()
        finally:
            scenario_runner.interruptions.ignore()
            if attempts:
                _sum_up(attempts, scenario_runner, what)
                print_lines(folder.note_on_earlier)
    if any(attempt.result.rules for attempt in attempts):
        return 1
    return (
        3
        if any(attempt.result.verdict is Verdict.INCONCLUSIVE for attempt in attempts)
        else status_without_failure(plan)
    )


def _sum_up(attempts: list[CaseRun], scenario_runner: ScenarioRunner, what: list[str]) -> None:
    failed = [attempt for attempt in attempts if attempt.result.rules]
    if failed:
        print(f"\n{explain_with_replay(failed[0], scenario_runner, *what)}")
    rules = Counter(rule for attempt in failed for rule in attempt.result.rules)
    detail = ", ".join(f"{rule} {times}" for rule, times in rules.items())
    print(f"\nFailed in {len(failed)} of {len(attempts)} tries" + (f" ({detail})." if detail else "."))
