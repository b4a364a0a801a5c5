"""When a rule has been exercised: the history holds a situation in which it could have been broken."""

from collections.abc import Callable

from conformance.expected import duties
from conformance.expected.trace import JobTrace
from conformance.expected.units import Result
from conformance.model.history import Action, Goal
from conformance.model.status import Outcome, Readable

Situation = Callable[[JobTrace], object]


def has_pods(job: JobTrace) -> bool:
    return bool(job.pods)


def has_verdict(job: JobTrace) -> bool:
    return job.verdict is not None


def has_settled(job: JobTrace) -> bool:
    return job.settled() is not None


def has_conditions(job: JobTrace) -> bool:
    return any(version.status.conditions for version in job.versions)


def has_counts(job: JobTrace) -> bool:
    return any(any(vars(each).values()) for version in job.versions for each in version.status.counts.values())


def said(outcome: Outcome) -> Situation:
    return lambda job: job.outcome == outcome


def reads(what: Readable) -> Situation:
    return lambda job: job.reader.reads(what)


def owed(*goals: Goal) -> Situation:
    return lambda job: any(duties.was_owed(job, goal) for goal in goals)


def had(*results: Result) -> Situation:
    return lambda job: any(ending.result in results for ending in job.endings)


def took(*actions: Action) -> Situation:
    return lambda job: job.taken(*actions)


def all_of(*situations: Situation) -> Situation:
    return lambda job: all(each(job) for each in situations)
