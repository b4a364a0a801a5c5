"""Keeps tokens, keys and Secrets out of everything that a run writes.

A secret is known by its value (an option, the environment, the cluster's token), by its name, or by its form.
"""

import base64
import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote, unquote

from conformance.model.history import JOB_LABEL, Action, Goal, History
from conformance.model.history_format import entry_adapter
from conformance.profiles.profile import Profile
from conformance.profiles.secret_forms import Span, is_secret_name, is_secret_variable, secret_spans, url_passwords
from conformance.profiles.templates import expression_spans, is_template, literal_spans, names_in, templates_in

HIDDEN = "REDACTED"

# What the objects of a history are known by.
_IDENTIFIERS = frozenset({"apiVersion", "kind", "uid", "resourceVersion"})
_FREE_KEYS = ("labels", "annotations")
# Words that the rules read. A password such as "conformance" is hidden where it stands as one, and not in these.
_OUR_WORDS = " ".join(
    [
        JOB_LABEL,
        *Action,
        *Goal,
        "observation submission expectation checkpoint trouble in-place by-exit-code replace succeeded canary status",
        "Pending Running Succeeded Failed Complete Warning sidecar support work",
        "True False Unknown Ready Never Error",
    ]
)
# A webhook server's `secret` is a Secret's name. The variables are searched apart.
_NOT_SEARCHED: dict[str, Any] = {
    "install": {"process": {"webhook"}, "helpers": {"__all__": {"webhook"}}},
    "variables": True,
}
_SHORTEST = 3  # a shorter value cannot be told from an index or a count
_SHORTEST_INSIDE_WORDS = 6
_SHORTEST_PART = 10
_SHORTEST_IN_ENVIRONMENT = 10


class Redactor:
    def __init__(
        self,
        secrets: Iterable[str] = (),
        *,
        secret_variables: Collection[str] = (),
        public_variables: Collection[str] = (),
        public_text: str = "",
    ) -> None:
        """`public_text` is what a verdict depends on to the letter."""
        self._secret_variables, self._public_variables = secret_variables, public_variables
        public = f"{_OUR_WORDS} {public_text}".lower()
        names = re.findall(r"[\w./-]+", public)
        self._public_words = {*names, *(part for name in names if "/" not in name for part in name.split("."))}
        spellings = {each for secret in secrets if len(secret) >= _SHORTEST for each in _spellings(secret)}
        anywhere = {each for each in spellings if _is_distinctive(each) and each.lower() not in public}
        alone = {each for each in spellings - anywhere if each.lower() not in self._public_words | _history_words()}
        self._values = [
            *(re.compile(re.escape(each)) for each in anywhere),
            *(re.compile(rf"(?<!\w)(?<!\w[./-]){re.escape(each)}(?![./-]?\w)") for each in alone),
        ]
        self._cut_off = [each for each in anywhere if len(each) > _SHORTEST_PART]
        # The versions of an object repeat the same few strings.
        self._cached_text = lru_cache(maxsize=4096)(self.text)

    @classmethod
    def for_command(cls, words: Sequence[str]) -> "Redactor":
        """For before there is a profile."""
        pairs = (word.removeprefix("--set=").partition("=") for word in words)
        return cls([*_inherited(), *(value for key, _, value in pairs if is_secret_variable(key))])

    @classmethod
    def for_content(cls, content: object) -> "Redactor":
        """For objects that a user gives."""
        return cls([*_inherited(), *_secrets_in(content)])

    @classmethod
    def for_run(cls, profile: Profile, *authorizations: str | None) -> "Redactor":
        document = profile.document.model_dump(mode="json", by_alias=True, exclude=_NOT_SEARCHED)
        named, templates = list(_secrets_in(document)), templates_in(document)
        # A variable of any name is a secret if it is filled in where a secret goes.
        filled_in = names_in([*named, *(each for template in templates for each in _secret_expressions(template))])
        private = profile.variables.keys() - profile.judges_with
        secret_variables = {name for name in private if name in filled_in or is_secret_variable(name)}
        secrets = [*_inherited(), *(each for each in named if not is_template(each))]
        for name in private:
            for value in filter(None, {profile.variables[name], profile.document.variables.get(name)}):
                secrets += url_passwords(value)
                if name in secret_variables:
                    secrets += [value, *([] if _is_distinctive(value) else _words_with(name, value, templates))]
        secrets += [each.split()[-1] for each in authorizations if each]
        judging = [document["resource"], list(document["roles"]), document["status"], document["job"]["container"]]
        public = f"{judging} {[each.text for each in profile.reader.expressions()]}"
        return cls(secrets, secret_variables=secret_variables, public_variables=profile.judges_with, public_text=public)

    def text(self, text: str) -> str:
        return _without(text, self._spans(text))

    def data(self, value: Any) -> Any:
        """A copy of JSON data."""
        return self._copy(value, self._cached_text, lambda _: HIDDEN)

    def templates(self, value: Any) -> Any:
        """A copy of a part of a profile. Its expressions lose only quoted text, so they can still be filled in."""
        return self._copy(
            value,
            lambda text: _without(text, _in_literals(text, self._spans(text))),
            lambda text: _without(text, _in_literals(text, [(0, len(text))])),
        )

    def variables(self, variables: Mapping[str, str]) -> dict[str, str]:
        def shown(name: str, value: str) -> str:
            if name in self._public_variables:
                return value
            return HIDDEN if name in self._secret_variables or is_secret_variable(name) else self.text(value)

        return {name: shown(name, value) for name, value in variables.items()}

    def history(self, history: History) -> History:
        """To be judged in place of the original, so that the stored history gives the same verdict."""
        entries = []
        for entry in history.entries:
            original = entry.to_json()
            clean = self.data(original)
            entries.append(entry if clean == original else entry_adapter().validate_python(clean))
        return History(history.header, entries)

    def _spans(self, text: str) -> Iterator[Span]:
        yield from secret_spans(text)
        yield from (match.span() for value in self._values for match in value.finditer(text))
        # A message shortens the long lines that it quotes.
        for secret in self._cut_off:
            for match in re.finditer(rf"{re.escape(secret[:_SHORTEST_PART])}.{{0,{len(secret) + 4}}}$", text, re.M):
                if secret.startswith(match[0].rstrip(").")):
                    yield match.span()

    def _copy(self, value: Any, clean: Callable[[str], str], hide: Callable[[str], str]) -> Any:
        """`clean` is for text that may hold a secret, and `hide` for text that is one."""
        if isinstance(value, str):
            return clean(value)
        if isinstance(value, list):
            return [
                hide(item) if _follows_secret_flag(value, index) else self._copy(item, clean, hide)
                for index, item in enumerate(value)
            ]
        if not isinstance(value, dict):
            return value
        copy = {}
        for key, item in value.items():
            if key in _IDENTIFIERS:
                copy[key] = item
            elif _holds_secret(value, key) and not self._is_read(value, key):
                copy[key] = dict.fromkeys(item, HIDDEN) if isinstance(item, dict) else hide(str(item))
            else:
                copy[key] = self._copy(item, clean, hide)
        for key in _FREE_KEYS:
            if isinstance(copy.get(key), dict):
                copy[key] = {clean(name): item for name, item in copy[key].items()}
        return copy

    def _is_read(self, mapping: Mapping[str, Any], key: str) -> bool:
        """By one of the profile's expressions, as a label `job_key` may be."""
        name = _name_of(mapping, key)
        return is_secret_name(name) and name.lower() in self._public_words


def _inherited() -> list[str]:
    """An operator that runs as a host process inherits the environment, and may print it."""
    found = _secrets_in(dict(os.environ))
    return [value for value in found if len(value) >= _SHORTEST_IN_ENVIRONMENT and not value.isalpha()]


def _spellings(secret: str) -> list[str]:
    """As programs print it: in JSON, in and out of a URL, in a Secret, and line by line."""
    raw = secret.encode(errors="backslashreplace")
    encoded = [json.dumps(secret)[1:-1], quote(raw, safe=""), base64.b64encode(raw).decode().rstrip("=")]
    parts = [unquote(secret), *map(str.strip, secret.splitlines())]
    return [secret, *encoded, *(each for each in parts if len(each) >= _SHORTEST_INSIDE_WORDS)]


def _is_distinctive(secret: str) -> bool:
    """Whether it is unlikely to be a part of another word or number."""
    is_mixed = any(map(str.isalpha, secret)) and not secret.isalpha()
    return len(secret) >= _SHORTEST_INSIDE_WORDS or (is_mixed and len(secret) > _SHORTEST)


@cache
def _history_words() -> frozenset[str]:
    """Those without which an entry of a history would not load."""
    choices = re.findall(r'"(?:enum": \[[^]]*|const": "[^"]*)', json.dumps(entry_adapter().json_schema()))
    return frozenset(re.findall(r"[\w-]+", " ".join(choices).lower()))


def _secret_expressions(template: str) -> Iterator[str]:
    """Those whose value stands where a secret does, as in `--token={{ any }}`."""
    expressions, filled = expression_spans(template), template
    for start, end in expressions:
        filled = filled[:start] + "X" * (end - start) + filled[end:]
    secrets = list(secret_spans(filled))
    return (template[start:end] for start, end in expressions if any(a <= start and end <= b for a, b in secrets))


def _words_with(name: str, value: str, templates: Iterable[str]) -> Iterator[str]:
    """A short value is known by the word that a template makes of it, as `-p{{ password }}` does."""
    word = re.compile(rf"([^\s{{}}]{{0,40}})\{{\{{ *{re.escape(name)} *\}}\}}([^\s{{}}]{{0,40}})")
    return (before + value + after for template in templates for before, after in word.findall(template))


def _in_literals(text: str, spans: Iterable[Span]) -> Iterator[Span]:
    literals = literal_spans(text)
    for start, end in spans:
        for literal in (each for each in literals if each.start < end and start < each.end):
            # To cut through an escape would leave the quotes open.
            is_whole = literal.is_quoted and "\\" in text[literal.start : literal.end]
            yield (literal.start, literal.end) if is_whole else (max(start, literal.start), min(end, literal.end))


def _without(text: str, spans: Iterable[Span]) -> str:
    kept: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not kept:
            kept += [text[position:start], HIDDEN]
        position = max(position, end)
    return "".join([*kept, text[position:]])


def _name_of(mapping: Mapping[str, Any], key: str) -> str:
    return str(mapping.get("name") if key == "value" else key)


def _holds_secret(mapping: Mapping[str, Any], key: str) -> bool:
    if key in ("data", "stringData") and mapping.get("kind") == "Secret":
        return True
    name, item = _name_of(mapping, key), mapping[key]
    # YAML reads a password of digits as a number.
    return (isinstance(item, str) or (type(item) is int and "pass" in name.lower())) and is_secret_name(name)


def _follows_secret_flag(words: list[Any], index: int) -> bool:
    flag, word = words[index - 1] if index else None, words[index]
    return isinstance(flag, str) and isinstance(word, str) and flag.startswith("-") and is_secret_name(flag)


def _secrets_in(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from [item] if _follows_secret_flag(value, index) else _secrets_in(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if _holds_secret(value, key):
                yield from map(str, item.values() if isinstance(item, dict) else [item])
            else:
                yield from _secrets_in(item)
