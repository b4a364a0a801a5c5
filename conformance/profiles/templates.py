"""Fill {{ expressions }} in parsed YAML. Values stay values: nothing that is filled in is parsed again."""

import json
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from jinja2 import StrictUndefined, Undefined, meta, nodes
from jinja2.exceptions import SecurityError, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from conformance.model.base import Json
from conformance.profiles.yaml_source import Location


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" or not all(isinstance(each, int | float) for each in (left, right)):
            raise SecurityError("a profile may multiply numbers, but may not repeat text or raise to a power")
        return left * right


_JINJA = _Sandbox(undefined=StrictUndefined, keep_trailing_newline=True)


class TemplateMistake(Exception):
    def __init__(self, location: Location, problem: str) -> None:
        super().__init__(problem)
        self.location = location


def fill(template: Any, context: Mapping[str, Any], location: Location = ()) -> Any:
    """A string that is one expression takes that expression's type, and vanishes if that is none."""
    if isinstance(template, dict):
        pairs = (
            (_fill_key(key, context, location), fill(item, context, [*location, key])) for key, item in template.items()
        )
        return {key: item for key, item in pairs if item is not None}
    if isinstance(template, list):
        items = (fill(item, context, [*location, index]) for index, item in enumerate(template))
        return [item for item in items if item is not None]
    if not is_template(template):
        return template
    try:
        value = _compile(template)(**context)
        if isinstance(value, Undefined):
            str(value)  # raises, and names what is undefined
        json.dumps(value)  # raises on what no manifest can hold, such as a range without `| list`
    except Exception as error:  # an expression can raise anything
        cause = str(error).rstrip(".") or type(error).__name__
        raise TemplateMistake(location, f"cannot fill {template!r}: {cause}. Correct the expression.") from error
    return value


def _fill_key(key: Any, context: Mapping[str, Any], location: Location) -> Any:
    filled = fill(key, context, location)
    if isinstance(filled, dict | list):
        raise TemplateMistake([*location, key], "a key cannot be a list or a mapping. Correct the expression.")
    return filled


def names_in(template: Any) -> set[str]:
    """Those that `fill` would look up."""
    return {name for each in templates_in(template) for name in meta.find_undeclared_variables(_JINJA.parse(each))}


def templates_in(value: Any) -> list[str]:
    """In keys and in values."""
    if isinstance(value, dict):
        return templates_in([*value, *value.values()])
    if isinstance(value, list):
        return [each for item in value for each in templates_in(item)]
    return [value] if _parses(value) else []


class LiteralSpan(NamedTuple):
    start: int
    end: int
    is_quoted: bool = False  # inside an expression; the quotes are no part of the span


def literal_spans(text: str) -> list[LiteralSpan]:
    """The parts that can be reworded without breaking the template. Of other text, that is all."""
    return [
        LiteralSpan(start + 1, end - 1, is_quoted=True) if kind == "string" else LiteralSpan(start, end)
        for kind, start, end in _tokens(text)
        if kind in ("data", "comment", "string")
    ]


def expression_spans(text: str) -> list[tuple[int, int]]:
    """Of each {{ expression }}, with its braces."""
    tokens = _tokens(text)
    starts = (start for kind, start, _ in tokens if kind == "variable_begin")
    return list(zip(starts, (end for kind, _, end in tokens if kind == "variable_end"), strict=False))


def _tokens(text: str) -> list[tuple[str, int, int]]:
    if not _parses(text):
        return [("data", 0, len(text))]
    # The lexer would shorten a line's end, and it leaves out the space that `{{-` strips.
    source, end = text.replace("\r", " "), 0
    return [(kind, start := source.index(word, end), end := start + len(word)) for _, kind, word in _JINJA.lex(source)]


def _parses(value: Any) -> bool:
    """Braces may also stand in text that is never filled in, such as a title."""
    try:
        return is_template(value) and bool(_JINJA.parse(value))
    except TemplateSyntaxError:
        return False


def is_template(value: Any) -> bool:
    return isinstance(value, str) and ("{{" in value or "{%" in value)


def merge(base: Json, patch: Json, *, null_removes: bool = True) -> Json:
    """Mappings merge key by key; anything else is replaced."""
    merged = dict(base)
    for key, value in patch.items():
        if value is None and null_removes and key in merged:
            del merged[key]
        elif isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = merge(merged[key], value, null_removes=null_removes)
        else:
            merged[key] = value
    return merged


@cache
def _compile(template: str) -> Callable[..., Any]:
    parsed = _JINJA.parse(template)
    if parsed.find(nodes.For) or parsed.find(nodes.Macro):
        raise SecurityError("a profile has no loops or macros; `job.role` is filled in once for each role")
    if (source := _only_expression(template)) is None:
        return _JINJA.from_string(parsed).render
    evaluate, as_text = _JINJA.compile_expression(source, undefined_to_none=False), _JINJA.from_string(parsed).render

    def typed(**context: Any) -> Any:
        """Text keeps the space around the expression, such as the line's end in a file."""
        value = evaluate(**context)
        return as_text(**context) if isinstance(value, str) else value

    return typed


def _only_expression(template: str) -> str | None:
    """Without its braces. Space around it does not count, since YAML's `>` and `|` add a line's end."""
    tokens = [(kind, word) for _, kind, word in _JINJA.lex(template) if not kind.startswith("comment")]
    kinds = [kind for kind, word in tokens if word.strip()]
    if kinds.count("variable_begin") != 1 or (kinds[0], kinds[-1]) != ("variable_begin", "variable_end"):
        return None
    return "".join(word for kind, word in tokens if kind not in ("data", "variable_begin", "variable_end"))
