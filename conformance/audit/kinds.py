"""Which profile reads which kind of job."""

import shlex
from collections.abc import Iterable
from functools import cache

from conformance.audit.job_contract import ContractResolver
from conformance.model.base import Json
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.profile import Profile

ApiKind = tuple[str, str]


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


def resource_of(profile: Profile) -> str:
    """With its group, since batch and Volcano both have `jobs`."""
    group = profile.document.resource.api_version.rpartition("/")[0]
    return ".".join(filter(None, [profile.document.resource.plural, group]))


def get_command(resource: str, namespace: str | None) -> str:
    """What prints all that `audit` can use."""
    return shlex.join(["kubectl", "get", f"{resource},pods", *(["-n", namespace] if namespace else []), "-o", "yaml"])


@cache
def _shipped() -> list[Profile]:
    return list(filter(_can_audit, map(load_profile, sorted(shipped_names(), key=len))))


def _can_audit(profile: Profile) -> bool:
    return profile.document.has_job_api
