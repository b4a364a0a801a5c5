"""The most that a role's counts can truthfully say."""

from bisect import bisect_left

from conformance.expected import causes
from conformance.expected.trace import JobTrace, Version
from conformance.model.history import Action
from conformance.model.status import Outcome


class UpperBounds:
    def __init__(self, job: JobTrace, role: str) -> None:
        self._job = job
        exits = [exit_ for exit_ in causes.exits(job) if exit_.replica.role == role]
        successes = [exit_ for exit_ in exits if exit_.kind == "success"]
        final_failures = [exit_ for exit_ in exits if exit_.kind in ("fatal", "tolerated")]
        self._successes = [exit_.at for exit_ in successes]
        self._final_failures = [exit_.at for exit_ in final_failures]
        self._retried = [exit_.at for exit_ in exits if exit_.kind in ("retry", "over-limit")]
        # The operator need not have seen an exit until its pod had ended.
        self._seen_successes = sorted(e.pod.ended_at for e in successes if e.pod.ended_at is not None)
        self._seen_failures = sorted(e.pod.ended_at for e in final_failures if e.pod.ended_at is not None)
        self._decided_at = causes.decided_at(job)
        self._disturbances = [taken.at for taken in job.taken(Action.SUSPEND, Action.RESIZE, *causes.LOSSES)]
        self._size = max(shape.roles.get(role, 0) for _, shape in job.shapes)
        if job.contract.terms.count_unit == "role" and role in job.shape.roles:
            self._size = max(self._size, 1)  # a role without replicas is still one child Job, which completes
        self._pods = sum(pod.replica is not None and pod.replica.role == role for pod in job.pods.values())

    def at(self, version: Version) -> dict[Outcome, int]:
        successes, retried = bisect_left(self._successes, version.at), bisect_left(self._retried, version.at)
        attempts = max(self._pods, self._size) + retried
        is_disturbed = bool(retried or bisect_left(self._disturbances, version.at))
        if self._job.shape.options.graceful and (is_disturbed or self._ended_at(version) is not None):
            return {"succeeded": attempts, "failed": attempts}  # a pod that is stopped ends in either phase
        if (ended_at := self._ended_at(version)) is not None:
            # A replica that was live at the end may be counted either way, whatever it did afterwards.
            return {
                "succeeded": max(successes, self._size - bisect_left(self._seen_failures, ended_at)),
                "failed": attempts - bisect_left(self._seen_successes, ended_at),
            }
        # Pods that the operator stops, or that it loses, may be counted as failed.
        if is_disturbed:
            return {"succeeded": successes, "failed": attempts - successes}
        return {"succeeded": successes, "failed": bisect_left(self._final_failures, version.at)}

    def _ended_at(self, version: Version) -> int | None:
        """From where the operator may have taken the job for over; None if it cannot have yet."""
        job = self._job
        candidates = [self._decided_at, job.verdict.at if job.verdict else None]
        if causes.deadline_may_have_passed(job, version.seconds):
            candidates.append(next(v.at for v in job.versions if causes.deadline_may_have_passed(job, v.seconds)))
        return min((at for at in candidates if at is not None and at <= version.at), default=None)
