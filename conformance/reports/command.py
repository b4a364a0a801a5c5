"""The command that does a run again."""

import shlex
from collections.abc import Sequence
from dataclasses import fields

from conformance.model.settings import Settings, flag_for

# They say where and how fast a run goes, not what it finds.
_INCIDENTAL = ("out", "keep", "kind_name")


def command_line(settings: Settings, cases: Sequence[str] | None = None) -> str:
    words = ["job-conformance", "run"]
    for field in fields(settings):
        value = getattr(settings, field.name)
        if field.name == "variables":
            words += [word for key, each in value.items() for word in ("--set", f"{key}={each}")]
        elif field.name == "cases":
            words += [word for case in cases or value for word in ("--case", case)]
        elif field.name not in _INCIDENTAL and value != field.default:
            flag = flag_for(field.name)
            for each in value if isinstance(value, tuple) else [value]:
                words += [flag] if each is True else [flag, str(each)]
    return shlex.join(words)
