"""Guess a profile's `status` from a CRD's schema, and from the status of a job where there is one."""

import re
from collections.abc import Sequence

from conformance.authoring.job_api import JobApi
from conformance.model.base import Json
from conformance.model.status import OUTCOMES, State
from conformance.session.checkup import vocabulary
from conformance.session.checkup.paths import Each, at, is_single, jmespath_to, status_values

_CONDITIONS = ("status", "conditions")
_CONDITION_TYPE = (*_CONDITIONS, Each.ITEM, "type")


def guess_status(api: JobApi, roles: Sequence[str]) -> Json:
    fields = {place: schema for place, schema in api.fields.items() if place[:1] == ("status",) and place[1:]}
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
    status: Json = {}
    if typed or not state_field:
        types = [each.get("type") for each in at(api.sample, _CONDITIONS) or [] if isinstance(each, dict)]
        types += fields.get(_CONDITION_TYPE, {}).get("enum") or []
        status = {"conditions": jmespath_to(_CONDITIONS), "conditionTypes": _state_words(types, words)}
    else:
        named = _state_words(fields.get(state_field, {}).get("enum") or [], words)
        status = {"states": {state: f"{jmespath_to(state_field)} == '{word}'" for state, word in named.items()}}

    counts = {name: vocabulary.place_of(wanted, numbers) for name, wanted in vocabulary.COUNTS.items()}
    # A total for the whole job would be taken for each role's count.
    status["counts"] = {n: jmespath_to(p) for n, p in counts.items() if p and (not is_single(p) or len(roles) == 1)}
    for key, wanted in vocabulary.TIMES.items():
        if place := vocabulary.place_of(wanted, [place for place in texts if is_single(place)]):
            status[key] = jmespath_to(place)
    return status


def _state_words(certain: Sequence[object], mentioned: Sequence[object]) -> dict[State, str]:
    named: dict[State, str] = {}
    for state, wanted in vocabulary.STATES.items():
        if word := vocabulary.word_for(wanted, certain):
            named[state] = word
        elif state in OUTCOMES:
            named[state] = vocabulary.word_for(wanted, mentioned) or wanted[0]
    return named
