"""The picture of one case, and its story in words below it."""

from collections import defaultdict
from itertools import count, groupby, zip_longest
from typing import NamedTuple

from conformance.model.history import History
from conformance.model.results import CaseResult
from conformance.model.status import Reader
from conformance.reports.explanation import Story
from conformance.reports.markup import render
from conformance.reports.picture.axis import END, Axis
from conformance.reports.picture.lanes import Lane, state_lanes
from conformance.reports.picture.work_lanes import work_lanes

_TOLD_BY_STATES = ("job", "pods", "work", "wait")  # any other lane of the story is drawn as pins
_PIN_DISTANCE = 2.6  # for each digit of its number
_THINNEST_BAR = 0.3
_ROWS_BEFORE, _ROWS_AFTER = 30, 10
_LONGEST_TEXT = 400


class Bar(NamedTuple):
    left: float
    width: float
    look: str
    text: str


class Pin(NamedTuple):
    """Moments that lie too close to be drawn apart share one."""

    place: float
    moments: list[int]


def draw(result: CaseResult, history: History, story: Story, reader: Reader) -> str:
    if not story.moments:
        return ""
    axis, marked = Axis(story.moments), result.violations[0].entry if result.violations else None
    groups = {
        group: [(lane.name, _bars(lane, axis)) for lane in lanes]
        for group, lanes in (state_lanes(history, reader, marked) | work_lanes(history)).items()
        if lanes
    }
    steps = count(1)
    return render(
        "picture.html",
        story=story,
        texts=[text[:_LONGEST_TEXT] + "…" * (len(text) > _LONGEST_TEXT) for text in map(str, story.moments)],
        numbers=[next(steps) if moment.lane == "step" else "" for moment in story.moments],
        rows=_rows(story),
        pins=_pins(story, axis),
        groups=groups,
        marks=[(axis.place(violation.entry), violation.rule) for violation in result.violations],
        ticks=axis.ticks(),
    )


def _rows(story: Story) -> list[int | None]:
    """The excerpt, and every step, since the picture gives only its number. None stands for a gap."""
    steps = (index for index, moment in enumerate(story.moments) if moment.lane == "step")
    told = {*story.excerpt(_ROWS_BEFORE, _ROWS_AFTER), *steps}
    return [row for row, _ in groupby(index if index in told else None for index in range(len(story.moments)))]


def _bars(lane: Lane, axis: Axis) -> list[Bar]:
    places = [axis.place(change.at) for change in lane.changes]
    return [
        Bar(left, round(right - left, 1), change.look, change.text)
        for change, left, right in zip_longest(lane.changes, places, [*places[1:], END][: len(places)])
        if change.look and right - left >= _THINNEST_BAR
    ]


def _pins(story: Story, axis: Axis) -> dict[str, list[Pin]]:
    lanes: dict[str, list[Pin]] = defaultdict(list)
    distance = _PIN_DISTANCE * len(str(sum(moment.lane == "step" for moment in story.moments)))
    for index, moment in enumerate(story.moments):
        if moment.lane not in _TOLD_BY_STATES:
            pins, place = lanes[moment.lane], axis.place(moment.at)
            if not pins or place - pins[-1].place >= distance:
                pins.append(Pin(place, []))
            pins[-1].moments.append(index)
    return lanes
