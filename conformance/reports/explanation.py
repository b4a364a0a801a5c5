"""A case's failure, written to be pasted into a bug report."""

from typing import NamedTuple

from conformance.model.history import History
from conformance.model.results import CaseResult
from conformance.model.status import Reader
from conformance.model.text import indented, one_line, printable
from conformance.model.verdict import Verdict
from conformance.reports.timeline import Moment, timeline

_LINES_BEFORE = 18
_LINES_AFTER = 5


class Story(NamedTuple):
    """The moments of a case that a reader needs."""

    moments: list[Moment]
    here: int | None  # the one that shows the headline violation

    def excerpt(self, before: int, after: int) -> list[int | None]:
        """The first moment and those around the violation, or around the end. None stands for a gap."""
        here = len(self.moments) - 1 if self.here is None else self.here
        start, end = max(here - before, 0), min(here + after + 1, len(self.moments))
        return [0, None, *range(start, end)] if start > 2 else [*range(end)]

    def lines(self, before: int = _LINES_BEFORE, after: int = _LINES_AFTER) -> list[str]:
        return [_line(self, index) for index in self.excerpt(before, after)]


def story_of(result: CaseResult, history: History, reader: Reader) -> Story:
    return story_about(result.violations[0].entry if result.violations else None, history, reader)


def story_about(marked: int | None, history: History, reader: Reader) -> Story:
    moments = [each for each in timeline(history, reader) if each.lane != "wait" or _matters(each, history, marked)]
    if marked is None:
        return Story(moments, None)
    entry = history.entries[marked]
    lane = {"pod": "pods", "job": "job", "event": "event"}.get(getattr(entry, "resource", ""))
    # A moment may cover several entries, and ends with the last of them.
    here = sum(moment.at < marked for moment in moments)
    covers = here < len(moments) and (moments[here].at == marked or moments[here].lane == lane == "pods")
    if not covers:
        moments.insert(here, Moment(marked, entry.seconds, "job" if lane == "job" else "pods", "is updated"))
    return Story(moments, here)


def explanation(result: CaseResult, story: Story, again: str) -> str:
    """Empty for a case that passed or did not apply. `again` is the command that repeats it."""
    if result.verdict is Verdict.FAIL:
        first, *others = result.violations
        head = [f"FAIL {result.id} · rule {first.rule} ({first.level})", one_line(first.message)]
    elif result.verdict is Verdict.INCONCLUSIVE:
        head, others = [f"INCONCLUSIVE {result.id}", indented(result.reason or "")], []
    else:
        return ""
    sections = [
        head,
        story.lines(),
        [f"Also {other.rule} ({other.level}): {one_line(other.message)}" for other in others],
        [f"Run it again: {again}"],
    ]
    return printable("\n\n".join("\n".join(lines) for lines in sections if lines))


def _line(story: Story, index: int | None) -> str:
    if index is None:
        return f"{'…':>8}"
    moment = story.moments[index]
    line = f"{moment.seconds:7.2f}s  {moment.lane:<6} {moment}"
    return f"{line:<70} ◀ here" if index == story.here else line


def _matters(wait: Moment, history: History, marked: int | None) -> bool:
    return wait.at == marked or history.entries[wait.at].type == "checkpoint"
