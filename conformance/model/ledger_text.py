"""The work ledger in words."""

from collections.abc import Iterable
from itertools import groupby
from typing import Literal

from conformance.model.ledger import Assignment, Batch, JobEnd, LedgerEntry, TaskReport, WorkerDeath, WorkPlan
from conformance.model.text import counted, listing


def name_records(records: Iterable[int]) -> str:
    """Such as "records 4-7 and 12", with both ends included."""
    ordered = sorted(set(records))
    runs = [[record for _, record in run] for _, run in groupby(enumerate(ordered), lambda pair: pair[1] - pair[0])]
    spans = [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs]
    return f"{'records' if ordered[1:] else 'record'} {listing(spans, most=8)}"


def word_ledger_entry(entry: LedgerEntry) -> tuple[Literal["step", "job", "work"], str]:
    """The entry's lane in a timeline, and its line there."""
    match entry:
        case WorkPlan():
            sizes = f"in tasks of {entry.task_size} and batches of {entry.batch_size}"
            return "step", "; ".join([f"the job starts: {counted(entry.records, 'record')}, {sizes}", *_faults(entry)])
        case Assignment():
            return "work", f"worker {entry.worker} gets task {entry.task}: records {entry.start}-{entry.end - 1}"
        case Batch():
            verb = "processes" if entry.outcome == "ok" else "FAILS on"
            return "work", f"worker {entry.worker} {verb} {name_records(entry.records)}"
        case TaskReport():
            return "work", f"task {entry.task} is reported {entry.outcome}"
        case WorkerDeath():
            return "work", f"worker {entry.worker} dies"
        case JobEnd():
            return "job", f"the master says that the job {entry.outcome}"
    raise TypeError(f"no words for {type(entry).__name__}")


def _faults(plan: WorkPlan) -> list[str]:
    faults = {
        "batch {} will fail": plan.failing_batch,
        "the worker will be killed in batch {}": plan.fatal_batch,
        "record {} will always fail": plan.bad_record,
    }
    return [words.format(number) for words, number in faults.items() if number is not None]
