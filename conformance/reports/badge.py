"""badge.svg. It holds no foreign text, and is green only for a run that certifies."""

from conformance.model.results import Report, Result
from conformance.reports.markup import render
from conformance.reports.run_result import standing

_LABEL = "job conformance"
_COLOURS = {Result.NONCONFORMANT: "#c62828", Result.INCONCLUSIVE: "#9a6700"}


def badge_svg(report: Report) -> str:
    message = standing(report)
    colour = "#1a7f37" if report.certifies else _COLOURS.get(report.result, "#44618c")
    return render("badge.svg", label=_LABEL, message=message, left=_width(_LABEL), right=_width(message), colour=colour)


def _width(text: str) -> int:
    """About that of 11 px Verdana, with a margin. The template fits the text to it, whatever the font."""
    return round(sum(3.9 if letter in "fijlrt, " else 6.8 for letter in text)) + 14
