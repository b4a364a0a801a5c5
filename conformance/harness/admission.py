"""The job that the API server stores is not quite the one that was sent: admission fills in and overrides fields."""

from collections.abc import Iterator
from typing import Any

from conformance.model.base import Json


def patch_between(before: Json, after: Json, stored: Json) -> Json:
    """A merge patch that makes the same change to the stored job, and leaves alone whatever was filled in."""
    return _difference(stored, _changed(before, after, stored))


def overridden_numbers(plain: Any, sent: Any, stored: Any, path: str = "") -> Iterator[str]:
    """Those that `sent` adds to `plain` and that were stored as another number, such as a 0 that stands for unset."""
    if type(sent) is type(stored) is int and sent not in (plain, stored):
        yield f"{path.lstrip('.')} was sent as {sent} and stored as {stored}"
    plain, stored = _parts(plain), _parts(stored)
    for key, value in _parts(sent).items():
        yield from overridden_numbers(plain.get(key), value, stored.get(key), f"{path}.{key}")


def dropped_fields(plain: Any, sent: Any, stored: Any, path: str = "") -> Iterator[str]:
    """Those that `sent` adds to `plain` and that were not stored. An API leaves out a value that means unset."""
    if sent != plain and stored is None and any(_leaves(sent).values()):
        yield path.lstrip(".")
        return
    plain, stored = _parts(plain), _parts(stored)
    for key, value in _parts(sent).items():
        yield from dropped_fields(plain.get(key), value, stored.get(key), f"{path}.{key}")


def lists_an_empty_role(empty: Any, with_one_replica: Any) -> bool:
    ones = _leaves(with_one_replica)
    return any((str(value), str(ones.get(path))) == ("0", "1") for path, value in _leaves(empty).items())


def _leaves(value: object) -> dict[tuple[Any, ...], object]:
    if not isinstance(value, dict | list):
        return {(): value}
    return {(key, *path): leaf for key, part in _parts(value).items() for path, leaf in _leaves(part).items()}


def _parts(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else dict(enumerate(value)) if isinstance(value, list) else {}


def _changed(before: Any, after: Any, stored: Any) -> Any:
    if before == after:
        return stored
    if all(isinstance(each, dict) for each in (before, after, stored)):
        kept = {key: value for key, value in stored.items() if key in after or key not in before}
        changed = (key for key, value in after.items() if value != before.get(key))
        return kept | {key: _changed(before.get(key), after[key], stored.get(key)) for key in changed}
    # A merge patch replaces a list whole.
    if all(isinstance(each, list) and len(each) == len(after) for each in (after, before, stored)):
        return list(map(_changed, before, after, stored))
    return after


def _difference(before: Json, after: Json) -> Json:
    patch: Json = dict.fromkeys(before.keys() - after.keys())
    for key, value in after.items():
        old = before.get(key)
        if old != value:
            patch[key] = _difference(old, value) if isinstance(old, dict) and isinstance(value, dict) else value
    return patch
