"""The command that does a run again."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields
from itertools import islice

from conformance.model.settings import Settings, flag_for
from conformance.profiles.redaction import Redactor
from conformance.profiles.schema import DeploymentName

# They say where and how fast a run goes, not what it finds.
_INCIDENTAL = ("out", "new_folder", "keep", "kind_name")
_NOT_FOR_ONE_CASE = (
    "--case",
    "--shard",
    "--known-failures",
    "--known-defects",
    "--vendor",
    "--product",
    "--contact",
    "--operator-version",
)
_SWITCHES = {flag_for(field.name) for field in fields(Settings) if field.default is False}


def command_line(
    settings: Settings, redactor: Redactor, cases: Sequence[str] | None = None, *, verb: Sequence[str] = ("run",)
) -> str:
    words = ["job-conformance", *map(redactor.text, verb)]
    for field in fields(settings):
        value = getattr(settings, field.name)
        if isinstance(value, dict):
            assignments = (f"{key}={each}" for key, each in redactor.variables(value).items())
            words += [word for each in assignments for word in (flag_for(field.name), each)]
        elif field.name == "cases":
            words += [word for case in cases or value for word in ("--case", case)]
        elif field.name not in _INCIDENTAL and value != field.default:
            words += [
                word for flag, *values in uses_of(field.name, value) for word in (flag, *map(redactor.text, values))
            ]
    return shlex.join(words)


def uses_of(name: str, value: object) -> list[list[str]]:
    """Of the flag that gives a field of Settings this value."""
    values = value if isinstance(value, tuple) else [value]
    return [[flag_for(name)] if each is True else [flag_for(name), str(each)] for each in values]


def arguments_for(settings: Settings) -> list[str]:
    """With nothing hidden. It must have no variables."""
    given = ((field.name, getattr(settings, field.name), field.default) for field in fields(settings))
    return [
        "=".join(use) for name, value, default in given if value and value != default for use in uses_of(name, value)
    ]


def for_one_case(command: str, case_id: str) -> str:
    return in_a_new_folder(f"{without(command, _NOT_FOR_ONE_CASE)} --case {shlex.quote(case_id)}")


def named_deployment(command: str) -> DeploymentName | None:
    for part in _parts(command):
        if part[0] == "--deployment":
            namespace, _, name = part[-1].partition("/")
            return DeploymentName(namespace=namespace, name=name)
    return None


def in_a_new_folder(command: str) -> str:
    """So that it does not replace the results that print it."""
    return f"{command} --new-folder"


def without(command: str, flags: Collection[str]) -> str:
    return shlex.join(word for part in _parts(command) if part[0] not in flags for word in part)


def options_in(command: str) -> dict[str, list[str]]:
    """For each flag, each use of it as it is written."""
    options: dict[str, list[str]] = {}
    for part in _parts(command):
        if part[0].startswith("--"):
            options.setdefault(part[0], []).append(shlex.join(part))
    return options


def _parts(command: str) -> Iterator[list[str]]:
    """A flag with its value, or a word by itself."""
    words = iter(shlex.split(command))
    for word in words:
        yield [word, *islice(words, int(word.startswith("--") and word not in _SWITCHES))]
