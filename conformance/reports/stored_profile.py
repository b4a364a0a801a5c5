"""The profile as a run stores it: without its secrets, and still fit to judge the run again."""

from typing import Any

import yaml
from pydantic import ValidationError

from conformance.model.base import Json
from conformance.profiles.profile import Profile
from conformance.profiles.redaction import Redactor
from conformance.profiles.schema import Fragments, ProfileDocument

# Nothing in these sections is ever secret, and verdicts depend on them to the letter.
_JUDGING_SECTIONS = ("resource", "roles", "pods", "status", "settings", "audit")


def profile_yaml(profile: Profile, redactor: Redactor) -> str:
    """With `extends` resolved. The values of `--set` are in the report."""
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return yaml.dump(_stored(profile, redactor), Dumper=dumper, sort_keys=False, width=120)


def as_stored(profile: Profile, redactor: Redactor) -> Profile:
    """As `verify` will load it."""
    document = ProfileDocument.model_validate(_stored(profile, redactor))
    return Profile(profile.name, document, redactor.variables(profile.overrides))


def _stored(profile: Profile, redactor: Redactor) -> Json:
    original = {key: value for key, value in profile.document.to_json().items() if key != "extends"}
    declared = redacted_document(profile, redactor).to_json()
    stored = {key: value if key in _JUDGING_SECTIONS else redactor.templates(value) for key, value in original.items()}
    stored["contract"] = declared["contract"]
    stored["policies"] = {
        name: policy | {part: redactor.templates(policy[part]) for part in Fragments.model_fields}
        for name, policy in declared["policies"].items()
    }
    defaults = original["variables"]
    stored["variables"] = defaults | redactor.variables({name: value for name, value in defaults.items() if value})
    _restore_expressions(stored["workload"], original["workload"])
    _restore_names(stored, original)
    return stored


def redacted_document(profile: Profile, redactor: Redactor) -> ProfileDocument:
    """Only as far as its declaration goes, in which the sources are the only free text."""
    document, terms = profile.document, profile.document.contract
    sources = {"source": redactor.text(terms.source), "sources": redactor.data(terms.sources)}
    policies = {n: p.model_copy(update={"source": redactor.text(p.source)}) for n, p in document.policies.items()}
    return document.model_copy(update={"contract": terms.model_copy(update=sources), "policies": policies})


def _restore_expressions(stored: Json, original: Json) -> None:
    """Those of `workload` that are JMESPath."""
    if "submitter" in original:
        stored["submitter"]["workId"] = original["submitter"]["workId"]
    for role, pods in original["creates"].items():
        stored["creates"][role]["template"] = pods["template"]


def _restore_names(stored: Json, original: Json) -> None:
    """A key that takes no free text holds a name, such as a Secret's, and the profile would not load without it."""
    try:
        ProfileDocument.model_validate(stored)
    except ValidationError as refusal:
        for error in refusal.errors():
            if error["type"] in ("string_pattern_mismatch", "literal_error", "enum"):
                *path, key = error["loc"]
                _at(stored, path)[key] = _at(original, path)[key]


def _at(value: Any, path: list[int | str]) -> Any:
    return _at(value[path[0]], path[1:]) if path else value
