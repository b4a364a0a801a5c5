"""Turn a sample job with pod templates into a profile's `roles` and `job`."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from conformance.authoring.job_api import JobApi
from conformance.authoring.sample_settings import SampleSettings
from conformance.model.base import Json
from conformance.profiles.templates import is_template, templates_in
from conformance.session.doctor import vocabulary
from conformance.session.doctor.paths import Each, Place, at, walk

_ONLY_ROLE = "Worker"
# Cases choose these, through the profile's features.
_LEFT_TO_CASES = re.compile(
    rf"{vocabulary.TTL.pattern}|{vocabulary.DEADLINE.pattern}|suspend|clean\w*policy", re.IGNORECASE
)


@dataclass(frozen=True)
class JobTemplate:
    roles: dict[str, Json]
    deciders: list[str]  # empty: all work decides
    job: Json
    policies: list[Place]  # the sample's own, which `job` does not have
    steps: set[str] = field(default_factory=set)  # the sample's names for them
    order_field: Place | None = None  # in `role`, for the steps that one waits for

    @property
    def has_child_jobs(self) -> bool:
        return "childJobs" in self.job

    @property
    def is_one_child_job(self) -> bool:
        return self.has_child_jobs and self.job["role"] == {"template": "{{ pod }}"}


def derive_from_pods(api: JobApi, body: Json, pods: list[Place]) -> JobTemplate:
    depth = _depth_of_roles(api, body, pods)
    if depth is None:
        return _with_one_role(SampleSettings(api, body, ()), pods[0])

    holder = pods[0][:depth]
    is_list = isinstance(pods[0][depth], int)
    name_field = _name_field(at(body, pods[0][: depth + 1])) if is_list else None
    pod_of = {
        str(at(body, (*pod[: depth + 1], name_field)) if name_field else pod[depth]): pod
        for pod in pods
        if pod[:depth] == holder and len(pod) > depth
    }
    named_for_success = [
        value for place, value in walk(body) if "success" in str(place).lower() and isinstance(value, str)
    ]
    entries = {name: at(body, pod[: depth + 1]) for name, pod in pod_of.items()}
    roles = _roles(entries, [name for name in pod_of if name in named_for_success])
    settings = SampleSettings(api, body, roles)
    body = settings.body
    *_, main = (name for name, role in roles.items() if role["does"] == "work")
    inner = pod_of[main][depth + 1 :]
    entry = _copy(at(body, pod_of[main][: depth + 1]), {inner: "{{ pod }}"}, "replicas", [])
    # A batch Job's template holds the pod's.
    child = at(entry, inner[:-1]) if inner[-2:] == ("spec", "template") and len(inner) > 2 else None
    if isinstance(entry, dict):
        if child is not None:
            child |= {"parallelism": 1, "completions": 1, "backoffLimit": 0}
        declared = (*holder, Each.ITEM if is_list else Each.KEY)
        if not any(map(vocabulary.SIZE.fullmatch, entry)):
            entry["replicas"] = "{{ replicas }}"
        if (*declared, "restartPolicy") in api.fields:
            entry["restartPolicy"] = "Never"
        if name_field:
            entry[name_field] = "{{ role }}"
    job = {
        "container": _container(body, pods),
        **({"childJobs": True} if child is not None else {}),
        "manifest": _copy(
            body, {holder: "{{ roleList }}" if is_list else _roles_among(at(body, holder), roles)}, None, list(roles)
        ),
        "role": entry,
    }
    leaders = [name for name in roles if roles[name]["does"] == "work" and vocabulary.LEADING_ROLE.search(name)]
    return JobTemplate(roles, [] if child is not None else leaders, job, settings.policies)


def _with_one_role(settings: SampleSettings, pod: Place) -> JobTemplate:
    size, body = f"sizes.{_ONLY_ROLE}", settings.body
    child = at(body, pod[:-2])
    is_wrapped = len(pod) > 2 and at(child, ["apiVersion"]) == "batch/v1" and at(child, ["kind"]) == "Job"
    holes = {pod: f"{{{{ rolesByName.{_ONLY_ROLE}.template }}}}"}
    if is_wrapped:
        child["spec"] |= {"completionMode": "Indexed", "completions": 1, "parallelism": 1, "backoffLimit": 0}
        child["metadata"] = {**(child.get("metadata") or {}), "name": ""}
        holes[(*pod[:-2], "metadata", "name")] = "{{ name }}"
    job = {
        "container": _container(body, [pod]),
        **({"childJobs": True} if is_wrapped else {}),
        "manifest": _copy(body, holes, size, []),
        "role": {"template": "{{ pod }}"},
    }
    return JobTemplate({_ONLY_ROLE: {"does": "work"}}, [], job, settings.policies)


def _name_field(item: object) -> str | None:
    return next((name for name in vocabulary.ROLE_FIELDS if isinstance(at(item, [name]), str)), None)


def _roles_among(mapping: Json, roles: Collection[str]) -> str:
    """A job may keep its other settings beside its roles."""
    others = _copy({key: value for key, value in mapping.items() if key not in roles}, {}, None, list(roles))
    plain = {key: value for key, value in others.items() if not templates_in([key, value])}
    return f"{{{{ dict({json.dumps(plain)}, **rolesByName) }}}}" if plain else "{{ rolesByName }}"


def _depth_of_roles(api: JobApi, body: Json, pods: list[Place]) -> int | None:
    """Which step on the way to a pod template chooses the role; None if the job has no roles."""
    first = pods[0]
    for depth, step in enumerate(first):
        forks = any(pod[: depth + 1] != first[: depth + 1] for pod in pods)
        declared = (*first[:depth], Each.KEY) in api.fields
        sized = depth > 1 and at(body, (*first[: depth + 1], "replicas")) is not None
        if _name_field(at(body, first[: depth + 1])) if isinstance(step, int) else forks or declared or sized:
            return depth
    return None


def _roles(entries: Json, named_for_success: list[str]) -> dict[str, Json]:
    """Support first, and the role that grows with a job last."""
    names = list(entries)
    work = (
        named_for_success
        or list(filter(vocabulary.LAUNCHER_ROLE.search, names))
        or [name for name in names if not vocabulary.SUPPORT_ROLE.search(name)]
        or names[-1:]
    )
    lone = [name for name in names if vocabulary.LONE_ROLE.search(name) and not _has_several(entries[name])]
    if len(names) == 1:
        lone = []  # on its name alone, no case would try a job of several workers
    usual = {"usual": True} if len(names) > 1 else {}  # the sample stands for the jobs that users run
    return {
        name: {"does": "work" if name in work else "support", **({"max": 1} if name in lone else {}), **usual}
        for name in sorted(names, key=lambda name: (name in work, name not in lone))
    }


def _has_several(entry: Json) -> bool:
    return any(vocabulary.SIZE.fullmatch(key) and type(size) is int and size > 1 for key, size in entry.items())


def _container(body: Json, pods: list[Place]) -> str:
    names = {str(at(body, (*pod, "spec", "containers", 0, "name")) or "main") for pod in pods}
    return names.pop() if len(names) == 1 else "main"


def templated(body: Json, holes: dict[Place, str]) -> Json:
    manifest: Json = _copy(body, holes, None, [])
    return manifest


def _copy(value: Any, holes: dict[Place, str], size: str | None, roles: list[str], place: Place = ()) -> Any:
    """With templates in its holes and sizes, and with retries off."""
    key = place[-1] if place else None
    if place in holes:
        return holes[place]
    if isinstance(value, dict) and _is_about_something_else(place, holes):
        return _verbatim(value)
    if isinstance(value, dict):
        kept = {name: each for name, each in value.items() if not _LEFT_TO_CASES.fullmatch(_own_name(name))}
        return {_literal(name): _copy(each, holes, size, roles, (*place, name)) for name, each in kept.items()}
    if isinstance(value, list):
        if value and all(each in roles for each in value):
            return "{{ workRoles }}"
        return [_copy(each, holes, size, roles, (*place, index)) for index, each in enumerate(value)]
    if size and type(value) is int and vocabulary.SIZE.fullmatch(str(key)):
        return f"{{{{ {size} }}}}"
    if key == "minAvailable":
        return f"{{{{ {size or 'sizes.values() | sum'} }}}}"
    if type(value) is int and vocabulary.QUORUM.fullmatch(str(key)):  # one that the CRD requires
        return f"{{{{ {size or 'sizes[workRoles[-1]]'} }}}}"
    if vocabulary.RETRY_LIMIT.fullmatch(_own_name(key)):
        return "0" if isinstance(value, str) else 0
    return "Never" if key == "restartPolicy" else _literal(value)


def _is_about_something_else(place: Place, holes: Collection[Place]) -> bool:
    """So that its `suspend`, its `retries` or its `size` is not the job's."""
    return vocabulary.names_another_subject(place[-1:]) and all(hole[: len(place)] != place for hole in holes)


def _verbatim(value: Any) -> Any:
    if isinstance(value, dict):
        return {_literal(name): _verbatim(each) for name, each in value.items()}
    return list(map(_verbatim, value)) if isinstance(value, list) else _literal(value)


def _own_name(key: object) -> str:
    """Without an annotation's prefix."""
    return str(key).rpartition("/")[2]


def _literal(value: Any) -> Any:
    """The sample's own braces must not become a template of the profile's."""
    return f"{{{{ {json.dumps(value, ensure_ascii=False)} }}}}" if is_template(value) else value
