"""Deals cases to xdist's workers so that those which can share an outage do."""

from collections.abc import Collection, Iterable
from typing import Any

import pytest
from xdist.scheduler import LoadScheduling

from conformance.model.case import CaseInfo, Company


class CompanyScheduling(LoadScheduling):  # type: ignore[misc]
    """A worker holds its next case while it runs one. Two that stop the operator in one hand would not overlap."""

    def __init__(self, config: pytest.Config, log: Any, cases: Iterable[CaseInfo], apart: Collection[CaseInfo]) -> None:
        """`apart` are the cases of a second cluster. One worker, the soloist, takes those that run alone there."""
        super().__init__(config, log)
        self._stoppers = {_name(info) for info in cases if info.company in (Company.SIGKILL, Company.SIGTERM)}
        self._solos = {_name(info) for info in apart if info.company is Company.ALONE}
        self._soloist: Any = None

    def _send_tests(self, node: Any, num: int) -> None:
        if self._solos and self._soloist not in self.node2pending and any(map(self._is_solo, self.pending)):
            self._soloist = node
        for _ in range(0 if node.shutting_down else min(num, len(self.pending))):
            choice = next((test for test in self.pending if self._suits(node, test)), None)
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

    def _is_solo(self, test: int) -> bool:
        return self.collection[test].rpartition("::")[2] in self._solos

    def _is_stopper(self, test: int) -> bool:
        return self.collection[test].rpartition("::")[2] in self._stoppers


def _name(info: CaseInfo) -> str:
    """As pytest names its item."""
    return f"test_{info.name.replace('-', '_')}[{info.variant or ''}]"
