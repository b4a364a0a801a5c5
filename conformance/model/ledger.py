"""The work ledger: which task went to which worker, how each batch really ended, and what the system claimed.

A driver writes all of it but the plan. Records are numbered from 0, and so are workers.
"""

from typing import Annotated, Literal

from pydantic import Field

from conformance.model.base import Model
from conformance.model.status import Outcome


class LedgerEntry(Model):
    seconds: float = 0


class WorkPlan(LedgerEntry):
    """What the driver is asked to run. Batches are counted from 1, as worker 0 begins them."""

    type: Literal["work-plan"] = "work-plan"
    records: int = Field(ge=1, le=100_000)
    task_size: int = Field(ge=1)
    batch_size: int = Field(ge=1)
    failing_batch: int | None = Field(None, ge=1)
    fatal_batch: int | None = Field(None, ge=1)  # worker 0 is killed in it
    bad_record: int | None = None  # every batch that holds it fails


class Assignment(LedgerEntry):
    """The master hands a worker the records from `start` up to, but not including, `end`."""

    type: Literal["assignment"] = "assignment"
    worker: int
    task: int
    start: int
    end: int


class Batch(LedgerEntry):
    """How the batch function really ended."""

    type: Literal["batch"] = "batch"
    worker: int
    records: list[int] = Field(min_length=1)
    outcome: Literal["ok", "failed"]


class TaskReport(LedgerEntry):
    """What the master was told of a task."""

    type: Literal["task-report"] = "task-report"
    task: int
    outcome: Literal["done", "failed"]


class WorkerDeath(LedgerEntry):
    type: Literal["worker-death"] = "worker-death"
    worker: int


class JobEnd(LedgerEntry):
    """The master's verdict on the whole job."""

    type: Literal["job-end"] = "job-end"
    outcome: Outcome


DriverEntry = Assignment | Batch | TaskReport | WorkerDeath | JobEnd
DriverLine = Annotated[DriverEntry, Field(discriminator="type")]
