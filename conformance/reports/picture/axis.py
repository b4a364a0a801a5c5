"""Where a history entry lies on the picture.

Order decides most rules, and what matters often happens within milliseconds, between waits of many seconds.
So every moment gets room, and a wait adds only the logarithm of its length.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import log2

from conformance.reports.timeline import Moment

END = 100.0
_FIRST, _LAST = 2.0, 86.0  # what is left shows the final state
_TICK_DISTANCE = 16


class Axis:
    def __init__(self, moments: Sequence[Moment]) -> None:
        seconds = {moment.at: moment.seconds for moment in moments}
        self._entries, self._seconds = list(seconds), list(seconds.values())
        gaps = (1 + min(log2(1 + 4 * max(later - earlier, 0)), 4) for earlier, later in pairwise(self._seconds))
        offsets = list(accumulate(gaps, initial=0.0))
        self._places = [_FIRST + (_LAST - _FIRST) * offset / (offsets[-1] or 1) for offset in offsets]

    def place(self, at: int) -> float:
        """In per cent of the width."""
        after = bisect_left(self._entries, at)
        if after in (0, len(self._entries)):
            return round(self._places[-1 if after else 0], 1)
        (start, end), (left, right) = self._entries[after - 1 : after + 1], self._places[after - 1 : after + 1]
        return round(left + (right - left) * (at - start) / (end - start), 1)

    def ticks(self) -> list[tuple[float, float]]:
        """Places and their seconds, far enough apart to be read on a phone."""
        ticks: list[tuple[float, float]] = []
        for place, seconds in zip(reversed(self._places), reversed(self._seconds), strict=True):
            if not ticks or ticks[-1][0] - place >= _TICK_DISTANCE:
                ticks.append((round(place, 1), seconds))
        return ticks[::-1]
