"""A history's work ledger, sorted by attempt. Positions (`at`, `*_at`) index the history's entries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from conformance.model.contract import Contract
from conformance.model.history import Entry
from conformance.model.ledger import Assignment, Batch, JobEnd, LedgerEntry, TaskReport, WorkerDeath, WorkPlan
from conformance.model.ledger_text import name_records
from conformance.model.status import Outcome


@dataclass(frozen=True)
class Share:
    """The records of one batch that belong to one task."""

    at: int
    records: frozenset[int]
    ok: bool


@dataclass
class Attempt:
    """One task in the hands of one worker."""

    at: int
    assignment: Assignment
    shares: list[Share] = field(default_factory=list)
    reports: list[tuple[int, TaskReport]] = field(default_factory=list)
    orphaned: bool = False  # its worker died before any report

    def __str__(self) -> str:
        return f"task {self.assignment.task} ({name_records(self.records)})"

    @property
    def records(self) -> range:
        return range(self.assignment.start, self.assignment.end)

    def failed_before(self, at: int) -> set[int]:
        """The records that had failed in this attempt, and that no retry within it had made good."""
        earlier = [share for share in self.shares if share.at < at]
        failed = {record for share in earlier if not share.ok for record in share.records}
        return failed - {record for share in earlier if share.ok for record in share.records}


class Ledger:
    """What follows the master's verdict is left out: the verdict had to be true when it was given."""

    def __init__(self, plan: WorkPlan, contract: Contract) -> None:
        self.plan = plan
        self.contract = contract
        self.attempts: list[Attempt] = []
        self.processed: set[int] = set()  # successfully, at least once
        self.failed_at: int | None = None  # the first batch that failed
        self.dead: set[int] = set()
        self.outcome: Outcome | None = None
        self.ended_at: int | None = None
        self.doubt: str | None = None  # the first thing that the driver did and that nobody asked of it
        self._first_workers_batches = 0

    @property
    def succeeded_at(self) -> int | None:
        return self.ended_at if self.outcome == "succeeded" else None

    @property
    def is_evidence(self) -> bool:
        return self.outcome is not None and self.doubt is None

    def lost(self, records: range | set[int]) -> set[int]:
        return set(records) - self.processed

    def abandoned(self, attempt: Attempt) -> set[int]:
        """The attempt's records that were never processed, and never handed out again."""
        again = {record for later in self.attempts if later.at > attempt.at for record in later.records}
        return self.lost(attempt.records) - again

    def gaps(self) -> Iterator[str]:
        """Reasons why this ledger is no pass, though it breaks no rule."""
        plan = self.plan
        if self.doubt:
            yield self.doubt
        if self.outcome is None:
            yield "The ledger ends before the master's verdict."
        if self.failed_at is None and (plan.failing_batch is not None or plan.bad_record is not None):
            yield "No batch failed although the plan asked for it, so the case tested nothing."
        if not self.dead and plan.fatal_batch is not None:
            yield "No worker died although the plan asked for it, so the case tested nothing."
        if self.outcome == "failed" and self.failed_at is None and not self.dead:
            yield "The job failed, with a cause that the case did not plan, so the case tested nothing."

    def add(self, at: int, entry: LedgerEntry) -> None:
        if self.outcome is None and self.doubt is None and (unplanned := self._add(at, entry)):
            self.doubt = f"The driver's ledger cannot be trusted: {unplanned}."

    def _add(self, at: int, entry: LedgerEntry) -> str | None:
        match entry:
            case Assignment():
                if not 0 <= entry.start < entry.end <= self.plan.records:
                    return f"task {entry.task} runs from {entry.start} to {entry.end}, which is not within the data"
                self.attempts.append(Attempt(at, entry, orphaned=entry.worker in self.dead))
            case Batch():
                return self._add_batch(at, entry)
            case TaskReport():
                attempt = next((a for a in reversed(self.attempts) if a.assignment.task == entry.task), None)
                if attempt is None:
                    return f"task {entry.task} is reported, and was never handed out"
                attempt.reports.append((at, entry))
            case WorkerDeath():
                return self._add_death(entry.worker)
            case JobEnd():
                self.outcome, self.ended_at = entry.outcome, at
        return None

    def _add_batch(self, at: int, batch: Batch) -> str | None:
        self._first_workers_batches += batch.worker == 0
        its_turn = batch.worker == 0 and self._first_workers_batches == self.plan.failing_batch
        ok = batch.outcome == "ok"
        if ok == (its_turn or self.plan.bad_record in batch.records):
            return f"the batch of {name_records(batch.records)} ended {batch.outcome!r}, against the plan"
        unplaced = set(batch.records)
        # A worker may read ahead, and so hold several tasks. A record counts for the newest that has it.
        for attempt in reversed(self.attempts):
            if attempt.assignment.worker == batch.worker and (share := unplaced.intersection(attempt.records)):
                attempt.shares.append(Share(at, frozenset(share), ok))
                unplaced -= share
        if unplaced:
            return f"worker {batch.worker} ran {name_records(unplaced)}, which no task of its own holds"
        if ok:
            self.processed.update(batch.records)
        elif self.failed_at is None:
            self.failed_at = at
        return None

    def _add_death(self, worker: int) -> str | None:
        if worker != 0 or self._first_workers_batches + 1 != self.plan.fatal_batch:
            return f"worker {worker} died where the plan did not ask for it"
        self.dead.add(worker)
        for attempt in self.attempts:
            attempt.orphaned |= attempt.assignment.worker == worker and not attempt.reports
        return None


def read_ledgers(entries: Sequence[Entry], contract: Contract) -> list[Ledger]:
    """One for each plan."""
    ledgers: list[Ledger] = []
    for at, entry in enumerate(entries):
        if isinstance(entry, WorkPlan):
            ledgers.append(Ledger(entry, contract))
        elif isinstance(entry, LedgerEntry) and ledgers:
            ledgers[-1].add(at, entry)
    return ledgers
