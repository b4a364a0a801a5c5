"""Read what kubectl printed, as people save and paste it."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from conformance.audit import descriptions
from conformance.audit.advice import command_for, looks_like, namespace_in
from conformance.audit.assembly import Assembly
from conformance.audit.descriptions import Spelling
from conformance.audit.kinds import ApiKind, Kinds
from conformance.audit.objects import Capture, NotAnObject, Origin
from conformance.audit.passages import ELLIPSIS, Passage, passages
from conformance.audit.pod_rows import pods_in_rows
from conformance.errors import UsageError
from conformance.profiles.yaml_source import decode
from conformance.profiles.yaml_stream import MOST_DEPTH, TOO_DEEP, Document, Malformed, yaml_documents

MOST_BYTES = 256 << 20
MOST_VALUES = 25_000_000

_JSON_START = re.compile(r'\s*[\[{][\s\[{]*(?:["\]}]|\Z)')
_BETWEEN_JSON = re.compile(r"(?:\s|---)*+")
_KEY_WITHOUT_VALUE = re.compile(r" +(?:- )?(?:[\w./-]+:|-)")
_DOCUMENT_START = re.compile(r"^---$", re.MULTILINE)
_DOCUMENT_END = re.compile(r"^\.\.\.$(?=\n{0,9}(---|\Z))", re.MULTILINE)
_FIELD = re.compile(r"[a-z]\w*")
_MOST_PROBLEMS = 5
_CUT_OFF = "The text seems cut off: save it again."


def read_saved(name: str, kinds: Kinds) -> Capture:
    """`-` is standard input."""
    source = "standard input" if name == "-" else name
    return parse_saved(decode(_read(name, source), source), source, kinds)


def parse_saved(text: str, source: str, kinds: Kinds) -> Capture:
    # A byte-order mark in the middle is where two saved files were joined. Web pages indent with no-break spaces.
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n").replace("\u00a0", " ")
    if _DOCUMENT_START.search(text):  # among YAML's markers, three dots end a document and stand for nothing
        text = _DOCUMENT_END.sub("", text)
    assembly, problems = _assemble(text, source, kinds)
    problems += assembly.finish()
    capture = assembly.capture
    capture.command, capture.namespace = command_for(text, kinds), namespace_in(text)
    for problem in problems[:_MOST_PROBLEMS]:
        remedy = "" if "limit" in str(problem) else f" The whole job is printed by: {capture.command}"
        capture.unread.append(f"{source}, line {problem.line}: {problem}{remedy}")
    if capture.unread and not any(kinds.of(obj) for listing in capture.listings for obj in listing):
        raise UsageError(capture.unread[0])
    return capture


def _assemble(text: str, source: str, kinds: Kinds) -> tuple[Assembly, list[Malformed]]:
    """As one stream of documents if it is one, and else passage by passage."""
    as_a_whole = None
    if not ELLIPSIS.search(text):
        try:
            _add_documents(text, 0, Origin(), assembly := Assembly(Capture(source), kinds))
        except Malformed as error:
            as_a_whole = error
        else:
            return assembly, []
    assembly = Assembly(Capture(source), kinds)
    problems: list[Malformed] = []
    spelling = cache(lambda kind: descriptions.spelling_of(kinds.profiles[kind]))
    for passage in passages(text):
        if passage.is_unclosed:
            problems.append(Malformed(text.rstrip().count("\n") + 1, f"the Markdown fence is never closed. {_CUT_OFF}"))
            break
        try:
            _add_passage(passage, assembly, spelling)
        except Malformed as error:
            is_first = not (passage.moment or problems or assembly.capture.listings)
            problems.append(as_a_whole if as_a_whole and is_first else error)
    if not problems and not assembly.capture.listings:
        what = looks_like(text)
        problems = [
            Malformed(1, f"this looks like {what}.") if what else as_a_whole or Malformed(1, "no job is there.")
        ]
    return assembly, problems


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


def _add_passage(passage: Passage, assembly: Assembly, spelling: Callable[[ApiKind], Spelling]) -> None:
    origin, first = Origin(passage.moment, passage.omissions), passage.lines_before + 1
    if passage.is_interrupted:
        line = first + passage.text.count("\n") + 1
        raise Malformed(line, "this line breaks up an object. If a terminal wrapped it, save the output with >.")
    try:
        if passage.form == "rows":
            for pod, age in pods_in_rows(passage.text):
                assembly.add(pod, first, Origin(passage.moment, age=age))
        elif passage.form == "description":
            _add_description(passage, assembly, spelling)
        else:
            _add_documents(passage.text + "\n", passage.lines_before, origin, assembly, is_passage=True)
    except NotAnObject as error:
        raise Malformed(first, f"looks like `kubectl describe` output, but {error}.") from error


def _add_description(passage: Passage, assembly: Assembly, spelling: Callable[[ApiKind], Spelling]) -> None:
    root, omissions, kinds = descriptions.parse_description(passage.text), passage.omissions, assembly.kinds
    kind = root["API Version"].value, root["Kind"].value
    if root["Pods Statuses"].label:
        document, omissions = descriptions.batch_job(root), omissions | {"spec", "fields"}
    elif root["Containers"].label:
        document = descriptions.pod(root)
    elif kind in kinds.profiles or (likely := assembly.likely_kind()) is None or all(kind):
        document = descriptions.custom_object(root, spelling(kind) if kind in kinds.profiles else Spelling({}, set()))
        omissions |= set() if root["Events"].label else {"fields"}
    else:
        document = descriptions.custom_object(root, spelling(likely))
    assembly.add(document, passage.lines_before + 1, Origin(passage.moment, omissions))


def _add_documents(text: str, lines_before: int, origin: Origin, assembly: Assembly, is_passage: bool = False) -> None:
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
        raise Malformed(last_line, f"the last key has no value. {_CUT_OFF}")
    open_ended = not is_json and bool(documents) and _may_go_on(documents[-1].value)
    for position, (line, document, _) in enumerate(documents, 1):
        keys = document.keys() if isinstance(document, dict) else set()
        if is_passage and "spec" in keys and not keys & {"apiVersion", "status"}:
            continue  # a piece of a manifest
        try:
            if not all(map(_FIELD.fullmatch, keys)):
                raise NotAnObject("not a Kubernetes object")
            assembly.add(document, lines_before + line, origin)
        except NotAnObject as error:
            if position == len(documents) and open_ended:
                raise Malformed(last_line, f"{error}. {_CUT_OFF}") from error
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
