"""Find the line of a profile that made a job which the API server refused."""

import re
from collections.abc import Iterator

from conformance.model.shape import JobShape
from conformance.profiles.profile import Profile
from conformance.profiles.rendering import layers_of
from conformance.profiles.validation import mistake
from conformance.profiles.yaml_source import Location


def explain_refusal(profile: Profile, shape: JobShape, reason: str) -> str:
    location, remedy = _suspect(profile, shape, reason)
    problem = f"a job that the profile calls valid was refused: {reason.rstrip('.')}. {remedy}"
    return str(mistake(profile.sources, location, problem))


def _suspect(profile: Profile, shape: JobShape, reason: str) -> tuple[Location, str]:
    """The server names a field of the job, so the profile's key that shares the most of its path is the likeliest."""
    words = set(re.findall(r"\w+", reason))
    ends_of_paths = set(re.findall(r"\w+(?![\w.\[])", reason))
    layers = layers_of(profile.document, shape.options)
    keys = [
        key
        for location, fragments in reversed(layers)  # a later layer overrides an earlier one
        for part in ("pod", "role", "manifest")
        for key in _leaves(getattr(fragments, part), [*location, part])
        if key[-1] in ends_of_paths
    ]
    likeliest = max(keys, key=lambda key: len(words.intersection(key)), default=None)
    if likeliest is None or likeliest[-1] == "replicas":
        for role in (role for role, replicas in shape.roles.items() if not replicas):
            return ["roles", role], "If no job may list this role with 0 replicas, give it `mayBeEmpty: false`."
    remedy = "Correct the profile, or declare the limit under `roles` or with `notWith`."
    return likeliest or layers[-1][0], remedy


def _leaves(value: object, location: Location) -> Iterator[Location]:
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, item in inner:
        yield from _leaves(item, [*location, step])
    if not isinstance(value, dict):
        yield location
