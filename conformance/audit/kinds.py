"""Which profile reads which kind of job."""

import json
import re
import shlex
from collections.abc import Iterable
from functools import cache, cached_property

from conformance.audit.objects import NO_NAME
from conformance.model.base import Json
from conformance.profiles.job_contract import ContractResolver
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.profile import Profile

ApiKind = tuple[str, str]
_STATUS_FIELD = re.compile(r"(?<![\w.])status\.(\w+)")
_CAMEL_CASE = re.compile(r"[a-z]+[A-Z]\w+")


class Kinds:
    def __init__(self, preferred: Iterable[Profile] = ()) -> None:
        """Of several shipped profiles for one kind, the shortest name is the plain one."""
        named = list(filter(_can_audit, preferred))
        self.assumed = named[0] if len(named) == 1 else None  # for a status that does not say whose it is
        self.profiles: dict[ApiKind, Profile] = {}
        for profile in (*named, *_shipped()):
            self.profiles.setdefault((profile.document.resource.api_version, profile.document.resource.kind), profile)
        self.resolver = cache(lambda kind: ContractResolver(self.profiles[kind]))

    def of(self, obj: Json) -> Profile | None:
        return self.profiles.get((obj["apiVersion"], obj["kind"]))

    @cached_property
    def status_fields(self) -> frozenset[str]:
        """Those that would not also stand before a colon in prose or in a log."""
        return frozenset(word for words in self._words.values() for word in words if _CAMEL_CASE.fullmatch(word))

    def named(self, word: str) -> Profile | None:
        """As kubectl takes it: a kind or a plural, with or without its group."""
        name, _, group = word.lower().partition(".")
        for profile in sorted(self._words, key=lambda kind: kind[0] != "batch/v1"):
            resource = self.profiles[profile].document.resource
            if name in (resource.kind.lower(), resource.plural) and resource.api_version.startswith(group):
                return self.profiles[profile]
        return None

    def fitting(self, status: Json) -> list[Profile]:
        """The kinds that explain most of a status, in the plain profile of each. A reason may name its kind."""
        listed = status.get("conditions")
        conditions = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
        words = {*status, *(str(each.get("type")) for each in conditions)}
        reasons = [str(each.get("reason")) for each in conditions]
        scores = {
            kind: (len(words & known), any(kind[1] != "Job" and each.startswith(kind[1]) for each in reasons))
            for kind, known in self._words.items()
        }
        best = [self.profiles[kind] for kind, score in scores.items() if score == max(scores.values())]
        return list({resource_of(each): each for each in reversed(best)}.values())[::-1]

    @cached_property
    def _words(self) -> dict[ApiKind, set[str]]:
        return {kind: _status_words(profile) for kind, profile in self.profiles.items()}


def resource_of(profile: Profile) -> str:
    """With its group, since batch and Volcano both have `jobs`."""
    group = profile.document.resource.api_version.rpartition("/")[0]
    return ".".join(filter(None, [profile.document.resource.plural, group]))


def get_command(resource: str, namespace: str | None) -> str:
    """What prints all that `audit` can use."""
    return shlex.join(["kubectl", "get", f"{resource},pods", *(["-n", namespace] if namespace else []), "-o", "yaml"])


def run_command(profile: Profile, name: str, namespace: str | None) -> str | None:
    """None for a workflow, which `--job` does not take."""
    if profile.document.job.own_roles:
        return None
    job = f"{resource_of(profile)}/{'NAME' if name == NO_NAME else name}"
    saving = shlex.join(["kubectl", "get", job, *(["-n", namespace] if namespace else []), "-o", "yaml"])
    own = [] if profile.name in shipped_names() else ["--operator", str(profile.sources[0].path)]
    return f"{saving} > job.yaml && {shlex.join(['job-conformance', 'run', '--job', 'job.yaml', *own])}"


def _status_words(profile: Profile) -> set[str]:
    """The fields and the condition types that its profile reads."""
    document = profile.document
    expressions = json.dumps([document.audit.to_json(), [each.text for each in profile.reader.expressions()]])
    return {*_STATUS_FIELD.findall(expressions), *document.status.condition_types.values()}


@cache
def _shipped() -> list[Profile]:
    return list(filter(_can_audit, map(load_profile, sorted(shipped_names(), key=len))))


def _can_audit(profile: Profile) -> bool:
    return profile.document.has_job_api
