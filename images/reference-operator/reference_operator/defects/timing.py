"""Bugs that need a crash at one write, a failed request or a stale cache."""

import copy
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from reference_operator.accountant import Accountant, decision
from reference_operator.client import UNANSWERED, ApiError, Client, Json
from reference_operator.defects.registry import defect
from reference_operator.executor import Executor
from reference_operator.objects import API_VERSION, FAILED, JOB_NAME_LABEL, PLURAL, Job, Pod, Replica, stamp
from reference_operator.observer import Observer
from reference_operator.reporter import Reporter

# What a process remembers of each job, by uid, and loses when it dies.
_remembered: set[str] = set()
# Like a controller's expectations, a wait for the cache hides these bugs unless the cache is really stale.
_PATIENCE_SECONDS = 0.25


@defect("status-claims-unmade-pods")
class StatusClaimsUnmadePods(Executor):
    def start_pods(self) -> str | None:
        # Also for a job that begins suspended: only a crash may make the process forget.
        if self.job.is_first_pass:
            _remembered.add(self.job.uid)
        return super().start_pods()

    def needs_pod(self, replica: Replica) -> bool:
        return super().needs_pod(replica) and (self.job.uid in _remembered or self.job.entry(replica)["attempt"] > 0)


@defect("second-submission-fails")
@defect("stale-pods-fail-job")
class MarksSubmission(Reporter):
    def report_block(self, refusal: str | None) -> None:
        super().report_block(refusal)
        if not refusal and not self.job.suspended:
            self.status["submitted"] = True


@defect("second-submission-fails")
class SecondSubmissionFails(Accountant):
    def invalidity(self) -> Json | None:
        job = self.job
        if job.is_new_to_process and job.pods and "submitted" not in job.status:
            return decision(FAILED, "SubmissionFailed", "The job's pods already exist.")
        return super().invalidity()


@defect("verdict-in-two-writes")
class VerdictInTwoWrites(Reporter):
    def report_verdict(self, decision: Json) -> None:
        super().report_verdict(decision)
        del self.status["completionTime"]
        _remembered.add(self.job.uid)

    def revisit(self) -> None:
        if self.job.uid in _remembered:
            self.status.setdefault("completionTime", stamp(self.job.now))


@defect("lost-reply-duplicates-pod")
class LostReplyDuplicatesPod(Executor):
    def create(self, pod: Json) -> None:
        try:
            super().create(pod)
        except ApiError as error:
            if error.status != UNANSWERED:
                raise
            pod["metadata"]["generateName"] = pod["metadata"].pop("name") + "-"
            super().create(pod)


@defect("failed-creation-still-expected")
class FailedCreationStillExpected(Executor):
    def create(self, pod: Json) -> None:
        expectation = f"{self.job.uid}/{pod['metadata']['name']}"
        if expectation not in _remembered:
            try:
                super().create(pod)
            except ApiError as error:
                if error.status == 500:
                    _remembered.add(expectation)
                raise


@defect("conflict-drops-verdict")
class ConflictDropsVerdict(Reporter):
    def report_verdict(self, decision: Json) -> None:
        if self.job.uid not in _remembered:
            _remembered.add(self.job.uid)
            super().report_verdict(decision)


@defect("cleanup-precedes-verdict")
class CleanupPrecedesVerdict(Executor):
    def __init__(self, job: Job, client: Client) -> None:
        super().__init__(job, client)
        Accountant(ahead := copy.deepcopy(job)).account()
        if not job.decision and ahead.decision and ahead.decision["reason"] == "RetryLimitExceeded":
            Executor(ahead, client).tend_pods()


@cache
def _informer(client: Client, path: str) -> dict[str, Json]:
    """The newest version of each object that a watch has delivered, by uid."""
    store: dict[str, Json] = {}

    def follow() -> None:
        while True:
            with suppress(ApiError):
                for event in client.watch(path):
                    store[event["object"]["metadata"]["uid"]] = event["object"]
            time.sleep(_PATIENCE_SECONDS)

    threading.Thread(target=follow, daemon=True).start()
    return store


def _await_cache(is_current: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not is_current() and time.monotonic() < deadline:
        time.sleep(0.005)


@defect("stale-pods-fail-job")
class CachedPods(Observer):
    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self._cached = _informer(client, f"/api/v1/pods?labelSelector={JOB_NAME_LABEL}")

    def pods(self, namespace: str, name: str) -> list[Pod]:
        pods = super().pods(namespace, name)
        _await_cache(lambda: all(pod.uid in self._cached for pod in pods))
        return [pod for pod in pods if pod.uid in self._cached]


@defect("stale-pods-fail-job")
class MissingPodsFailJob(Accountant):
    def invalidity(self) -> Json | None:
        job = self.job
        untried = all(job.entry(replica)["attempt"] == 0 and not job.result(replica) for replica in job.replicas)
        if "submitted" in job.status and untried and not job.pods:
            return decision(FAILED, "PodsNotFound", "The job was submitted, and has no pods.")
        return super().invalidity()


@defect("stale-status-overwrites")
class StaleStatusOverwrites(Observer):
    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self._cached = _informer(client, f"/apis/{API_VERSION}/{PLURAL}")

    def job(self, namespace: str, name: str) -> Json | None:
        job = super().job(namespace, name)
        if job is None:
            return None
        uid = job["metadata"]["uid"]
        _await_cache(lambda: self._cached.get(uid, {}).get("status") == job.get("status"))
        # With the current resource version, the write of what follows from the stale status cannot conflict.
        return {**job, "status": self._cached.get(uid, job).get("status", {})}
