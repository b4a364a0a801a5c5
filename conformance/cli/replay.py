"""`replay`: run a scenario file several times."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from contextlib import closing
from pathlib import Path

from conformance.cases.scenarios import read_scenario
from conformance.cli.scenario_runs import (
    add_environment_options,
    explain_with_replay,
    plan_from,
    status_without_failure,
    whole_number,
)
from conformance.errors import UsageError
from conformance.explore.scenario_runner import Attempt, open_scenario_runner
from conformance.model.text import indented
from conformance.model.verdict import Verdict
from conformance.reports.folder import TRY, OutputFolder
from conformance.session.plan import why_no_proxy


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    add_environment_options(parser)
    parser.add_argument("--tries", type=whole_number, default=10, metavar="N", help="default: 10")


def execute(options: Namespace) -> int:
    scenario, plan = read_scenario(options.file), plan_from(options)
    if scenario.needs_proxy and (reason := why_no_proxy(plan)):
        raise UsageError(reason)
    folder = OutputFolder(plan.settings.out or Path("results", f"{plan.profile.name}-replay"))
    attempts: list[Attempt] = []
    folder.open([TRY.format("*")], inputs=[options.file])

    def store(_: str, history: str) -> None:
        folder.write(TRY.format(len(attempts) + 1), history)

    with closing(folder), open_scenario_runner(plan, print, store) as scenario_runner:
        for number in range(1, options.tries + 1):
            attempts.append(attempt := scenario_runner.run(scenario, options.file.stem))
            if attempt.result.verdict is Verdict.NOT_APPLICABLE:
                raise UsageError(f"The scenario does not apply to {plan.profile.name}. {attempt.result.reason}")
            note = ", ".join(attempt.rules) or attempt.result.reason or ""
            print(indented(f"try {number}: {attempt.result.verdict} {note}").rstrip(), flush=True)
    failed = [attempt for attempt in attempts if attempt.rules]
    if failed:
        print(f"\n{explain_with_replay(failed[0], scenario_runner, options.file)}")
    rules = Counter(rule for attempt in failed for rule in attempt.rules)
    detail = ", ".join(f"{rule} {times}" for rule, times in rules.items())
    print(f"\nFailed in {len(failed)} of {len(attempts)} tries" + (f" ({detail})." if detail else "."))
    if failed:
        return 1
    return (
        3
        if any(attempt.result.verdict is Verdict.INCONCLUSIVE for attempt in attempts)
        else status_without_failure(plan)
    )
