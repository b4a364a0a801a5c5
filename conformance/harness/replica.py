"""One replica of a job, and what a case can do to its pod."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from conformance.errors import NoAnswer, NotApplicable, OperatorSilent, SetupError
from conformance.harness.catching_up import catch_up
from conformance.harness.node_loss import lose_node
from conformance.harness.preemption import preempting
from conformance.harness.programs import creator_at_work, lacks_pod
from conformance.harness.waiter import CannotGoOn, PodGone, Waiter
from conformance.kube.client import BATCH_JOBS, NODES, PODS, ApiError, Unreachable
from conformance.kube.obstacles import why_waiting
from conformance.kube.waiting import wait_until
from conformance.kube.workload import bind_pod
from conformance.model.base import Json
from conformance.model.fault import NodeLoss
from conformance.model.history import Action, Checkpoint, Expectation, Goal, Step
from conformance.model.shape import ReplicaId
from conformance.profiles.workload_pod import ABSENT
from conformance.rules import causes
from conformance.rules.trace import JobTrace, PodLife

_OUT_OF_MEMORY = 128 + signal.SIGKILL
_SIGNALLED = (128 + signal.SIGKILL, 128 + signal.SIGTERM)
_MOST_STRAY_PODS = 2


class Replica:
    def __init__(self, waiter: Waiter, job: JobTrace, replica: ReplicaId) -> None:
        self.id = replica
        self._waiter = waiter
        self._api = waiter.job_client.api
        self._job = job
        self._role = job.contract.role_of(replica)

    @property
    def pod(self) -> PodLife:
        pod = self._job.pod(self.id)
        if pod is None:
            raise CannotGoOn(f"{self.id} has no pod.")
        return pod

    @property
    def is_live(self) -> bool:
        """Whether it has a pod that has not been told to end."""
        pod = self._job.pod(self.id)
        return pod is not None and pod.live and not pod.was_told_to_exit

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
        pod = self.await_ready()
        self._step(Action.SILENCE_API, pod)
        self._tell(pod, "work-api/silence")
        yield
        if pod.is_up:
            self._step(Action.RESTORE_API, pod)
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
        earlier_retries = sum(exit_.kind == "retry" for exit_ in causes.exits(self._job)) - 1
        self._expect(Goal.RETRY, self._waiter.timeouts.backoff * 2 ** max(earlier_retries, 0))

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

    def delete_pod(self) -> None:
        pod = self.await_ready()
        self._step(Action.DELETE_POD, pod)
        self._api.delete(self._path(pod), preconditions={"uid": pod.uid})
        self._waiter.await_cluster(lambda: pod.deleting_at, lambda: f"pod {pod.name} to be deleted")

    def evict_pod(self) -> None:
        pod = self.await_ready()
        self._step(Action.EVICT_POD, pod)
        metadata = {"name": pod.name, "namespace": self._job.submission.namespace}
        version = "policy/v1" if self._waiter.job_client.access.minor >= 22 else "policy/v1beta1"
        self._api.create(self._path(pod, "eviction"), {"apiVersion": version, "kind": "Eviction", "metadata": metadata})
        self._waiter.await_cluster(lambda: pod.deleting_at, lambda: f"pod {pod.name} to be evicted")

    def preempt_pod(self) -> None:
        """The scheduler takes its place for a pod of higher priority."""
        pod = self.await_ready()
        self._step(Action.PREEMPT_POD, pod)
        with preempting(self._api, self._raw(pod), self._waiter.job_client.access.placement):
            self._waiter.await_cluster(lambda: pod.deleting_at, lambda: f"pod {pod.name} to be pre-empted")

    def lose_node(self, loss: NodeLoss) -> None:
        """For a held pod. It is seen to run on a node, which then stops answering."""
        pod = self.pod
        lose_node(self._waiter, self._job, pod, loss, partial(self._step, Action.LOSE_NODE, pod, None))

    def fail_pod(self) -> None:
        """The node fails the pod as a whole, as it does when it shuts down or runs short."""
        pod = self.await_ready()
        self._step(Action.FAIL_POD, pod)
        self._api.patch(self._path(pod), {"spec": {"activeDeadlineSeconds": 1}})
        self._await_stop(pod)

    def remove_pod(self) -> None:
        """Delete a finished pod, as the pod garbage collector does."""
        pod = self.pod
        if not pod.status.ended:
            raise CannotGoOn(f"{self.id} had finished, and has another pod.")
        if self.looks_lost_once_collected:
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

    def await_deletion(self) -> None:
        """Of a deleted job's pod. If that never comes, a rule says so."""
        pod = self.pod
        if not self._waiter.await_operator(lambda: pod.deleting_at, self._waiter.timeouts.pod):
            self._waiter.expect(Expectation(job=self._job.submission.job, goal=Goal.PODS_GONE))
            raise CannotGoOn(f"The pod of {self.id} was not deleted with its job.")

    def obey_sigterm(self, code: int = 128 + signal.SIGTERM) -> None:
        """End the pod that ignored SIGTERM."""
        pod = next(pod for pod in reversed(self._job.pods_of[self.id]) if pod.taken(Action.IGNORE_SIGTERM))
        if not pod.is_down:
            self._step(Action.OBEY_SIGTERM, pod, code=code)
            self._tell(pod, f"exit/{code}")
            self._waiter.await_cluster(lambda: pod.is_down, lambda: f"pod {pod.name} to end")

    def release(self) -> None:
        """Give a held pod a node. Under the hindrance `wrong-node`, this returns once that has rejected it."""
        self.await_creation()
        pod, is_rejected = self.pod, self._job.shape.options.hindrance == "wrong-node"
        if pod.taken(Action.RELEASE_POD):  # for the sake of a pod that it creates
            return
        self._step(Action.REJECT_POD if is_rejected else Action.RELEASE_POD, pod)
        nodes = [node for node in self._api.items(NODES.path()) if _takes(node, self._raw(pod))]
        if not nodes:
            raise SetupError(f"No ready node matches the selector and tolerations of pod {pod.name}.")
        bind_pod(self._api, self._raw(pod), nodes[0]["metadata"]["name"])
        if is_rejected:
            self._await_stop(pod)

    def await_running(self) -> PodLife:
        """A held pod is released first, and its init container succeeds."""
        return self._past_stray_pods(self._await_running)

    def await_ready(self) -> PodLife:
        """A container is running a moment before its workload listens."""
        return self._past_stray_pods(self._await_ready)

    def await_creation(self) -> None:
        """Of a pod that another replica's program creates, once that runs."""
        if not self._role.created_by:
            return
        creator = Replica(self._waiter, self._job, ReplicaId(self._role.created_by, 0))
        if creator.is_live:
            creator.await_running()

        def is_settled() -> bool:
            pod, own = creator_at_work(self._job, self.id), self._job.pod(self.id)
            is_leftover = bool(own and own.live and own.owner in self._job.pods and pod and own.owner != pod.uid)
            return pod is None or not (is_leftover or lacks_pod(self._job, self.id, pod))

        self._waiter.await_cluster(is_settled, lambda: f"{creator.id} to create the pod of {self.id}")

    def _past_stray_pods(self, wait: Callable[[], PodLife]) -> PodLife:
        """A cluster that is removed for a retry or a suspension may replace a pod first, which then goes with it."""
        for _ in range(_MOST_STRAY_PODS if self._role.hosts_work or self._role.kept_up else 0):
            pod = self.pod
            try:
                return wait()
            except PodGone:
                was_used = pod.submitted_at or pod.taken(Action.EXIT, *causes.LOSSES)
                if was_used or self._job.verdict or causes.is_suspended(self._job):
                    raise
            self._expect(Goal.PODS, self._waiter.timeouts.backoff)
        return wait()

    def _await_running(self) -> PodLife:
        pod, options = self._placed_pod(), self._job.shape.options
        if options.init_container and pod.live and all(taken.step.code for taken in pod.taken(Action.EXIT_INIT)):
            self._exit_init(0)
        self._await_live(pod, lambda: pod.status.running, "run")
        return pod

    def _await_ready(self) -> PodLife:
        pod = self._await_running()
        self._await_listening(pod)
        if self._role.hosts_work and pod.live and pod.submitted_at is None:
            self._await_submission(pod)
        if not pod.live:
            raise PodGone(self.id, self._job)
        return pod

    def _await_submission(self, pod: PodLife) -> None:
        waiter, options = self._waiter, self._job.shape.options
        is_held = options.held and not all(
            each.taken(Action.RELEASE_POD) for each in self._job.pods.values() if each.live
        )
        if waiter.operator_is_down or is_held or options.hindrance:
            raise NotApplicable("The work is submitted only once the operator has seen every pod run.")
        is_canary = self._job.submission.canary
        patience = waiter.timeouts.canary if is_canary else waiter.timeouts.reaction
        if not waiter.await_operator(lambda: pod.submitted_at or not pod.live or self._job.verdict, patience):
            if is_canary:
                raise OperatorSilent("The operator did not submit a fresh job's work, so its silence proves nothing.")
            self._expect(Goal.SUBMITTED, 0)
        if pod.live and pod.submitted_at is None:
            raise CannotGoOn(f"The job ended before {self.id} had its work.")

    def _exit(self, code: int, command: str, detail: str | None = None) -> None:
        self.await_exit(self.begin_exit(code, command, detail))
        catch_up(self._waiter, self._job)

    def _exit_init(self, code: int) -> PodLife:
        pod = self._placed_pod()
        self._await_live(pod, lambda: pod.status.init_running, "run its init container")
        self._await_listening(pod, sidecar=True)
        self._step(Action.EXIT_INIT, pod, code=code)
        self._tell(pod, f"exit/{code}", sidecar=True)
        return pod

    def _placed_pod(self) -> PodLife:
        self.await_creation()
        pod = self.pod
        if self._job.shape.options.held and pod.live and not pod.taken(Action.RELEASE_POD):
            self.release()
        return pod

    def _await_live(self, pod: PodLife, test: Callable[[], bool], what: str) -> None:
        self._waiter.await_cluster(
            lambda: not pod.live or (test() and not pod.was_told_to_exit),
            lambda: f"pod {pod.name} to {what}{why_waiting(self._raw(pod))}",
        )
        if not pod.live:
            raise PodGone(self.id, self._job)

    def _expect(self, goal: Goal, extra_seconds: float) -> None:
        expectation = Expectation(job=self._job.submission.job, goal=goal, replica=self.id)
        if not self._waiter.expect(expectation, extra_seconds):
            raise CannotGoOn(f"{self.id} was not run again.")

    def _await_listening(self, pod: PodLife, *, sidecar: bool = False) -> None:
        ping = partial(self._waiter.job_client.tell, command="ping", sidecar=sidecar)
        what = f"the workload in pod {pod.name} to answer"
        wait_until(lambda: not pod.live or ping(self._raw(pod)), self._waiter.timeouts.pod, what, self._waiter.say)

    def _await_stop(self, pod: PodLife) -> None:
        self._waiter.await_cluster(lambda: pod.stopped, lambda: f"pod {pod.name} to end")

    def _tell(self, pod: PodLife, command: str, *, sidecar: bool = False) -> None:
        if sidecar:
            self._await_listening(pod, sidecar=True)
        try:
            self._waiter.job_client.tell(self._raw(pod), command, sidecar=sidecar)
        except (ApiError, Unreachable) as error:
            raise NoAnswer(f"Pod {pod.name} did not take the command {command!r}. {error}") from error

    def _step(self, action: Action, pod: PodLife, code: int | None = None, detail: str | None = None) -> None:
        job = self._job.submission.job
        self._waiter.record(Step(action=action, job=job, replica=self.id, pod=pod.uid, code=code, detail=detail))

    def _raw(self, pod: PodLife) -> Json:
        return self._waiter.recorder.latest(pod.uid)

    def _path(self, pod: PodLife, subresource: str | None = None) -> str:
        return PODS.path(self._job.submission.namespace, pod.name, subresource)


def _takes(node: Json, pod: Json) -> bool:
    spec = pod["spec"]
    tolerated = {toleration.get("key") for toleration in spec.get("tolerations") or []}
    taints = [taint for taint in node["spec"].get("taints") or [] if taint["effect"] != "PreferNoSchedule"]
    selected = (spec.get("nodeSelector") or {}).items() <= {
        **node["metadata"].get("labels", {}),
        ABSENT: "true",
    }.items()
    return selected and all(taint["key"] in tolerated or None in tolerated for taint in taints)
