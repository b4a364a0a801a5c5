"""What tells one breach of a rule from another, in any case and any run."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple, Self

from conformance.model.verdict import Violation

_ANY = "any"
_WORDS = r"[\w-]+(?:\+[\w-]+)*"
_FORM = re.compile(rf"([\w-]+)(?:(?::({_WORDS}))?/({_WORDS}))?")


def as_word(text: object) -> str:
    """For a name from a profile or an operator."""
    return re.sub(r"[^\w]+|_", "-", str(text), flags=re.ASCII)


class Symptom(NamedTuple):
    """It is written RULE[:SEEN]/SITUATION, with a + between words."""

    rule: str
    seen: frozenset[str] = frozenset()
    situation: frozenset[str] | None = None  # None: it stands for the whole rule

    @classmethod
    def of(cls, violation: Violation) -> Self:
        situation = violation.situation if violation.told_by is None else violation.told_by
        return cls(violation.rule, frozenset(violation.seen), None if situation is None else frozenset(situation))

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := _FORM.fullmatch(text)):
            raise ValueError(f"{text!r} is neither RULE nor RULE[:SEEN]/SITUATION.")
        seen, situation = (frozenset(part.split("+") if part else ()) for part in match.group(2, 3))
        return cls(match[1], seen, situation - {_ANY} if match[3] else None)

    def covers(self, other: "Symptom") -> bool:
        """The other shows nothing else, in a situation that has all that this one needs."""
        if self.rule != other.rule or self.situation is None:
            return self.rule == other.rule
        return other.situation is not None and self.seen >= other.seen and self.situation <= other.situation

    def parts(self) -> list["Symptom"]:
        """One for each thing that was wrong."""
        return [self._replace(seen=frozenset({word})) for word in sorted(self.seen)] or [self]

    def is_among(self, others: Collection["Symptom"]) -> bool:
        """Two defects can meet in one violation, so each of its parts may be covered by another symptom."""
        return all(any(each.covers(part) for each in others) for part in self.parts())

    def __str__(self) -> str:
        if self.situation is None:
            return self.rule
        seen = f":{'+'.join(sorted(self.seen))}" if self.seen else ""
        return f"{self.rule}{seen}/{'+'.join(sorted(self.situation)) or _ANY}"


def simplest(symptoms: Iterable[Symptom]) -> list[Symptom]:
    """Those that no other covers, the one with the fewest words first."""
    distinct = sorted(set(symptoms), key=lambda each: (len(each.situation or ()), -len(each.seen), str(each)))
    kept: list[Symptom] = []
    for symptom in distinct:
        kept += [symptom] * (not any(each.covers(symptom) for each in kept))
    return kept
