"""A defect is a part of the operator with one method made wrong."""

from collections.abc import Callable
from typing import TypeVar

Part = TypeVar("Part", bound=type)

DEFECTS: dict[str, list[type]] = {}


def defect(name: str) -> Callable[[Part], Part]:
    def register(part: Part) -> Part:
        DEFECTS.setdefault(name, []).append(part)
        return part

    return register
