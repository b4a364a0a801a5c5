"""Read a stream of YAML or JSON documents, and notice where it was cut off."""

import json
import re
from collections.abc import Iterator

from conformance.audit.fragments import ObjectAssembler, fragment_of
from conformance.audit.objects import NotAnObject, Origin
from conformance.profiles.yaml_stream import MOST_DEPTH, TOO_DEEP, Document, Malformed, yaml_documents

MOST_VALUES = 25_000_000

_JSON_START = re.compile(r'\s*[\[{][\s\[{]*(?:["\]}]|\Z)')
_BETWEEN_JSON = re.compile(r"(?:\s|---)*+")
_KEY_WITHOUT_VALUE = re.compile(r" +(?:- )?(?:[\w./-]+:|-)")
_FIELD = re.compile(r"[a-z]\w*")
CUT_OFF = "The text seems cut off: save it again."


def add_documents(
    text: str, lines_before: int, origin: Origin, assembly: ObjectAssembler, is_passage: bool = False
) -> None:
    is_json = bool(_JSON_START.match(text))
    end = text.rstrip()
    last_line = lines_before + end.count("\n") + 1
    try:
        # Keys count as values too.
        documents = list(_json_documents(text, is_passage) if is_json else yaml_documents(text, 2 * MOST_VALUES))
    except Malformed as error:
        raise Malformed(lines_before + error.line, str(error)) from error
    # YAML that stops anywhere is often still YAML, and what is missing would look like the operator's fault.
    if not is_json and not origin.omissions and _KEY_WITHOUT_VALUE.fullmatch(end.rpartition("\n")[2]):
        raise Malformed(last_line, f"the last key has no value. {CUT_OFF}")
    open_ended = not is_json and bool(documents) and _may_go_on(documents[-1].value)
    for position, (line, document, *_) in enumerate(documents, 1):
        keys = document.keys() if isinstance(document, dict) else set()
        if (
            is_passage
            and keys
            and not keys & {"apiVersion", "items", "object"}
            and not fragment_of(document, assembly.kinds)
        ):
            continue  # a piece of a manifest
        try:
            if not all(map(_FIELD.fullmatch, keys)):
                raise NotAnObject("not a Kubernetes object")
            assembly.add(document, lines_before + line, origin)
        except NotAnObject as error:
            if position == len(documents) and open_ended and ("status" not in keys or document.get("kind")):
                raise Malformed(last_line, f"{error}. {CUT_OFF}") from error
            raise Malformed(lines_before + line, f"{error}.") from error
    assembly.capture.may_be_cut_off |= open_ended and not text.endswith("\n")


def _may_go_on(document: object) -> bool:
    """kubectl prints a List's kind after its items."""
    return isinstance(document, dict) and "apiVersion" in document and document.get("kind") != "List"


def _json_documents(text: str, may_end_in_a_prompt: bool) -> Iterator[Document]:
    """`kubectl get --watch` prints one after another."""
    decoder = json.JSONDecoder()
    line, counted_to, end = 1, 0, 0
    while (gap := _BETWEEN_JSON.match(text, end)) and (start := gap.end()) < len(text):
        if may_end_in_a_prompt and end and not _JSON_START.match(text, start):
            return
        line, counted_to = line + text.count("\n", counted_to, start), start
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            last_line = text.rstrip().count("\n") + 1
            at_the_end = error.lineno >= last_line and text[error.pos : error.pos + 1] not in ("}", "]")
            remedy = CUT_OFF if at_the_end else "Correct it there."
            problem = error.msg.removesuffix(" at").removesuffix(" starting")
            raise Malformed(min(error.lineno, last_line), f"not valid JSON: {problem}. {remedy}") from error
        except ValueError as error:
            raise Malformed(line, "holds a number with thousands of digits. Is it the right file?") from error
        except RecursionError as error:
            raise Malformed(line, TOO_DEEP) from error
        if _is_too_deep(document):
            raise Malformed(line, TOO_DEEP)
        if document is not None:
            yield Document(line, document, {}, [])


def _is_too_deep(document: object) -> bool:
    level = [document]
    for _ in range(MOST_DEPTH):
        inner = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
    return bool(level)
