"""`verify`: 0 if a stored run is what its evidence shows, whatever its result; 1 if it is not."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from conformance.model.text import counted
from conformance.reports.progress import print_lines
from conformance.reports.run_result import rules_in_words, standing, tally_in_words
from conformance.rules.catalogue import SPECIFICATION_VERSION
from conformance.verify.inspection import Inspection
from conformance.verify.stored_run import DamagedReport, open_run


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="DIR|ARCHIVE", help="a run's folder, or a tar or zip archive of it")
    parser.add_argument("--certified", action="store_true", help="also exit 1 unless the run certifies")


def execute(options: Namespace) -> int:
    try:
        inspection = Inspection(open_run(options.run))
    except DamagedReport as error:
        return _reject(options.run, [str(error)])
    if inspection.problems:
        return _reject(options.run, inspection.problems)
    print_lines(_findings(inspection))
    return int(options.certified and (not inspection.report.certifies or inspection.fails_today))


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
