"""From a profile's JMESPath, which `kubectl` does not read, to the plain fields that it looks at."""

import json
import re
from collections.abc import Iterator
from typing import Any

import jmespath

from conformance.reports.reproducers.shell import NoReproducer

Path = tuple[str, ...]

# What follows the first child of these is read from that child's result.
_FROM_THE_FIRST = ("projection", "filter_projection", "value_projection", "flatten", "index_expression", "pipe")


def paths_in(expression: str) -> list[Path]:
    """Two objects that agree in these fields give the expression the same value."""
    return list(dict.fromkeys(_paths(jmespath.compile(expression).parsed)))


def _paths(node: Any) -> Iterator[Path]:
    kind, children = node["type"], node["children"]
    if kind == "field":
        yield (node["value"],)
    elif kind in ("identity", "current"):
        yield ()
    elif kind == "subexpression":
        first, *others = children
        rest = {"type": kind, "children": others}
        is_plain = others and _is_plain(first)
        yield from ((*path, *more) for path in _paths(first) for more in (_paths(rest) if is_plain else [()]))
    elif kind != "expref":  # its fields are those of a list's items
        for child in children[:1] if kind in _FROM_THE_FIRST else children:
            yield from _paths(child)


def _is_plain(node: Any) -> bool:
    return bool(node["type"] == "field" or (node["type"] == "subexpression" and all(map(_is_plain, node["children"]))))


def json_path(path: Path) -> str:
    """For `kubectl get -o jsonpath`, without the braces."""
    return "".join("." + word(key).replace(".", "\\.") for key in path)


def word(text: str) -> str:
    """JSONPath has no way to quote."""
    if not re.fullmatch(r"[\w./-]+", text, re.ASCII):
        raise NoReproducer(f"kubectl cannot look up the name {text!r}")
    return text


def value_at(value: Any, path: Path) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def as_printed(value: Any) -> str:
    """By `kubectl get -o jsonpath`."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, separators=(",", ":"), sort_keys=True, ensure_ascii=False)
