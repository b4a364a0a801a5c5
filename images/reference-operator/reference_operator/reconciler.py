"""One pass over one job. The status is written before anything is done about it, so a crash loses nothing."""

import copy
from dataclasses import dataclass, fields

from reference_operator.accountant import Accountant
from reference_operator.client import Client
from reference_operator.executor import Executor, release
from reference_operator.objects import Job
from reference_operator.observer import Observer
from reference_operator.queueing import POLL_SECONDS, QueueLink
from reference_operator.reporter import Reporter
from reference_operator.status_format import StatusFormat

_BLOCKED_RETRY_SECONDS = 0.5


@dataclass(frozen=True)
class Parts:
    observer: type[Observer] = Observer
    accountant: type[Accountant] = Accountant
    reporter: type[Reporter] = Reporter
    executor: type[Executor] = Executor
    queue_link: type[QueueLink] = QueueLink
    status_format: type[StatusFormat] = StatusFormat

    def replacing(self, changed: list[type]) -> "Parts":
        """Each changed part goes on top of the present one with the same base class."""
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        for part in changed:
            name = next(name for name, present in parts.items() if present.__mro__[-2] is part.__mro__[-2])
            parts[name] = type(part.__name__, (part, parts[name]), {})
        return Parts(**parts)


class Reconciler:
    def __init__(self, client: Client, parts: Parts) -> None:
        self._client = client
        self._parts = parts
        self._observer = parts.observer(client)
        self._format = parts.status_format()
        self._seen: dict[tuple[str, str], str] = {}

    def reconcile(self, namespace: str, name: str) -> float | None:
        """After how many seconds to look again, though nothing happens."""
        job = self._observe(namespace, name)
        if job is None:
            return None
        accountant, reporter = self._parts.accountant(job), self._parts.reporter(job)
        executor = self._parts.executor(job, self._client)
        was_finished, was_blocked = job.finished, job.holds("Blocked")

        accountant.account()
        reporter.report()
        self._write_status(job)
        self._seen[namespace, name] = job.uid
        if job.decision and job.finished and not was_finished:
            executor.announce_verdict(job.decision)

        executor.tend_pods()
        refusal = executor.start_pods()
        if not job.decision:
            reporter.report_block(refusal)
            self._write_status(job)
        if refusal and not was_blocked:
            executor.announce_block(refusal)

        is_queued = self._parts.queue_link(job, self._client).follow()

        expiry = executor.seconds_to_expiry()
        if expiry is not None and expiry <= 0:
            executor.expire()
            return None
        deadline = None if job.decision else accountant.seconds_to_deadline()
        poll = None if job.decision else self._observer.poll_seconds
        timers = [
            expiry,
            deadline,
            poll,
            _BLOCKED_RETRY_SECONDS if refusal else None,
            POLL_SECONDS if is_queued else None,
        ]
        return min((timer for timer in timers if timer is not None), default=None)

    def _observe(self, namespace: str, name: str) -> Job | None:
        raw = self._observer.job(namespace, name)
        pods = self._observer.pods(namespace, name)
        ours = [pod for pod in pods if raw and self._observer.belongs(pod, raw)]
        for pod in pods:
            if pod not in ours:
                release(self._client, pod)
        if raw is None:
            self._seen.pop((namespace, name), None)
            return None
        job = Job(raw, ours, is_new_to_process=self._seen.get((namespace, name)) != raw["metadata"]["uid"])
        job.status = self._format.read(job.status)
        return job

    def _write_status(self, job: Job) -> None:
        """Conflicts if the job has changed since it was read."""
        status = self._format.written(copy.deepcopy(job.status), job.raw)
        if status != job.raw.get("status"):
            job.raw = self._client.call("PUT", f"{job.path}/status", {**job.raw, "status": status})
