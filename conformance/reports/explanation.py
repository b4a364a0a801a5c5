"""A case's failure, written to be pasted into a bug report."""

from conformance.model.history import History
from conformance.model.results import CaseResult
from conformance.model.settings import Settings
from conformance.model.text import printable
from conformance.model.verdict import Verdict
from conformance.profiles.profile import Profile
from conformance.reports.command import command_line
from conformance.reports.timeline import Moment, timeline

_LINES_BEFORE = 18
_LINES_AFTER = 5


def explain(result: CaseResult, history: History, profile: Profile, settings: Settings) -> str:
    """Empty for a case that passed or did not apply."""
    if result.verdict is Verdict.FAIL:
        first, *others = result.violations
        head = [f"FAIL {result.id} · rule {first.rule} ({first.level})", first.message]
        marked = first.entry
    elif result.verdict is Verdict.INCONCLUSIVE:
        head, others, marked = [f"INCONCLUSIVE {result.id}", result.reason or ""], [], None
    else:
        return ""
    sections = [
        head,
        _excerpt(timeline(history, profile.reader), history, marked),
        [f"Also {other.rule} ({other.level}): {other.message}" for other in others],
        [f"Run it again: {command_line(settings, [result.id])}"],
    ]
    return printable("\n\n".join("\n".join(lines) for lines in sections if lines))


def _excerpt(moments: list[Moment], history: History, marked: int | None) -> list[str]:
    moments = [moment for moment in moments if moment.lane != "wait" or _matters(moment, history, marked)]
    # A moment may cover several entries, and ends with the last of them.
    here = len(moments) - 1
    if marked is not None:
        entry = history.entries[marked]
        lane = {"pod": "pods", "job": "job", "event": "event"}.get(getattr(entry, "resource", ""))
        here = sum(moment.at < marked for moment in moments)
        covers = here < len(moments) and (moments[here].at == marked or moments[here].lane == lane == "pods")
        if not covers:
            moments.insert(here, Moment(marked, entry.seconds, "job" if lane == "job" else "pods", "is updated"))
    lines = [f"{moment.seconds:7.2f}s  {moment.lane:<6} {moment}" for moment in moments]
    if marked is not None:
        lines[here] = f"{lines[here]:<70} ◀ here"
    start, end = max(here - _LINES_BEFORE, 0), here + _LINES_AFTER + 1
    skipped = [lines[0], f"{'…':>8}"] if start > 2 else lines[:start]
    return [*skipped, *lines[start:end]]


def _matters(wait: Moment, history: History, marked: int | None) -> bool:
    return wait.at == marked or history.entries[wait.at].type == "checkpoint"
