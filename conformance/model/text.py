"""Small pieces of wording, and the one place where foreign text is made safe to print."""

import re
from collections.abc import Iterable

# C0 and C1 controls but tab and newline; bidirectional overrides; what XML and UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# The first character of what GitHub Actions, Azure Pipelines and TeamCity take for a command in a log.
_CI_COMMAND = re.compile(r"(^[^\S\n]*):(?=:)|#(?=#(?:vso|teamcity)?\[)", re.MULTILINE)


def printable(text: str) -> str:
    """The text with terminal escapes, other control characters and commands to a CI system spelt out."""
    text = _UNPRINTABLE.sub(lambda match: match.group().encode("unicode_escape").decode(), text)
    return _CI_COMMAND.sub(lambda match: f"{match[1] or ''}\\x{ord(match[0][-1]):02x}", text)


def one_line(text: str) -> str:
    """For foreign text inside a sentence of ours: it cannot begin a line of its own."""
    return printable(text.replace("\n", "\\n"))


def listing(items: Iterable[object], most: int = 4) -> str:
    names = [str(item) for item in items]
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")


def indented(text: str) -> str:
    """For a message that may quote foreign lines: none can pass for a line of ours."""
    return printable(re.sub(r"\n(?=\S)", "\n  ", text))
