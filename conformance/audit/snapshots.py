"""Sort a capture's objects into snapshots: each job with its profile, its pods and its Events."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple, get_args

from conformance.audit.kinds import ApiKind, Kinds
from conformance.audit.objects import Capture, Omission
from conformance.audit.ownership import ListedObject, Ownership, replica_of
from conformance.audit.pods import as_one_pod_each, see_pod
from conformance.model.base import Json
from conformance.model.seen import SeenPod, clearly_before
from conformance.model.status import OUTCOMES, Counts, JobStatus, Outcome, Readable, parse_time
from conformance.profiles.job_contract import JobContract
from conformance.profiles.profile import Profile
from conformance.profiles.reading import whole_number
from conformance.rules.snapshot import Snapshot

_POD, _EVENT = ("v1", "Pod"), ("v1", "Event")
_TOP_FIELD = re.compile(r"status\.(\w+)")
_COUNTS: frozenset[Readable] = frozenset({"active-count", "succeeded-count", "failed-count"})
_TIMES: frozenset[Readable] = frozenset({"start-time", "completion-time"})
_HEARTBEATS = ("lastUpdateTime", "lastProbeTime", "lastReconcileTime")


class ProfiledSnapshot(NamedTuple):
    profile: Profile
    snapshot: Snapshot


@dataclass
class _Versions:
    listing: int = 0
    oldest_first: list[Json] = field(default_factory=list)

    @property
    def newest(self) -> ListedObject:
        return ListedObject(self.listing, self.oldest_first[-1])


class SnapshotBuilder:
    def __init__(self, capture: Capture, kinds: Kinds) -> None:
        self._capture, self._kinds = capture, kinds
        self._seen: dict[ApiKind, dict[object, _Versions]] = defaultdict(dict)
        self.passed_over: Counter[ApiKind] = Counter()
        for number, listing in enumerate(capture.listings):
            for obj in listing:
                self._add(obj, number)
        self._events: dict[str, list[Json]] = defaultdict(list)
        for _, event in self._newest(_EVENT):
            self._events[(event.get("involvedObject") or {}).get("uid") or ""].append(event)
        self._events.pop("", None)
        jobs = [job for kind in kinds.profiles for _, job in self._newest(kind)]
        self._ownership = Ownership(capture, jobs, self._newest(_POD))
        self.stray_pods = {id(pod): pod["metadata"]["name"] for _, pod in self._ownership.pods}

    def jobs(self) -> list[ProfiledSnapshot]:
        return [each for kind in list(self._seen) if kind in self._kinds.profiles for each in self._jobs_of(kind)]

    def _add(self, obj: Json, listing: int) -> None:
        kind, metadata = (obj["apiVersion"], obj["kind"]), obj["metadata"]
        if kind not in self._kinds.profiles and kind not in (_POD, _EVENT):
            self.passed_over[kind] += 1
            return
        # Two jobs of one name need not be one job. Two such pods must not pass for rivals.
        created = None if kind == _POD else parse_time(metadata.get("creationTimestamp")) or id(obj)
        identity = metadata.get("uid") or (metadata.get("namespace"), metadata["name"], created)
        seen = self._seen[kind].setdefault(identity, _Versions())
        if seen.oldest_first and _revision(obj) < _revision(seen.oldest_first[-1]):
            seen.oldest_first = sorted([*seen.oldest_first, obj], key=_revision)
        else:
            seen.oldest_first.append(obj)
            seen.listing = listing

    def _newest(self, kind: ApiKind) -> list[ListedObject]:
        return [versions.newest for versions in self._seen.get(kind, {}).values()]

    def _jobs_of(self, kind: ApiKind) -> Iterator[ProfiledSnapshot]:
        profile = self._kinds.profiles[kind]
        resolver = self._kinds.resolver(kind)
        # One listing's jobs of one kind in one namespace have one operator, and one moment.
        peers: dict[tuple[int, str | None], list[Snapshot]] = defaultdict(list)
        for each in self._seen[kind].values():
            listing, job = each.newest
            resolved = resolver.resolve(job)
            snapshot = self._snapshot(each.oldest_first, resolved)
            snapshot.pods = list(self._pods(each.newest, resolved, snapshot))
            if completions := _completions(job, resolved):
                snapshot.spec = replace(snapshot.spec, indexed=True)
                snapshot.pods = as_one_pod_each(snapshot.pods, completions, retries=snapshot.spec.retries)
            peers[listing, job["metadata"].get("namespace")].append(snapshot)
        for group in peers.values():
            last_write = max((time for job in group for time in _write_times(job)), default=None)
            for snapshot in group:
                snapshot.operator_seen = last_write
                yield ProfiledSnapshot(profile, snapshot)

    def _snapshot(self, versions: list[Json], resolved: JobContract) -> Snapshot:
        job, reader = versions[-1], resolved.profile.reader
        omissions = self._capture.origin(job).omissions
        if any(self._capture.origin(each).omissions & {"status", "fields"} for each in versions):
            versions = [job]  # what one of them lacks would seem to have been withdrawn
        steps = resolved.steps if resolved.profile.document.job.own_roles else None
        versions = [job] if steps else versions  # a user may run a finished workflow again, in place
        statuses = [reader.status(version, steps.worker_of_entry if steps else None) for version in versions]
        unseen = "spec" in omissions or (not job.get("spec") and not resolved.spec.sizes)
        read = {key: expression.read(job) for key, expression in reader.audit.items()}
        absent = None if omissions & {"status", "fields"} else 0
        numbers = {key: absent if value is None else whole_number(value) for key, value in read.items()}
        lacks = _lacks(job, statuses[-1], resolved.profile, omissions)
        if read.get("lacks_counts"):
            lacks |= _COUNTS
        if steps and (resolved.spec.own_settings or not statuses[-1].of_replicas):
            lacks |= _COUNTS  # its steps may run no pod, and a large workflow keeps their states elsewhere
        spec = resolved.spec
        if unseen:
            spec = replace(spec, own_settings=["a spec that is not shown in full"], may_restart_in_place=True)
        return Snapshot(
            reader=reader,
            contract=resolved.contract,
            versions=versions,
            statuses=statuses,
            spec=spec,
            pods=[],
            events=self._events.get(job["metadata"].get("uid"), []),
            lacks=lacks | _TIMES if read.get("between_writes") else lacks,
            failures=numbers.get("failures"),
            restarts=numbers.get("restarts"),
            state_changed=parse_time(read.get("state_changed")),
            decided=parse_time(read.get("decided")),
            work_outcome=next((each for each in OUTCOMES if each == read.get("work_outcome")), None),
            may_need_no_work=bool(read.get("needs_no_work")),
        )

    def _pods(self, job: ListedObject, resolved: JobContract, snapshot: Snapshot) -> Iterator[SeenPod]:
        for pod in self._ownership.pods_of(job, resolved.profile, snapshot.status):
            replica = replica_of(pod, job.obj, resolved)
            if replica is None and resolved.profile.reader.job_name(pod) is None:
                continue
            self.stray_pods.pop(id(pod), None)
            main_decides = resolved.contract.main_container_decides
            job_template, role = resolved.profile.document.job, resolved.contract.role_of(replica)
            container = job_template.container_of.get(replica.role if replica else "", job_template.container)
            seen = see_pod(pod, replica, container, main_decides=main_decides)
            seen = replace(seen, step=resolved.steps.of_pod(pod)) if resolved.steps and resolved.spec.order else seen
            if role.hosts_work or role.kept_up:
                continue  # it runs before, during and after the work, and is replaced whenever it ends
            yield seen if seen.stopped or self._is_current(pod, snapshot) else replace(seen, fate="unclear")

    def _is_current(self, pod: Json, job: Snapshot) -> bool:
        """A pod that was pasted before its job may have ended in between, unless its age shows otherwise."""
        origin = self._capture.origin(pod)
        outlived_the_job = (
            job.status.created
            and job.announced
            and origin.age
            and not clearly_before(job.status.created, job.announced, origin.age - 60)
        )
        is_later = origin.moment >= self._capture.origin(job.raw).moment
        return "status" not in origin.omissions and (is_later or bool(outlived_the_job))


def _completions(job: Json, resolved: JobContract) -> dict[str, int]:
    """For each role, if the job's replicas are child Jobs and all say how many of their pods must succeed."""
    expression = resolved.profile.reader.audit.get("completions")
    pairs = expression.read(job) if expression else None
    found = {str(pair[0]): whole_number(pair[1]) or 0 for pair in pairs} if isinstance(pairs, list) else {}
    return found if all(found.get(role) for role in resolved.spec.sizes) else {}


def _lacks(job: Json, status: JobStatus, profile: Profile, omissions: frozenset[Omission]) -> frozenset[Readable]:
    if "status" in omissions:
        return frozenset({*_COUNTS, *_TIMES, *get_args(Outcome)})
    lacks: set[Readable] = set()
    told = job.get("status") or {}
    # An older release, or a role that the profile does not know.
    if not any(counts.succeeded for counts in status.counts.values()):
        words = ("succeeded", "failed", "active") if set(status.counts.values()) == {Counts()} else ("succeeded",)
        lacks |= _COUNTS if _has_a_count(told, words) else set()
    if "fields" in omissions:
        paths = [each["succeeded"].text for each in profile.reader.counts.values() if "succeeded" in each]
        shown = any(name in told for path in paths for name in _TOP_FIELD.findall(path))
        lacks |= _TIMES if shown else _TIMES | _COUNTS
    return frozenset(lacks)


def _has_a_count(value: Any, words: tuple[str, ...]) -> bool:
    if isinstance(value, dict):
        return any(
            (key.lower() in words and whole_number(item)) or _has_a_count(item, words) for key, item in value.items()
        )
    return isinstance(value, list) and any(_has_a_count(item, words) for item in value)


def _revision(obj: Json) -> tuple[int, str]:
    """Orders decimal resource versions as numbers."""
    text = str(obj["metadata"].get("resourceVersion") or "")
    return len(text), text


def _write_times(job: Snapshot) -> Iterator[datetime]:
    status, told = job.status, job.raw.get("status") or {}
    beats = (parse_time(each.get(key)) for each in (told, *(told.get("conditions") or [])) for key in _HEARTBEATS)
    changes = (condition.changed for condition in status.conditions)
    return filter(None, (status.started, status.completed, job.state_changed, *changes, *beats))
