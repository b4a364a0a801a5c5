"""The YAML reader. It builds JSON's values straight from the parser's events, and so can stop at a limit.

PyYAML's own loader keeps a node for every value, which for a cluster's worth of jobs takes gigabytes.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import yaml

MOST_DEPTH = 60
MOST_ALIASED_VALUES = 1_000_000
TOO_DEEP = f"past the limit of {MOST_DEPTH} levels of nesting. Is it the right file?"

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PREFIX = "tag:yaml.org,2002:"
_TYPED_TAGS = {_PREFIX + name for name in ("null", "bool", "int", "float")}  # JSON has no dates
_KNOWN_TAGS = {None, "!", *_TYPED_TAGS, *(_PREFIX + name for name in ("str", "timestamp", "binary", "map", "seq"))}
_LONGEST_NUMBER = 40
# Wider than what YAML takes for null, a boolean or a number. It spares the loader most names and times.
_MAY_BE_TYPED = re.compile(r"|~|null|true|false|yes|no|on|off|[-+]?[0-9.][\w.:]*([-+][0-9]+)?", re.IGNORECASE)
_JSON_ESCAPES = re.compile(r"\\\\|(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})")

# For each key or position of a value: its line, and the same for what it holds.
Lines = dict[str, tuple[int, "Lines"]]


class Malformed(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


class Document(NamedTuple):
    line: int
    value: Any
    lines: Lines
    blanks: list[tuple[str, ...]]  # where nothing is written, not even null


@dataclass(slots=True)
class _Value:
    content: Any
    line: int
    anchor: str | None = None
    size: int = 1  # with aliases expanded
    height: int = 0
    key: "_Value | None" = None  # of a mapping that waits for that key's value
    lines: Lines = field(default_factory=dict)  # of its own keys, and not of those that `<<` brought
    blanks: list[tuple[str, ...]] = field(default_factory=list)


def yaml_documents(text: str, most_values: int, *, with_lines: bool = False) -> Iterator[Document]:
    """Those that are not empty. Raises Malformed."""
    last_line = text.rstrip().count("\n") + 1
    if text.lstrip().startswith(("{", "[")):
        text = _JSON_ESCAPES.sub(_as_yaml_escape, text)
    try:
        yield from _build(yaml.parse(text, Loader=_Loader), most_values, with_lines)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else last_line
        problem = " ".join(filter(None, [error.context, error.problem]))
        if "nesting depth" in problem:  # libyaml reads ahead, and has a limit of its own
            raise Malformed(line, TOO_DEEP) from error
        remedy = "Correct it there" + (". If the text was cut off, save it again" if line >= last_line else "")
        raise Malformed(min(line, last_line), f"not valid YAML: {problem}. {remedy}.") from error
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise Malformed(line, "holds a control character. Save it again as plain text, without colours.") from error


def _as_yaml_escape(match: re.Match[str]) -> str:
    """JSON writes an emoji as two escapes, which YAML refuses."""
    if not match[1]:
        return match[0]
    character = json.loads(f'"{match[1]}"')
    return f"\\U{ord(character):08x}"


def _build(events: Iterator[Any], most_values: int, with_lines: bool) -> Iterator[Document]:
    anchors: dict[str, _Value] = {}
    parents: list[_Value] = []
    written = aliased = 0
    for event in events:
        kind, line = type(event), event.start_mark.line + 1
        if (tag := getattr(event, "tag", None)) not in _KNOWN_TAGS:
            raise Malformed(line, f"the tag {tag} has no meaning here. Remove it, or quote the value.")
        if written + aliased > most_values:
            raise Malformed(line, f"past the limit of {most_values:,} values, aliases expanded. Simplify the file.")
        if kind is yaml.ScalarEvent:
            written += 1
            is_key = bool(parents) and parents[-1].key is None and isinstance(parents[-1].content, dict)
            is_typed = not is_key and (event.implicit[0] or tag in _TYPED_TAGS) and len(event.value) <= _LONGEST_NUMBER
            value = _Value(_typed(event.value, tag) if is_typed else event.value, line, event.anchor)
            if with_lines and value.content is None and not event.value:
                value.blanks.append(())
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            written += 1
            parents.append(_Value({} if kind is yaml.MappingStartEvent else [], line, event.anchor, height=1))
            if len(parents) > MOST_DEPTH:
                raise Malformed(line, TOO_DEEP)
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            value = parents.pop()
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise Malformed(line, f"the alias *{event.anchor} names nothing that is complete before it. Remove it.")
            value = anchors[event.anchor]
            if (aliased := aliased + value.size) > MOST_ALIASED_VALUES:
                raise Malformed(line, f"past the limit of {MOST_ALIASED_VALUES:,} values from aliases. Write them out.")
            if len(parents) + value.height > MOST_DEPTH:
                raise Malformed(line, TOO_DEEP)
        else:
            continue
        if value.anchor:
            anchors[value.anchor] = value
        if parents:
            _put(value, parents[-1], with_lines)
        elif value.content is not None:
            yield Document(value.line, value.content, value.lines, value.blanks)


def _put(value: _Value, parent: _Value, with_lines: bool) -> None:
    parent.size += value.size
    parent.height = max(parent.height, value.height + 1)
    if isinstance(parent.content, list):
        if with_lines:
            parent.lines[str(len(parent.content))] = value.line, value.lines
            parent.blanks += [(str(len(parent.content)), *each) for each in value.blanks]
        parent.content.append(value.content)
    elif parent.key is None:
        if value.height:
            raise Malformed(
                value.line, "a key must be text. Quote a value that starts with {{, or fill in the template."
            )
        parent.key = value
    else:
        name, line, parent.key = str(parent.key.content), parent.key.line, None
        if name == "<<":
            return _merge(value, parent)
        if name in parent.lines:  # YAML would silently drop the first
            also = f"the key {name!r} is also on line {parent.lines[name][0]}"
            raise Malformed(line, f"{also}. Keep one, or put a line with --- between two objects.")
        parent.content[name] = value.content
        parent.lines[name] = line, value.lines if with_lines else {}
        parent.blanks += [(name, *each) for each in value.blanks]
    return None


def _merge(value: _Value, parent: _Value) -> None:
    for source in value.content if isinstance(value.content, list) else [value.content]:
        if not isinstance(source, dict):
            raise Malformed(value.line, "<< takes only mappings. Write the values out.")
        parent.content = {**source, **parent.content}
    parent.blanks += [each[1:] for each in value.blanks] if isinstance(value.content, list) else value.blanks


@lru_cache(maxsize=4096)
def _typed(text: str, tag: str | None) -> Any:
    if not (tag in _TYPED_TAGS if tag else _MAY_BE_TYPED.fullmatch(text)):
        return text
    try:
        [value] = yaml.load(f"- !<{tag}> {json.dumps(text)}" if tag else f"- {text}", Loader=_Loader)
    except (ValueError, LookupError, yaml.YAMLError):
        return text  # such as 0x_, which only looks like a number
    return value if isinstance(value, int | float | None) else text
