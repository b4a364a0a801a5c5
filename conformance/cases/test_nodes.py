"""A node dies, is cut off or is drained under pods that are at work."""

from conformance.api import (
    Action,
    JobRequest,
    NodeCutOff,
    NodeDrain,
    NodeKill,
    Premise,
    Requirement,
    Trial,
    Variant,
    case,
)
from conformance.cases.common import retrying_in_a_new_pod, run_to, runs_on_or_ends

LAST_WORKER_APART = JobRequest(held=True, on_spare_node=1)


@case(
    "lost-pod-is-handled",
    "counts-are-not-inflated",
    "success-needs-finished-work",
    faults=[NodeKill()],
    job=LAST_WORKER_APART,
    slow=True,
)
def test_running_node_is_lost(trial: Trial) -> None:
    """A node dies under a running pod. That is one loss, however many stages it has, and the job gets over it."""
    job = trial.submit()
    job.wait_until_running()
    trial.injector.start(NodeKill())
    runs_on_or_ends(job, job.workers[-1])


@case(
    "one-pod-per-replica",
    "reaches-a-verdict",
    faults=[NodeCutOff()],
    job=LAST_WORKER_APART,
    slow=True,
    premise=[Action.RESTORE_NODE],
)
def test_node_is_cut_off_briefly(trial: Trial) -> None:
    """A pod that is not ready for a while is still at work. It gets no second copy, and its result counts."""
    job = trial.submit()
    job.wait_until_running()
    with trial.during(NodeCutOff()):
        pass
    job.stays_as_it_is()
    if job.trace.verdict:
        job.ends(None)
    else:
        run_to(job, "succeeded")


@case(
    "replica-counts-once",
    "success-needs-finished-work",
    faults=[NodeCutOff(evict=True)],
    job=LAST_WORKER_APART | JobRequest(slow_shutdown=True),
    applies=[Requirement.LAST_WORKER_IS_SPARE],
    slow=True,
    premise=[Action.RESTORE_NODE, Action.OBEY_SIGTERM],
    variants={"never": Variant(), "retried": Variant(job=JobRequest(retrying_in_a_new_pod))},
)
def test_evicted_pod_comes_back(trial: Trial) -> None:
    """A node returns with a pod that was written off, which then exits with 0. So may its replacement have done."""
    job = trial.submit()
    job.wait_until_running()
    victim = job.workers[-1]
    victim.ignore_sigterm()
    with trial.during(NodeCutOff(evict=True)):
        if was_replaced := victim.is_replaced_early():
            victim.exit_if_live(0)
    victim.obey_sigterm(0)
    job.stays_as_it_is()
    if not was_replaced:
        runs_on_or_ends(job, victim)
    else:
        run_to(job, "succeeded")


@case(
    "lost-pod-is-handled",
    "success-needs-finished-work",
    faults=[NodeDrain()],
    job=JobRequest(workers=3, held=True, on_spare_node=2),
    applies=[Requirement.SECOND_WORKER],
    slow=True,
    premise=[Premise.PODS_RAN],
)
def test_node_is_drained(trial: Trial) -> None:
    """Two workers are evicted together. Both are replaced, or the job fails."""
    job = trial.submit()
    job.wait_until_running()
    trial.injector.start(NodeDrain())
    first, last = job.workers[-2:]
    if job.gets_over_loss(first):
        runs_on_or_ends(job, last)
    else:
        job.ends(None)
