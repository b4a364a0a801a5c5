"""Keeps tokens, keys and Secrets out of everything that a run writes.

A secret is known by its value (an option, the environment, the cluster's token), by its name, or by its form.
"""

import base64
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from conformance.model.history import JOB_LABEL, Action, Goal, History
from conformance.model.history_format import entry_adapter
from conformance.profiles.profile import Profile
from conformance.profiles.templates import is_template, names_in

HIDDEN = "REDACTED"

_WORD = (
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|dockerconfigjson|[_.-]auth"
    r"|(?:api|access|secret|private|client|license|signing|encryption)[_.-]?key(?:[_-]?data)?)"
)
_SECRET_NAME = re.compile(rf"(?:{_WORD}|[_.-]pass|[_-]pwd|_key|^auth)$", re.IGNORECASE)
# Group 1 stays. Every repeat that can fail is bounded, so that a long line takes time in proportion.
_FORMS = [
    re.compile(r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,30}KEY-----|\Z)", re.DOTALL),
    re.compile(
        r"^( *)(?![0-9a-f]+$)[A-Za-z0-9+/]{64}$", re.MULTILINE
    ),  # the end of a log may cut a key's first line off
    re.compile(r"()LS0tLS1CRUdJTi[\w+/=]+"),  # PEM in base64, as in a kubeconfig
    re.compile(r"()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"),
    re.compile(r"()\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|AKIA|ASIA|AIza|ya29\.|sha256~)[\w.-]{16,}"),
    re.compile(r"(\b(?:Bearer|Basic) )(?![a-z]+\b(?![.~+/=-]\w))[\w.~+/=-]{8,}"),
    re.compile(r"(://)[^\s/@\"']{1,500}(?=@)"),
    re.compile(r"([?&](?:[\w-]{0,20}signature|sig|key)=)[^\s&\"']+", re.IGNORECASE),
]
# These are slow, so they are tried only on a line that has one of the hints.
_HINTS = ("token", "secret", "pass", "credential", "auth", "dockerconfig", "key")
_NAMED_FORMS = [
    re.compile(rf"({_WORD}\\?[\"']?(?: ?= ?|: ?)\\?\")[^\"\\\n]+", re.IGNORECASE),
    re.compile(rf"({_WORD}'?(?: ?= ?|: ?)')[^'\n]+", re.IGNORECASE),
    # A bare word after a colon is more often prose ("invalid token: expired") than a secret.
    re.compile(rf"({_WORD}(?:=|: ?(?![a-z]{{1,12}}\b(?![.~+/=-]\w))))[^\s\"'\\,;&]+", re.IGNORECASE),
    re.compile(rf"((?<![\w-])--[\w-]{{0,40}}{_WORD} )[^\s\"'-][^\s\"']*", re.IGNORECASE),
    # An environment variable, and a Secret's content, as JSON or as Go prints them.
    re.compile(rf"({_WORD}\\?\"?, ?\\?\"?value\\?\"?: ?\\?\"?)[^\"\\,]+", re.IGNORECASE),
    re.compile(r"(\b(?:[Ss]tring)?[Dd]ata\\?\"?: ?(?:map\[string\]\S{0,10}?)?\{)[^}\n]+"),
]
# What the objects of a history are known by.
_IDENTIFIERS = frozenset({"apiVersion", "kind", "uid"})
_FREE_KEYS = ("labels", "annotations")
# Words that the rules read. A password such as "conformance" is hidden where it stands as one, and not in these.
_OUR_WORDS = " ".join(
    [
        JOB_LABEL,
        *Action,
        *Goal,
        "observation submission expectation checkpoint trouble in-place by-exit-code replace succeeded canary status",
        "Pending Running Succeeded Failed Complete Warning sidecar",
    ]
)
# A webhook server's `secret` is a Secret's name. The variables are searched apart.
_NOT_SEARCHED: dict[str, Any] = {
    "install": {"process": {"webhook"}, "helpers": {"__all__": {"webhook"}}},
    "variables": True,
}
_SHORTEST = 6
_SHORTEST_PART = 10
_SHORTEST_IN_ENVIRONMENT = 10


class Redactor:
    def __init__(
        self, secrets: Iterable[str] = (), public_variables: Collection[str] = (), public_text: str = ""
    ) -> None:
        """`public_text` is what a verdict depends on to the letter."""
        self._public_variables = public_variables
        public = f"{_OUR_WORDS} {public_text}".lower()
        spellings = {each for secret in secrets if len(secret) >= _SHORTEST for each in _spellings(secret)}
        usable = (each for each in spellings if len(each) >= _SHORTEST and each.lower() not in public)
        self._secrets = sorted(usable, key=len, reverse=True)
        self._cut_off = [(each[:_SHORTEST_PART], each) for each in self._secrets if len(each) > _SHORTEST_PART]
        # The versions of an object repeat the same few strings.
        self._cached_text = lru_cache(maxsize=4096)(self.text)

    @classmethod
    def for_command(cls, words: Sequence[str]) -> "Redactor":
        """For before there is a profile."""
        pairs = (word.removeprefix("--set=").partition("=") for word in words)
        return cls([*_inherited(), *(value for key, _, value in pairs if _is_secret_name(key))])

    @classmethod
    def for_content(cls, content: object) -> "Redactor":
        """For objects that a user gives."""
        return cls([*_inherited(), *_secrets_in(content)])

    @classmethod
    def for_run(cls, profile: Profile, *authorizations: str | None) -> "Redactor":
        variables = {key: value for key, value in profile.variables.items() if key not in profile.judges_with}
        defaults = {key: value for key, value in profile.document.variables.items() if key in variables}
        document = profile.document.model_dump(mode="json", by_alias=True, exclude=_NOT_SEARCHED)
        found = list(_secrets_in([variables, defaults, document]))
        # A variable of any name is a secret if it is filled in where a secret goes.
        filled_in = names_in([each for each in found if is_template(each) and each not in variables.values()])
        given = [*found, *(each.get(name) or "" for name in filled_in for each in (variables, defaults))]
        tokens = [each.split()[-1] for each in authorizations if each]
        judging = [document["resource"], list(document["roles"]), document["status"], document["job"]["container"]]
        public = f"{judging} {[each.text for each in profile.reader.expressions()]}"
        return cls([*_inherited(), *given, *tokens], profile.judges_with, public)

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        lines = map(self._without_cut_off_secret, _without(_FORMS, text).split("\n"))
        return "\n".join(_without(_NAMED_FORMS, line) if _has_hint(line.lower()) else line for line in lines)

    def data(self, value: Any) -> Any:
        """A copy of JSON data."""
        if isinstance(value, str):
            return self._cached_text(value)
        if isinstance(value, list):
            return [
                HIDDEN if _follows_secret_flag(value, index) else self.data(item) for index, item in enumerate(value)
            ]
        if not isinstance(value, dict):
            return value
        clean = {
            key: item if key in _IDENTIFIERS else _hidden(item) if _holds_secret(value, key) else self.data(item)
            for key, item in value.items()
        }
        for key in _FREE_KEYS:
            if isinstance(clean.get(key), dict):
                clean[key] = {self._cached_text(name): item for name, item in clean[key].items()}
        return clean

    def variables(self, variables: Mapping[str, str]) -> dict[str, str]:
        hidden = {key: HIDDEN if _is_secret_name(key) else self.text(value) for key, value in variables.items()}
        return hidden | {key: value for key, value in variables.items() if key in self._public_variables}

    def history(self, history: History) -> History:
        """To be judged in place of the original, so that the stored history gives the same verdict."""
        entries = []
        for entry in history.entries:
            original = entry.to_json()
            clean = self.data(original)
            entries.append(entry if clean == original else entry_adapter().validate_python(clean))
        return History(history.header, entries)

    def _without_cut_off_secret(self, line: str) -> str:
        """A message shortens the long lines that it quotes."""
        for start, secret in self._cut_off:
            if (at := line.rfind(start)) >= 0 and secret.startswith(line[at:].rstrip(").")):
                line = line[:at] + HIDDEN
        return line


def _inherited() -> list[str]:
    """An operator that runs as a host process inherits the environment, and may print it."""
    found = _secrets_in(dict(os.environ))
    return [value for value in found if len(value) >= _SHORTEST_IN_ENVIRONMENT and not value.isalpha()]


def _spellings(secret: str) -> list[str]:
    """As programs print it: in JSON, in a URL, in a Secret, and line by line."""
    raw = secret.encode(errors="backslashreplace")
    encoded = [json.dumps(secret)[1:-1], quote(raw, safe=""), base64.b64encode(raw).decode().rstrip("=")]
    return [] if is_template(secret) else [secret, *encoded, *map(str.strip, secret.splitlines())]


def _has_hint(line: str) -> bool:
    return any(hint in line for hint in _HINTS)


def _without(forms: list[re.Pattern[str]], text: str) -> str:
    for form in forms:
        text = form.sub(rf"\g<1>{HIDDEN}", text)
    return text


@lru_cache(maxsize=4096)
def _is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def _holds_secret(mapping: Mapping[str, Any], key: str) -> bool:
    if key in ("data", "stringData") and mapping.get("kind") == "Secret":
        return True
    return isinstance(mapping[key], str) and _is_secret_name(str(mapping.get("name") if key == "value" else key))


def _follows_secret_flag(words: list[Any], index: int) -> bool:
    flag, word = words[index - 1] if index else None, words[index]
    return isinstance(flag, str) and isinstance(word, str) and flag.startswith("-") and _is_secret_name(flag)


def _hidden(value: Any) -> Any:
    return dict.fromkeys(value, HIDDEN) if isinstance(value, dict) else HIDDEN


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
