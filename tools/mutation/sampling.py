"""Which mutants there are, and which of them a seed draws."""

import ast
import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from cosmic_ray.operators.operator import Operator
from cosmic_ray.plugins import get_operator, operator_names

from conformance.assets import IMAGES

Node = Any  # of the library's syntax tree

SOURCE = IMAGES / "reference-operator" / "reference_operator"
# A place is "file" or "file:Class.function", and stands for all that is in it.
_ONLY_STARTS_THE_PROGRAM = {"__main__.py", "client.py:Client.from_environment", "reconciler.py:Parts"}
# Code that only a style executes, with that style's profile.
PROFILES = {
    "added_container.py": "reference-added-container",
    "controller.py:Controller._poll": "reference-polling",
    "created_pods.py": "reference-driver",
    "hosted_work.py": "reference-http",
    "hosted_work.py:SubmitsTheWork._submitter_of": "reference-submitter",
    "patient.py": "reference-patient",
    "styles.py:POLL_SECONDS": "reference-polling",
    "styles.py:EarlyConditions": "reference-early",
    "styles.py:SortedConditions": "reference-sorted",
    "styles.py:_renamed": "reference-sorted",
    "styles.py:PhaseOnly": "reference-phase",
    "styles.py:ListedCounts": "reference-listed",
    "styles.py:RestartsEveryReplica": "reference-whole-job",
    "styles.py:ForgetsFailuresWhileSuspended": "reference-whole-job",
    "styles.py:AwaitsTheOldPods": "reference-whole-job",
    "styles.py:AwaitsTheLeader": "reference-leader-first",
}


def key_of(file: str, function: str, before: str, after: str) -> str:
    """It has no line number, so it stays as it is when other lines move."""
    return hashlib.sha256(json.dumps([file, function, before.split(), after.split()]).encode()).hexdigest()[:10]


@dataclass(frozen=True)
class Mutant:
    file: str
    function: str
    start: int  # the first line that it changes, from 0
    before: tuple[str, ...]
    after: tuple[str, ...]

    @property
    def key(self) -> str:
        return key_of(self.file, self.function, "".join(self.before), "".join(self.after))

    @property
    def profile(self) -> str:
        return next((PROFILES[at] for at in _enclosing(self.file, self.function) if at in PROFILES), "reference")

    @property
    def diff(self) -> str:
        lines = [*(f"-{line}" for line in self.before), *(f"+{line}" for line in self.after)]
        return f"{self.key} {self.file}:{self.start + 1} {self.function} ({self.profile})\n{''.join(lines)}"

    def collides_with(self, other: "Mutant") -> bool:
        return self.key == other.key or (
            self.file == other.file and -len(self.before) < self.start - other.start < len(other.before)
        )


def sample(seed: int, size: int, source: Path = SOURCE) -> list[Mutant]:
    """A place is drawn first, and then one change to it, or each `+` would count eleven times.

    No two mutants share a line, so that any of them can be combined. The order comes from each place's text,
    so an edit elsewhere leaves the rest of the sample as it is.
    """

    def rank(*parts: str) -> bytes:
        return hashlib.sha256(json.dumps([seed, *parts]).encode()).digest()

    places: dict[tuple[str, ...], list[tuple[Operator, int]]] = {}
    for path in sorted(source.glob("*.py")):
        for place, operator, occurrence in _changes(path):
            places.setdefault(place, []).append((operator, occurrence))
    drawn: list[Mutant] = []
    for place in sorted(places, key=lambda place: rank(*place)):
        if len(drawn) == size:
            break
        file, function, *_ = place
        operator, occurrence = places[place][int.from_bytes(rank("change", *place)) % len(places[place])]
        code = (source / file).read_text()
        mutant = _between(file, function, code, changed := mutate_code(code, operator, occurrence))
        if mutant.before and _is_python(changed) and not any(map(mutant.collides_with, drawn)):
            drawn.append(mutant)
    return drawn


def apply(mutants: Sequence[Mutant], copy: Path) -> None:
    for mutant in sorted(mutants, key=lambda each: -each.start):  # from the end, since one may remove a line
        lines = (copy / mutant.file).read_text().splitlines(keepends=True)
        lines[mutant.start : mutant.start + len(mutant.before)] = mutant.after
        (copy / mutant.file).write_text("".join(lines))


def _changes(path: Path) -> Iterator[tuple[tuple[str, ...], Operator, int]]:
    code = path.read_text()
    nodes, lines = list(ast_nodes(get_ast(code))), code.splitlines()
    for kind in map(get_operator, operator_names()):
        if kind.arguments():  # it needs someone to choose a variable
            continue
        operator = kind()
        found = [(node, start) for node in nodes for start, _ in operator.mutation_positions(node)]
        for occurrence, (node, (line, column)) in enumerate(found):
            function = _function_of(node)
            if not (_is_a_type(node) or _ONLY_STARTS_THE_PROGRAM.intersection(_enclosing(path.name, function))):
                yield (path.name, function, lines[line - 1], str(column)), operator, occurrence


def _is_python(code: str) -> bool:
    """The library takes the `**` of `{**a}` for a power, for one."""
    try:
        ast.parse(code)
    except SyntaxError:
        return False
    return True


def _lineage(node: Node) -> Iterator[Node]:
    while node is not None:
        yield node
        node = node.parent


def _function_of(node: Node) -> str:
    """Outside any function or class, the name that the statement defines."""
    if decorator := next((each for each in _lineage(node) if each.type == "decorator"), None):
        node = decorator.search_ancestor("decorated").children[-1]
    lineage = list(_lineage(node))
    names = [each.name.value for each in reversed(lineage) if each.type in ("classdef", "funcdef")]
    return ".".join(names) or str(lineage[-2].get_first_leaf().value)


def _is_a_type(node: Node) -> bool:
    """The `|` of `int | None` is not behaviour."""
    return any(
        (sign := each.get_previous_sibling()) is not None
        and (sign == "->" or (sign == ":" and each.parent.type in ("tfpdef", "annassign")))
        for each in _lineage(node)
    )


def _enclosing(file: str, function: str) -> list[str]:
    """The innermost place first."""
    names = function.split(".")
    return [*(f"{file}:{'.'.join(names[:end])}" for end in range(len(names), 0, -1)), file]


def _between(file: str, function: str, code: str, changed: str) -> Mutant:
    old, new = code.splitlines(keepends=True), changed.splitlines(keepends=True)
    start = _in_common(old, new)
    end = _in_common(old[start:][::-1], new[start:][::-1])
    return Mutant(file, function, start, tuple(old[start : len(old) - end]), tuple(new[start : len(new) - end]))


def _in_common(old: list[str], new: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))))
