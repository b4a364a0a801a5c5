"""Guess a profile's `status` from a CRD's schema, and from the status of a job where there is one.

Only the schema can show that a job has no count or time. Where it does not, the usual field is guessed, so that
`doctor` looks for it: what a profile leaves out is never checked.
"""

import re
from collections.abc import Mapping, Sequence

from conformance.authoring.job_api import JobApi
from conformance.model.base import Json
from conformance.model.status import OUTCOMES, Counter, State
from conformance.session.doctor import vocabulary
from conformance.session.doctor.paths import (
    Each,
    Named,
    Place,
    Step,
    at,
    is_of_each_role,
    is_single,
    jmespath_to,
    status_values,
    walk,
)

_CONDITIONS = ("status", "conditions")
_ONE_CONDITION = re.compile(r"""\.status\.conditions\[\?\(@\.type ?== ?["']Succeeded["']\)\]\.status""")
_CONDITION_TYPE = (*_CONDITIONS, Each.ITEM, "type")


def guess_status(api: JobApi, roles: Sequence[str]) -> Json:
    fields = {place: schema for place, schema in api.fields.items() if place[:1] == ("status",) and place[1:]}
    fields |= {_for_each_role(place, fields, roles): schema for place, schema in fields.items()}
    seen = status_values([api.sample], roles)
    numbers = [place for place, schema in fields.items() if schema.get("type") == "integer"]
    numbers += [place for place, value in seen if type(value) is int]
    texts = [place for place, schema in fields.items() if schema.get("type") == "string"]
    texts += [place for place, value in seen if isinstance(value, str)]

    # Most CRDs list no values, but their descriptions mention some.
    words = [value for _, value in seen if isinstance(value, str)]
    for schema in fields.values():
        words += schema.get("enum") or re.findall(
            r"\b[A-Z][a-z]+\b(?!\s+(?:is|tracks)\b)", str(schema.get("description"))
        )
    state_field = vocabulary.place_of(vocabulary.STATE_FIELDS, [place for place in texts if is_single(place)])
    typed = _CONDITION_TYPE in fields or at(api.sample, (*_CONDITIONS, 0, "type")) is not None
    types = [each.get("type") for each in at(api.sample, _CONDITIONS) or [] if isinstance(each, dict)]
    types += fields.get(_CONDITION_TYPE, {}).get("enum") or []
    success, failure = (vocabulary.word_for(vocabulary.STATES[outcome], types) for outcome in ("succeeded", "failed"))
    # Beside the phase Succeeded, a condition such as Completed may mean only that the job has ended.
    is_neutral = success != "Succeeded" and state_field and at(api.sample, state_field) == "Succeeded"
    has_verdict_type = failure or (success and not is_neutral)
    status: Json = {"conditions": jmespath_to(_CONDITIONS)} if typed or not state_field else {}
    if has_verdict_type or not state_field:
        status["conditionTypes"] = ({} if types else {"running": "Running"}) | _state_words(types, words)
    if state_field:
        values = [*(fields.get(state_field, {}).get("enum") or []), at(api.sample, state_field)]
        named = {"running": "Running", **_state_words(values, words)}
        wanted_states = OUTCOMES if has_verdict_type else list(named)
        status["states"] = {state: f"{jmespath_to(state_field)} == '{named[state]}'" for state in wanted_states}
    if of_one_condition := _verdicts_of_one_condition(api):
        status = of_one_condition
    elif column := _column(api, state_field, status):
        status["column"] = column

    status["counts"] = _counts(api, numbers, roles)
    for key, wanted in vocabulary.TIMES.items():
        found = vocabulary.place_of(wanted, [place for place in texts if is_single(place)])
        if found or api.leaves_open(("status", key)):
            status[key] = jmespath_to(found or ("status", key))
    return status


def guess_steps(api: JobApi, names: set[str]) -> Json | None:
    """`status.ownRoles`, from the entries of the sample's status that name a step and have a state."""
    for place, value in walk(api.sample.get("status"), ("status",)):
        entries = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
        entries = [each for each in entries if isinstance(each, dict)]
        state = vocabulary.word_for(vocabulary.STATE_FIELDS, [key for each in entries for key in each])
        keys = [key for each in entries for key, text in each.items() if isinstance(text, str) and text in names]
        if state and keys and all(isinstance(step, str) for step in place):
            key = max(keys, key=keys.count)
            own = next(each for each in entries if each.get(key) in list(names))
            # Other entries stand for groups of steps.
            only = f"[?type == '{own['type']}']" if str(own.get("type")).isalnum() and "type" in own else "[]"
            tests = {"active": "Running", "succeeded": "Succeeded", "failed": "Failed"}
            return {
                "entries": f"{jmespath_to(place)}{'.* | ' if isinstance(value, dict) else ''}{only}",
                "role": jmespath_to([key]),
                "counts": {count: f"{jmespath_to([state])} == '{word}'" for count, word in tests.items()},
            }
    return None


def _counts(api: JobApi, numbers: list[Place], roles: Sequence[str]) -> dict[Counter, str]:
    # A total for the whole job would be taken for each role's count.
    usable = [place for place in numbers if is_of_each_role(place) or (is_single(place) and len(roles) == 1)]
    found = {name: vocabulary.place_of(wanted, usable) for name, wanted in vocabulary.COUNTS.items()}
    usual: Place = ("status",) if len(roles) == 1 else ("status", "replicaStatuses", Each.KEY)
    holder = next((place[:-1] for place in found.values() if place), usual)
    return {
        name: jmespath_to(place or (*holder, name))
        for name, place in found.items()
        if place or api.leaves_open((*holder, name))
    }


def _for_each_role(place: Place, fields: Mapping[Place, Json], roles: Sequence[str]) -> Place:
    """A field that is named as a role stands for that of any role, and so does the item of a list that names one."""

    def general(depth: int) -> Step:
        if place[depth] is Each.ITEM and "conditions" not in place:
            names = (name for name in vocabulary.ROLE_FIELDS if (*place[: depth + 1], name) in fields)
            return next(map(Named, names), Each.ITEM)
        return Each.KEY if place[depth] in roles else place[depth]

    return tuple(map(general, range(len(place))))


def _column(api: JobApi, state_field: Place | None, status: Json) -> Json | None:
    if state_field:
        path, words = f".{jmespath_to(state_field)}", {o: status["states"][o].split("'")[-2] for o in OUTCOMES}
    else:
        path, words = ".status.conditions[-1:].type", status["conditionTypes"]
    for column in api.version.get("additionalPrinterColumns") or []:
        if at(column, ["jsonPath"]) == path:
            return {"name": column.get("name"), **{outcome: [words[outcome]] for outcome in OUTCOMES}}
    return None


def _verdicts_of_one_condition(api: JobApi) -> Json | None:
    """Where `kubectl get` prints the status of a condition Succeeded, which is False for a failure."""
    for column in api.version.get("additionalPrinterColumns") or []:
        if _ONE_CONDITION.fullmatch(str(at(column, ["jsonPath"]))):
            words = dict(zip(OUTCOMES, ("True", "False"), strict=True))
            test = "status.conditions[?type == 'Succeeded' && status == '{}']"
            return {
                "conditions": jmespath_to(_CONDITIONS),
                "states": {outcome: test.format(word) for outcome, word in words.items()},
                "column": {"name": column.get("name"), **{outcome: [word] for outcome, word in words.items()}},
            }
    return None


def _state_words(certain: Sequence[object], mentioned: Sequence[object]) -> dict[State, str]:
    named: dict[State, str] = {}
    for state, wanted in vocabulary.STATES.items():
        if word := vocabulary.word_for(wanted, certain):
            named[state] = word
        elif state in OUTCOMES:
            named[state] = vocabulary.word_for(wanted, mentioned) or wanted[0]
    return named
