"""A case's jobs as somebody without the suite can submit them: on a stock image, with a shell for a program."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from conformance.errors import NotApplicable
from conformance.model.base import Json
from conformance.model.history import Submission
from conformance.model.shape import JobShape
from conformance.model.status import PORT_VARIABLE
from conformance.profiles.profile import Profile
from conformance.profiles.templates import TemplateMistake
from conformance.profiles.workload_pod import GRACEFUL_VARIABLE, PROGRAM_FILE, Placement
from conformance.reports.reproducers.shell import NoReproducer

STOCK_IMAGE = "busybox:1.37"
LAST_COMMAND = "/tmp/last-command"  # the program waits for this file, and then runs it
IGNORES_SIGTERM = "/tmp/ignore-sigterm"
_NOBODY = 65534


@dataclass(frozen=True)
class StockJobs:
    profile: Profile
    longer_by: int = 0  # added to a deadline and a TTL

    def timer(self, seconds: int) -> int:
        """A TTL of 0 means something of its own."""
        return seconds and seconds + self.longer_by

    def documents(self, submission: Submission, shape: JobShape) -> list[Json]:
        """The job comes last."""
        options = shape.options
        timers = {name: self.timer(seconds) for name in ("deadline", "ttl") if (seconds := getattr(options, name))}
        longer = JobShape(roles=shape.roles, options=options.model_copy(update=timers))
        try:
            rendered = self.profile.render(submission.model_copy(update={"shape": longer}), Placement(STOCK_IMAGE))
        except (NotApplicable, TemplateMistake) as error:
            raise NoReproducer(f"the stored profile does not give the job ({error})") from error
        return [_with_a_shell(each) for each in [*rendered.companions, rendered.job]]

    def patch(self, submission: Submission, old: JobShape, new: JobShape) -> list[Json]:
        """A JSON patch, which unlike a merge patch keeps what admission has filled into a list."""
        before, after = (self.documents(submission, shape)[-1] for shape in (old, new))
        return [
            {"op": operation, "path": "".join(f"/{str(key).replace('~', '~0').replace('/', '~1')}" for key in path)}
            | ({} if operation == "remove" else {"value": value})
            for operation, path, value in changes(before, after)
        ]


def changes(
    before: Any, after: Any, path: tuple[str | int, ...] = ()
) -> Iterator[tuple[str, tuple[str | int, ...], Any]]:
    """Each as an operation of a JSON patch, a path and a value."""
    if isinstance(before, dict) and isinstance(after, dict):
        yield from (("remove", (*path, key), None) for key in before if key not in after)
        for key, value in after.items():
            yield from changes(before[key], value, (*path, key)) if key in before else [("add", (*path, key), value)]
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from changes(*pair, (*path, index))
    elif before != after:
        # The API server may have dropped a field that was false or 0, and only `add` can then set it.
        yield "replace" if isinstance(path[-1], int) else "add", path, after


def _with_a_shell(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_a_shell(each) for each in value]
    if not isinstance(value, dict):
        return value
    copy = {key: _with_a_shell(each) for key, each in value.items()}
    if isinstance(copy.get("command"), list) and f"/{PROGRAM_FILE}" in copy["command"]:
        env = copy.pop("env", [])
        is_graceful = any(each.get("name") == GRACEFUL_VARIABLE for each in env)
        copy["command"] = ["sh", "-c", _program(0 if is_graceful else 143)]
        if others := [each for each in env if each.get("name") not in (PORT_VARIABLE, GRACEFUL_VARIABLE)]:
            copy["env"] = others
        if "securityContext" in copy:
            copy["securityContext"].setdefault("runAsUser", _NOBODY)  # a stock image's own user is root
    return copy


def _program(code_on_sigterm: int) -> str:
    on_sigterm = f"test -e {IGNORES_SIGTERM} || exit {code_on_sigterm}"
    return f'trap "{on_sigterm}" TERM; until test -s {LAST_COMMAND}; do sleep 1; done; . {LAST_COMMAND}'
