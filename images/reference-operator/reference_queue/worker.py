"""Fills batches from the master's tasks, across their edges, and reports each task once."""

from dataclasses import dataclass
from multiprocessing.connection import Connection

from reference_queue.job import BatchError, Job, Task


@dataclass
class Holding:
    task: Task
    position: int  # the next record to read
    failed: bool = False

    @property
    def exhausted(self) -> bool:
        return self.position == self.task.end


class Worker:
    def __init__(self, job: Job, number: int, master: Connection) -> None:
        self._job = job
        self._number = number
        self._master = master
        self._held: list[Holding] = []

    def run(self) -> None:
        while records := self._fill_batch():
            try:
                self._job.train(self._number, records)
                self.account(self._held, ok=True)
            except BatchError:
                self.account(self._held, ok=False)
            for holding in [each for each in self._held if self.is_over(each)]:
                self._held.remove(holding)
                self._master.send(("report", holding.task.id, not holding.failed))

    def account(self, in_batch: list[Holding], *, ok: bool) -> None:
        for holding in in_batch:
            holding.failed |= not ok

    def is_over(self, holding: Holding) -> bool:
        return holding.failed or holding.exhausted

    def _fill_batch(self) -> list[int]:
        records: list[int] = []
        while len(records) < self._job.batch_size:
            if not self._held or self._held[-1].exhausted:
                self._master.send(("get",))
                if (task := self._master.recv()) is None:
                    break
                self._held.append(Holding(task, task.start))
            records.append(self._held[-1].position)
            self._held[-1].position += 1
        return records
