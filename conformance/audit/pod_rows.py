"""Read the rows that `kubectl get pods` prints, with or without their heading."""

import re
from collections.abc import Iterator

from conformance.model.base import Json

ROW = re.compile(
    r"(?:(?P<namespace>[a-z0-9-]{1,63})\s+)?(?:pod/)?(?P<name>[a-z0-9][a-z0-9.-]{0,252})\s+"
    r"(?P<ready>\d{1,3})/(?P<containers>\d{1,2})\s+(?P<state>[A-Z][\w:/]{0,60})\s+"
    r"(?P<restarts>\d{1,9})(?: \(\w{1,12} ago\))?\s+(?P<age>(?:\d{1,4}[ydhms]){1,2})(?:\s|$)"
)
_SECONDS = {"y": 365 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1}
_NOT_STARTED = ("Pending", "ContainerCreating", "PodInitializing", "ErrImagePull", "ImagePullBackOff")
_FIRST_RESTART_BY = 60  # seconds


def pods_in_rows(text: str) -> Iterator[tuple[Json, int]]:
    """Each pod as far as its row shows it, and the least that its age can be."""
    for row in filter(None, (ROW.match(line.strip()) for line in text.split("\n"))):
        age = sum(int(number) * _SECONDS[unit] for number, unit in re.findall(r"(\d+)(\D)", row["age"]))
        phase, state = _reading(row, age)
        status = {"phase": phase, "containerStatuses": [{"restartCount": int(row["restarts"]), "state": state}]}
        metadata = {"name": row["name"], "namespace": row["namespace"]}
        yield {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "status": status}, age


def _reading(row: re.Match[str], age: int) -> tuple[str, Json]:
    """The column gives the reason of one container, and does not say of which."""
    word, is_alone = row["state"], row["containers"] == "1"
    if word in _NOT_STARTED:
        return "Pending", {}
    if word == "Running" and (is_alone or row["ready"] == row["containers"]):
        return "Running", {"running": {}}
    if word == "CrashLoopBackOff" and is_alone:
        return "Running", {}
    if word == "Completed" and row["ready"] == "0":
        return "Succeeded", {"terminated": {"exitCode": 0}}
    if word in ("Error", "OOMKilled") and is_alone:
        may_restart = row["restarts"] != "0" or age < _FIRST_RESTART_BY
        return "Running" if may_restart else "Failed", {"terminated": {"reason": word}}
    return "Unknown", {}
