"""Watches a case's namespaces, and writes down everything in the order in which it arrives."""

import threading
import time
from collections.abc import Callable
from functools import partial

from conformance.errors import PodStuck, SetupError
from conformance.expected.trace import Trace
from conformance.harness.job_client import JobClient
from conformance.kube.client import BATCH_JOBS, EVENTS, PODS, Kind
from conformance.kube.pending_pods import Obstacles, obstacle_of, refusal_in
from conformance.kube.watch import Change, Watch
from conformance.model.base import Json
from conformance.model.history import JOB_LABEL, Entry, Header, History, Observation, Resource, Trouble


class Recorder:
    def __init__(self, header: Header, job_client: JobClient) -> None:
        self.history = History(header)
        self.trace = Trace(job_client.profile.contract, job_client.profile.reader)
        # Hold it to read the trace, or to record an entry at the very point where a test held.
        self.changed = threading.Condition()
        self._job_client = job_client
        self._started = time.monotonic()
        self._watches: dict[tuple[Resource, str], Watch] = {}
        self._versions: set[tuple[str, str]] = set()
        self._present: dict[str, set[str]] = {}  # uids by collection
        self._latest: dict[str, Json] = {}
        self._trouble: str | None = None
        self._obstacles = Obstacles()
        self._closed = False

    def watch(self, namespace: str) -> None:
        kinds: dict[Resource, Kind] = {"job": self._job_client.job_kind, "pod": PODS, "event": EVENTS}
        if self._job_client.profile.document.job.child_jobs:
            kinds["child"] = BATCH_JOBS
        for resource, kind in kinds.items():
            self.watch_kind(namespace, resource, kind)

    def watch_kind(self, namespace: str, resource: Resource, kind: Kind) -> None:
        path = kind.path(namespace)
        self._present[path] = set()
        observe = partial(self._observe, resource, path)
        api, is_job = self._job_client.api, resource == "job"
        watch = Watch(api, path, observe, self.note_trouble, with_columns=is_job, only_we_create=is_job)
        self._watches[resource, path] = watch
        watch.start()

    def record(self, entry: Entry) -> None:
        with self.changed:
            if self._closed:
                return
            stamped = entry.model_copy(update={"seconds": round(self.seconds(), 3)})
            self.history.entries.append(stamped)
            self.trace.add(stamped)
            self.changed.notify_all()

    def seconds(self) -> float:
        return time.monotonic() - self._started

    def latest(self, uid: str) -> Json:
        return self._latest[uid]

    def wait(self, test: Callable[[], object], seconds: float) -> bool:
        """Whether the test came true in time. Raises SetupError once the history is no evidence."""
        with self.changed:
            held = self.changed.wait_for(lambda: self._trouble or self.trace.doubts or test(), seconds)
            if self._trouble or self.trace.doubts:
                raise SetupError(self._trouble or self.trace.doubts[0].detail)
            if not held and (obstacle := self._obstacles.older_than(self._job_client.access.timeouts.stuck)):
                raise PodStuck(obstacle)
            return bool(held)

    def sync(self) -> None:
        """On return, the history holds all that the API held when this was called."""
        for resource, path in list(self._watches):
            with self.changed:
                known = set(self._present[path])
            listed = {_version(item) for item in self._job_client.api.items(path) if _matters(resource, item)}
            gone = known - {uid for uid, _ in listed}
            if not self.wait(partial(self._has_seen, path, listed, gone), self._job_client.access.timeouts.request):
                raise SetupError(f"The watch of {path} has stalled: it is behind what the API server lists.")

    def note_trouble(self, detail: str) -> None:
        """From now on the history is no evidence, and every wait ends."""
        with self.changed:
            self._trouble = self._trouble or detail
            self.record(Trouble(detail=detail))

    def close(self) -> None:
        with self.changed:
            self._closed = True
        for watch in self._watches.values():
            watch.stop()

    def _has_seen(self, path: str, listed: set[tuple[str, str]], gone: set[str]) -> bool:
        return listed <= self._versions and gone.isdisjoint(self._present[path])

    def _is_hindered(self, pod: Json) -> bool:
        """On purpose."""
        label = (pod["metadata"].get("labels") or {}).get(JOB_LABEL)
        return any(str(number) == label and job.shape.options.hindrance for number, job in self.trace.jobs.items())

    def _observe(self, resource: Resource, path: str, change: Change) -> None:
        if not _matters(resource, change.object):
            return
        change.object["metadata"].pop("managedFields", None)
        uid, _ = version = _version(change.object)
        with self.changed:
            self._versions.add(version)
            self._latest[uid] = change.object
            if resource == "pod":
                self._obstacles.note(
                    uid, None if change.deleted or self._is_hindered(change.object) else obstacle_of(change.object)
                )
            elif resource == "event":
                self._obstacles.note(uid, refusal_in(change.object.get("message")))
            (self._present[path].discard if change.deleted else self._present[path].add)(uid)
            self.record(
                Observation(resource=resource, deleted=change.deleted, object=change.object, columns=change.columns)
            )


def _version(item: Json) -> tuple[str, str]:
    return item["metadata"]["uid"], item["metadata"]["resourceVersion"]


def _matters(resource: Resource, item: Json) -> bool:
    """A node narrates every pod in five Events. Its warnings are kept, since they explain a stuck pod."""
    about_pod = resource == "event" and (item.get("involvedObject") or {}).get("kind") == "Pod"
    return not about_pod or item.get("type") == "Warning"
