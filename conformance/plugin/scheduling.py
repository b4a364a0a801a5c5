"""Deals cases to xdist's workers so that those which can share an outage do."""

from collections.abc import Iterable
from typing import Any

import pytest
from xdist.scheduler import LoadScheduling

from conformance.model.case import CaseInfo, Company


class CompanyScheduling(LoadScheduling):  # type: ignore[misc]
    """A worker holds its next case while it runs one. Two of one company in one hand would need two outages."""

    def __init__(self, config: pytest.Config, log: Any, cases: Iterable[CaseInfo]) -> None:
        super().__init__(config, log)
        self._companies = {
            f"test_{info.name.replace('-', '_')}[{info.variant or ''}]": info.company
            for info in cases
            if info.company in (Company.SIGKILL, Company.SIGTERM)
        }

    def _send_tests(self, node: Any, num: int) -> None:
        for _ in range(min(num, len(self.pending))):
            choice = next((test for test in self.pending if self._suits(node, test)), self.pending[0])
            self.pending.remove(choice)
            self.pending.insert(0, choice)
            super()._send_tests(node, 1)

    def _suits(self, node: Any, test: int) -> bool:
        company = self._company(test)
        without = [each for each, hand in self.node2pending.items() if company not in map(self._company, hand)]
        undealt = sum(self._company(each) is company for each in self.pending) if company else 0
        return company is None or node in without or undealt > len(without)

    def _company(self, test: int) -> Company | None:
        return self._companies.get(self.collection[test].rpartition("::")[2])
