"""What an operator printed as it crashed, kept whole for operator.log."""

import re

_START = re.compile(
    r"^(panic: |fatal error: |F\d{4} |Traceback \(most|Exception in thread |thread '.*' panicked)", re.MULTILINE
)
_CHARACTERS_BEFORE = 4000  # what led up to it, and an earlier part of a chained report
_WITHOUT_A_START = 64_000
_MOST_IN_ALL = 16 << 20


class CrashReports:
    def __init__(self, *, is_shared: bool = False) -> None:
        """The log of an operator that `is_shared` with other people holds their jobs before the crash."""
        self._is_shared = is_shared
        self._kept: list[str] = []
        self._left_out = 0

    def add(self, ending: str, log: str) -> None:
        starts = [match.start() for match in _START.finditer(log)]
        before, without_a_start = (0, 1) if self._is_shared else (_CHARACTERS_BEFORE, _WITHOUT_A_START)
        first = max(0, starts[-1] - before if starts else len(log) - without_a_start)
        report = log[log.rfind("\n", 0, first) + 1 :].rstrip("\n")
        if sum(map(len, self._kept)) + len(report) > _MOST_IN_ALL:
            self._left_out += 1
        else:
            self._kept.append(f"--- before the operator {ending} ---\n{report}\n")

    def texts(self) -> list[str]:
        more = [f"--- {self._left_out} further reports are past the limit of {_MOST_IN_ALL >> 20} MiB ---\n"]
        return [
            *self._kept,
            *(more if self._left_out else []),
            *(["--- the end of the log ---\n"] if self._kept else []),
        ]
