"""Follow a replica that has failed or lost its pod, where the operator may either run it again or end the job."""

from functools import partial

from conformance.expected.duties import shortfall
from conformance.expected.steps import LOSSES
from conformance.expected.trace import JobTrace
from conformance.expected.units import Result
from conformance.harness.replica import Replica
from conformance.harness.waiter import Waiter
from conformance.model.history import Action, Goal
from conformance.model.shape import ReplicaId


class Recovery:
    def __init__(self, waiter: Waiter, job: JobTrace) -> None:
        self._waiter = waiter
        self._job = job

    def follow_loss(self, victim: Replica) -> bool:
        """True if the replica got another pod, and False if the job has ended."""
        job = self._job
        lost = next(pod for pod in reversed(job.pods_of[victim.id]) if pod.taken(*LOSSES))
        if job.expected.may_keep_losses:
            # Such a job owes neither a pod nor a verdict while others run.
            self._waiter.await_cluster(lambda: lost.stopped, lambda: f"pod {lost.name} to end")
            self._watch()
            self._end_others_until_owed(Goal.REPLACEMENT, victim)
        if victim.is_replaced_or_job_fails() and job.contract.terms.retry_restarts != "replica":
            self._watch()  # the restart of the other replicas may still be to come
        return job.verdict is None

    def follow_every_loss(self) -> None:
        for each in [each for each in self._job.expected.in_spec() if each.result is Result.LOST]:
            self.follow_loss(self._replica(each.unit.id))

    def use_up_retries(self) -> None:
        """An operator may give each replica the whole retry limit, so the last one to fail goes on failing."""
        job = self._job
        while not job.verdict and (last := job.expected.last_ending) and last.result is Result.RETRY_OR_FAIL:
            victim = self._replica(last.replica)
            if not self._waiter.await_operator(partial(self._is_retried, victim), victim.back_off):
                self._end_others_until_owed(Goal.RETRY, victim)
            victim.is_retried()
            if not job.verdict:
                self._watch()  # a kubelet restarts a container whatever the operator thinks
            if not job.verdict and last.action is Action.EXIT_INIT:
                victim.fail_init(last.code)
            elif not job.verdict:
                victim.exit_if_live(last.code)
            if job.expected.last_ending is last:
                return

    def _is_retried(self, replica: Replica) -> bool:
        return shortfall(self._job.now, Goal.RETRY, replica.id) == ""

    def _end_others_until_owed(self, goal: Goal, victim: Replica) -> None:
        for other in map(self._replica, self._job.shape.replicas()):
            if other.id == victim.id or not other.is_live or shortfall(self._job.now, goal, victim.id) is not None:
                continue
            if self._job.shape.options.hindrance == "wrong-node":
                other.release()
            else:
                other.exit_if_live(0)

    def _watch(self) -> None:
        self._waiter.watch_quietly(self._job, by_canary=True)

    def _replica(self, replica: ReplicaId) -> Replica:
        return Replica(self._waiter, self._job, replica)
