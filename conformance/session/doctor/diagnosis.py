"""What each of a profile's expressions read from a job that succeeded and one that failed."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from conformance.assets import PROFILES
from conformance.model.status import OUTCOMES, PodStatus, State, parse_time
from conformance.model.text import listing
from conformance.profiles.departures import departures
from conformance.profiles.profile import Profile
from conformance.profiles.reading import Expression
from conformance.session.doctor import vocabulary
from conformance.session.doctor.probe import Sighting
from conformance.session.doctor.suggestions import Line, Suggestions, are_the_replicas, policy_advice

Mark = Literal["ok", "NOTHING", "WRONG", "UNREAD", "untried", "unused"]


@dataclass(frozen=True)
class Reading:
    key: str
    mark: Mark
    read: str
    advice: str | None = None

    @property
    def fix(self) -> str | None:
        return self.advice if isinstance(self.advice, Line) else None

    @property
    def is_problem(self) -> bool:
        return self.mark in ("NOTHING", "WRONG", "UNREAD")


class Diagnosis:
    def __init__(self, profile: Profile, sightings: Sequence[Sighting], suspended: Sighting | None = None) -> None:
        self._profile = profile
        self._status = profile.document.status
        self._reader = profile.reader
        self._sightings = sightings
        self._suspended = suspended
        self._versions = [version for each in sightings for version in each.versions]
        self._suggest = Suggestions(sightings)

    def readings(self) -> list[Reading]:
        of_status = (self._conditions, self._states, self._counts, self._times, self._column, self._events)
        parts = (self._pods, self._added_containers, *of_status, self._promised_times, self._queue)
        return [reading for part in parts for reading in part()]

    def _pods(self) -> Iterator[Reading]:
        reader = self._reader
        for key, expression in (("job", reader.pod_job), ("role", reader.pod_role), ("index", reader.pod_index)):
            if expression is None or (self._profile.document.job.own_roles and key != "job"):
                continue
            values = [[expression.read(pod) for pod in each.pods.values()] for each in self._sightings]
            fits = all(are_the_replicas(key, *pair) for pair in zip(values, self._sightings, strict=True))
            yield _reading(f"pods.{key}", values[0], self._suggest.pod_expression(key), is_right=fits)

    def _added_containers(self) -> Iterator[Reading]:
        """One that outlives the program is harmless if the jobs end all the same."""
        if any(self._reader.status(version).outcomes for version in self._versions):
            return
        pods = [pod for each in self._sightings for pod in each.pods.values()]
        ended = [pod["status"] for pod in pods if PodStatus.of(pod).exit_code is not None]
        if names := {
            each["name"] for status in ended for each in status["containerStatuses"] if "running" in each["state"]
        }:
            shown = f"no job ended, and the container {listing(sorted(names))} runs on after the program"
            line = f"addedContainers: {{{', '.join(f'{name}: {{}}' for name in sorted(names))}}}"
            advice = f"if it ends with the program on a real node, say so under `workload`, with  {line}"
            yield Reading("workload.addedContainers", "NOTHING", shown, advice)

    def _conditions(self) -> Iterator[Reading]:
        if self._reader.conditions is None:
            if lines := [line for outcome in OUTCOMES if (line := self._suggest.condition_type(outcome, by_name=True))]:
                shown = f"the jobs have conditions, for `conditionTypes` such as {listing(lines)}"
                yield self._unread("status.conditions", shown, self._suggest.conditions())
            return
        conditions = [each for version in self._versions for each in self._reader.status(version).conditions]
        yield _reading("status.conditions", [each.type for each in conditions], self._suggest.conditions())
        for state in vocabulary.STATES:
            name, key = self._status.condition_types.get(state), f"status.conditionTypes.{state}"
            sightings = self._that_may_be(state)
            advice = Suggestions(sightings).condition_type(state, by_name=not name)
            if name:
                holders = [each for each in sightings if name in self._true_conditions(each)]
                yield self._state(key, state, f"{name}=True", holders, advice)
            elif advice and (state in OUTCOMES or state not in self._status.states):
                yield self._unread(key, "a condition shows it", advice)

    def _states(self) -> Iterator[Reading]:
        for state, test in self._reader.states.items():
            sightings = self._that_may_be(state)
            holders = [each for each in sightings if any(map(test.read, each.versions))]
            yield self._state(test.key, state, "true", holders, Suggestions(sightings).state_test(state))
        shown: tuple[State, ...] = ("running", "suspended", *OUTCOMES)
        for state in shown:
            # A field that repeats a verdict can contradict its condition. One that repeats Running only adds to it.
            is_read = state in self._status.states or (state not in OUTCOMES and self._reader.reads(state))
            if not is_read and (advice := Suggestions(self._that_may_be(state)).state_test(state)):
                yield self._unread(f"status.states.{state}", "a field shows it", advice)

    def _that_may_be(self, state: State) -> Sequence[Sighting]:
        return [self._suspended] if state == "suspended" and self._suspended else self._sightings

    def _state(self, key: str, state: State, text: str, holders: list[Sighting], advice: str | None) -> Reading:
        if not holders and (state == "restarting" or (state == "suspended" and not self._suspended)):
            return Reading(key, "untried", f"no job was {state}")
        if state in OUTCOMES and (others := [each.outcome for each in holders if each.outcome != state]):
            return Reading(key, "WRONG", f"{text} on the job whose pods all {others[0]}", advice)
        if state in OUTCOMES and not advice:
            advice = f"if the job never {state}, {policy_advice(self._profile)}"
        return _reading(key, [text] if holders else [], advice)

    def _unread(self, key: str, shown: str, advice: str | None) -> Reading:
        return Reading(key, "unused" if self._is_as_shipped else "UNREAD", shown, advice)

    @cached_property
    def _is_as_shipped(self) -> bool:
        """A shipped profile leaves out a field that has a usual name and another meaning."""
        return any(each.path.parent == PROFILES for each in self._profile.sources) and not departures(self._profile)

    def _counts(self) -> Iterator[Reading]:
        for name in vocabulary.COUNTS:
            key, advice = f"status.counts.{name}", self._suggest.count(name)
            if self._profile.document.job.own_roles:
                key, advice = f"status.ownRoles.counts.{name}", None
            if name not in self._profile.document.counters:
                yield from [self._unread(key, "a field shows it", advice)] if advice else []
                continue
            statuses = [self._reader.status(version) for version in self._versions]
            if odd := next((each.unreadable for each in statuses if key in (each.unreadable or "")), None):
                yield Reading(key, "WRONG", odd.partition(". ")[0], advice)
                continue
            most = {role: max(status.count(role, name) for status in statuses) for role in self._reader.counts}
            # One role is enough: the first failure may end the job before the others are counted.
            yield _reading(key, [f"{role} {count}" for role, count in most.items() if any(most.values())], advice)

    def _times(self) -> Iterator[Reading]:
        for key, expression in (
            ("startTime", self._reader.start_time),
            ("completionTime", self._reader.completion_time),
        ):
            advice = self._suggest.time(key)
            if expression:
                values = self._values(expression)
                yield _reading(f"status.{key}", values[:1], advice, is_right=all(map(parse_time, values)))
            elif advice:
                yield self._unread(f"status.{key}", "a field shows it", advice)

    def _promised_times(self) -> Iterator[Reading]:
        """The line does not follow what the jobs did, since a missing time may be the operator's defect."""
        promised, time = self._profile.contract.terms.completion_time_on, self._reader.completion_time
        timed = [each.outcome for each in self._sightings if time and any(map(time.read, each.versions))]
        if more := [outcome for outcome in timed if outcome not in promised]:
            shown = f"the job that {more[0]} has a completion time, and nothing asks for one"
            yield self._unread("contract.completionTimeOn", shown, Line("completionTimeOn: [succeeded, failed]"))

    def _column(self) -> Iterator[Reading]:
        if self._status.column:
            printed = [self._reader.printed_state(each.columns[-1]) for each in self._sightings]
            right = [state and state[1] for state in printed] == [each.outcome for each in self._sightings]
            shown = f"`kubectl get` shows {json.dumps([each.columns[-1] for each in self._sightings])}"
            yield _reading("status.column", [state[0] for state in printed if state], shown, is_right=right)
        elif advice := self._suggest.column():
            yield self._unread("status.column", "`kubectl get` prints the state", advice)

    def _events(self) -> Iterator[Reading]:
        for each in self._sightings:
            key = f"status.events.{each.outcome}"
            if each.outcome in self._status.events:
                matched = [r for r in each.reasons if self._reader.event_outcome({"reason": r}) == each.outcome]
                yield _reading(key, matched, f"the job's Event reasons: {', '.join(each.reasons) or 'none'}")
            elif advice := self._suggest.event(each.outcome):
                yield self._unread(key, "an Event announces it", advice)

    def _queue(self) -> Iterator[Reading]:
        for test in self._reader.queue.values():
            held = any(map(test.read, self._versions))
            yield Reading(test.key, "ok", "true") if held else Reading(test.key, "untried", "it was never true")

    def _true_conditions(self, sighting: Sighting) -> set[str]:
        statuses = map(self._reader.status, sighting.versions)
        return {condition.type for status in statuses for condition in status.conditions if condition.holds}

    def _values(self, expression: Expression) -> list[object]:
        return [value for value in map(expression.read, self._versions) if value is not None]


def _reading(key: str, values: Iterable[object], advice: str | None, *, is_right: bool = True) -> Reading:
    shown = listing(dict.fromkeys(str(value)[:60] for value in values if value not in (None, "")), most=8)
    if shown and is_right:
        return Reading(key, "ok", shown)
    return Reading(key, "WRONG" if shown else "NOTHING", shown, advice)
