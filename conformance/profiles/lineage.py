"""Compare a profile with the one that we ship for the same kind of job."""

from collections.abc import Iterator

from conformance.model.base import Json
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.profile import Profile


def departures(profile: Profile) -> list[str]:
    """Where its roles, expressions or contract differ. Such a profile could excuse what ours would not."""
    if not profile.document.has_job_api:
        return []
    ours = [load_profile(name) for name in _candidates(profile)]
    same_kind = [each for each in ours if _kind(each) == _kind(profile)]
    return min((_departures_from(each, profile) for each in same_kind), key=len, default=[])


def _departures_from(shipped: Profile, profile: Profile) -> list[str]:
    """One for each key of the profile, although its expression may also differ as filled in for every role."""
    expressions = [*shipped.reader.expressions(), *profile.reader.expressions()]
    profile_keys = {each.key: each.profile_key for each in expressions}
    by_key: dict[str, str] = {}
    for key, ours, theirs in _differences(_judging(shipped), _judging(profile), ""):
        departure = f"{key}: {_shown(theirs)}, where the shipped profile has {_shown(ours)}"
        by_key.setdefault(profile_keys.get(key, key), departure)
    return list(by_key.values())


def _shown(value: object) -> str:
    return "nothing" if value is None else repr(value)


def _candidates(profile: Profile) -> list[str]:
    if profile.name in shipped_names() and _judging(load_profile(profile.name)) == _judging(profile):
        return [profile.name]
    return shipped_names()


def _kind(profile: Profile) -> tuple[str, str]:
    return profile.document.resource.api_version, profile.document.resource.kind


def _judging(profile: Profile) -> Json:
    """All that decides a verdict. Expressions are compared as filled in, since variables can change them."""
    document, reader, policies = profile.document.to_json(), profile.reader, profile.contract.policies
    contract = {key: value for key, value in document["contract"].items() if key not in ("source", "sources")}
    return {
        "resource": document["resource"],
        "roles": document["roles"],
        "role order": list(document["roles"]),
        "contract": contract,
        "policies": {
            name: p.model_dump(mode="json", by_alias=True, exclude={"source"}) for name, p in policies.items()
        },
        "status": document["status"],
        **{expression.key: expression.text for expression in reader.expressions()},
    }


def _differences(ours: object, theirs: object, key: str) -> Iterator[tuple[str, object, object]]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for name in dict.fromkeys([*ours, *theirs]):
            yield from _differences(ours.get(name), theirs.get(name), f"{key}.{name}".lstrip("."))
    elif ours != theirs:
        yield key, ours, theirs
