"""Read YAML as people save it, within limits, and remember the line of every key."""

import codecs
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from conformance.errors import UsageError

MOST_BYTES = 1 << 20
MOST_DEPTH = 60
MOST_NODES = 100_000  # with aliases expanded

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MERGE_TAG = "tag:yaml.org,2002:merge"
_JSON_ESCAPES = re.compile(r"\\\\|(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})")
Location = Sequence[str | int]


class _TextDates(_Loader):  # type: ignore[misc,valid-type]
    """Kubernetes objects are JSON, which has no dates."""


_TextDates.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: loader.construct_scalar(node))


@dataclass(frozen=True)
class YamlSource:
    path: Path
    value: Any
    root: yaml.Node | None

    def find(self, location: Location) -> tuple[int, int]:
        """How many steps of the location exist in this file, and the line of the last that does."""
        node, line = self.root, 1
        for depth, step in enumerate(location):
            if isinstance(node, yaml.MappingNode):
                pairs = [(key, value) for key, value in node.value if key.value == str(step)]
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                pairs = [(item, item) for item in node.value[step : step + 1]]
            else:
                pairs = []
            if not pairs:
                return depth, line
            line, node = pairs[-1][0].start_mark.line + 1, pairs[-1][1]
        return len(location), line


def decode(data: bytes, source: str) -> str:
    """Text from UTF-8 or, as PowerShell writes it, UTF-16."""
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{source}, line {line}: not UTF-8 or UTF-16 text. Save it as UTF-8.") from error


def read_text(path: Path, most_bytes: int) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(data) > most_bytes:
        raise UsageError(f"{path} is larger than the limit of {most_bytes >> 20} MiB. Is it the right file?")
    return decode(data, str(path))


def read_document(path: Path) -> YamlSource:
    """A file that holds one document."""
    documents = parse_documents(read_text(path, MOST_BYTES), path)
    if len(documents) > 1:
        raise UsageError(f"{path} holds {len(documents)} YAML documents. Keep one.")
    return documents[0] if documents else YamlSource(path, None, None)


def parse_documents(text: str, path: Path | str, most_nodes: int = MOST_NODES) -> list[YamlSource]:
    """The documents that are not empty."""
    documents = []
    if text.lstrip().startswith(("{", "[")):
        text = _JSON_ESCAPES.sub(_as_yaml_escape, text)
    try:
        _refuse_bombs(text, path, most_nodes)
        loader = _TextDates(text)
        while loader.check_node():
            root = loader.get_node()
            _refuse_repeated_keys(root, path)
            if (value := loader.construct_document(root)) is not None:
                documents.append(YamlSource(Path(path), value, root))
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        where = f", line {mark.line + 1}" if mark else ""
        hint = " Quote a value that starts with {{." if "unhashable" in str(error.problem) else ""
        problem = " ".join(filter(None, [error.context, error.problem]))
        raise UsageError(f"{path}{where}: not valid YAML: {problem}.{hint} Correct it there.") from error
    except (yaml.YAMLError, ValueError) as error:
        raise UsageError(f"{path}: not valid YAML: {str(error).splitlines()[0]}. Save it as UTF-8 text.") from error
    return documents


def _as_yaml_escape(match: re.Match[str]) -> str:
    """JSON writes an emoji as two escapes, which YAML refuses."""
    if not match[1]:
        return match[0]
    character = json.loads(f'"{match[1]}"')
    return f"\\U{ord(character):08x}"


def _refuse_bombs(text: str, path: Path | str, most_nodes: int) -> None:
    """Measure from the event stream, before anything recurses or expands."""
    anchors: dict[str, tuple[int, int]] = {}  # nodes and height
    open_nodes: list[tuple[str | None, int]] = []
    deepest = [0]
    nodes = 0
    for event in yaml.parse(text, Loader=_Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, nodes))
            deepest.append(len(open_nodes))
            nodes += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            reached = deepest.pop()
            deepest[-1] = max(deepest[-1], reached)
            if anchor:
                anchors[anchor] = (nodes - start, reached - len(open_nodes))
        elif isinstance(event, yaml.AliasEvent):
            recursive = any(anchor == event.anchor for anchor, _ in open_nodes)
            size, height = (most_nodes + 1, 0) if recursive else anchors.get(event.anchor or "", (1, 0))
            nodes += size
            deepest[-1] = max(deepest[-1], len(open_nodes) + height)
        elif isinstance(event, yaml.ScalarEvent):
            nodes += 1
        if deepest[-1] > MOST_DEPTH or nodes > most_nodes:
            limit = (
                f"{MOST_DEPTH} levels of nesting" if nodes <= most_nodes else f"{most_nodes:,} values, aliases expanded"
            )
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise UsageError(f"{path}, line {line}: past the limit of {limit}. Simplify the file.")


def _refuse_repeated_keys(node: yaml.Node, path: Path | str) -> None:
    """YAML would keep the last and silently drop the other."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _refuse_repeated_keys(item, path)
    elif isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if isinstance(key, yaml.ScalarNode) and key.tag != _MERGE_TAG:
                if key.value in lines:
                    raise UsageError(
                        f"{path}, line {line}: the key {key.value!r} is also on line {lines[key.value]}. Keep one."
                    )
                lines[key.value] = line
            _refuse_repeated_keys(value, path)
