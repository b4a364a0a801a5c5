"""For a text that cannot be read: what it looks like, and the command that would do."""

import re

from conformance.audit.kinds import Kinds, get_command, resource_of

_LOOKS = {
    "a table from `kubectl get`, which has no status": r"^\s*(NAMESPACE\s+)?NAME {2,}[A-Z]|kubectl get \w",
    "a list of Events": r"^\s*(LAST SEEN\s|Type\s+Reason\s+Age)",
    "a log": r'^([IWEF]\d{4} \d\d:|Traceback |time="|\{"level"|\d{4}-\d\d-\d\d[T ]\d\d:)',
    "a status as a program printed it": r"'(active|succeeded|conditions)': |map\[\w+:",
}
_NAMESPACE = re.compile(r"kubectl(?=.{0,99} (?:get|describe) ).{0,200}? (?:-n ?|--namespace[ =])([a-z0-9-]{1,63})\b")
_MOST_READ = 1 << 16


def looks_like(text: str) -> str | None:
    return next((what for what, sign in _LOOKS.items() if re.search(sign, text[:_MOST_READ], re.MULTILINE)), None)


def namespace_in(text: str) -> str | None:
    found = _NAMESPACE.search(text[:_MOST_READ])
    return found[1] if found else None


def command_for(text: str, kinds: Kinds) -> str:
    """With the kind and the namespace that the text names."""
    return get_command(_resource(text[:_MOST_READ].lower(), kinds), namespace_in(text))


def _resource(text: str, kinds: Kinds) -> str:
    if kinds.assumed:
        return resource_of(kinds.assumed)
    # A group or a long name says more than "job" does.
    for (version, kind), profile in sorted(kinds.profiles.items(), key=lambda item: -len(item[0][1])):
        is_meant = version.split(".")[-2] in text if kind == "Job" and "." in version else kind.lower() in text
        if is_meant and version != "batch/v1":
            return resource_of(profile)
    return (
        "jobs.batch"
        if re.search(r"(get|describe) jobs?\b|kind: job\b|job-controller|type: complete\b", text)
        else "KIND"
    )
