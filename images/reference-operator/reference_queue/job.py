"""What the suite's plan asks for: the data, the batch function and the ledger."""

import json
import os
import signal
from typing import NamedTuple


class Task(NamedTuple):
    id: int
    start: int
    end: int


class BatchError(Exception):
    pass


class Job:
    def __init__(self) -> None:
        self._plan = json.loads(os.environ["TASK_PLAN"])
        self._ledger = os.open(os.environ["TASK_LEDGER"], os.O_WRONLY | os.O_APPEND)
        self._batches = 0
        self.batch_size: int = self._plan["batchSize"]

    def tasks(self) -> list[Task]:
        records, size = self._plan["records"], self._plan["taskSize"]
        return [Task(start // size, start, min(start + size, records)) for start in range(0, records, size)]

    def note(self, kind: str, **facts: object) -> None:
        os.write(self._ledger, json.dumps({"type": kind, **facts}).encode() + b"\n")

    def train(self, worker: int, records: list[int]) -> None:
        self._batches += 1
        turn = self._batches if worker == 0 else 0
        if turn == self._plan["fatalBatch"]:
            signal.raise_signal(signal.SIGKILL)
        fails = turn == self._plan["failingBatch"] or self._plan["badRecord"] in records
        self.note("batch", worker=worker, records=records, outcome="failed" if fails else "ok")
        if fails:
            raise BatchError
