"""Find the parts of a pasted text that kubectl printed, among prompts, commands, fences and prose."""

import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from conformance.audit.objects import Omission
from conformance.audit.pod_rows import ROW

Form = Literal["yaml", "json", "description", "rows"]

_DOTS = r"(?:\.{3,}|…|<?snip>?)"
ELLIPSIS = re.compile(rf"^[ \t]*(?:[-#] ?|[\w./-]+: )?[\[{{(]? ?{_DOTS} ?[\]}})]?[ \t]*$", re.MULTILINE)
_FENCE = re.compile(r"\s*(?:```+|~~~+)[^`]*")
_KEY = re.compile(r"(?:- )?([a-z]\w*):(?:\s|$)")
_LABEL = re.compile(r"([A-Z][\w -]*):(?:\s|$)")
_FIRST_LABEL = re.compile(r"(?:Name|API Version):  |(?:Spec|Status|Conditions):\s*$")
_JSON_START = re.compile(r'\[\s*(?:\{|$)|\{\s*(?:"|$)')
_JSON_LINE = re.compile(r'["{}\]]|\[\s*(?:[\]{"]|$)|(?:[\d.-]+|true|false|null),?\s*$|$')
_OF_AN_OBJECT = frozenset({"apiVersion", "kind", "metadata", "spec", "status", "items"})
_OF_A_STATUS = frozenset({"conditions", "containerStatuses", "state", "object"})
_JSON_KEY = re.compile(r'"(\w+)" ?:')
_COMMAND = re.compile(
    r"\b(?:kubectl|oc|k)\b.*?\b(?:get|describe) +(?:(?:-[no]|--namespace)[ =]?\S+ +)*([a-zA-Z][\w.]*)"
)
_LONGEST_COMMAND = 300
_LATE_LABELS = frozenset({"Spec", "Status", "Events"})  # after an empty line, any other is prose
_NEVER_READ = frozenset({"metadata", "containers", "initContainers", "volumes", "template"})


class Passage(NamedTuple):
    form: Form
    lines_before: int
    text: str
    moment: int
    omissions: frozenset[Omission]
    is_unclosed: bool  # its fence
    is_interrupted: bool  # it goes on after a line that is not its own
    asked_for: str | None  # the kind that the last command before it names


def passages(text: str, status_fields: frozenset[str]) -> Iterator[Passage]:
    lines = text.split("\n")
    fences = [at for at, line in enumerate(lines) if _FENCE.fullmatch(line)]
    unclosed = fences[-1] if len(fences) % 2 else len(lines)
    at = moment = 0
    asked_for = None
    while at < len(lines):
        form, end = _extent(lines, at, status_fields)
        if form is None:
            asked_for = command[1] if (command := _COMMAND.search(lines[at][:_LONGEST_COMMAND])) else asked_for
            moment += lines[at].strip() not in ("", "---")
        else:
            kept, omissions = _without_ellipses(lines[at:end]) if form != "json" else (lines[at:end], frozenset())
            flaws = (False, False) if form == "rows" else (at > unclosed, _goes_on(lines, at, end))
            yield Passage(form, at, textwrap.dedent("\n".join(kept)), moment, omissions, *flaws, asked_for)
            if flaws[1]:  # what is left of it would pass for a status of its own
                end = _until(lines, end, _begins_anew)
            moment += form in ("rows", "description")  # no command prints these and objects together
        at = max(end, at + 1)


def _extent(lines: list[str], start: int, status_fields: frozenset[str]) -> tuple[Form | None, int]:
    """What begins at this line, and where it ends. No form: nothing that kubectl prints about a job."""
    first = lines[start].strip()
    if ROW.match(first):
        return "rows", _until(lines, start, lambda line: not ROW.match(line.strip()))
    if _JSON_START.match(first):
        end = _until(lines, start, lambda line: not (_JSON_LINE.match(line.strip()) or ELLIPSIS.match(line)))
        keys = {key for line in lines[start:end] for key in _JSON_KEY.findall(line)}
        return "json" if keys & (_OF_AN_OBJECT - {"kind", "status"} | _OF_A_STATUS | status_fields) else None, end
    if _FIRST_LABEL.match(first):
        end, labels = _mapping(lines, start, _LABEL)
        has_content = end > start + 1 and labels & {"Status", "Conditions", "Pods Statuses", "Kind"}
        return "description" if has_content else None, end
    if _KEY.match(first):
        end, keys = _mapping(lines, start, _KEY)
        has_content = end > start + 1 and keys & (_OF_AN_OBJECT | _OF_A_STATUS | status_fields)
        return "yaml" if has_content else None, end
    return None, start + 1


def _until(lines: list[str], start: int, stops: Callable[[str], object]) -> int:
    return next((at for at in range(start + 1, len(lines)) if stops(lines[at])), len(lines))


def _mapping(lines: list[str], start: int, key: re.Pattern[str]) -> tuple[int, set[str]]:
    """Where the mapping or array that begins here ends, and its keys. A key that comes again begins the next one."""
    margin, is_array = _indent(lines[start]), lines[start].lstrip().startswith("- ")
    keys: set[str] = set()
    end, takes_items = start, is_array
    for at in range(start, len(lines)):
        line, indent = lines[at].strip(), _indent(lines[at])
        if not line or (line.startswith("#") and "kubectl" not in line and not ELLIPSIS.match(line)):
            continue
        if indent <= margin + 3 and _FENCE.fullmatch(line):
            break
        found = key.match(line) if indent == margin or (is_array and indent == margin + 2) else None
        is_item = indent == margin and takes_items and line.startswith("- ")
        if found and is_array:
            keys.add(found[1])
        elif found and not line.startswith("- "):
            begins_an_object = found[1] in ("apiVersion", "status") and keys and not keys & _OF_AN_OBJECT
            if found[1] in keys or begins_an_object or (key is _LABEL and at > end and found[1] not in _LATE_LABELS):
                break
            keys.add(found[1])
            takes_items = line.endswith(":")
        elif indent <= margin and not (ELLIPSIS.match(line) or is_item):
            break
        end = at + 1
    return end, keys


def _goes_on(lines: list[str], start: int, end: int) -> bool:
    """Whether a terminal seems to have wrapped one of its lines, which would hide the rest."""
    if end + 1 >= len(lines) or not lines[end].strip() or _FENCE.fullmatch(lines[end]) or "kubectl" in lines[end]:
        return False
    for line in lines[end : end + 10]:
        if _indent(line) > _indent(lines[start]) and (_KEY.match(line.strip()) or _LABEL.match(line.strip())):
            return True
        if not line.strip() or _FENCE.fullmatch(line) or _KEY.match(line) or _FIRST_LABEL.match(line):
            break
    return False


def _begins_anew(line: str) -> bool:
    return not line.strip() or "kubectl" in line or bool(_FENCE.fullmatch(line) or _KEY.match(line))


def _without_ellipses(lines: list[str]) -> tuple[list[str], frozenset[Omission]]:
    """And what they may stand for. An empty line takes each one's place, so that the lines keep their numbers."""
    omissions: set[Omission] = set()
    parents: list[tuple[int, str]] = []
    kept = []
    for line in lines:
        indent, key = _indent(line) + 2 * line.lstrip().startswith("- "), line.strip("- ").partition(":")[0].strip()
        key = key[:1].lower() + key[1:]
        is_ellipsis = ELLIPSIS.match(line)
        if ":" in line:
            parents = [*(each for each in parents if each[0] < indent), (indent, key)]
        if is_ellipsis and not any(name in _NEVER_READ and (depth < indent or name == key) for depth, name in parents):
            within = next((name for _, name in parents if name in ("spec", "status", "metadata")), "status")
            # Between the metadata and the status there is the spec.
            omissions.add("status" if within == "status" else "spec")
        kept.append("" if is_ellipsis else line)
    return kept, frozenset(omissions)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
