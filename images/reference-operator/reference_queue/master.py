"""Hands out tasks until each is done, or until one has failed too often."""

import multiprocessing
from collections import Counter, deque
from contextlib import suppress
from itertools import count
from multiprocessing.connection import Connection

from reference_queue.job import Job, Task
from reference_queue.worker import Worker

ATTEMPTS = 3


class Master:
    def __init__(self, job: Job, worker_type: type[Worker]) -> None:
        self.todo = deque(job.tasks())
        self.doing: dict[int, Task] = {}
        self.failures: Counter[Task] = Counter()
        self.has_failed = False
        self._job = job
        self._worker_type = worker_type

    def run(self) -> None:
        for number in count():
            self._employ(number)
            if self.has_failed or not self.needs_a_worker():
                break
        self._job.note("job-end", outcome="failed" if self.has_failed else "succeeded")

    def needs_a_worker(self) -> bool:
        return bool(self.todo)

    def task_failed(self, task: Task) -> None:
        self.retry(task)

    def task_orphaned(self, task: Task) -> None:
        self.retry(task)

    def retry(self, task: Task) -> None:
        self.failures[task] += 1
        if self.failures[task] < ATTEMPTS:
            self.todo.append(task)
        else:
            self.give_up()

    def give_up(self) -> None:
        self.has_failed = True

    def _employ(self, number: int) -> None:
        """Run one worker process to its end."""
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("fork").Process(target=self._worker_type(self._job, number, theirs).run)
        process.start()
        theirs.close()
        with ours, suppress(EOFError):
            while True:
                self._answer(number, ours)
        process.join()
        if process.exitcode:
            self._job.note("worker-death", worker=number)
        while self.doing:
            self.task_orphaned(self.doing.popitem()[1])

    def _answer(self, number: int, worker: Connection) -> None:
        match worker.recv():
            case ("get",) if self.todo and not self.has_failed:
                task = self.todo.popleft()
                self.doing[task.id] = task
                self._job.note("assignment", worker=number, task=task.id, start=task.start, end=task.end)
                worker.send(task)
            case ("get",):
                worker.send(None)
            case ("report", task_id, done):
                self._job.note("task-report", task=task_id, outcome="done" if done else "failed")
                task = self.doing.pop(task_id)
                if not done:
                    self.task_failed(task)
