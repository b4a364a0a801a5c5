"""Make sure that the operator has seen one exit before a case brings about the next."""

from collections import Counter

from conformance.expected.trace import JobTrace
from conformance.expected.units import Phase, Result
from conformance.harness.waiter import Waiter
from conformance.model.base import Json
from conformance.model.history import Checkpoint


def catch_up(waiter: Waiter, job: JobTrace) -> None:
    state = job.expected
    ended = [each for each in state.in_spec() if each.is_finished and each.pod and each.pod.phase is Phase.STOPPED]
    if job.contract.terms.count_unit != "role":
        # A child Job stands between the pod and the operator, and takes its own time.
        children = [job.pods[each.pod.uid].owner or "" for each in ended if each.pod and not each.pod.is_gone]
        waiter.await_cluster(
            lambda: job.verdict or all(_is_spent(job.children.get(uid)) for uid in children),
            lambda: "a child Job to notice that its pod has ended",
        )
    if waiter.operator_is_down or state.due or not ended:
        return
    owed = Counter((each.unit.id.role, each.result is Result.SUCCESS) for each in ended if not each.may_be_forgotten)

    def shown() -> bool:
        return job.verdict is not None or all(
            job.status.count(role, "succeeded" if well else "failed") >= exits for (role, well), exits in owed.items()
        )

    can_show = job.contract.terms.count_unit != "role" and job.reader.reads("succeeded-count")
    if waiter.await_operator(shown, waiter.timeouts.catch_up if can_show else 0) and owed:
        waiter.record(Checkpoint(job=job.submission.job, proof="status"))
    else:
        waiter.run_canary()
        waiter.record(Checkpoint(job=job.submission.job, proof="canary"))
    waiter.await_status(job)


def _is_spent(child: Json | None) -> bool:
    if child is None or (child["spec"].get("parallelism") or 1) > 1 or child["spec"].get("suspend"):
        return True
    conditions = (child.get("status") or {}).get("conditions") or []
    return any(each["type"] in ("Complete", "Failed") and each["status"] == "True" for each in conditions)
