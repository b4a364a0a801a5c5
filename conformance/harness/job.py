"""A submitted job, as a case sees it. Its methods wait and record; the rules do the judging."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from itertools import repeat

from conformance.errors import NotApplicable, SetupError
from conformance.expected.pod_life import PodLife
from conformance.expected.work_duties import without_pod
from conformance.harness.catching_up import catch_up
from conformance.harness.children import delete_each_kind
from conformance.harness.editing import JobEditor
from conformance.harness.recovery import Recovery
from conformance.harness.replica import Replica
from conformance.harness.starting import await_pods
from conformance.harness.submitter import Submitter
from conformance.harness.waiter import CannotGoOn, Waiter
from conformance.model.features import Feature
from conformance.model.history import Action, Expectation, Goal, Step, Submission
from conformance.model.shape import CLEANUP_FEATURES, ReplicaId, Shutdown
from conformance.model.status import Outcome
from conformance.model.timeouts import NEXT_SECOND
from conformance.profiles.refusals import explain_refusal
from conformance.profiles.workload_pod import has_native_sidecar


class Job:
    def __init__(self, waiter: Waiter, submission: Submission) -> None:
        self.trace = waiter.recorder.trace.jobs[submission.job]
        self._waiter = waiter
        self._submission = submission
        self._contract = self.trace.contract
        self._path = waiter.job_client.job_path(submission)
        self._editor = JobEditor(waiter, submission)
        self._recovery = Recovery(waiter, self.trace)

    @property
    def replicas(self) -> list[Replica]:
        return self._handles(self.trace.shape.replicas())

    @property
    def workers(self) -> list[Replica]:
        """The replicas of every work role."""
        return self._handles(self._contract.replicas_that("work", self.trace.shape))

    @property
    def support(self) -> list[Replica]:
        return self._handles(self._contract.replicas_that("support", self.trace.shape))

    @property
    def deciders(self) -> list[Replica]:
        """The workers whose success makes the job succeed."""
        return self._handles(self._contract.deciders(self.trace.shape).replicas)

    @property
    def bystanders(self) -> list[Replica]:
        """The replicas that the success rule does not name."""
        return self._handles(self._contract.bystanders(self.trace.shape))

    @property
    def fatal_workers(self) -> list[Replica]:
        return [worker for worker in self.workers if worker.is_fatal]

    @property
    def has_spare_worker(self) -> bool:
        return bool(self._spare_workers())

    @property
    def spare_worker(self) -> Replica:
        """A worker whose success does not end the job."""
        if not self.has_spare_worker:
            raise NotApplicable("The first worker to succeed ends the job.")
        return self._spare_workers()[-1]

    @property
    def size(self) -> int:
        """Of the role that `resize` changes."""
        return self.trace.shape.roles[self._main_role]

    @property
    def _main_role(self) -> str:
        return [each for each in self._contract.roles_that("work") if each in self.trace.shape.roles][-1]

    @property
    def is_decided(self) -> bool:
        return bool(self.trace.verdict or self.trace.expected.due)

    @property
    def name_labels(self) -> dict[str, str]:
        """The labels of its pods that hold its name."""
        labels = self._waiter.recorder.latest(self.workers[0].pod.uid)["metadata"]["labels"]
        return {key: value for key, value in labels.items() if value == self._submission.name}

    def gets_pods(self, extra_seconds: float = 0) -> None:
        try:
            await_pods(self._waiter, self.trace, extra_seconds)
        except CannotGoOn as stop:
            if reason := self.trace.refusal:
                raise SetupError(explain_refusal(self._waiter.job_client.profile, self.trace.shape, reason)) from stop
            raise

    def wait_until_running(self, extra_seconds: float = 0) -> None:
        self.gets_pods(extra_seconds)
        if self.trace.shape.options.native_sidecar:
            self._require_native_sidecars()
        for replica in self.replicas:
            replica.await_creation()
            if replica.is_live:
                replica.await_running()
        is_started_later = (
            self._contract.hosts_work or self._waiter.job_client.profile.document.workload.waits_for_operator
        )
        for worker in self.workers if is_started_later else ():
            if worker.is_live:
                worker.await_ready()
        self.is_up_to_date()

    def exit_together(self, replicas: Sequence[Replica], code: int = 0) -> None:
        pods = [replica.begin_exit(code) for replica in replicas]
        for replica, pod in zip(replicas, pods, strict=True):
            replica.await_exit(pod)
        if replicas:
            catch_up(self._waiter, self.trace)

    def exit_in_turn(self, replicas: Sequence[Replica], code: int = 0) -> None:
        """One after another, even past the verdict. Those that the clean-up takes first are left out."""
        for replica in replicas:
            if self.is_decided:
                self.reaches(Goal.VERDICT)
                self.awaits_cleanup()
            replica.exit_if_live(code)

    def end_workers(self, codes: Iterable[int], *, last_first: bool = False) -> None:
        """One live worker after another exits with the next code, until the codes run out or the job is decided."""
        for code in codes:
            if self.is_decided:
                return
            self.gets_pods(self._waiter.timeouts.backoff)
            if not any(worker.is_live for worker in self.workers):
                self._recovery.follow_every_loss()
            live = [worker for worker in self.workers if worker.is_live]
            if not live or self.is_decided:
                return
            worker = live[-1 if last_first else 0]
            worker.exit(code)
            if self.trace.expected.was_retrying:
                worker.is_retried()
            elif not self.is_decided:
                self.stays_unfinished()

    def next_scheduled_worker(self) -> Replica | None:
        """For a job whose pods may never get a node."""

        def scheduled() -> list[Replica]:
            return [worker for worker in self.workers if worker.is_live and worker.pod.status.node]

        def scheduler_has_answered() -> bool:
            return bool(scheduled()) or all(each.pod.status.is_unschedulable for each in self.workers if each.is_live)

        self._waiter.await_operator(lambda: self.trace.verdict or scheduled(), self._waiter.timeouts.catch_up)
        self._waiter.await_operator(scheduler_has_answered, self._waiter.timeouts.reaction)
        return None if self.is_decided else next(iter(scheduled()), None)

    def finish_work(self) -> None:
        """Every worker that is still at work succeeds, a deciding one last."""
        if self.trace.shape.options.policy or self.trace.shape.options.depends_on:
            return self.end_workers(repeat(0), last_first=True)
        deciders = self._contract.deciders(self.trace.shape)
        state = self.trace.expected
        if without_pod(state) and (
            state.may_be_restarting or not all(self.trace.pod(each.id) for each in self.workers)
        ):
            self.gets_pods()
        done = {each.unit.id for each in self.trace.expected.in_spec() if each.has_succeeded}
        left = [worker for worker in self.workers if worker.is_live or worker.id not in done]
        deciding = [worker for worker in left if worker.id in deciders.replicas]
        bystanders = [worker for worker in left if worker.id not in deciders.replicas]
        self.exit_together([w for w in bystanders if w.is_live] + ([] if deciders.enough else deciding[:-1]))
        return self.exit_together(deciding[-1:])

    def succeeds(self) -> None:
        self.finish_work()
        self.ends("succeeded")

    def gets_over_loss(self, victim: Replica) -> bool:
        """True if the replica got another pod, and False if the job has ended."""
        return self._recovery.follow_loss(victim)

    def release_verdict(self) -> None:
        """End the replicas that the contract says a verdict waits for."""
        if not self.is_decided:
            units = self.trace.expected.units
            others = self.replicas if self.trace.expected.is_failing else self.support
            awaited = [each for each in others if each.is_live and not units[each.id].is_finished]
            self.exit_together(awaited)
            for each in awaited if self.trace.shape.options.sidecar else ():
                each.exit_sidecar()

    def reports(self, outcome: Outcome | None, extra_seconds: float = 0) -> None:
        """Wait for the verdict. With None, either will do."""
        if outcome == "failed":
            self._recovery.use_up_retries()
        if self.trace.expected.decided:
            self.release_verdict()
        self.reaches(Goal.VERDICT, outcome=outcome, extra_seconds=extra_seconds)

    def ends(self, outcome: Outcome | None, extra_seconds: float = 0) -> None:
        """Wait for the verdict and the clean-up, and watch on for second thoughts."""
        self.reports(outcome, extra_seconds)
        self.awaits_cleanup()
        self.settles()

    def settles(self) -> None:
        """Give the operator its last chance to amend the finished job. The rules of a final status need this."""
        self._waiter.watch_quietly(self.trace, by_canary=False)

    def stays_as_it_is(self) -> None:
        """Give the operator every chance to do what it must not."""
        self._waiter.watch_quietly(self.trace, by_canary=True)

    def expires(self) -> None:
        """Its TTL removes it and its pods, and none comes back."""
        self.reaches(Goal.EXPIRY, extra_seconds=self.trace.shape.options.ttl or 0)
        if self.expect(Goal.PODS_GONE, extra_seconds=self._waiter.timeouts.backoff):
            self.stays_as_it_is()

    def is_up_to_date(self) -> None:
        """Its status says all that the pods and the steps so far call for."""
        self._waiter.await_status(self.trace)

    def cannot_start(self) -> None:
        """Returns once the nodes have said why no container starts."""
        self.gets_pods()

        def still_starting() -> list[str]:
            pods = [pod for pod in self.trace.pods.values() if pod.live]
            return [pod.name for pod in pods if pod.status.waiting in (None, "ContainerCreating")]

        self._waiter.await_cluster(lambda: not still_starting(), lambda: f"a node to try {still_starting()}")

    def stays_unfinished(self) -> None:
        """Watch on after an exit, which the operator has seen and must not take for the end."""
        self.is_up_to_date()
        self._waiter.pause(self._waiter.timeouts.quiet)

    def outlives(self, seconds: float) -> None:
        """Watch, and touch nothing, until the job is this old."""
        self._waiter.pause(self.trace.submission.seconds + seconds - self._waiter.recorder.seconds())

    def runs_for(self, seconds: float) -> None:
        self._waiter.pause(seconds)

    def await_deleted_pods(self) -> None:
        def deleting() -> list[str]:
            return [pod.name for pod in self.trace.pods.values() if pod.deleting_at and _will_stop(pod)]

        self._waiter.await_cluster(lambda: not deleting(), lambda: f"the pods {deleting()} to stop")

    def suspend(self) -> None:
        self._editor.respecify(Action.SUSPEND, suspend=True)

    def resume(self) -> None:
        self._editor.respecify(Action.RESUME, suspend=False)

    def admit(self) -> None:
        """Resume it as a queue does: with its pods' placement, in one write."""
        self._editor.respecify(Action.RESUME, suspend=False, admitted=True)

    def gives_up_its_quota(self) -> None:
        """A queue would admit another job at this point, so what the API then holds is recorded."""
        state = self.trace.expected
        if state.shape.options.queued and state.is_suspended:  # the real one may not wait for the job's word
            self._waiter.await_operator(self._has_no_quota, self._waiter.timeouts.reaction)
            self._waiter.record_listing(self.trace)
        if self.expect(Goal.FINISHED if state.verdict else Goal.INACTIVE):
            if state.shape.options.queued:
                self._waiter.await_queue(self.trace, Goal.QUOTA_RETURNED)
            self._waiter.record_listing(self.trace)

    def awaits_a_pod_in_its_queue(self) -> None:
        """Give the operator and the real queue every chance to take its pods for ready."""
        self.stays_as_it_is()
        self._waiter.record_listing(self.trace)

    def holds_its_quota(self) -> None:
        """All its pods run, and its queue knows."""
        self.expect(Goal.ACTIVE)
        if self.expect(Goal.PODS_READY) and self.trace.shape.options.queued:
            self._waiter.await_queue(self.trace, Goal.READINESS_NOTED)
            self._waiter.record_listing(self.trace)

    def is_suspended(self) -> None:
        """Takes a second at least. A resumption in the second of the start would hide what becomes of `startTime`."""
        next_second = self._waiter.recorder.seconds() + NEXT_SECOND
        self.reaches(Goal.PODS_STOPPED)
        self.await_deleted_pods()
        self.is_up_to_date()
        self._waiter.pause(max(0, next_second - self._waiter.recorder.seconds()))

    def is_resumed(self) -> None:
        # A controller may back off, taking the pods that it stopped for failures.
        self.wait_until_running(self._waiter.timeouts.backoff)

    def resize(self, workers: int) -> None:
        self._editor.respecify(Action.RESIZE, {**self.trace.shape.roles, self._main_role: workers})

    def shut_down(self, how: Shutdown) -> None:
        """Cancel it or stop it, as its owner does."""
        job_client = self._waiter.job_client
        claim = job_client.profile.document.features.get(Feature(how))
        if claim and claim.uses_exec and not job_client.access.can.real_nodes:
            raise NotApplicable("The operator stops a job's programs through exec, which only a real node serves.")
        self._editor.respecify(Action.CANCEL_JOB if how == "cancel" else Action.STOP_JOB, shutdown=how)

    def is_shut_down(self) -> None:
        """The pods of its work have been stopped."""
        self.reaches(Goal.SHUT_DOWN, extra_seconds=self._waiter.timeouts.backoff)
        units = self.trace.expected.units
        pods = [pod for pod in self.trace.pods.values() if pod.replica and units[pod.replica].is_given_up]
        stopping = list(filter(_will_stop, pods))
        self._waiter.await_cluster(lambda: all(pod.stopped for pod in stopping), lambda: "the job's pods to stop")

    def runs_its_exit_handler(self, code: int = 0) -> None:
        """Once the other workers have ended."""
        self.gets_pods(self._waiter.timeouts.backoff)
        self.workers[-1].exit(code)

    def annotate(self) -> None:
        self._editor.annotate()

    def being_annotated(self) -> AbstractContextManager[None]:
        return self._editor.being_annotated()

    def delete(self) -> None:
        self.ask_for_deletion()
        self.await_deletion()

    def ask_for_deletion(self) -> None:
        self._step(Action.DELETE_JOB)
        self._waiter.job_client.api.delete(self._path)

    def is_gone(self) -> bool:
        return self._waiter.job_client.api.find(self._path) is None

    def await_deletion(self) -> None:
        self._waiter.await_cluster(lambda: self.trace.deleted, lambda: "the job to be deleted")

    def collect_finished_pods(self) -> None:
        for replica in self.replicas:
            pod = self.trace.pod(replica.id)
            if pod and pod.ended_at is not None and pod.deleting_at is None:
                replica.remove_pod()

    def delete_children(self) -> None:
        """Delete all that the finished job owns, one kind at a time, and watch what it makes of each loss."""
        for _ in delete_each_kind(self._waiter, self.trace):
            self.await_deleted_pods()
            self.stays_as_it_is()

    def leaves_no_finalizers(self) -> None:
        """On what has been deleted of it."""
        self.await_deleted_pods()
        self.reaches(Goal.FINALIZERS_GONE, extra_seconds=self._waiter.timeouts.backoff)

    def hang_submitter(self) -> None:
        """From now on it does not exit, whatever becomes of the work."""
        self._step(Action.HANG_SUBMITTER)

    def exit_submitter(self, code: int = 0) -> None:
        """While the work runs on."""
        Submitter(self._waiter, self.trace).exit(code, host=self.workers[0])

    def runs_on_for(self, seconds: float) -> None:
        """Let a timer of the operator's run out. A verdict ends the wait."""
        self._waiter.await_operator(lambda: self.trace.verdict, seconds, expected_seconds=seconds)

    def delete_submitter(self) -> None:
        Submitter(self._waiter, self.trace).delete()

    def expect(self, goal: Goal, outcome: Outcome | None = None, extra_seconds: float = 0) -> bool:
        expectation = Expectation(job=self._submission.job, goal=goal, outcome=outcome)
        if goal is Goal.EXPIRY:
            extra_seconds += self._contract.terms.ttl_delay
        if goal is Goal.CLEANUP:
            extra_seconds += self._contract.terms.cleanup_delay
        return self._waiter.expect(expectation, extra_seconds)

    def reaches(self, goal: Goal, outcome: Outcome | None = None, extra_seconds: float = 0) -> None:
        """Like `expect`, for a goal without which the case cannot go on."""
        if not self.expect(goal, outcome, extra_seconds):
            raise CannotGoOn(f"The job did not reach the goal {goal.value!r}.")

    def awaits_cleanup(self) -> None:
        if self._contract.features.intersection(CLEANUP_FEATURES.values()):
            self.expect(Goal.CLEANUP)
        self.await_deleted_pods()

    def _has_no_quota(self) -> bool:
        workload = self.trace.expected.workload
        return not (workload and workload.quota)

    def _require_native_sidecars(self) -> None:
        for pod in self.trace.pods.values():
            if not has_native_sidecar(self._waiter.recorder.latest(pod.uid)):
                raise NotApplicable("The job API, or this Kubernetes, drops an init container's `restartPolicy`.")

    def _spare_workers(self) -> list[Replica]:
        return self._handles(self._contract.spare_workers(self.trace.shape))

    def _step(self, action: Action) -> None:
        self._waiter.record(Step(action=action, job=self._submission.job))

    def _handles(self, replicas: Iterable[ReplicaId]) -> list[Replica]:
        return [Replica(self._waiter, self.trace, replica) for replica in replicas]


def _will_stop(pod: PodLife) -> bool:
    """Once it is told to, with no further step."""
    return bool(pod.status.node) and not (pod.is_terminated or pod.is_out_of_reach or pod.taken(Action.IGNORE_SIGTERM))
