"""Read what `kubectl describe` prints. It respells every key, and does not mark where a list's items begin."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

from conformance.model.base import Json
from conformance.model.history import Submission
from conformance.model.shape import JobShape
from conformance.profiles.profile import Profile
from conformance.profiles.workload_pod import Placement
from conformance.profiles.yaml_stream import MOST_DEPTH, TOO_DEEP, Malformed

_METADATA = ("creationTimestamp", "deletionTimestamp", "generation", "resourceVersion", "uid")
_PLAIN = {"true": True, "false": False, "<nil>": None, "<none>": None, "<unset>": None}
_POD_COUNT = re.compile(r"(\d{1,9}) (Running|Active|Succeeded|Failed)")
_JOB_FAILURE = re.compile(r"Warning\s+(BackoffLimitExceeded|DeadlineExceeded|PodFailurePolicy|\w*FailedIndexes\w*)\s")


@dataclass
class Entry:
    label: str  # empty for a line that is only a value
    value: str = ""
    entries: list["Entry"] = field(default_factory=list)

    def __getitem__(self, label: str) -> "Entry":
        return next((each for each in self.entries if each.label == label), Entry(""))


class Spelling(NamedTuple):
    """What the labels do not tell, taken from a profile."""

    keys: dict[str, str]  # those that begin with a capital, by their lower case
    lists: set[str]


def parse_description(text: str) -> Entry:
    root = Entry("")
    parents = [(-1, root)]
    for line in filter(str.strip, text.split("\n")):
        label, colon, value = line.strip().partition(":")
        entry = Entry(label, value.strip()) if colon and value[:1] in ("", " ", "\t") else Entry("", line.strip())
        indent = len(line) - len(line.lstrip())
        while parents[-1][0] >= indent:
            parents.pop()
        parents[-1][1].entries.append(entry)
        parents.append((indent, entry))
        if len(parents) > MOST_DEPTH:
            raise Malformed(1, TOO_DEEP)
    return root


def spelling_of(profile: Profile) -> Spelling:
    paths = " ".join(re.sub(r"'[^']*'", "", each.text) for each in profile.reader.expressions())
    shape = JobShape(roles=dict.fromkeys(profile.contract.roles, 1))
    job = profile.render(Submission(job=0, namespace="audit", name="job", shape=shape), Placement()).job
    fragments = [each.to_json() for each in (*profile.document.features.values(), *profile.document.policies.values())]
    capitals = [*profile.contract.role_names, *re.findall(r"\b[A-Z]\w*", paths)]
    lists = {"conditions", *re.findall(r"(\w+)\[", paths), *_keys_of_lists([job, fragments])}
    return Spelling({word.lower(): word for word in capitals}, lists)


def custom_object(root: Entry, spelling: Spelling) -> Json:
    """As much of it as is there."""
    metadata = _value(root["Metadata"], spelling)
    found = {
        "apiVersion": root["API Version"].value,
        "kind": root["Kind"].value,
        "metadata": _identity(root) | {key: metadata[key] for key in _METADATA if key in metadata},
        "spec": _value(root["Spec"], spelling),
        "status": _value(root if root["Conditions"].label else root["Status"], spelling),
    }
    return {key: value for key, value in found.items() if value}


def batch_job(root: Entry) -> Json:
    """Its description has no conditions, and does not show its policies."""
    counts = {word.lower(): int(number) for number, word in _POD_COUNT.findall(root["Pods Statuses"].value)}
    status: Json = {"active" if word == "running" else word: number for word, number in counts.items()}
    status |= {"startTime": _time(root["Start Time"]), "completionTime": _time(root["Completed At"])}
    events = " ".join(f"{each.label} {each.value} " for each in root["Events"].entries)
    verdicts = [{"type": "Failed", "reason": reason} for reason in _JOB_FAILURE.findall(events)[:1]]
    # Events outlive their job, so they may be a namesake's.
    verdicts = [{"type": "Complete"}] if status["completionTime"] else verdicts if not status.get("active") else []
    status["conditions"] = [{**verdict, "status": "True"} for verdict in verdicts]
    spec = {"completions": _scalar(root["Completions"].value), "suspend": _scalar(root["Suspend"].value)}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": _identity(root), "spec": spec, "status": status}


def pod(root: Entry) -> Json:
    kind, _, owner = root["Controlled By"].value.partition("/")
    pairs = [each.value.partition("=") for each in (root["Labels"], *root["Labels"].entries)]
    metadata = {
        "labels": {key: value for key, is_pair, value in pairs if is_pair},
        "ownerReferences": [{"kind": kind, "name": owner, "controller": True}] if owner else [],
    }
    status = {
        "phase": root["Status"].value,
        "reason": root["Reason"].value
        or next((each.value for each in root["Conditions"].entries if "Disruption" in each.value), ""),
        "containerStatuses": [_container(each) for each in root["Containers"].entries],
        "initContainerStatuses": [_container(each) for each in root["Init Containers"].entries],
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": _identity(root) | metadata, "status": status}


def _container(entry: Entry) -> Json:
    state = entry["State"]
    details = {"exitCode": _scalar(state["Exit Code"].value), "finishedAt": _time(state["Finished"])}
    restarts = _scalar(entry["Restart Count"].value) or 0
    return {"name": entry.label, "restartCount": restarts, "state": {state.value.lower(): details}}


def _identity(root: Entry) -> Json:
    return {label.lower(): root[label].value for label in ("Name", "Namespace") if root[label].value}


def _value(entry: Entry, spelling: Spelling, key: str = "") -> Any:
    if entry.value:
        return _scalar(entry.value)
    if entry.entries and not any(each.label for each in entry.entries):
        return [_scalar(each.value) for each in entry.entries]
    keyed = [(_key(each.label, spelling), each) for each in entry.entries if each.label]
    is_list = key in spelling.lists or len(dict(keyed)) < len(keyed)
    items: list[Json] = []
    previous = ""
    for name, each in keyed:
        if not items or (is_list and name <= previous):  # an item's keys are sorted
            items.append({})
        items[-1][name], previous = _value(each, spelling, name), name
    return items if is_list else items[0] if items else {}


def _key(label: str, spelling: Spelling) -> str:
    first, *others = label.split()
    plain = label.replace(" ", "").lower()
    return spelling.keys.get(plain) or (plain if "-" in label else "".join([first.lower(), *others]))


def _scalar(text: str) -> Any:
    return int(text) if re.fullmatch(r"[0-9]{1,18}", text) else _PLAIN.get(text, text or None)


def _time(entry: Entry) -> str | None:
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(entry.value).isoformat()
    return None


def _keys_of_lists(value: Any) -> Iterator[str]:
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        if isinstance(key, str) and isinstance(item, list):
            yield key
        yield from _keys_of_lists(item)
