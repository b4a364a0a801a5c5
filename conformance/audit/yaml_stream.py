"""YAML straight from the parser's events.

`profiles.yaml_source` keeps a node for every value, to name its line. For a cluster's worth of jobs those
nodes take gigabytes, so here only the values are kept.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import yaml

from conformance.profiles.yaml_source import MOST_DEPTH

MOST_ALIASED_VALUES = 1_000_000
TOO_DEEP = f"past the limit of {MOST_DEPTH} levels of nesting. No job is that deep: is it the right file?"

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_RESOLVER = yaml.resolver.Resolver()
_CONSTRUCTOR = yaml.constructor.SafeConstructor()
# Kubernetes objects are JSON, which has no dates.
_JSON_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}
_LONGEST_NUMBER = 40


class Malformed(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


@dataclass(slots=True)
class _Value:
    content: Any
    line: int
    anchor: str | None = None
    size: int = 1  # with aliases expanded
    height: int = 0
    key: "_Value | None" = None  # of a mapping that waits for that key's value


def yaml_documents(text: str) -> Iterator[tuple[int, Any]]:
    """Each document with its first line."""
    last_line = text.rstrip().count("\n") + 1
    try:
        yield from _build(yaml.parse(text, Loader=_Loader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else last_line
        problem = " ".join(filter(None, [error.context, error.problem]))
        if "nesting depth" in problem:  # libyaml reads ahead, and has a limit of its own
            raise Malformed(line, TOO_DEEP) from error
        remedy = "The text seems cut off: save it again" if line >= last_line else "Correct it there"
        raise Malformed(min(line, last_line), f"not valid YAML: {problem}. {remedy}.") from error
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise Malformed(line, "holds a control character. Save kubectl's output again, without colours.") from error


def _build(events: Iterator[Any]) -> Iterator[tuple[int, Any]]:
    anchors: dict[str, _Value] = {}
    parents: list[_Value] = []
    aliased = 0
    for event in events:
        kind, line = type(event), event.start_mark.line + 1
        if kind is yaml.ScalarEvent:
            plain = event.implicit[0] and len(event.value) <= _LONGEST_NUMBER
            value = _Value(_plain_scalar(event.value) if plain else event.value, line, event.anchor)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            parents.append(_Value({} if kind is yaml.MappingStartEvent else [], line, event.anchor, height=1))
            if len(parents) > MOST_DEPTH:
                raise Malformed(line, TOO_DEEP)
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            value = parents.pop()
        elif kind is yaml.AliasEvent:
            if (value := anchors.get(event.anchor, _UNDEFINED)) is _UNDEFINED:
                raise Malformed(line, f"the alias *{event.anchor} names nothing that is complete before it. Remove it.")
            if (aliased := aliased + value.size) > MOST_ALIASED_VALUES:
                raise Malformed(line, f"past the limit of {MOST_ALIASED_VALUES:,} values from aliases. Write them out.")
            if len(parents) + value.height > MOST_DEPTH:
                raise Malformed(line, TOO_DEEP)
        else:
            continue
        if value.anchor:
            anchors[value.anchor] = value
        if parents:
            _put(value, parents[-1])
        else:
            yield value.line, value.content


_UNDEFINED = _Value(None, 0)


def _put(value: _Value, parent: _Value) -> None:
    parent.size += value.size
    if value.height >= parent.height:
        parent.height = value.height + 1
    if isinstance(parent.content, list):
        parent.content.append(value.content)
    elif parent.key is None:
        if value.height:
            raise Malformed(value.line, "a key must be text. Is this a template that was not filled in?")
        parent.key = value
    else:
        name, line, parent.key = str(parent.key.content), parent.key.line, None
        if name == "<<":
            _merge(value, parent)
        elif name in parent.content and not isinstance(parent.content, _Merged):
            raise Malformed(line, f"the key {name!r} is there twice. Put a line with --- between two objects.")
        else:
            parent.content[name] = value.content


class _Merged(dict[str, Any]):
    """A mapping with `<<`, whose own keys may repeat those that it took over."""


def _merge(value: _Value, parent: _Value) -> None:
    for source in value.content if isinstance(value.content, list) else [value.content]:
        if not isinstance(source, dict):
            raise Malformed(value.line, "<< takes only mappings. Write the values out.")
        parent.content = _Merged({**source, **parent.content})


@lru_cache(maxsize=4096)
def _plain_scalar(text: str) -> Any:
    tag = _RESOLVER.resolve(yaml.ScalarNode, text, (True, False))  # type: ignore[no-untyped-call]
    try:
        return (
            _CONSTRUCTOR.yaml_constructors[tag](_CONSTRUCTOR, yaml.ScalarNode(tag, text)) if tag in _JSON_TAGS else text
        )
    except ValueError:
        return text  # such as 0x_, which only looks like a number
