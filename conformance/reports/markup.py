"""The HTML and SVG templates. Every value is escaped, and its control characters are spelt out."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from conformance.model.text import counted, printable

_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPTS = ("filter.js", "sticky.js", "address.js", "copy.js", "picture.js")  # each may use those before it


def render(template: str, **values: object) -> str:
    return environment().get_template(template).render(values)


@cache
def environment() -> Environment:
    made = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
    )
    script = Markup("\n").join([Markup('"use strict";'), *map(_inline, _SCRIPTS)])
    made.globals |= {"inline": _inline, "script": script, "script_hash": _hash(script), "counted": counted}
    return made


def _inline(name: str) -> Markup:
    return Markup((_TEMPLATES / name).read_text(encoding="utf-8"))


def _hash(script: str) -> str:
    """How a Content Security Policy allows one inline script, and no other."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
