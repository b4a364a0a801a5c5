"""A work ledger as lanes of states: each worker's batches, each task, and the master's verdict."""

from conformance.model.history import History
from conformance.model.ledger import Assignment, Batch, JobEnd, TaskReport, WorkerDeath
from conformance.model.ledger_text import name_records
from conformance.reports.picture.lanes import Lane, at_most


def work_lanes(history: History) -> dict[str, list[Lane]]:
    workers: dict[int, Lane] = {}
    tasks: dict[int, Lane] = {}
    master = Lane("job")

    def worker(number: int) -> Lane:
        return workers.setdefault(number, Lane(f"worker {number}"))

    def task(number: int) -> Lane:
        return tasks.setdefault(number, Lane(f"task {number}"))

    for at, entry in enumerate(history.entries):
        match entry:
            case Assignment():
                task(entry.task).note(at, "running", f"{entry.start}-{entry.end - 1} with worker {entry.worker}")
            case Batch():
                records = name_records(entry.records).partition(" ")[2]
                worker(entry.worker).note(at, "quiet" if entry.outcome == "ok" else "failed", records)
            case TaskReport():
                task(entry.task).note(at, "succeeded" if entry.outcome == "done" else "failed", entry.outcome)
            case WorkerDeath():
                worker(entry.worker).note(at, "off", "dead")
            case JobEnd():
                master.note(at, entry.outcome, entry.outcome)
    return {
        "workers": at_most(list(workers.values())),
        "tasks": at_most(list(tasks.values())),
        "master": [master] if master.changes else [],
    }
