"""The command that does a run again."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import fields

from conformance.model.settings import Settings, flag_for
from conformance.profiles.redaction import Redactor

# They say where and how fast a run goes, not what it finds.
_INCIDENTAL = ("out", "keep", "kind_name")
# They concern a whole run. Each takes a value.
_NOT_FOR_ONE_CASE = (
    "--case",
    "--shard",
    "--known-failures",
    "--vendor",
    "--product",
    "--contact",
    "--operator-version",
)


def command_line(
    settings: Settings, redactor: Redactor, cases: Sequence[str] | None = None, *, verb: Sequence[str] = ("run",)
) -> str:
    words = ["job-conformance", *map(redactor.text, verb)]
    for field in fields(settings):
        value = getattr(settings, field.name)
        if field.name == "variables":
            words += [word for key, each in redactor.variables(value).items() for word in ("--set", f"{key}={each}")]
        elif field.name == "cases":
            words += [word for case in cases or value for word in ("--case", case)]
        elif field.name not in _INCIDENTAL and value != field.default:
            flag = flag_for(field.name)
            for each in value if isinstance(value, tuple) else [value]:
                words += [flag] if each is True else [flag, redactor.text(str(each))]
    return shlex.join(words)


def for_one_case(command: str, case_id: str) -> str:
    return f"{without(command, _NOT_FOR_ONE_CASE)} --case {shlex.quote(case_id)}"


def without(command: str, flags: Collection[str]) -> str:
    """Each of the flags takes a value, which goes with it."""
    words, kept = iter(shlex.split(command)), []
    for word in words:
        if word in flags:
            next(words, None)
        else:
            kept.append(word)
    return shlex.join(kept)
