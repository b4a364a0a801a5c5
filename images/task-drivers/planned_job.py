"""What every driver shares: the suite's plan, the batch function, and the ledger. Runs on Python 3.7."""

from __future__ import annotations

import itertools
import json
import os
import signal
import sys
import threading
import time
from types import ModuleType, SimpleNamespace
from typing import Any

PLAN = json.loads(os.environ["TASK_PLAN"])

_batches = itertools.count(1)


def note(kind: str, **facts: object) -> None:
    """One appending write, so that the lines of several processes stand in the order in which things happened."""
    with open(os.environ["TASK_LEDGER"], "ab", buffering=0) as ledger:  # noqa: PTH123
        ledger.write(json.dumps({"type": kind, **facts}).encode() + b"\n")


def run_batch(worker: int, records: list[int]) -> None:
    """Raises RuntimeError where the plan has the batch fail."""
    turn = next(_batches) if worker == 0 else 0
    if turn == PLAN["fatalBatch"]:
        os.kill(os.getpid(), signal.SIGKILL)
    fails = turn == PLAN["failingBatch"] or PLAN["badRecord"] in records
    note("batch", worker=worker, records=records, outcome="failed" if fails else "ok")
    if fails:
        raise RuntimeError(f"the batch of records {records} failed, as planned")


def note_death(worker: int) -> None:
    """Returns after about the time that a kubelet takes to notice, so the worker's last call has been served."""
    note("worker-death", worker=worker)
    time.sleep(1)


def require_private_network() -> None:
    if os.environ.get("TASK_NETWORK") != "private":
        sys.exit("This master accepts anyone's input on every interface. Keep `tasks.privateNetwork` true.")


def wake_when_finished(module: ModuleType, queue: Any) -> None:
    """Both masters sleep 30 s between two looks at their queue. Cut that short once the queue says it is finished.

    Just looking more often would be unfair: they look without the lock, and can miss a task that is changing lists.
    """

    def is_finished() -> bool:
        with queue._lock:  # neither has a public way to look under the lock
            return queue.finished()

    def sleep(seconds: float) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            time.sleep(0.05)
            if threading.current_thread() is threading.main_thread() and is_finished():
                return

    module.time = SimpleNamespace(time=time.time, sleep=sleep)


def finish(exit_code: int) -> None:
    """The master's exit code is its verdict. The suite ends whatever is left of our process group."""
    note("job-end", outcome="failed" if exit_code else "succeeded")
    os._exit(0)
