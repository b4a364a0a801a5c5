"""`verify`: 0 if a stored run is what its evidence shows, whatever its result; 1 if it is not."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from conformance.errors import UsageError
from conformance.model.platform import Match
from conformance.model.text import counted
from conformance.platforms.front_page import front_lines, rows_of
from conformance.platforms.verification import PlatformInspection
from conformance.reports.progress import print_lines
from conformance.reports.run_result import rules_in_words, standing, tally_in_words
from conformance.rules.catalogue import SPECIFICATION_VERSION
from conformance.verify.inspection import Inspection
from conformance.verify.stored_run import PLATFORM, DamagedReport, open_run


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "run", type=Path, metavar="DIR|ARCHIVE", help="a run's or a platform's folder, or a tar or zip archive of it"
    )
    parser.add_argument("--certified", action="store_true", help="also exit 1 unless every run certifies")
    parser.add_argument("--matches-upstream", action="store_true", help="also exit 1 unless a platform does")


def execute(options: Namespace) -> int:
    stored = open_run(options.run, or_platform=True)
    try:
        if stored.read(PLATFORM) is not None:
            return _verify_platform(PlatformInspection(stored), options)
        if options.matches_upstream:
            raise UsageError(f"{options.run} is one run, and --matches-upstream is for the bundle of `platform`.")
        inspection = Inspection(stored)
    except DamagedReport as error:
        return _reject(options.run, [str(error)])
    if inspection.problems:
        return _reject(options.run, inspection.problems)
    print_lines(_findings(inspection))
    return int(options.certified and not _certifies(inspection))


def _verify_platform(inspection: PlatformInspection, options: Namespace) -> int:
    if inspection.problems:
        return _reject(options.run, inspection.problems)
    platform, runs = inspection.platform, inspection.runs
    judged = sum(case.history is not None for run in runs.values() for case in run.report.cases)
    lines = [
        f"VERIFIED: {options.run} agrees with its evidence. {counted(len(runs), 'run')} checked, "
        f"{counted(judged, 'case')} judged again.",
        *front_lines(platform, rows_of(platform, inspection.reports)),
        *(f"- {name}: {note}" for name, run in runs.items() for note in run.corrections),
    ]
    if not inspection.is_same_build:
        lines += [
            "Another build of the suite wrote it, so its pages were checked by digest only.",
            "These lines are by this build's baselines.",
        ]
    print_lines(lines)
    certifies = bool(runs) and len(runs) == len(platform.operators) and all(map(_certifies, runs.values()))
    matches = platform.match is Match.MATCHES and not any(run.fails_today for run in runs.values())
    return int((options.certified and not certifies) or (options.matches_upstream and not matches))


def _certifies(inspection: Inspection) -> bool:
    return inspection.report.certifies and not inspection.fails_today


def _reject(path: Path, problems: list[str]) -> int:
    print_lines([*(f"- {each}" for each in problems), f"NOT VERIFIED: {path} has {counted(len(problems), 'problem')}."])
    return 1


def _findings(inspection: Inspection) -> Iterator[str]:
    report = inspection.report
    judged = sum(case.history is not None for case in report.cases)
    yield (
        f"VERIFIED: {inspection.run.path} agrees with its evidence. {counted(len(inspection.sums), 'digest')} checked, "
        f"{counted(judged, 'case')} judged again by specification {report.specification_version}."
    )
    yield f"Result: {report.operator.name} is {standing(report)} ({tally_in_words(report)})."
    yield from (f"- {note}" for note in [*report.obstacles, *report.reasons])
    yield from (f"- {note}" for note in inspection.corrections)
    yield rules_in_words(report)
    if report.certifies and inspection.fails_today:
        yield "By the corrected rules it does not certify. Run it again."
    if report.level == "core" or report.selection:
        yield f"The run was narrowed: {counted(len(report.cases), 'case')} of {len(inspection.specification.cases)}."
    if report.specification_version != SPECIFICATION_VERSION:
        yield f"The current specification is {SPECIFICATION_VERSION}. The run shows nothing of what that adds."
    if not inspection.is_same_build:
        yield "Another build of the suite wrote it, so its page, summary and badge were checked by digest only."
