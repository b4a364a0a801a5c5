"""What a job says of why it does not run. Whatever a healthy job says too explains nothing."""

import re
from collections.abc import Callable, Iterator

from conformance.expected.trace import JobTrace
from conformance.model.history import Action

_Statements = Callable[[JobTrace, int], Iterator[str]]  # up to a position
_OF_A_QUOTA = re.compile("quota|forbidden", re.IGNORECASE)
# The API server's words for AlreadyExists and Conflict, which a stale cache earns for any job.
_LOST_RACE = re.compile("already exists|the object has been modified")
_NUMBERED_WORD = re.compile(r"[\w.-]*\d[\w.-]*")  # a name, a count, an id or a time


def what_is_denied(job: JobTrace) -> str:
    return next((step.detail for _, step in job.taken(Action.DENY_CHILDREN)), None) or "pods"


def status_names_the_quota(job: JobTrace, at: int) -> bool:
    return any(map(_OF_A_QUOTA.search, _own(job, at, _in_status)))


def names_the_quota(job: JobTrace, at: int) -> bool:
    return status_names_the_quota(job, at) or any(map(_OF_A_QUOTA.search, _own(job, at, _in_events)))


def names_a_problem(job: JobTrace, at: int) -> bool:
    warnings = (text for text in _own(job, at, _in_warnings) if not _LOST_RACE.search(text))
    return any(warnings) or any(_own(job, at, _in_conditions))


def _own(job: JobTrace, at: int, statements: _Statements) -> set[str]:
    def said_by(each: JobTrace) -> set[str]:
        return {_NUMBERED_WORD.sub("#", text.replace(each.submission.name, "0")) for text in statements(each, at)}

    return said_by(job).difference(*map(said_by, job.canaries))


def _in_status(job: JobTrace, at: int) -> Iterator[str]:
    return (text for version in job.versions if version.at <= at for text in _texts(version.raw.get("status")))


def _in_events(job: JobTrace, at: int) -> Iterator[str]:
    return (str(notice.raw.get("message")) for notice in job.notices if notice.at <= at)


def _in_warnings(job: JobTrace, at: int) -> Iterator[str]:
    warnings = (raw for seen_at, raw in job.notices if seen_at <= at and raw.get("type") == "Warning")
    return (f"{raw.get('reason')}: {raw.get('message')}" for raw in warnings)


def _in_conditions(job: JobTrace, at: int) -> Iterator[str]:
    """One that is written early, as Unknown, says nothing yet."""
    conditions = (each for version in job.versions if version.at <= at for each in version.status.conditions)
    return (c.message for c in conditions if c.status != "Unknown" and c.state in (None, "suspended"))


def _texts(value: object) -> Iterator[str]:
    """Not its keys, nor a condition's type: every job of some kinds has a QuotaReserved."""
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key != "type"]
    if isinstance(value, list):
        yield from (text for item in value for text in _texts(item))
    elif isinstance(value, str):
        yield value
