"""No operator: a system that has only a task layer is started afresh by each case."""

import signal

from conformance.operators.base import Incident, Operator


class NoOperator(Operator):
    def __init__(self, identity: str) -> None:
        self._identity = identity

    def start(self) -> None:
        pass

    def stop(self, how: signal.Signals) -> None:
        pass

    def incidents(self) -> list[Incident]:
        return []

    def log_text(self) -> str:
        return ""

    def identity(self) -> str:
        return self._identity
