"""Sort a capture's objects into snapshots: each job with its profile, its pods and its Events."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache

from conformance.audit.fitting import Fitting
from conformance.audit.objects import Capture
from conformance.audit.pods import see_pod
from conformance.audit.snapshot import Snapshot
from conformance.model.base import Json
from conformance.model.status import JobStatus, parse_time
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.profile import Profile

ApiKind = tuple[str, str]
_POD, _EVENT = ("v1", "Pod"), ("v1", "Event")


def profiles_by_kind(preferred: Iterable[Profile] = ()) -> dict[ApiKind, Profile]:
    """Of several shipped profiles for one kind, the shortest name is the plain one."""
    chosen: dict[ApiKind, Profile] = {}
    for profile in (*preferred, *_shipped()):
        if profile.document.has_job_api:
            chosen.setdefault((profile.document.resource.api_version, profile.document.resource.kind), profile)
    return chosen


@cache
def _shipped() -> list[Profile]:
    return [load_profile(name) for name in sorted(shipped_names(), key=len)]


@dataclass
class _Sightings:
    """The versions of one object."""

    listing: int = 0
    versions: list[Json] = field(default_factory=list)


class Gathering:
    def __init__(self, capture: Capture, profiles: dict[ApiKind, Profile]) -> None:
        self._profiles = profiles
        self._seen: dict[ApiKind, dict[object, _Sightings]] = defaultdict(dict)
        self.passed_over: Counter[ApiKind] = Counter()
        for number, listing in enumerate(capture.listings):
            for obj in listing:
                self._add(obj, number)
        self._events: dict[str, list[Json]] = defaultdict(list)
        for event in self._newest(_EVENT):
            self._events[(event.get("involvedObject") or {}).get("uid") or ""].append(event)
        self._events.pop("", None)
        self.stray_pods = {id(pod): pod["metadata"]["name"] for pod in self._newest(_POD)}

    def snapshots(self) -> list[Snapshot]:
        return [each for kind in list(self._seen) if kind in self._profiles for each in self._snapshots_of(kind)]

    def _add(self, obj: Json, listing: int) -> None:
        kind, metadata = (obj["apiVersion"], obj["kind"]), obj["metadata"]
        if kind not in self._profiles and kind not in (_POD, _EVENT):
            self.passed_over[kind] += 1
            return
        # Without a uid, two jobs of one name need not be one job. Two such pods must not pass for rivals.
        identity = metadata.get("uid") or (None if kind == _POD else id(obj))
        sightings = self._seen[kind].setdefault((*_place(obj), identity), _Sightings())
        if sightings.versions and _revision(obj) < _revision(sightings.versions[-1]):
            sightings.versions = sorted([*sightings.versions, obj], key=_revision)
        else:
            sightings.versions.append(obj)
            sightings.listing = listing

    def _newest(self, kind: ApiKind) -> list[Json]:
        return [sightings.versions[-1] for sightings in self._seen[kind].values()]

    def _snapshots_of(self, kind: ApiKind) -> list[Snapshot]:
        profile = self._profiles[kind]
        reader, fitting = profile.reader, Fitting(profile)
        pods: dict[tuple[str, str | None], list[tuple[int, Json]]] = defaultdict(list)
        for each in self._seen[_POD].values():
            pod = each.versions[-1]
            pods[_place(pod)[0], reader.job_name(pod)].append((each.listing, pod))
        # One listing's jobs of one kind in one namespace have one operator, and one moment.
        peers: dict[tuple[int, str], list[Snapshot]] = defaultdict(list)
        for each in self._seen[kind].values():
            job = each.versions[-1]
            fitted, spec = fitting.fit(job)
            own_pods = [
                pod for listing, pod in pods[_place(job)] if _belongs(pod, job, profile, listing == each.listing)
            ]
            for pod in own_pods:
                self.stray_pods.pop(id(pod), None)
            snapshot = Snapshot(
                profile=fitted,
                versions=each.versions,
                statuses=[fitted.reader.status(version) for version in each.versions],
                spec=spec,
                pods=[see_pod(pod, fitted.reader.replica(pod), profile.document.job.container) for pod in own_pods],
                events=self._events.get(job["metadata"].get("uid"), []),
            )
            peers[each.listing, _place(job)[0]].append(snapshot)
        for group in peers.values():
            last_write = max((time for job in group for time in _write_times(job.status)), default=None)
            for snapshot in group:
                snapshot.operator_seen = last_write
        return [snapshot for group in peers.values() for snapshot in group]


def _belongs(pod: Json, job: Json, profile: Profile, listed_together: bool) -> bool:
    """Its label names the job, but so does that of a namesake's pod."""
    owner = next((ref for ref in pod["metadata"].get("ownerReferences") or [] if ref.get("controller")), None)
    uid = job["metadata"].get("uid")
    if owner and owner.get("kind") == job["kind"] and uid and owner.get("uid"):
        return bool(owner["uid"] == uid)
    if owner and owner.get("kind") != job["kind"] and not profile.document.job.child_jobs:
        return False
    # Behind a child object, only a label can tell.
    labels = pod["metadata"].get("labels") or {}
    if uid and any(key.endswith(f"/{job['kind'].lower()}-uid") and labels[key] != uid for key in labels):
        return False
    pod_created, job_created = (parse_time(each["metadata"].get("creationTimestamp")) for each in (pod, job))
    if pod_created and job_created and pod_created < job_created:
        return False
    # If it was saved at another time, a pod from after the job's end may be that of a successor.
    completed = None if listed_together else profile.reader.status(job).completed
    return not (pod_created and completed and pod_created > completed)


def _place(obj: Json) -> tuple[str, str]:
    return obj["metadata"].get("namespace") or "", obj["metadata"]["name"]


def _revision(obj: Json) -> tuple[int, str]:
    """Orders decimal resource versions as numbers."""
    text = str(obj["metadata"].get("resourceVersion") or "")
    return len(text), text


def _write_times(status: JobStatus) -> list[datetime]:
    return [time for time in (status.started, status.completed, *(c.changed for c in status.conditions)) if time]
