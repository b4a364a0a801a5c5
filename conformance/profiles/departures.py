"""Compare a profile with the one that we ship for the same kind of job."""

from collections.abc import Iterator, Sequence
from functools import cache

from conformance.model.base import Json
from conformance.model.case import CaseInfo
from conformance.model.features import ORDERS
from conformance.model.text import listing
from conformance.model.verdict import Level
from conformance.profiles.applicability import why_not_applicable
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.profile import Profile


def departures(profile: Profile, cases: Sequence[CaseInfo] = ()) -> list[str]:
    """Where it could excuse what ours would not: in how it judges, in its jobs, or in which core `cases` apply."""
    shipped = closest_shipped(profile)
    if shipped is None:
        return []
    lost: dict[str, list[str]] = {}
    for case in (each for each in cases if each.level is Level.CORE and profile.document != shipped.document):
        if (reason := why_not_applicable(case, profile)) and not why_not_applicable(case, shipped):
            lost.setdefault(reason.rstrip("."), []).append(case.id)
    exemptions = [f"the core cases that apply: not {listing(ids, most=3)} ({reason})" for reason, ids in lost.items()]
    return [*_departures_from(shipped, profile), *exemptions]


def closest_shipped(profile: Profile) -> Profile | None:
    """Of those for the same kind of job."""
    ours = map(_shipped, _candidates(profile)) if profile.document.has_job_api else ()
    same_kind = (each for each in ours if _kind(each) == _kind(profile))
    return min(same_kind, key=lambda each: len(_departures_from(each, profile)), default=None)


@cache
def _shipped(name: str) -> Profile:
    return load_profile(name)


def _departures_from(shipped: Profile, profile: Profile) -> list[str]:
    """One for each key of the profile, although its expression may also differ as filled in for every role."""
    expressions = [*shipped.reader.expressions(), *profile.reader.expressions()]
    profile_keys = {each.key: each.profile_key for each in expressions}
    by_key: dict[str, str] = {}
    for key, ours, theirs in _differences(_judging(shipped, profile), _judging(profile, shipped), ""):
        departure = f"{key}: {_shown(theirs)}, where the shipped profile has {_shown(ours)}"
        by_key.setdefault(profile_keys.get(key, key), departure)
    return list(by_key.values())


def _shown(value: object) -> str:
    return "nothing" if value is None else repr(value)


def _candidates(profile: Profile) -> list[str]:
    if profile.name in shipped_names() and not _departures_from(_shipped(profile.name), profile):
        return [profile.name]
    return shipped_names()


def _kind(profile: Profile) -> tuple[str, str]:
    return profile.document.resource.api_version, profile.document.resource.kind


def _judging(profile: Profile, other: Profile) -> Json:
    """All that decides a verdict. Expressions are compared as filled in, since variables can change them.

    A profile may claim more or fewer features or children, and give jobs and pods what its own cluster needs.
    """
    document, reader = profile.document.to_json(), profile.reader
    manifest = {key: value for key, value in document["job"]["manifest"].items() if key != "metadata"}
    claims = {name: claim for name, claim in document["features"].items() if name in other.document.features}
    contract = {key: value for key, value in document["contract"].items() if key not in ("source", "sources")}
    return {
        "resource": document["resource"],
        "roles": document["roles"],
        "role order": list(document["roles"]),
        "contract": contract,
        "job": {**document["job"], "manifest": manifest, "pod": None},
        "workload": document["workload"],
        "features": {name: {**claim, "source": None, "children": None} for name, claim in claims.items()},
        "policies": {name: {**policy, "source": None, "audit": None} for name, policy in document["policies"].items()},
        "status": document["status"] | {"kueue": None} | ({} if claims.keys() & set(ORDERS) else {"ownRoles": None}),
        **{expression.key: expression.text for expression in reader.expressions()},
    }


def _differences(ours: object, theirs: object, key: str) -> Iterator[tuple[str, object, object]]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for name in dict.fromkeys([*ours, *theirs]):
            yield from _differences(ours.get(name), theirs.get(name), f"{key}.{name}".lstrip("."))
    elif ours != theirs:
        yield key, ours, theirs
