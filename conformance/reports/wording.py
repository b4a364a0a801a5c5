"""The suite's words for jobs and replicas, put into those of Kubernetes and of the operator."""

import json
import re
from collections.abc import Iterator, Mapping

from conformance.model.contract import Role
from conformance.model.history import Submission
from conformance.model.shape import Hindrance, JobShape
from conformance.model.text import listing
from conformance.profiles.profile import Profile
from conformance.reports.reproducers.shell import NoReproducer
from conformance.reports.reproducers.stock_jobs import StockJobs, changes
from conformance.reports.timeline import describe_shape

_LONGEST_VALUE = 60
# What the suite itself puts into a pod template, by the option's name.
_OF_PODS = {
    "held": "pods that no scheduler places",
    "sidecar": "a second container",
    "native_sidecar": "a sidecar container",
    "init_container": "an init container",
    "graceful": "a program that answers SIGTERM with exit code 0",
    "slow_shutdown": "a long terminationGracePeriodSeconds",
    "memory_limit": "a memory limit",
    "without_containers": "no containers",
    "labels": "more labels on its pods",
}
_HINDRANCES: dict[Hindrance, str] = {
    "missing-image": "an image that does not exist",
    "missing-secret": "a Secret that does not exist",
    "wrong-node": "a nodeSelector that no node meets",
    "no-room": "requests that no node has room for",
    "room-for-one": "an anti-affinity that lets only one pod run",
}


def in_fields(profile: Profile, shape: JobShape) -> str:
    """Its roles, and the fields in which its manifest differs from that of a job that asks for nothing."""
    options = shape.options
    try:
        fields = list(_fields_set(profile, shape))
    except NoReproducer:
        return describe_shape(shape)
    of_pods = [text for name, text in _OF_PODS.items() if getattr(options, name)]
    hindrances = [_HINDRANCES[options.hindrance]] if options.hindrance else []
    return ", ".join([*(f"{size} {role}" for role, size in shape.roles.items()), *fields, *of_pods, *hindrances])


def _fields_set(profile: Profile, shape: JobShape) -> Iterator[str]:
    submission = Submission(job=1, namespace="namespace", name="job", shape=shape)
    unordered = shape.options.without_waiting().model_dump(include={"depends_on", "awaits_start"})
    plain, asked = (
        StockJobs(profile).documents(submission, JobShape(roles=shape.roles, options=options))[-1]
        for options in (shape.options.of_pods().model_copy(update=unordered), shape.options)
    )
    for operation, path, value in changes(plain, asked):
        name = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")
        text = value if isinstance(value, str) else json.dumps(value)
        yield f"no {name}" if operation == "remove" else f"{name}={text}" if len(text) <= _LONGEST_VALUE else name


def in_the_operators_words(text: str, roles: Mapping[str, Role], settings: Mapping[str, str]) -> str:
    """`settings` has `in_fields` for each `describe_shape`."""
    for described, fields in settings.items():
        if text.endswith(f" {described}"):
            return text.removesuffix(described) + fields
    for name in roles:
        text = re.sub(rf"(?<![\w-]){re.escape(name)}(?= \d)", name, text, flags=re.IGNORECASE)
    text = re.sub(r"Where the contract has `[^`]*`", "Where the operator promises it", text)
    serving = [name for name, role in roles.items() if role.does == "support"]
    example = f" (such as {listing(serving)})" if serving else ""
    return re.sub(r"\bsupport (role|replica|pod)(s?)\b", lambda m: f"helper {m[1]}{m[2]}{example}", text)
