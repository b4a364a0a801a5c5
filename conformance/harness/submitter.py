"""The steps that are aimed at what submits a job's hosted work: a pod of its own, or a container beside the host."""

from functools import partial

from conformance.errors import NotApplicable
from conformance.expected.pod_life import PodLife
from conformance.expected.trace import JobTrace
from conformance.harness.replica import Replica
from conformance.harness.waiter import Waiter
from conformance.kube.client import PODS
from conformance.kube.waiting import wait_until
from conformance.model.history import EARLY, Action, Step


class Submitter:
    def __init__(self, waiter: Waiter, job: JobTrace) -> None:
        self._waiter = waiter
        self._job = job
        self._container = waiter.job_client.profile.document.workload.submitting_container

    def exit(self, code: int, host: Replica) -> None:
        waiter, container = self._waiter, self._container
        pod = host.pod if container else self._own_pod()
        waiter.await_cluster(lambda: pod.status.running or pod.stopped, lambda: f"pod {pod.name} to run")
        if pod.live:
            tell = partial(waiter.job_client.tell, waiter.recorder.latest(pod.uid), container=container)
            wait_until(lambda: tell("ping"), waiter.timeouts.pod, "the submitter to answer")
            job = self._job.submission.job
            waiter.record(Step(action=Action.EXIT_SUBMITTER, job=job, pod=pod.uid, code=code, detail=EARLY))
            tell(f"exit/{code}")
            waiter.await_cluster(lambda: container or pod.stopped, lambda: f"pod {pod.name} to end")

    def delete(self) -> None:
        pod, submission = self._own_pod(), self._job.submission
        self._waiter.record(Step(action=Action.DELETE_SUBMITTER, job=submission.job, pod=pod.uid))
        self._waiter.job_client.api.delete(PODS.path(submission.namespace, pod.name))
        self._waiter.await_cluster(lambda: pod.stopped, lambda: f"pod {pod.name} to stop")

    def _own_pod(self) -> PodLife:
        if self._container:
            raise NotApplicable("No submitter has a pod of its own.")
        self._waiter.await_cluster(lambda: self._job.submitters, lambda: "the submitter's pod")
        return list(self._job.submitters.values())[-1]
