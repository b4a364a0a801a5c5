"""One replica of a job, and what a case can do to its pod."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from conformance.errors import NoAnswer, NotPermitted, SetupError
from conformance.expected.pod_life import PodLife
from conformance.faults.base import Fault, Victim
from conformance.faults.node_loss import LostNode
from conformance.faults.pod_loss import Eviction, PodDeletion, PodFailure, Preemption
from conformance.faults.stuck_pod import StuckPod
from conformance.harness.catching_up import catch_up
from conformance.harness.starting import StartingReplica
from conformance.harness.waiter import CannotGoOn
from conformance.kube.client import BATCH_JOBS, PODS, ApiError
from conformance.model.fault import NodeLoss
from conformance.model.history import FINALIZER, Action, Checkpoint, Expectation, Goal

_OUT_OF_MEMORY = 128 + signal.SIGKILL
_SIGNALLED = (128 + signal.SIGKILL, 128 + signal.SIGTERM)


class Replica(StartingReplica):
    @property
    def is_fatal(self) -> bool:
        return self._role.fatal

    @property
    def looks_lost_once_collected(self) -> bool:
        """A pod that a deletion stopped ends with the same codes, and its last deletion time also follows its end.

        So only an operator that saw this pod before its collection can know that it failed by itself.
        """
        return self.pod.status.exit_code in _SIGNALLED and self._job.verdict is None

    def exit(self, code: int = 0) -> None:
        """Returns once the exit is in the API, and the operator has seen it."""
        self._exit(code, f"exit/{code}")

    def exit_if_live(self, code: int = 0, *, missing_file: bool = False) -> None:
        """For a pod that the operator may be deleting at this moment."""
        try:
            if self.is_live:
                self.read_missing_file() if missing_file else self.exit(code)
        except (SetupError, CannotGoOn):
            self._waiter.recorder.sync()
            if self.pod.deleting_at is None:
                raise

    def read_missing_file(self) -> None:
        self._exit(1, "read-missing-file", "opens a data file that is not there")

    def exhaust_memory(self) -> None:
        self._exit(_OUT_OF_MEMORY, "exhaust-memory", "runs out of memory")

    def begin_exit(self, code: int, command: str | None = None, detail: str | None = None) -> PodLife:
        pod = self.await_ready()
        self._step(Action.EXIT, pod, code=code, detail=detail)
        ending = f"work-api/end/{'failed' if code else 'succeeded'}" if self._role.hosts_work else None
        self._tell(pod, ending or command or f"exit/{code}")
        return pod

    def stop_work(self) -> None:
        """As a user does, through the work API."""
        pod = self.await_ready()
        self._step(Action.STOP_WORK, pod)
        self._tell(pod, "work-api/end/stopped")
        self._await_stop(pod)

    @contextmanager
    def api_silent(self) -> Iterator[None]:
        """Its work API hangs up on every request, and the work goes on."""
        self.silence_api()
        yield
        self.restore_api()

    def silence_api(self) -> None:
        pod = self.await_ready()
        self._step(Action.SILENCE_API, pod)
        self._tell(pod, "work-api/silence")

    def restore_api(self) -> None:
        pod = next(pod for pod in reversed(self._job.pods_of[self.id]) if pod.taken(Action.SILENCE_API))
        self._step(Action.RESTORE_API, pod)
        if pod.holds_resources:
            self._tell(pod, "work-api/restore")

    def await_exit(self, pod: PodLife) -> None:
        options = self._job.shape.options
        failed = pod.taken(Action.EXIT)[-1].step.code != 0
        pod_runs_on = options.sidecar or (failed and options.restart == "in-place")

        def is_in_api() -> bool:
            return pod.stopped or not pod.was_told_to_exit or (pod_runs_on and not pod.status.running)

        self._waiter.await_cluster(is_in_api, lambda: f"pod {pod.name} to end")

    def fail_init(self, code: int = 1) -> None:
        """The init container exits, so the main one does not start."""
        pod = self._exit_init(code)
        in_place = self._job.shape.options.restart == "in-place"
        self._waiter.await_cluster(
            lambda: pod.stopped or not pod.was_told_to_exit or (in_place and not pod.status.init_running),
            lambda: f"the init container of pod {pod.name} to end",
        )
        catch_up(self._waiter, self._job)

    def fail_sidecar(self, code: int = 1) -> None:
        """The main container runs on."""
        pod = self.await_ready()
        self._await_listening(pod, sidecar=True)
        self._step(Action.EXIT_SIDECAR, pod, code=code)
        self._tell(pod, f"exit/{code}", sidecar=True)

        def has_ended() -> bool:
            containers = self._raw(pod)["status"].get("containerStatuses") or []
            return pod.stopped or any("terminated" in each["state"] for each in containers)

        self._waiter.await_cluster(has_ended, lambda: f"the second container of pod {pod.name} to end")

    def exit_sidecar(self) -> None:
        pod = self.pod
        if pod.live and not pod.taken(Action.EXIT_SIDECAR):
            self._step(Action.EXIT_SIDECAR, pod)
            try:
                self._tell(pod, "exit/0", sidecar=True)
            except SetupError:
                self._waiter.recorder.sync()
                if pod.live:
                    raise
            self._await_stop(pod)

    def is_retried(self) -> None:
        self._expect(Goal.RETRY, self.back_off)

    @property
    def back_off(self) -> float:
        """How long the operator may wait before the retry that is due."""
        return self._waiter.timeouts.backoff * 2.0 ** max(self._job.expected.total("retries") - 1, 0)

    def is_replaced_or_job_fails(self) -> bool:
        """True if it was replaced."""
        if self._role.created_by:
            self.await_creation()
            return self._job.verdict is None
        self._expect(Goal.REPLACEMENT, self._waiter.timeouts.backoff)
        if self._role.hosts_work and self._job.verdict is None and not self._job.shape.options.hindrance:
            self._placed_pod()
            self._expect(Goal.SUBMITTED, self._waiter.timeouts.backoff)
        return self._job.verdict is None

    def is_replaced_early(self) -> bool:
        """Whether it gets a pod while its last is still Terminating. None is owed, and one may take a back-off."""
        self._waiter.await_operator(lambda: self.is_live or self._job.verdict, self._waiter.timeouts.backoff)
        return self.is_live

    def inject(self, fault: Fault[Victim], pod: PodLife | None = None) -> None:
        """Into its present pod, in whatever state that is."""
        if fault.acts_on_nodes and self._waiter.job_client.access.can.is_shared:
            raise NotPermitted("On a cluster that is shared, the suite pre-empts no pod, and leaves the nodes alone.")
        if pod is None and self._job.pod(self.id) is None:
            self.await_creation()
        fault.start(Victim(self._waiter, self._job, pod or self.pod))

    def delete_pod(self, *, force: bool = False) -> None:
        self.inject(PodDeletion(force), self.await_ready())

    def evict_pod(self) -> None:
        self.inject(Eviction(), self.await_ready())

    def preempt_pod(self) -> None:
        self.inject(Preemption(), self.await_ready())

    def fail_pod(self) -> None:
        self.inject(PodFailure(), self.await_ready())

    def lose_node(self, loss: NodeLoss) -> None:
        """For a held pod. It is seen to run on a node, which then stops answering."""
        self.inject(LostNode(loss))

    def remove_pod(self, pod: PodLife | None = None) -> None:
        """Delete a finished pod, as the pod garbage collector does. By default, its present one."""
        pod = pod or self.pod
        if not pod.status.ended:
            raise CannotGoOn(f"{self.id} had finished, and has another pod.")
        if pod is self.pod and self.looks_lost_once_collected:
            self._waiter.run_canary()
            self._waiter.record(Checkpoint(job=self._job.submission.job, proof="canary"))
            self._waiter.recorder.wait(lambda: self._job.verdict, self._waiter.timeouts.quiet)
        self._step(Action.REMOVE_POD, pod)
        try:
            self._api.delete(self._path(pod), gracePeriodSeconds=0, preconditions={"uid": pod.uid})
        except ApiError as error:
            if error.status != 409:  # its replacement has its name
                raise
        self._waiter.await_cluster(lambda: pod.deleting_at, lambda: f"pod {pod.name} to be deleted")

    def remove_child(self) -> None:
        """Delete the finished batch Job that ran the pod, as its own TTL would."""
        pod = self.pod
        child = self._job.children.get(pod.owner or "")
        if child is None:
            raise SetupError(
                f"The profile has `job.childJobs`, and no child Job owns the pod of {self.id}. Correct it."
            )
        self._step(Action.REMOVE_CHILD, pod)
        self._api.delete(BATCH_JOBS.path_of(child))

    def ignore_sigterm(self) -> None:
        pod = self.await_ready()
        self._step(Action.IGNORE_SIGTERM, pod)
        self._tell(pod, "ignore-sigterm")

    @property
    def stubborn_pod(self) -> PodLife | None:
        """The one that was told to ignore SIGTERM, until it has ended."""
        pods = self._job.pods_of.get(self.id, ())
        return next((pod for pod in pods if pod.taken(Action.IGNORE_SIGTERM) and not pod.is_terminated), None)

    def stop_ignoring_sigterm(self) -> None:
        """If it has ignored one already, it ends now."""
        with suppress(NoAnswer):  # it has obeyed
            if (pod := self.stubborn_pod) and pod.deleting_at is None:
                self._step(Action.RESTORE_SIGTERM, pod)
                self._tell(pod, "obey-sigterm")
                self._waiter.recorder.sync()
            if (pod := self.stubborn_pod) and pod.deleting_at:
                self.obey_sigterm()

    @contextmanager
    def stuck(self) -> Iterator[None]:
        """If its present pod is deleted, that stays Terminating until the end of the block."""
        self.inject(StuckPod(), self.await_ready())
        yield
        self.remove_finalizers()

    @property
    def stuck_pods(self) -> list[PodLife]:
        pods = self._job.pods_of.get(self.id, ())
        return [pod for pod in pods if FINALIZER in pod.status.finalizers and pod.gone_at is None]

    def remove_finalizers(self) -> None:
        for pod in self.stuck_pods:
            StuckPod().end(Victim(self._waiter, self._job, pod))

    def await_deletion(self) -> None:
        """Of a deleted job's pod. If that never comes, a rule says so."""
        pod = self.pod
        if not self._waiter.await_operator(lambda: pod.deleting_at, self._waiter.timeouts.pod):
            self._waiter.expect(Expectation(job=self._job.submission.job, goal=Goal.PODS_GONE))
            raise CannotGoOn(f"The pod of {self.id} was not deleted with its job.")

    def obey_sigterm(self, code: int = 128 + signal.SIGTERM) -> None:
        """End the pod that ignored SIGTERM."""
        pod = next(pod for pod in reversed(self._job.pods_of[self.id]) if pod.taken(Action.IGNORE_SIGTERM))
        if not pod.is_terminated:
            self._step(Action.OBEY_SIGTERM, pod, code=code)
            self._tell(pod, f"exit/{code}")
            self._waiter.await_cluster(lambda: pod.is_terminated, lambda: f"pod {pod.name} to end")

    def _exit(self, code: int, command: str, detail: str | None = None) -> None:
        self.await_exit(self.begin_exit(code, command, detail))
        catch_up(self._waiter, self._job)

    def _path(self, pod: PodLife, subresource: str | None = None) -> str:
        return PODS.path(self._job.submission.namespace, pod.name, subresource)
