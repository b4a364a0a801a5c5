from conformance.api import (
    CLEANUP_FEATURES,
    OUTCOMES,
    Company,
    Feature,
    JobRequest,
    Level,
    Outcome,
    Premise,
    Trial,
    Variant,
    case,
)
from conformance.cases.common import CAUSE_OF, bring_about, run_to

COUNTS = ("counts-are-kept", "exits-are-counted", "counts-are-not-inflated")


@case(
    *COUNTS,
    level=Level.CORE,
    slow=True,
    job=JobRequest(workers=3, support=True),
    variants={
        f"{outcome}-cleanup-{cleanup or 'default'}": Variant(
            job=JobRequest(cleanup=cleanup), premise=[CAUSE_OF[outcome]], outcome=outcome
        )
        for outcome in OUTCOMES
        for cleanup in (None, *CLEANUP_FEATURES)
    },
)
def test_counts_survive_completion(trial: Trial, outcome: Outcome) -> None:
    """A finished job still says how many replicas succeeded and failed, whatever became of their pods."""
    job = trial.submit()
    job.wait_until_running()
    if job.has_spare_worker:
        job.spare_worker.exit(0)
    bring_about(job, outcome)
    job.ends(outcome)
    job.stays_as_it_is()  # counts are wiped on a later pass, which a busy operator is slow to make


# Beside a master, each worker may get an init container, and one node has no room for the requests of 99.
@case(
    *COUNTS,
    "reaches-a-verdict",
    needs=[Feature.LARGE_JOBS],
    company=Company.ALONE,
    job=JobRequest(replicas=100, others="required"),
    premise=[Premise.PODS_RAN, Premise.WORK_SUCCEEDED],
)
def test_hundred_replicas(trial: Trial) -> None:
    """Each of 100 replicas is counted once."""
    job = trial.submit()
    job.gets_pods(extra_seconds=trial.timeouts.pod)
    run_to(job, "succeeded")


@case(
    *COUNTS,
    "success-needs-finished-work",
    "failure-needs-a-cause",
    needs=[Feature.NAME_REUSE],
    premise=[Premise.SECOND_JOB, Premise.REPLICA_FAILED, Premise.WORK_SUCCEEDED],
)
def test_one_name_in_two_namespaces(trial: Trial) -> None:
    """Jobs that share a name do not share their pods."""
    doomed = trial.submit()
    doomed.gets_pods()
    healthy = trial.submit(namespace=trial.new_namespace())
    healthy.wait_until_running()
    run_to(doomed, "failed")
    run_to(healthy, "succeeded")
