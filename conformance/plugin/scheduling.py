"""Deals cases to xdist's workers so that their waits overlap."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

import pytest
from xdist.scheduler import LoadScheduling

from conformance.model.case import CaseInfo, Company


class CompanyScheduling(LoadScheduling):  # type: ignore[misc]
    """A worker holds its next case while it runs one. So no hand should have two slow ones, or two outages."""

    def __init__(
        self, config: pytest.Config, log: Any, cases: Collection[CaseInfo], apart: Collection[CaseInfo]
    ) -> None:
        """`apart` are the cases of a second cluster. One worker, the soloist, takes those that run alone there."""
        super().__init__(config, log)
        self._is_stopper = self._among(info for info in cases if info.company in (Company.SIGKILL, Company.SIGTERM))
        self._is_slow = self._among(info for info in cases if info.slow)
        self._is_quick = self._among(info for info in cases if info.company is Company.SHARED and not info.slow)
        self._is_solo = self._among(info for info in apart if info.company is Company.ALONE)
        self._soloist: Any = None

    def _send_tests(self, node: Any, num: int) -> None:
        if self._soloist not in self.node2pending and any(map(self._is_solo, self.pending)):
            self._soloist = node
        for _ in range(0 if node.shutting_down else min(num, len(self.pending))):
            quick = filter(self._is_quick, self.pending) if any(map(self._is_slow, self.node2pending[node])) else ()
            choice = next((test for test in (*quick, *self.pending) if self._suits(node, test)), None)
            if choice is None:
                node.shutdown()  # or it would not begin its last case until it was dealt another
                break
            self.pending.remove(choice)
            self.pending.insert(0, choice)
            super()._send_tests(node, 1)

    def _suits(self, node: Any, test: int) -> bool:
        if self._is_solo(test) or node is self._soloist:
            return self._is_solo(test) and node is self._soloist
        if not self._is_stopper(test):
            return True
        hands = {each: hand for each, hand in self.node2pending.items() if each is not self._soloist}
        without = [each for each, hand in hands.items() if not (each.shutting_down or any(map(self._is_stopper, hand)))]
        return node in without or sum(map(self._is_stopper, self.pending)) > len(without)

    def _among(self, cases: Iterable[CaseInfo]) -> Callable[[int], bool]:
        """xdist knows a case by its place in the collection, which has the names that pytest gives to items."""
        names = {f"test_{info.name.replace('-', '_')}[{info.variant or ''}]" for info in cases}
        return lambda test: self.collection[test].rpartition("::")[2] in names
