"""Make sure that the operator has seen one exit before a case causes the next."""

from collections import Counter

from conformance.expected import causes
from conformance.expected.trace import JobTrace
from conformance.harness.waiter import Waiter
from conformance.model.base import Json
from conformance.model.history import Checkpoint


def catch_up(waiter: Waiter, job: JobTrace) -> None:
    with waiter.recorder.changed:
        ended = [exit_ for exit_ in causes.exits(job) if exit_.kind != "retry" and exit_.pod.stopped]
        due = causes.verdict_is_due(job)
    if job.contract.terms.count_unit != "role":
        # A child Job stands between the pod and the operator, and takes its own time.
        children = [exit_.pod.owner or "" for exit_ in ended if exit_.pod.gone_at is None]
        waiter.await_cluster(
            lambda: job.verdict or all(_is_spent(job.children.get(uid)) for uid in children),
            lambda: "a child Job to notice that its pod has ended",
        )
    if waiter.operator_is_down or due or not ended:
        return
    since = causes.forgotten_before(job)
    owed = Counter((exit_.replica.role, exit_.kind == "success") for exit_ in ended if exit_.at > since)

    def shown() -> bool:
        return job.verdict is not None or all(
            job.status.count(role, "succeeded" if well else "failed") >= exits for (role, well), exits in owed.items()
        )

    can_show = job.contract.terms.count_unit != "role" and job.reader.reads("succeeded-count")
    if waiter.await_operator(shown, waiter.timeouts.catch_up if can_show else 0):
        waiter.record(Checkpoint(job=job.submission.job, proof="status"))
    else:
        waiter.run_canary()
        waiter.record(Checkpoint(job=job.submission.job, proof="canary"))


def _is_spent(child: Json | None) -> bool:
    if child is None or (child["spec"].get("parallelism") or 1) > 1 or child["spec"].get("suspend"):
        return True
    conditions = (child.get("status") or {}).get("conditions") or []
    return any(each["type"] in ("Complete", "Failed") and each["status"] == "True" for each in conditions)
