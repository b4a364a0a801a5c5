"""Take a fresh job to its end."""

from collections.abc import Callable

from conformance.errors import OperatorSilent
from conformance.harness.job import Job
from conformance.harness.waiter import Waiter


def run_as_canary(waiter: Waiter, canary: Job, seconds: float) -> None:
    job = canary.trace

    def await_reaction(test: Callable[[], object], what: str) -> None:
        if not waiter.await_operator(test, seconds, f"the operator to {what} a fresh job. Does it hang?"):
            raise OperatorSilent(
                f"The operator did not {what} a fresh job within {seconds:.0f} s, so its silence proves "
                "nothing. `job-conformance doctor` shows whether the profile reads its jobs."
            )

    await_reaction(lambda: job.verdict or all(each.is_live for each in canary.replicas), "start")
    if job.verdict is None:
        last = canary.replicas if job.contract.terms.success_waits_for_support else canary.workers
        for replica in sorted(last, key=lambda each: each.id in job.contract.deciders(job.shape).replicas):
            if replica.is_live and job.verdict is None:
                replica.begin_exit(0)
        await_reaction(lambda: job.now.is_served, "notice the end of")
