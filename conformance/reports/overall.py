"""From the verdicts of the cases to the result of the run, and to the command's exit status."""

from collections.abc import Iterable, Sequence

from conformance.model.case import CaseInfo
from conformance.model.results import CaseResult, Report, Result
from conformance.model.text import counted, listing
from conformance.model.verdict import Level, Verdict


def overall(
    cases: Sequence[CaseResult], catalogue: Iterable[CaseInfo], departures: Sequence[str]
) -> tuple[Result, list[str]]:
    """The result, and what besides the verdicts keeps it from being `conformant`."""
    verdicts = {case.verdict for case in cases}
    judged = {case.id for case in cases if not case.left_out}
    missing = [info.id for info in catalogue if info.level is Level.CORE and info.id not in judged]
    reasons = [f"The profile departs from the shipped one in {each}." for each in departures]
    if missing:
        reasons.append(f"The run left out {counted(len(missing), 'core case')}: {listing(missing, most=3)}.")
    if verdicts <= {Verdict.NOT_APPLICABLE}:
        reasons.append("Nothing was judged: no selected case applies to this operator.")
    if Verdict.FAIL in verdicts:
        return Result.NONCONFORMANT, reasons
    if Verdict.INCONCLUSIVE in verdicts:
        return Result.INCONCLUSIVE, reasons
    return Result.PARTIAL if reasons else Result.CONFORMANT, reasons


def exit_status(report: Report) -> int:
    verdicts = {case.verdict for case in report.cases}
    if Verdict.FAIL in verdicts:
        return 1
    if Verdict.INCONCLUSIVE in verdicts:
        return 3
    return 0 if Verdict.PASS in verdicts else 2
