"""A user's file as text, and as YAML with the line of every key."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import webencodings

from conformance.errors import UsageError
from conformance.profiles.yaml_stream import Lines, Malformed, yaml_documents

MOST_BYTES = 1 << 20
MOST_NODES = 100_000  # with aliases expanded

Location = Sequence[str | int]


@dataclass(frozen=True)
class YamlSource:
    path: Path
    value: Any
    line: int = 1
    lines: Lines = field(default_factory=dict)
    blanks: Sequence[tuple[str, ...]] = ()  # where nothing is written, not even null

    def find(self, location: Location) -> tuple[int, int]:
        """How many steps of the location exist in this file, and the line of the last that does."""
        line, lines = 1, self.lines
        for depth, step in enumerate(map(str, location)):
            if step not in lines:
                return depth, line
            line, lines = lines[step]
        return len(location), line


def decode(data: bytes, source: str) -> str:
    """UTF-8, unless a byte-order mark says UTF-16, as PowerShell writes it."""
    try:
        return str(webencodings.decode(data, "utf-8", errors="strict")[0])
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
    return documents[0] if documents else YamlSource(path, None)


def parse_documents(text: str, path: Path | str, most_nodes: int = MOST_NODES) -> list[YamlSource]:
    """The documents that are not empty."""
    try:
        documents = list(yaml_documents(text, most_nodes, with_lines=True))
    except Malformed as error:
        raise UsageError(f"{path}, line {error.line}: {error}") from error
    return [YamlSource(Path(path), each.value, each.line, each.lines, each.blanks) for each in documents]
