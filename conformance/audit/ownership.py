"""Which pods are a job's: by their owners, by their labels, or by their names where a text shows nothing else."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from conformance.audit.objects import NO_NAME, Capture
from conformance.model.base import Json
from conformance.model.shape import ReplicaId
from conformance.model.status import JobStatus, parse_time
from conformance.profiles.job_contract import JobContract
from conformance.profiles.profile import Profile

_MOST_OWNERS = 4  # a pod of a Job of a JobSet of a TrainJob of an AppWrapper
_AFTER_THE_ROLE = re.compile(r"(?:-(\d{1,9}))?(?:-\d{1,9})?(?:-[a-z0-9]{5})?")


class ListedObject(NamedTuple):
    listing: int
    obj: Json


class Ownership:
    def __init__(self, capture: Capture, jobs: list[Json], pods: list[ListedObject]) -> None:
        whole = {pod["metadata"]["name"] for _, pod in pods if capture.origin(pod).age is None}
        self.pods = [each for each in pods if capture.origin(each.obj).age is None or _name(each.obj) not in whole]
        self._has_one_job = len(jobs) == 1
        self._job_names = {_name(job) for job in jobs}
        self._by_name: dict[str, dict[str | None, dict[str | None, list[ListedObject]]]] = {}
        owners = {obj["metadata"].get("uid"): _owner(obj) for listing in capture.listings for obj in listing}
        self._by_owner: dict[str, list[ListedObject]] = defaultdict(list)
        for each in self.pods:
            owner = _owner(each.obj)
            for _ in range(_MOST_OWNERS):
                if uid := owner.get("uid"):
                    self._by_owner[uid].append(each)
                    owner = owners.get(uid, {})

    def pods_of(self, job: ListedObject, profile: Profile, status: JobStatus) -> Iterator[Json]:
        owned = {id(pod): pod for _, pod in self._by_owner.get(job.obj["metadata"].get("uid"), [])}
        yield from owned.values()
        for listing, pod in self._named(job.obj, profile):
            # If it was saved at another time, a pod from after the job's end may be that of a successor.
            ended = None if listing == job.listing else status.completed
            created = parse_time(pod["metadata"].get("creationTimestamp"))
            in_time = not created or (status.created or created) <= created <= (ended or created)
            if id(pod) not in owned and in_time and _may_belong(pod, job.obj, profile):
                yield pod

    def _named(self, job: Json, profile: Profile) -> list[ListedObject]:
        """The pods that name the job. A name or namespace that is left out fits any, if there is no choice."""
        if profile.name not in self._by_name:
            self._by_name[profile.name] = defaultdict(lambda: defaultdict(list))
            for each in self.pods:
                named = self._by_name[profile.name][self._job_named_by(each.obj, profile)]
                named[each.obj["metadata"].get("namespace")].append(each)
        index, name, namespace = self._by_name[profile.name], _name(job), job["metadata"].get("namespace")
        names = (
            [each for each in index if each not in (None, NO_NAME)] if name == NO_NAME and self._has_one_job else [name]
        )
        places = index.get(names[0], {}) if len(names) == 1 else {}
        found = places.get(namespace, [])
        if namespace:
            found = [*found, *places.get(None, [])]
        elif len(places) == 1:
            (found,) = places.values()
        nameless = index.get(NO_NAME, {}).get(None, []) if self._has_one_job else []
        return [*found, *nameless] if names != [NO_NAME] else nameless

    def _job_named_by(self, pod: Json, profile: Profile) -> str | None:
        name, owner = _name(pod), _owner(pod)
        if labelled := profile.reader.job_name(pod):
            return labelled
        if owner or pod["metadata"].get("labels"):
            return owner.get("name") if owner.get("kind") == profile.document.resource.kind else None
        stems = (name[:at] for at in range(min(len(name), 253), 0, -1) if name[at : at + 1] == "-")
        return NO_NAME if name == NO_NAME else next((stem for stem in stems if stem in self._job_names), None)


def replica_of(pod: Json, job: Json, resolved: JobContract) -> ReplicaId | None:
    """By its labels, or else by its name, which operators make of the job's, the role and the index."""
    reader, name, sizes = resolved.profile.reader, _name(pod), resolved.spec.sizes
    if resolved.steps and resolved.profile.document.job.own_roles:
        return resolved.steps.worker_of_pod(pod)
    if reader.job_name(pod) is not None and (labelled := reader.replica(pod)):
        return labelled
    only = reader.replica({})  # an API with one role leaves it out of the name
    if name == NO_NAME:
        return ReplicaId(next(iter(sizes)), 0) if list(sizes.values()) == [1] else None
    for role in [only.role] if only else resolved.contract.roles:
        stem = _name(job) if only else f"{_name(job)}-{role.lower()}"
        rest = _AFTER_THE_ROLE.fullmatch(name, len(stem)) if name.startswith(stem) else None
        # Five digits are more likely to be a random suffix than an index.
        index = int(rest[1]) if rest and rest[1] and len(rest[1]) < 5 else 0
        if rest and index < sizes.get(role, index + 1):
            return ReplicaId(role, index)
    return reader.replica(pod) if _owner(pod) else None


def _may_belong(pod: Json, job: Json, profile: Profile) -> bool:
    """It names the job, but so does a namesake's pod."""
    owner, uid = _owner(pod), job["metadata"].get("uid")
    if owner.get("kind") == job["kind"]:
        return not (uid and owner.get("uid"))
    if owner and not (profile.document.job.child_jobs or profile.document.job.own_roles):
        return False
    # Behind a child object that is not there, only a label can tell.
    labels = pod["metadata"].get("labels") or {}
    return not (uid and any(key.endswith(f"/{job['kind'].lower()}-uid") and labels[key] != uid for key in labels))


def _owner(obj: Json) -> Json:
    return next((each for each in obj["metadata"].get("ownerReferences") or [] if each.get("controller")), {})


def _name(obj: Json) -> str:
    return str(obj["metadata"]["name"])
