"""What a secret looks like: the names that one goes by, and the forms in which it stands in text."""

import re
from collections.abc import Iterator
from functools import lru_cache

Span = tuple[int, int]

_WORD = (
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|dockerconfigjson|[_.-]auth"
    r"|(?:api|access|secret|private|client|license|signing|encryption)[_.-]?key(?:[_-]?data)?"
    r"|[a-z0-9](?:[_-](?:key|pwd)|[_.-]pass|(?-i:Pass|Pwd))|webhook[_.-]?url)"
)
_NAME = re.compile(rf"(?:{_WORD}|^auth)$", re.IGNORECASE)
# In an object, these also name what is no secret, such as a `topologyKey`.
_VARIABLE_NAME = re.compile(r"Key$|(?i:^(?:key|pass|pwd)$)")

# A password may hold any character, so it runs to the last @ but for that of an image's digest or a version.
_LOGIN = r"://(?P<secret>[^\s/:\"']{0,200}:(?P<password>[^\s\"]{1,500})|[^\s/\"']{1,500})(?=@(?!sha\d+:|v\d+\b))"
# Every repeat that can fail is bounded, so that a long line takes time in proportion.
_FORMS = [
    re.compile(form, re.MULTILINE | re.DOTALL)
    for form in (
        r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,30}KEY-----|\Z))",
        r"^ *(?![0-9a-f]+$)(?P<secret>[A-Za-z0-9+/]{64})$",  # the end of a log may cut a key's first line off
        r"(?P<secret>LS0tLS1CRUdJTi[\w+/=]+)",  # PEM in base64, as in a kubeconfig
        r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
        r"\b(?P<secret>(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|AKIA|ASIA|AIza|ya29\.|sha256~)[\w.-]{16,})",
        r"\b(?:Bearer|Basic) (?![a-z]+\b(?![.~+/=-]\w))(?P<secret>[\w.~+/=-]{8,})",
        _LOGIN,
        r"(?i)[?&](?:[\w-]{0,20}signature|sig|key)=(?P<secret>[^\s&\"']+)",
        # Whoever knows a chat service's webhook can post to it.
        r"://(?:hooks\.[\w.-]{1,80}|[\w.-]{1,80}/(?:api/)?webhook(?:s|b2))/(?P<secret>[^\s\"'\\]{16,})",
    )
]
# These are slow, so they are tried only on a line that has one of the hints.
_HINTS = ("token", "secret", "pass", "pwd", "credential", "auth", "dockerconfig", "key", "webhook")
_NO_SWITCH = r"(?!(?:true|false|null|none)\b(?![.~+/=-]\w))"
_NAMED_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_WORD}\\?[\"']?(?: ?= ?|: ?)\\?\"(?P<secret>[^\"\\]+)",
        rf"{_WORD}'?(?: ?= ?|: ?)'(?P<secret>[^']+)",
        # A bare word after a colon is more often prose ("invalid token: expired") than a secret.
        rf"{_WORD}(?:=|: ?(?![a-z]{{1,12}}\b(?![.~+/=-]\w))){_NO_SWITCH}(?P<secret>[^\s\"'\\,;&]+)",
        rf"(?<![\w-])--[\w-]{{0,40}}{_WORD} (?:\\?[\"'](?=\w)|(?!-))(?P<secret>[^\s\"']+)",
        # An environment variable, and a Secret's content, as JSON or as Go prints them.
        rf"{_WORD}\\?[\"']?, ?\\?[\"']?value\\?[\"']?: ?\\?[\"']?(?P<secret>[^\"\\,]+)",
        r"\b(?-i:(?:[Ss]tring)?[Dd]ata)\\?\"?: ?(?:map\[string\]\S{0,10}?)?\{(?P<secret>[^}]+)",
    )
]


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    return bool(_NAME.search(name))


def is_secret_variable(name: str) -> bool:
    return is_secret_name(name) or bool(_VARIABLE_NAME.search(name))


def secret_spans(text: str) -> Iterator[Span]:
    """In any order. They may overlap."""
    for form in _FORMS:
        yield from (match.span("secret") for match in form.finditer(text))
    for line in re.finditer(".+", text):
        if any(map(line[0].lower().__contains__, _HINTS)):
            for form in _NAMED_FORMS:
                yield from (match.span("secret") for match in form.finditer(text, *line.span()))


def url_passwords(text: str) -> list[str]:
    return [match["password"] for match in re.finditer(_LOGIN, text) if match["password"]]
