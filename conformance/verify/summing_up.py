"""A stored report with the result that its cases give, for commands that read no histories."""

import sys

from conformance.model.results import CaseResult, Report
from conformance.model.text import one_line
from conformance.model.verdict import Verdict
from conformance.reports.overall import standing
from conformance.verify.specifications import specification_of
from conformance.verify.stored_run import StoredRun


def checked_report(run: StoredRun) -> Report:
    """A case that the run had to have, and lacks, counts as inconclusive."""
    said = run.report()
    specification, present = specification_of(said.specification_version), {case.id for case in said.cases}
    absent = {"verdict": Verdict.INCONCLUSIVE, "reason": "The report lacks it.", "summary": "", "seconds": 0}
    dropped = [
        CaseResult.model_validate({"id": case.id, "level": case.level, "family": "Missing", **absent})
        for case in specification.required_of(said)
        if case.id not in present
    ]
    found = specification.concluded(said.model_copy(update={"cases": [*said.cases, *dropped]}))
    if standing(found) != standing(said):
        note = f"{run.path} says {standing(said)}. Its cases give {standing(found)}, which is used. Try `verify`."
        print(one_line(note), file=sys.stderr)
    return found
