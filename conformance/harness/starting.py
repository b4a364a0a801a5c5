"""Bring a replica to the point where its program takes a step: created, placed, running, and given its work."""

from collections.abc import Callable
from functools import partial

from conformance.clusters.spare_node import SPARE
from conformance.errors import NoAnswer, NotApplicable, OperatorSilent, SetupError
from conformance.expected.pod_life import PodLife
from conformance.expected.steps import LOSSES
from conformance.expected.trace import JobTrace
from conformance.expected.units import UnitState
from conformance.expected.work_duties import may_await_its_leader, without_pod
from conformance.harness.programs import creator_at_work, lacks_pod
from conformance.harness.waiter import CannotGoOn, PodGone, Waiter
from conformance.kube.client import NODES, ApiError, Unreachable
from conformance.kube.pending_pods import why_waiting
from conformance.kube.waiting import wait_until
from conformance.kube.workload import bind_pod
from conformance.model.base import Json
from conformance.model.history import Action, Expectation, Goal, Step
from conformance.model.shape import ReplicaId
from conformance.profiles.workload_pod import ABSENT

_MOST_STRAY_PODS = 2


class StartingReplica:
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

    def release(self) -> None:
        """Give a held pod a node. Under the hindrance `wrong-node`, this returns once that has rejected it."""
        self.await_creation()
        pod, is_rejected = self.pod, self._job.shape.options.hindrance == "wrong-node"
        if pod.taken(Action.RELEASE_POD):  # for the sake of a pod that it creates
            return
        self._step(Action.REJECT_POD if is_rejected else Action.RELEASE_POD, pod)
        bind_pod(self._api, self._raw(pod), self._node_for(pod))
        if is_rejected:
            self._await_stop(pod)

    def await_running(self) -> PodLife:
        """A held pod is released first, and its init container succeeds."""
        return self._past_stray_pods(self._await_running)

    def await_ready(self) -> PodLife:
        """A container is running a moment before its workload listens."""
        return self._past_stray_pods(self._await_ready)

    def await_init(self) -> PodLife:
        """Returns once its init container takes commands. A held pod is released first."""
        pod = self._placed_pod()
        self._await_live(pod, lambda: pod.status.init_running, "run its init container")
        self._await_listening(pod, sidecar=True)
        return pod

    def await_creation(self) -> None:
        """Of a pod that the operator, or another replica's program, creates only once others run."""
        if not self._role.created_by:
            self._start_leaders()
            return
        creator = StartingReplica(self._waiter, self._job, ReplicaId(self._role.created_by, 0))
        if creator.is_live:
            creator.await_running()

        def is_settled() -> bool:
            pod, own = creator_at_work(self._job, self.id), self._job.pod(self.id)
            is_leftover = bool(own and own.live and own.owner in self._job.pods and pod and own.owner != pod.uid)
            return pod is None or not (is_leftover or lacks_pod(self._job, self.id, pod))

        self._waiter.await_cluster(is_settled, lambda: f"{creator.id} to create the pod of {self.id}")

    def _node_for(self, pod: PodLife) -> str:
        shape = self._job.shape
        is_apart = self.id in self._job.contract.replicas_that("work", shape)[::-1][: shape.options.on_spare_node]
        if is_apart and not (spare := self._waiter.run_client.spare_node).is_harmed:
            return spare.name
        for node in self._api.items(NODES.path(), labelSelector=f"!{SPARE}"):
            if _takes(node, self._raw(pod)):
                return str(node["metadata"]["name"])
        raise SetupError(f"No ready node matches the selector and tolerations of pod {pod.name}.")

    def _start_leaders(self) -> None:
        job, waiter = self._job, self._waiter

        def waits() -> bool:
            state = job.expected
            is_due = self.id in without_pod(state) and state.state_of(self.id) is UnitState.DUE
            return is_due and not state.verdict

        while waits():
            if not waiter.operator_is_down:
                await_pods(waiter, job)
            state = job.expected
            leaders = [each for each in job.shape.replicas() if state.state_of(each) is UnitState.STARTING]
            if not waits() or (waiter.operator_is_down and not leaders):
                return
            if waiter.operator_is_down or job.shape.options.hindrance:
                raise NotApplicable("The operator creates the job's other pods only once it has seen the first run.")
            for each in leaders:
                StartingReplica(waiter, job, each)._await_running()

    def _past_stray_pods(self, wait: Callable[[], PodLife]) -> PodLife:
        """A cluster that is removed for a retry or a suspension may replace a pod first, which then goes with it."""
        for _ in range(_MOST_STRAY_PODS if self._role.hosts_work or self._role.kept_up else 0):
            pod = self.pod
            try:
                return wait()
            except PodGone:
                was_used = pod.submitted_at or pod.taken(Action.EXIT, *LOSSES)
                if was_used or self._job.verdict or self._job.expected.is_suspended:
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
        if self._waiter.job_client.profile.document.workload.waits_for_operator:
            self._require_operators_word(pod)
        self._await_listening(pod)
        if self._role.hosts_work and pod.live and pod.submitted_at is None:
            self._await_submission(pod)
        if not pod.live:
            raise PodGone(self.id, self._job)
        return pod

    def _require_operators_word(self, pod: PodLife) -> None:
        """For a program that starts only once the operator has seen its pod run."""
        state = self._job.moment_at(pod.running_at or 0).expected
        if not state.operator_sees and not self._job.expected.operator_sees:
            raise NotApplicable("The work begins only once the operator has seen its pods run.")
        if state.verdict:
            raise CannotGoOn(f"The job had ended before the pod of {self.id} ran.")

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

    def _exit_init(self, code: int) -> PodLife:
        pod = self.await_init()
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


def await_pods(waiter: Waiter, job: JobTrace, extra_seconds: float = 0) -> None:
    """Until every replica has a pod, or the operator waits for one that only a step can start."""
    options, timeouts = job.shape.options, waiter.timeouts

    def has_them() -> object:
        return job.verdict or not without_pod(job.expected)

    if options.held or options.init_container or options.hindrance:
        waiter.await_operator(
            lambda: has_them() or may_await_its_leader(job.expected), timeouts.reaction + extra_seconds
        )
        if may_await_its_leader(job.expected) and not waiter.await_operator(has_them, timeouts.catch_up):
            waiter.run_canary()
            state = job.expected
            if not has_them() and all(state.state_of(each) is UnitState.DUE for each in without_pod(state)):
                return
    if not waiter.expect(Expectation(job=job.submission.job, goal=Goal.PODS), extra_seconds):
        raise CannotGoOn("The job did not get its pods.")


def _takes(node: Json, pod: Json) -> bool:
    spec = pod["spec"]
    tolerated = {toleration.get("key") for toleration in spec.get("tolerations") or []}
    taints = [taint for taint in node["spec"].get("taints") or [] if taint["effect"] != "PreferNoSchedule"]
    selected = (spec.get("nodeSelector") or {}).items() <= {
        **node["metadata"].get("labels", {}),
        ABSENT: "true",
    }.items()
    return selected and all(taint["key"] in tolerated or None in tolerated for taint in taints)
