"""A history as JSON Lines: the header, then one entry a line."""

import json
from functools import cache

from pydantic import BaseModel, TypeAdapter, ValidationError

from conformance.errors import UsageError
from conformance.model.history import HISTORY_VERSION, Entry, Header, History


class _Versioned(BaseModel, defer_build=True):
    schemaVersion: int = HISTORY_VERSION


@cache
def entry_adapter() -> TypeAdapter[Entry]:
    return TypeAdapter(Entry)


def format_history(history: History) -> str:
    records = [history.header, *history.entries]
    return "".join(json.dumps(record.to_json(), separators=(",", ":")) + "\n" for record in records)


def parse_history(text: str, source: str) -> History:
    # Not splitlines(): U+2028 may stand inside a JSON string.
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise UsageError(f"{source} is empty. Run the case again to record a history.")
    number, line = lines[0]
    try:
        # Before the rest of the header, which a later format may have changed.
        if (version := _Versioned.model_validate_json(line).schemaVersion) > HISTORY_VERSION:
            raise UsageError(
                f"{source} has history format {version}, and this release reads up to {HISTORY_VERSION}. "
                "Upgrade job-conformance."
            )
        history = History(Header.model_validate_json(line))
        for number, line in lines[1:]:  # noqa: B007 - the error below names the line
            history.entries.append(entry_adapter().validate_json(line))
    except ValidationError as error:
        raise UsageError(
            f"{source}, line {number}: not a history entry ({error.errors()[0]['msg']}). "
            "Restore the file, or run the case again."
        ) from error
    return history
