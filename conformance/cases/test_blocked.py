from conformance.api import (
    Action,
    ChildQuota,
    Company,
    Feature,
    Goal,
    JobRequest,
    Premise,
    Requirement,
    Trial,
    Variant,
    case,
)
from conformance.cases.common import run_to, submit_unusable_job


@case(
    "replicas-are-started",
    "running-needs-a-started-pod",
    needs=[Feature.QUOTA],
    slow=True,
    job=JobRequest(support=True),
    premise=[Premise.PODS_DENIED, Action.ALLOW_PODS],
    variants={"all": Variant(allowed=0), "some": Variant(applies=[Requirement.SECOND_REPLICA], allowed=1)},
)
def test_quota_denies_pods(trial: Trial, allowed: int) -> None:
    """A job whose pods are denied waits, and starts by itself once they are allowed."""
    trial.deny_pods(allowed)
    job = trial.submit()
    job.stays_as_it_is()
    trial.allow_pods()
    # Its operator has been backing off for as long as the denial lasted.
    job.gets_pods(extra_seconds=2 * trial.timeouts.backoff)
    run_to(job, "succeeded")


# It starts early, since an operator's Events can fall minutes behind in a long run.
@case(
    "blocked-job-says-why",
    "blocked-reason-is-in-status",
    needs=[Feature.BLOCKED_REASON],
    slow=True,
    premise=[Premise.PODS_DENIED],
)
def test_denial_is_explained(trial: Trial) -> None:
    """A job whose pods are denied tells its owner why."""
    trial.deny_pods()
    job = trial.submit()
    job.expect(Goal.BLOCK_EXPLAINED)
    job.stays_as_it_is()


@case(
    "replicas-are-started",
    "blocked-job-says-why",
    "blocked-reason-is-in-status",
    faults=[ChildQuota()],
    slow=True,
    job=JobRequest(other_children=True),
    premise=[Action.ALLOW_PODS],
)
def test_quota_denies_another_child(trial: Trial) -> None:
    """A job that has no pods because another child is denied says so, and starts once that is allowed."""
    with trial.during(ChildQuota()):
        job = trial.submit()
        job.stays_as_it_is()
        if Feature.BLOCKED_REASON in trial.contract.features and not job.trace.pods:
            job.expect(Goal.BLOCK_EXPLAINED)
    job.gets_pods(extra_seconds=2 * trial.timeouts.backoff)
    run_to(job, "succeeded")


@case(
    "operator-survives",
    "invalid-job-says-why",
    needs=[Feature.INVALID_SPECS],
    company=Company.ALONE,
    job=JobRequest(others="required"),
    premise=[Premise.UNUSABLE_JOB],
    variants={
        "no-workers": Variant(job=JobRequest(workers=0), applies=[Requirement.NO_WORKERS]),
        "no-containers": Variant(job=JobRequest(workers=1, without_containers=True)),
    },
)
def test_unusable_spec(trial: Trial) -> None:
    """A job that cannot run is refused, ended or explained, and the operator lives on."""
    submit_unusable_job(trial)
