"""How a job uses each of its options, in stages, so that a disturbance or another option can come between them."""

from itertools import repeat
from typing import Any

from conformance.api import (
    RESTART_FEATURES,
    Action,
    Contract,
    Feature,
    Goal,
    Job,
    JobRequest,
    NotApplicable,
    Premise,
    Restart,
    Timeouts,
    Trial,
)
from conformance.cases.common import KILLED, roomy_deadline


class Use:
    """One is made for each case."""

    feature: Feature
    job = JobRequest()
    premise: tuple[Premise | Action, ...]
    has_timer = False
    finishes_a_pod = False

    def __init__(self, trial: Trial) -> None:
        self.trial = trial

    def prepare(self, job: Job) -> None:
        """Bring the running job to just before the moment that matters."""

    def act(self, job: Job) -> None:
        """That moment. Nothing is expected of the operator yet."""

    def follow(self, job: Job) -> None:
        """The operator's answer."""

    def finish(self, job: Job) -> None:
        job.succeeds()


def races_a_deadline(job: Job) -> bool:
    """An operator may back off for longer than the deadline, so no new pod can be expected."""
    return job.trace.shape.options.deadline is not None


class Suspension(Use):
    feature = Feature.SUSPEND
    job = JobRequest(suspend=False)
    premise = (Action.SUSPEND, Action.RESUME)

    def act(self, job: Job) -> None:
        job.suspend()

    def follow(self, job: Job) -> None:
        job.is_suspended()
        if deadline := job.trace.shape.options.deadline:
            job.outlives(deadline + 1)
        job.resume()
        if not races_a_deadline(job):
            job.is_resumed()


class Resize(Use):
    feature = Feature.RESIZE
    premise = (Action.RESIZE,)

    def act(self, job: Job) -> None:
        job.resize(job.trace.shape.roles[job.workers[-1].id.role] + 1)

    def follow(self, job: Job) -> None:
        if not races_a_deadline(job):
            job.reaches(Goal.RESIZED)
            job.wait_until_running()


def _two_retries(contract: Contract, _: Timeouts) -> dict[str, Any]:
    modes: list[Restart] = ["replace", "in-place", "by-exit-code"]
    for mode in modes:
        if RESTART_FEATURES[mode] in contract.features:
            return {"restart": mode, "retry_limit": 3 if mode in contract.terms.limit_counts_last_restart else 2}
    raise NotApplicable("The profile claims no way to restart a replica.")


class Retries(Use):
    """The second failure is retried and the third is not, so a retry that is forgotten or counted twice shows."""

    feature = Feature.RETRY_LIMIT
    job = JobRequest(_two_retries)
    premise = (Action.EXIT, Premise.FAILURE_WAS_RETRYABLE)
    finishes_a_pod = True

    def prepare(self, job: Job) -> None:
        self.act(job)
        self.follow(job)

    def act(self, job: Job) -> None:
        self._victim = next(worker for worker in job.fatal_workers if worker.is_live)
        self._victim.exit(KILLED)

    def follow(self, job: Job) -> None:
        if not races_a_deadline(job):
            self._victim.is_retried()
            job.wait_until_running()

    def finish(self, job: Job) -> None:
        self.act(job)
        job.ends("failed", extra_seconds=self.trial.timeouts.backoff)


class Deadline(Use):
    feature = Feature.DEADLINE
    has_timer = True
    job = JobRequest(roomy_deadline)
    premise = (Premise.STARTED_BEFORE_DEADLINE, Premise.STEPS_BEFORE_DEADLINE, Premise.DEADLINE_PASSED)

    def act(self, job: Job) -> None:
        job.outlives(self.trial.timeouts.roomy_deadline + 1)

    def follow(self, job: Job) -> None:
        job.reports("failed", extra_seconds=self.trial.timeouts.roomy_deadline)

    def finish(self, job: Job) -> None:
        job.ends("failed")


class _Cleanup(Use):
    premise = (Premise.PODS_RAN,)
    finishes_a_pod = True

    def act(self, job: Job) -> None:
        if job.trace.shape.options.retry_limit:
            job.end_workers(repeat(KILLED))
        elif not job.is_decided:
            next(worker for worker in job.fatal_workers if worker.is_live).exit(1)

    def follow(self, job: Job) -> None:
        job.reports("failed", extra_seconds=self.trial.timeouts.backoff)

    def finish(self, job: Job) -> None:
        job.ends("failed")


class CleanupOfLivePods(_Cleanup):
    feature = Feature.CLEANUP_RUNNING
    job = JobRequest(cleanup="running")


class CleanupOfAllPods(_Cleanup):
    feature = Feature.CLEANUP_ALL
    job = JobRequest(cleanup="all")


class Ttl(Use):
    feature = Feature.TTL
    job = JobRequest(lambda _, timeouts: {"ttl": round(timeouts.roomy_deadline)})  # longer than a restart takes
    premise = (Premise.SETTLED_BEFORE_TTL, Premise.STEPS_BEFORE_TTL)
    has_timer = finishes_a_pod = True

    def prepare(self, job: Job) -> None:
        if not job.is_decided:
            job.finish_work()
        job.reports(None)
        job.stays_as_it_is()

    def act(self, job: Job) -> None:
        ended = job.trace.verdict.seconds if job.trace.verdict else 0
        job.outlives(ended - job.trace.submission.seconds + self.trial.timeouts.roomy_deadline + 1)

    def follow(self, job: Job) -> None:
        job.reaches(Goal.EXPIRY)

    def finish(self, job: Job) -> None:
        job.expires()


# In the order in which they can come in one job's life.
USES: dict[str, type[Use]] = {
    "suspend": Suspension,
    "resize": Resize,
    "retries": Retries,
    "deadline": Deadline,
    "cleanup-running": CleanupOfLivePods,
    "cleanup-all": CleanupOfAllPods,
    "ttl": Ttl,
}
