"""Run a job to its end without trusting a profile's expressions, and keep all that it showed."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial

from conformance.errors import SetupError
from conformance.harness.job_client import JobClient
from conformance.kube.client import EVENTS, PODS
from conformance.kube.waiting import wait_until
from conformance.kube.watch import Change, Watch
from conformance.model.base import Json
from conformance.model.history import JOB_LABEL, Submission
from conformance.model.shape import JobShape
from conformance.model.status import JobStatus, Outcome, PodStatus
from conformance.profiles.arranging import arrange


@dataclass
class Sighting:
    outcome: Outcome  # what every pod was told to do
    submission: Submission
    versions: list[Json] = field(default_factory=list)
    columns: list[Json] = field(default_factory=list)
    pods: dict[str, Json] = field(default_factory=dict)  # the newest version of each
    events: list[Json] = field(default_factory=list)


class Probe:
    def __init__(self, job_client: JobClient, outcome: Outcome) -> None:
        self._job_client = job_client
        self._timeouts = job_client.access.timeouts
        shape = JobShape(roles=arrange(job_client.profile.contract, workers=3, support=True, others="every-role"))
        submission = Submission(job=1, namespace=job_client.new_namespace(), name=f"to-have-{outcome}", shape=shape)
        self._seen = Sighting(outcome, submission)
        self._changed = threading.Condition()
        self._last_version_at = time.monotonic()
        self._gap: str | None = None

    def run(self) -> Sighting:
        job_client, seen = self._job_client, self._seen
        with ExitStack() as undo:
            for kind, note in (
                (job_client.job_kind, self._note_job),
                (PODS, self._note_pod),
                (EVENTS, self._note_event),
            ):
                path, on_change = kind.path(seen.submission.namespace), partial(self._observe, note)
                watch = Watch(job_client.api, path, on_change, self._note_gap, with_columns=kind is job_client.job_kind)
                undo.callback(watch.stop)
                watch.start()
            job_client.submit(seen.submission)
            pods = self._await_pods()
            self._await_status(_is_running, self._timeouts.catch_up)
            for pod in pods:
                with suppress(SetupError):  # the operator may have deleted it, since another has ended
                    self._tell(pod, "exit/0" if seen.outcome == "succeeded" else "exit/1")
            self._await_status(lambda status: status.outcomes, self._timeouts.reaction)
        if self._gap:
            raise SetupError(self._gap)
        return seen

    def _await_pods(self) -> list[Json]:
        shape = self._seen.submission.shape

        def running() -> list[Json]:
            return [pod for pod in self._seen.pods.values() if PodStatus.of(pod).running]

        with self._changed:
            wanted = len(shape.replicas())
            if not self._changed.wait_for(lambda: len(running()) >= wanted and self._seen.versions, self._timeouts.pod):
                warnings = {str(each.get("message")) for each in self._seen.events if each.get("type") == "Warning"}
                raise SetupError(
                    f"A job with the replicas {shape.roles} should get {wanted} running pods that keep their "
                    f"template's labels, and got {len(running())}. Check the profile's `roles` and `job`."
                    + "".join(f"\n    {warning}" for warning in sorted(warnings))
                )
            pods = running()
        for pod in pods:
            wait_until(partial(self._tell, pod, "ping"), self._timeouts.pod, "the workload to answer")
        return pods

    def _await_status(self, test: Callable[[JobStatus], object], seconds: float) -> None:
        """Wait for the test, which a wrong expression never passes, and then for the status to rest."""
        with self._changed:
            self._changed.wait_for(
                lambda: test(self._job_client.profile.reader.status(self._seen.versions[-1])), seconds
            )
            end = time.monotonic() + self._timeouts.reaction
            while (rest := min(end, self._last_version_at + self._timeouts.quiet) - time.monotonic()) > 0:
                self._changed.wait(rest)

    def _tell(self, pod: Json, command: str) -> str:
        return self._job_client.tell(pod, command)

    def _observe(self, note: Callable[[Change], None], change: Change) -> None:
        with self._changed:
            note(change)
            self._changed.notify_all()

    def _note_job(self, change: Change) -> None:
        self._seen.versions.append(change.object)
        self._seen.columns.append(change.columns or {})
        self._last_version_at = time.monotonic()

    def _note_pod(self, change: Change) -> None:
        metadata = change.object["metadata"]
        if JOB_LABEL in metadata.get("labels", {}):
            self._seen.pods[metadata["name"]] = change.object

    def _note_event(self, change: Change) -> None:
        self._seen.events.append(change.object)

    def _note_gap(self, detail: str) -> None:
        self._gap = detail


def _is_running(status: JobStatus) -> bool:
    return "running" in status.states or any(counts.active for counts in status.counts.values())
