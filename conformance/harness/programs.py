"""Plays what a job's own programs would do unasked: create pods, and submit the work and follow it.

It runs beside the case, because none of that is a step. It also brings the work API's answers into the history.
"""

import json
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from conformance.errors import SetupError
from conformance.expected.pod_life import PodLife
from conformance.expected.trace import JobTrace
from conformance.harness.waiter import Waiter
from conformance.kube.client import PODS, ApiError
from conformance.model.history import Action, Answer, Step
from conformance.model.shape import ReplicaId
from conformance.profiles.created_pods import created_pod

_ROUND_SECONDS = 0.2
Task = tuple[PodLife, Callable[[], None]]  # and the pod whose program it is


class Programs:
    def __init__(self, waiter: Waiter) -> None:
        self._job_client = waiter.job_client
        self._recorder = waiter.recorder
        self._added_containers = waiter.added_containers
        self._answers: Counter[str] = Counter()  # how many are recorded, by pod
        self._followed: dict[str, PodLife] = {}  # by submitter
        self._newest: dict[tuple[int, ReplicaId], str] = {}  # the watch may not show it yet
        self._failing_since: dict[str, float] = {}

    def play_round(self) -> None:
        with self._recorder.changed:
            jobs = self._recorder.trace.jobs.values()
            kinds: tuple[Callable[[JobTrace], Iterator[Task]], ...]
            kinds = (self._of_creators, self._of_submitters, self._of_submitting_containers, self._of_hosts)
            kinds += (self._of_stuck_creators, self._added_containers.tasks)
            tasks = [task for job in jobs for kind in kinds for task in kind(job) if not task[0].is_out_of_reach]
        failures = {}
        for pod, task in tasks:
            try:
                task()
            except SetupError as error:  # the pod may have just started, or be going
                failures[pod.uid] = f"The suite could not act for the program in pod {pod.name}. {error}"
        now = self._recorder.seconds()
        self._failing_since = {uid: self._failing_since.get(uid, now) for uid in failures}
        for uid, since in self._failing_since.items():
            if now - since > self._job_client.access.timeouts.reaction:  # before the operator is blamed for it
                self._recorder.note_trouble(failures[uid])

    def _of_creators(self, job: JobTrace) -> Iterator[Task]:
        for replica in () if job.deleted else job.shape.replicas():
            creator = creator_at_work(job, replica)
            on_its_way = self._newest.get((job.submission.job, replica))
            if creator and lacks_pod(job, replica, creator) and (on_its_way is None or on_its_way in job.pods):
                yield creator, partial(self._create, job, creator, replica)

    def _of_stuck_creators(self, job: JobTrace) -> Iterator[Task]:
        """A program that is stopped takes down the pods that it made. As a rule the garbage collector is first."""
        for pod in (each for each in job.pods.values() if each.holds_resources):
            creator = job.pods.get(pod.owner or "")
            if creator and creator.taken(Action.ADD_FINALIZER) and creator.deleting_at and creator.status.ended:
                yield creator, partial(self._job_client.api.delete, PODS.path(job.submission.namespace, pod.name))

    def _of_submitters(self, job: JobTrace) -> Iterator[Task]:
        told = {step.pod for _, step in job.taken(Action.EXIT_SUBMITTER)}
        for pod in (each for each in job.submitters.values() if _runs(each) and each.uid not in told):
            if followed := self._followed.get(pod.uid):
                if followed.stopped and not job.taken(Action.HANG_SUBMITTER):
                    yield pod, partial(self._end_submitter, job, pod)
            elif hosts := list(filter(_runs, job.hosts)):
                yield pod, partial(self._submit, pod, hosts[-1])

    def _of_submitting_containers(self, job: JobTrace) -> Iterator[Task]:
        if not (container := self._job_client.profile.document.workload.submitting_container):
            return
        told = {step.pod for _, step in job.taken(Action.EXIT_SUBMITTER)}
        for pod in (each for each in job.hosts if _runs(each) and each.uid not in told):
            if pod.uid not in self._followed:
                yield pod, partial(self._submit, pod, pod)
            elif pod.stopped and not job.taken(Action.HANG_SUBMITTER):
                code = int(bool(pod.failures(Action.EXIT)))  # as a client that follows the work exits
                yield pod, partial(self._end_submitter, job, pod, container, code)

    def _of_hosts(self, job: JobTrace) -> Iterator[Task]:
        return ((pod, partial(self._record_answers, job, pod)) for pod in job.hosts if _runs(pod))

    def _create(self, job: JobTrace, creator: PodLife, replica: ReplicaId) -> None:
        pod = created_pod(self._job_client.profile, job.versions[-1].raw, self._recorder.latest(creator.uid), replica)
        try:
            created = self._job_client.api.create(PODS.path(job.submission.namespace), pod)
        except ApiError as error:
            if "exceeded quota" not in error.message:  # the program would try again
                raise
        else:
            self._newest[job.submission.job, replica] = created["metadata"]["uid"]

    def _submit(self, submitter: PodLife, host: PodLife) -> None:
        expression = self._job_client.profile.reader.work_id
        work_id = expression.read(self._recorder.latest(submitter.uid)) if expression else None
        if not isinstance(work_id, str) or not work_id:
            raise SetupError("`workload.submitter.workId` reads no id from it. Correct the profile's expression.")
        self._tell(host, f"work-api/submit/{work_id.encode().hex()}")
        self._followed[submitter.uid] = host

    def _end_submitter(
        self, job: JobTrace, pod: PodLife, container: str | None = None, code: int | None = None
    ) -> None:
        self._tell(pod, "ping", container)
        self._recorder.record(Step(action=Action.EXIT_SUBMITTER, job=job.submission.job, pod=pod.uid, code=code))
        self._tell(pod, f"exit/{code or 0}", container)

    def _record_answers(self, job: JobTrace, pod: PodLife) -> None:
        for answer in json.loads(self._tell(pod, f"work-api/answers/{self._answers[pod.uid]}")):
            self._answers[pod.uid] += 1
            self._recorder.record(Answer(job=job.submission.job, pod=pod.uid, **answer))

    def _tell(self, pod: PodLife, command: str, container: str | None = None) -> str:
        return self._job_client.tell(self._recorder.latest(pod.uid), command, container=container)


def creator_at_work(job: JobTrace, replica: ReplicaId) -> PodLife | None:
    role = job.contract.role_of(replica).created_by
    pod = job.pod(ReplicaId(role, 0)) if role else None
    return pod if pod and pod.live and pod.status.running and not pod.was_told_to_exit else None


def lacks_pod(job: JobTrace, replica: ReplicaId, creator: PodLife) -> bool:
    """A pod that is lost is replaced. One that has exited is not, unless it belonged to an earlier creator."""
    owners = (creator.uid, job.versions[-1].raw["metadata"]["uid"])
    return not any(pod.live or (pod.taken(Action.EXIT) and pod.owner in owners) for pod in job.pods_of.get(replica, []))


def _runs(pod: PodLife) -> bool:
    return pod.holds_resources and pod.status.running and not pod.is_out_of_reach


@contextmanager
def playing_programs(waiter: Waiter) -> Iterator[None]:
    workload, over = waiter.job_client.profile.document.workload, threading.Event()
    programs = Programs(waiter)

    def play() -> None:
        try:
            while not over.wait(_ROUND_SECONDS):
                programs.play_round()
        except Exception as error:  # its silence would look like the operator's
            waiter.recorder.note_trouble(f"The suite could not act for the job's programs: {error}")

    if workload.api or workload.creates or waiter.added_containers.described:
        threading.Thread(target=play, name="programs", daemon=True).start()
    try:
        yield
    finally:
        over.set()
