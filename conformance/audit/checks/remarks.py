"""What a check can say about a job."""

from collections.abc import Iterator
from typing import NamedTuple

from conformance.audit.snapshot import Snapshot


class Broken(NamedTuple):
    rule: str
    message: str


class Undecided(NamedTuple):
    rule: str
    reason: str


Remarks = Iterator[Broken | Undecided]


def for_want_of_pods(job: Snapshot, *rules: str) -> Remarks:
    if not job.pods:
        reason = "The job's pods are not there."
    elif not job.spec.indexed:
        reason = "The job's pods do not stand for one replica each."
    else:
        reason = "Some of the job's pods are gone, were evicted, or may have been retried."
    return (Undecided(rule, reason) for rule in rules)
