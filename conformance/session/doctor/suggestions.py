"""Find, in what real jobs showed, the expression that a profile was after."""

from collections import Counter as Tally
from collections.abc import Sequence

import jmespath
import yaml

from conformance.model.status import OUTCOMES, Counter, State, parse_time
from conformance.model.text import listing
from conformance.profiles.profile import Profile
from conformance.profiles.templates import is_template
from conformance.session.doctor import vocabulary
from conformance.session.doctor.paths import at, is_of_each_role, is_single, jmespath_to, status_values, walk
from conformance.session.doctor.probe import Sighting


def are_the_replicas(key: str, values: Sequence[object], sighting: Sighting) -> bool:
    """Whether these values, one from each pod, are the jobs, roles or indexes that the job's replicas have."""
    submission = sighting.submission
    replicas = submission.shape.replicas()
    due = [{"job": submission.name, "role": each.role, "index": each.number}[key] for each in replicas]
    read, wanted = (Tally(str(value).lower() for value in side) for side in (values, due))
    return read.keys() == wanted.keys() and read >= wanted  # a pod may have been replaced


def policy_advice(profile: Profile) -> str:
    """For a job that did not end as the contract says."""
    job = profile.document.job
    fixed = [
        f"job.{jmespath_to(place)}"
        for place, value in walk({"manifest": job.manifest, "role": job.role})
        if not (isinstance(value, dict | list) or is_template(value) or value in (0, "Never"))
    ]
    suspects = f", or move the field that chooses this to `policies`: every job has {listing(fixed, most=12)}"
    return "correct `contract` or `roles`" + (suspects if fixed else "")


class Line(str):
    """Advice that can be pasted into the profile."""


class Suggestions:
    """Each method gives a line for the profile, or else what might help to find one, or None."""

    def __init__(self, sightings: Sequence[Sighting]) -> None:
        self._sightings = sightings
        self._roles = list(sightings[0].submission.shape.roles)
        self._values = {each.outcome: status_values(each.versions, self._roles) for each in sightings}
        self._all_values = [pair for values in self._values.values() for pair in values]

    def pod_expression(self, key: str) -> str:
        pod = next(iter(self._sightings[0].pods.values()))
        metadata = pod["metadata"]
        places = [("metadata", part, name) for part in ("labels", "annotations") for name in metadata.get(part, {})]
        names = [each["name"] for each in pod["spec"]["containers"][0].get("env") or []]
        variables = [f"spec.containers[0].env[?name == '{name}'] | [0].value" for name in names if name.isidentifier()]
        for text in [*map(jmespath_to, places), "metadata.ownerReferences[0].name", *variables]:
            if all(
                are_the_replicas(key, [jmespath.search(text, p) for p in s.pods.values()], s) for s in self._sightings
            ):
                return _line(key, text)
        return f"no label holds it; pod {metadata['name']} has {metadata.get('labels')}"

    def conditions(self) -> str | None:
        typed = (place[:-2] for place, _ in self._all_values if place[-1] == "type" and isinstance(place[-2], int))
        return _line("conditions", jmespath_to(place)) if (place := next(typed, None)) else self._fields()

    def condition_type(self, state: State, *, by_name: bool = False) -> str | None:
        """Unless `by_name`, any condition that only one of the jobs has will do for that job's verdict."""
        held = {
            each.outcome: {
                value["type"]: None
                for version in each.versions
                for _, value in walk(version.get("status"))
                if at(value, ["status"]) == "True" and isinstance(value.get("type"), str)
            }
            for each in self._sightings
        }
        every = [name for names in held.values() for name in names]
        if state not in OUTCOMES:
            word = vocabulary.word_for(vocabulary.STATES[state], every)
        else:
            own = [name for outcome in held if outcome == state for name in held[outcome] if every.count(name) == 1]
            other = own[-1] if own and len(held) > 1 and not by_name else None
            word = vocabulary.word_for(vocabulary.STATES[state], own) or other
        return _line(state, word) if word else None

    def state_test(self, state: State) -> str | None:
        for place, value in sorted(self._all_values, key=lambda each: len(each[0])):  # a step's state lies deeper
            if is_single(place) and (word := vocabulary.word_for(vocabulary.STATES[state], [value])):
                return _line(state, f"{jmespath_to(place)} == '{word}'")
        return None

    def column(self) -> str | None:
        """One that tells the jobs' outcomes in words that are known to mean them."""
        last = {each.outcome: each.columns[-1] for each in self._sightings}
        for name in next(iter(last.values())):
            words = {o: vocabulary.word_for(vocabulary.STATES[o], [cells.get(name)]) for o, cells in last.items()}
            if len(words) == len(OUTCOMES) and all(words.values()):
                column = {"name": name, **{str(outcome): [word] for outcome, word in words.items()}}
                return _line("column", column)
        return None

    def event(self, outcome: State) -> str | None:
        """A reason that is about the job, and not about a pod, as PodFailed is."""
        kind = self._sightings[0].versions[0]["kind"]
        wanted = [subject + word for word in vocabulary.STATES[outcome] for subject in ("", "Job", kind)]
        own = {reason for each in self._sightings if each.outcome == outcome for reason in each.reasons}
        others = {reason for each in self._sightings if each.outcome != outcome for reason in each.reasons}
        return _line(outcome, [word]) if (word := vocabulary.word_for(wanted, own - others)) else None

    def count(self, name: Counter) -> str | None:
        numbers = [place for place, value in self._all_values if type(value) is int and value]
        by_role = [place for place in numbers if len(self._roles) == 1 or is_of_each_role(place)]
        place = vocabulary.place_of(vocabulary.COUNTS[name], by_role)
        return _line(name, jmespath_to(place)) if place else None

    def time(self, key: str) -> str | None:
        times = [place for place, value in self._all_values if is_single(place) and parse_time(value)]
        place = vocabulary.place_of(vocabulary.TIMES[key], times)
        return _line(key, jmespath_to(place)) if place else None

    def _fields(self) -> str:
        names = dict.fromkeys(str(place[1]) for place, _ in self._all_values if place[1:])
        return f"the status has no conditions, but: {', '.join(names) or 'nothing'}; test a field under `states`"


def _line(key: str, value: object) -> Line:
    if not isinstance(value, str):
        return Line(
            f"{key}: {yaml.safe_dump(value, default_flow_style=True, sort_keys=False, width=1_000_000).strip()}"
        )
    return Line(yaml.safe_dump({key: value}, width=1_000_000).strip())
