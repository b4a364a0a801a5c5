"""How a job uses each of its options, in stages, so that a disturbance or another option can come between them."""

from itertools import repeat
from typing import Any

from conformance.api import RESTART_FEATURES, Cleanup, Feature, Goal, Job, NotApplicable, Restart, Trial
from conformance.cases.common import KILLED


class Use:
    """One is made for each case."""

    feature: Feature
    has_timer = False

    def __init__(self, trial: Trial) -> None:
        self.trial = trial

    def options(self) -> dict[str, Any]:
        return {}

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

    def options(self) -> dict[str, Any]:
        return {"suspend": False}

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

    def act(self, job: Job) -> None:
        job.resize(job.trace.shape.roles[job.workers[-1].id.role] + 1)

    def follow(self, job: Job) -> None:
        if not races_a_deadline(job):
            job.reaches(Goal.RESIZED)
            job.wait_until_running()


class Retries(Use):
    """The second failure is retried and the third is not, so a retry that is forgotten or counted twice shows."""

    feature = Feature.RETRY_LIMIT

    def options(self) -> dict[str, Any]:
        contract = self.trial.contract
        modes: list[Restart] = ["replace", "in-place", "by-exit-code"]
        for mode in modes:
            if RESTART_FEATURES[mode] in contract.features:
                return {"restart": mode, "retry_limit": 3 if mode in contract.terms.limit_counts_last_restart else 2}
        raise NotApplicable("The profile claims no way to restart a replica.")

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

    def options(self) -> dict[str, Any]:
        return {"deadline": round(self.trial.timeouts.roomy_deadline)}

    def act(self, job: Job) -> None:
        job.outlives(self.trial.timeouts.roomy_deadline + 1)

    def follow(self, job: Job) -> None:
        job.reports("failed", extra_seconds=self.trial.timeouts.roomy_deadline)

    def finish(self, job: Job) -> None:
        job.ends("failed")


class _Cleanup(Use):
    policy: Cleanup

    def options(self) -> dict[str, Any]:
        return {"cleanup": self.policy}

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
    policy = "running"


class CleanupOfAllPods(_Cleanup):
    feature = Feature.CLEANUP_ALL
    policy = "all"


class Ttl(Use):
    feature = Feature.TTL
    has_timer = True

    def options(self) -> dict[str, Any]:
        self._seconds = round(self.trial.timeouts.roomy_deadline * 2 / 3)  # longer than a restart takes
        return {"ttl": self._seconds}

    def prepare(self, job: Job) -> None:
        if not job.is_decided:
            job.finish_work()
        job.reports(None)

    def act(self, job: Job) -> None:
        job.runs_for(self._seconds + 1)

    def follow(self, job: Job) -> None:
        job.reaches(Goal.EXPIRY)

    def finish(self, job: Job) -> None:
        job.expect(Goal.PODS_GONE, extra_seconds=self.trial.timeouts.backoff)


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
