"""Read what `kubectl get -o yaml` or `-o json` printed, as people save and paste it."""

import json
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from conformance.audit.objects import Capture, NotAnObject, objects_in
from conformance.errors import UsageError
from conformance.profiles.yaml_source import decode
from conformance.profiles.yaml_stream import MOST_DEPTH, TOO_DEEP, Document, Malformed, yaml_documents

MOST_BYTES = 256 << 20
MOST_VALUES = 25_000_000

_FENCE = re.compile(r"^ {0,3}(?:```+|~~~+)[^`\n]*$", re.MULTILINE)
_PROMPT = re.compile(r"\A(\s*)(?:\S{0,200}[$#%>]|PS [^\n>]*>) kubectl [^\n]*")
_JSON_START = re.compile(r'\s*[\[{][\s\[{]*(?:["\]}]|\Z)')
_BETWEEN_JSON = re.compile(r"(?:\s|---)*+")
_KEY_WITHOUT_VALUE = re.compile(r" +(?:- )?(?:[\w./-]+:|-)")
_CUT_OFF = "The text seems cut off: save it again."


def read_saved(name: str) -> Capture:
    """`-` is standard input."""
    source = "standard input" if name == "-" else name
    return parse_saved(decode(_read(name, source), source), source)


def parse_saved(text: str, source: str) -> Capture:
    capture = Capture(source)
    # A byte-order mark in the middle is where two saved files were joined. Web pages indent with no-break spaces.
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n").replace("\u00a0", " ")
    lines_before = 0
    try:
        for lines_before, block in _blocks(text):  # noqa: B007 - the error below counts from it
            _add_block(_PROMPT.sub(r"\1", block), capture)
    except Malformed as error:
        raise UsageError(f"{source}, line {lines_before + error.line}: {error}") from error
    return capture


def _read(name: str, source: str) -> bytes:
    try:
        if name == "-":
            data = sys.stdin.buffer.read(MOST_BYTES + 1)
        else:
            with Path(name).open("rb") as file:
                data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {source}: {error.strerror}. Check the path.") from error
    if len(data) > MOST_BYTES:
        raise UsageError(f"{source} is past the limit of {MOST_BYTES >> 20} MiB. Audit one namespace at a time.")
    # Each of these starts a value, which takes some 100 bytes of memory however short its text is.
    if sum(map(data.count, (b",", b"[", b"{", b"\n"))) > MOST_VALUES:
        raise UsageError(f"{source} is past the limit of {MOST_VALUES:,} values. Audit one namespace at a time.")
    return data


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """The Markdown code blocks that hold objects, or else the whole text; each with the lines before it."""
    parts = _FENCE.split(text)
    if len(parts) == 1:
        yield 0, text
        return
    lines_before = 0
    for position, part in enumerate(parts):
        if position % 2 and position == len(parts) - 1:
            yield lines_before, part
            raise Malformed(part.rstrip().count("\n") + 1, f"the Markdown fence is never closed. {_CUT_OFF}")
        if position % 2 and "apiVersion" in part:
            yield lines_before, textwrap.dedent(part)
        lines_before += part.count("\n")


def _add_block(text: str, capture: Capture) -> None:
    is_json = bool(_JSON_START.match(text))
    end = text.rstrip()
    last_line = end.count("\n") + 1
    documents = list(_json_documents(text) if is_json else yaml_documents(text, 2 * MOST_VALUES))  # keys count too
    # YAML that stops anywhere is often still YAML, and what is missing would look like the operator's fault.
    if not is_json and _KEY_WITHOUT_VALUE.fullmatch(end.rpartition("\n")[2]):
        raise Malformed(last_line, f"the last key has no value. {_CUT_OFF}")
    open_ended = not is_json and bool(documents) and _may_go_on(documents[-1].value)
    for position, (line, document, _) in enumerate(documents, 1):
        try:
            capture.listings.append(list(objects_in(document)))
        except NotAnObject as error:
            if position == len(documents) and open_ended:
                raise Malformed(last_line, f"{error}. {_CUT_OFF}") from error
            raise Malformed(line, f"{error}. Give what `kubectl get -o yaml` or `-o json` prints.") from error
    capture.may_be_cut_off |= open_ended and not text.endswith("\n")


def _may_go_on(document: object) -> bool:
    """kubectl prints a List's kind after its items."""
    return isinstance(document, dict) and "apiVersion" in document and document.get("kind") != "List"


def _json_documents(text: str) -> Iterator[Document]:
    """`kubectl get --watch` prints one after another."""
    decoder = json.JSONDecoder()
    line, counted_to, end = 1, 0, 0
    while (gap := _BETWEEN_JSON.match(text, end)) and (start := gap.end()) < len(text):
        line, counted_to = line + text.count("\n", counted_to, start), start
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            last_line = text.rstrip().count("\n") + 1
            at_the_end = error.lineno >= last_line and text[error.pos : error.pos + 1] not in ("}", "]")
            remedy = _CUT_OFF if at_the_end else "Correct it there."
            problem = error.msg.removesuffix(" at").removesuffix(" starting")
            raise Malformed(min(error.lineno, last_line), f"not valid JSON: {problem}. {remedy}") from error
        except ValueError as error:
            raise Malformed(line, "holds a number with thousands of digits. Is it the right file?") from error
        except RecursionError as error:
            raise Malformed(line, TOO_DEEP) from error
        if _is_too_deep(document):
            raise Malformed(line, TOO_DEEP)
        if document is not None:
            yield Document(line, document, {})


def _is_too_deep(document: object) -> bool:
    level = [document]
    for _ in range(MOST_DEPTH):
        inner = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
    return bool(level)
