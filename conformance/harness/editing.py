"""Write to a submitted job, as its owner, a queue or another client would."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from conformance.errors import NotApplicable, SetupError
from conformance.harness.admission import patch_between
from conformance.harness.waiter import Waiter
from conformance.kube.client import ApiError
from conformance.model.base import Json
from conformance.model.history import Action, Step, Submission
from conformance.model.shape import JobShape

# Often enough to conflict with status writes, and seldom enough that a retry can succeed.
_SECONDS_BETWEEN_WRITES = 0.05


class JobEditor:
    def __init__(self, waiter: Waiter, submission: Submission) -> None:
        self._waiter = waiter
        self._submission = submission
        self._trace = waiter.recorder.trace.jobs[submission.job]
        self._path = waiter.job_client.job_path(submission)

    def annotate(self) -> None:
        """Write the job as another client would."""
        if self._waiter.operator_is_down:
            self._require_changes_in_outage(self._annotation())
        self._waiter.record(Step(action=Action.ANNOTATE, job=self._submission.job))
        self._write_annotation()

    @contextmanager
    def being_annotated(self) -> Iterator[None]:
        """Another client writes the job again and again, for a while after each step in the block."""
        over, burst = threading.Event(), self._waiter.timeouts.short_timer

        def keep_writing() -> None:
            while not over.wait(_SECONDS_BETWEEN_WRITES):
                # Without a pause, an operator that is slower than the writer could never win a conflict.
                if self._waiter.recorder.seconds() - self._trace.steps[-1].step.seconds < burst:
                    self._write_annotation()

        self.annotate()
        with ThreadPoolExecutor(1) as pool:
            writer = pool.submit(keep_writing)
            try:
                yield
            finally:
                over.set()
            writer.result()

    def _write_annotation(self) -> None:
        self._waiter.job_client.api.patch(self._path, self._annotation())

    def _annotation(self) -> Json:
        return {"metadata": {"annotations": {"job-conformance/written-at": f"{self._waiter.recorder.seconds():.6f}"}}}

    def respecify(self, action: Action, roles: dict[str, int] | None = None, **options: Any) -> None:
        job_client, old = self._waiter.job_client, self._trace.shape
        new = JobShape(roles=roles or old.roles, options=old.options.model_copy(update=options))
        before, after = (job_client.manifest(self._submission.model_copy(update={"shape": s})) for s in (old, new))
        self._waiter.recorder.sync()  # or a patch that undoes the last edit could come out empty
        patch = patch_between(before, after, self._trace.versions[-1].raw)
        if self._waiter.operator_is_down:
            self._require_changes_in_outage(patch)
        is_late_shutdown, is_emptying = self._trace.verdict and options.get("shutdown"), roles and 0 in roles.values()
        if (is_late_shutdown or is_emptying) and (refusal := self._dry_run(patch)) and refusal.is_refusal:
            what = "cancel a finished job" if is_late_shutdown else "resize a role to 0"
            self._give_up(refusal, f"The job API refuses to {what}.")
        self._waiter.record(Step(action=action, job=self._submission.job, shape=new))
        try:
            job_client.api.patch(self._path, patch)
        except ApiError as error:
            raise SetupError(f"The profile claims that a job can take the step {action.value!r}. {error}") from error

    def _require_changes_in_outage(self, patch: Json) -> None:
        if (error := self._dry_run(patch)) and "failed calling webhook" in error.message:
            self._give_up(error, "No job can be changed while the operator, and so its webhook, is down.")

    def _dry_run(self, patch: Json) -> ApiError | None:
        try:
            self._waiter.job_client.api.patch(self._path, patch, dryRun="All")
        except ApiError as error:
            return error
        return None

    def _give_up(self, error: ApiError, reason: str) -> None:
        self._waiter.record(Step(action=Action.REFUSED, job=self._submission.job, detail=error.message))
        raise NotApplicable(reason) from error
