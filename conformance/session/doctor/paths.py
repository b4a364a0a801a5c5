"""Walk an object or a CRD's schema, and spell a place in it as JMESPath."""

import json
import re
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import Any, NamedTuple

from conformance.model.base import Json


class Each(Enum):
    """In a schema, the step into any entry of a mapping or a list."""

    KEY = "key"
    ITEM = "item"


class Named(NamedTuple):
    """The step into that item of a list whose field `by` is the role's name."""

    by: str


Step = str | int | Each | Named
Place = tuple[Step, ...]


def walk(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    yield place, value
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, child in children:
        yield from walk(child, (*place, step))


def walk_schema(schema: Any, place: Place = ()) -> Iterator[tuple[Place, Json]]:
    """Every field, but for those of pod templates."""
    if not isinstance(schema, dict):
        return
    yield place, schema
    properties = schema.get("properties")
    fields: dict[Step, Any] = dict(properties) if isinstance(properties, dict) else {}
    if "containers" not in fields:
        fields |= {Each.KEY: schema.get("additionalProperties"), Each.ITEM: schema.get("items")}
        for step, child in fields.items():
            yield from walk_schema(child, (*place, step))


def at(value: Any, place: Sequence[Step]) -> Any:
    """None where the place does not exist."""
    for step in place:
        in_list = isinstance(value, list) and isinstance(step, int) and step < len(value)
        value = value[step] if in_list or (isinstance(value, dict) and step in value) else None
    return value


def nest(place: Sequence[Step], value: Any) -> Any:
    return {place[0]: nest(place[1:], value)} if place else value


def jmespath_to(place: Sequence[Step]) -> str:
    """A step into any entry becomes the step into the entry of {{ role }}."""
    text = ""
    for step in place:
        if isinstance(step, Named):
            text += f"[?{jmespath_to([step.by])} == '{{{{ role }}}}'] | [0]"
        elif step is Each.ITEM:
            text += "[0]"
        elif step is Each.KEY:
            text += '."{{ role }}"'
        elif isinstance(step, int):
            text += f"[{step}]"
        else:
            plain = re.fullmatch(r"[A-Za-z_]\w*", str(step), re.ASCII)
            # A brace is escaped, or it could open a template.
            text += "." + (str(step) if plain else json.dumps(str(step)).replace("{", r"\u007b"))
    return text.removeprefix(".")


def status_values(jobs: Sequence[Json], roles: Sequence[str]) -> list[tuple[Place, object]]:
    """Everything in these jobs' statuses, with each role's entry taken for any role's."""
    return [
        (_generalise(job, place, roles), value) for job in jobs for place, value in walk(job.get("status"), ("status",))
    ]


def _generalise(root: Json, place: Place, roles: Sequence[str]) -> Place:
    """The place, with its steps into one role's entry made steps into any."""

    def general(depth: int, step: Step) -> Step:
        if isinstance(step, int):
            item = at(root, place[: depth + 1])
            return (
                next((Named(key) for key, value in item.items() if value in roles), step)
                if isinstance(item, dict)
                else step
            )
        return Each.KEY if step in roles else step

    return tuple(general(depth, step) for depth, step in enumerate(place))


def is_of_each_role(place: Place) -> bool:
    return sum(step is Each.KEY or isinstance(step, Named) for step in place) == 1 and Each.ITEM not in place


def is_single(place: Place) -> bool:
    """Whether there is one such field, and not one for each entry of something."""
    return all(isinstance(step, str) for step in place)
