"""Read what kubectl printed, as people save and paste it."""

import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

from conformance.audit import kubectl_describe
from conformance.audit.documents import CUT_OFF, MOST_VALUES, add_documents
from conformance.audit.fragments import ObjectAssembler
from conformance.audit.kinds import ApiKind, Kinds, get_command, resource_of
from conformance.audit.kubectl_describe import Spelling
from conformance.audit.objects import Capture, NotAnObject, Origin
from conformance.audit.passages import ELLIPSIS, Passage, passages
from conformance.audit.pod_rows import pods_in_rows
from conformance.errors import UsageError
from conformance.profiles.yaml_source import decode
from conformance.profiles.yaml_stream import Malformed

MOST_BYTES = 256 << 20

_DOCUMENT_START = re.compile(r"^---$", re.MULTILINE)
_DOCUMENT_END = re.compile(r"^\.\.\.$(?=\n{0,9}(---|\Z))", re.MULTILINE)
_MOST_PROBLEMS = 5
_LOOKS = {
    "a table from `kubectl get`, which has no status": r"^\s*(NAMESPACE\s+)?NAME {2,}[A-Z]|kubectl get \w",
    "a list of Events": r"^\s*(LAST SEEN\s|Type\s+Reason\s+Age)",
    "a log": r'^([IWEF]\d{4} \d\d:|Traceback |time="|\{"level"|\d{4}-\d\d-\d\d[T ]\d\d:)',
    "a status as a program printed it": r"'(active|succeeded|conditions)': |map\[\w+:",
}
_NAMESPACE = re.compile(r"kubectl(?=.{0,99} (?:get|describe) ).{0,200}? (?:-n ?|--namespace[ =])([a-z0-9-]{1,63})\b")
_MOST_READ = 1 << 16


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


def _assemble(text: str, source: str, kinds: Kinds) -> tuple[ObjectAssembler, list[Malformed]]:
    """As one stream of documents if it is one, and else passage by passage."""
    as_a_whole = None
    if not ELLIPSIS.search(text):
        try:
            add_documents(text, 0, Origin(), assembly := ObjectAssembler(Capture(source), kinds))
        except Malformed as error:
            as_a_whole = error
        else:
            return assembly, []
    assembly = ObjectAssembler(Capture(source), kinds)
    problems: list[Malformed] = []
    spelling = cache(lambda kind: kubectl_describe.spelling_of(kinds.profiles[kind]))
    for passage in passages(text, kinds.status_fields):
        if passage.is_unclosed:
            problems.append(Malformed(text.rstrip().count("\n") + 1, f"the Markdown fence is never closed. {CUT_OFF}"))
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


def _add_passage(passage: Passage, assembly: ObjectAssembler, spelling: Callable[[ApiKind], Spelling]) -> None:
    origin, first = Origin(passage.moment, passage.omissions, passage.asked_for), passage.lines_before + 1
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
            add_documents(passage.text + "\n", passage.lines_before, origin, assembly, is_passage=True)
    except NotAnObject as error:
        raise Malformed(first, f"looks like `kubectl describe` output, but {error}.") from error


def _add_description(passage: Passage, assembly: ObjectAssembler, spelling: Callable[[ApiKind], Spelling]) -> None:
    root, omissions, kinds = kubectl_describe.parse_description(passage.text), passage.omissions, assembly.kinds
    kind = root["API Version"].value, root["Kind"].value
    if root["Pods Statuses"].label:
        document, omissions = kubectl_describe.batch_job(root), omissions | {"spec", "fields"}
    elif root["Containers"].label:
        document = kubectl_describe.pod(root)
    elif kind in kinds.profiles or (likely := assembly.likely_kind()) is None or all(kind):
        document = kubectl_describe.custom_object(
            root, spelling(kind) if kind in kinds.profiles else Spelling({}, set())
        )
        omissions |= set() if root["Events"].label else {"fields"}
    else:
        document = kubectl_describe.custom_object(root, spelling(likely))
    assembly.add(document, passage.lines_before + 1, Origin(passage.moment, omissions, passage.asked_for))


def looks_like(text: str) -> str | None:
    return next((what for what, sign in _LOOKS.items() if re.search(sign, text[:_MOST_READ], re.MULTILINE)), None)


def namespace_in(text: str) -> str | None:
    found = _NAMESPACE.search(text[:_MOST_READ])
    return found[1] if found else None


def command_for(text: str, kinds: Kinds) -> str:
    """With the kind and the namespace that the text names."""
    return get_command(_resource(text[:_MOST_READ].lower(), kinds), namespace_in(text))


def _resource(text: str, kinds: Kinds) -> str:
    if kinds.assumed:
        return resource_of(kinds.assumed)
    # A group or a long name says more than "job" does.
    for (version, kind), profile in sorted(kinds.profiles.items(), key=lambda item: -len(item[0][1])):
        is_meant = version.split(".")[-2] in text if kind == "Job" and "." in version else kind.lower() in text
        if is_meant and version != "batch/v1":
            return resource_of(profile)
    return (
        "jobs.batch"
        if re.search(r"(get|describe) jobs?\b|kind: job\b|job-controller|type: complete\b", text)
        else "KIND"
    )
