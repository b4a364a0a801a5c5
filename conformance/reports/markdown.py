"""Foreign text in GitHub's Markdown: it must make no link, image, mention, tag or table cell."""

import re
from collections.abc import Iterable, Sequence

from conformance.model.text import printable

_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$]|:(?=//)|(?<=www)\.", re.IGNORECASE)
# GitHub links these after it has parsed the text, so no escape stops it. It leaves code alone.
_LINKED_LATER = re.compile(r"([\w.+-]{0,64}@[\w./:-]+|#\d+)")


def plain(text: object) -> str:
    parts = _LINKED_LATER.split(" ".join(printable(str(text)).split()))
    return "".join(
        f"`{part}`" if index % 2 else _SPECIAL.sub(r"\\\g<0>", part) for index, part in enumerate(parts)
    ).replace("`" * 2, "` `")


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text)}\n{fence}"


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Every cell is taken as foreign text."""
    lines = [f"| {' | '.join(map(plain, row))} |" for row in [headings, *rows]]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])
