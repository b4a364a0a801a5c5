"""What a history shows of an operator's state machine."""

from conformance.model.history import JOB_LABEL, History, Observation, Step, Submission
from conformance.model.status import JobStatus, Reader

Transition = tuple[object, str, object]  # a status, the last step, and the next status


def transitions_in(history: History, reader: Reader) -> set[Transition]:
    jobs = {str(entry.job) for entry in history.entries if isinstance(entry, Submission) and not entry.canary}
    found: set[Transition] = set()
    before, cause = _outline(JobStatus()), "submit"
    for entry in history.entries:
        if isinstance(entry, Step) and str(entry.job) in jobs:
            cause = f"{entry.action} {bool(entry.code)}"
        elif isinstance(entry, Observation) and entry.resource == "job":
            is_ours = entry.object["metadata"].get("labels", {}).get(JOB_LABEL) in jobs
            if is_ours and (after := _outline(reader.status(entry.object))) != before:
                found.add((before, cause, after))
                before = after
    return found


def _outline(status: JobStatus) -> object:
    """Without the sizes, the roles and the times, which would make every status new."""
    counters = frozenset(name for counts in status.counts.values() for name, count in vars(counts).items() if count)
    return status.states, status.phase, frozenset((c.type, c.status, c.reason) for c in status.conditions), counters
