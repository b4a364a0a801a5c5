"""Jobs whose names, labels or leftovers could be taken for one another's."""

from conformance.api import OUTCOMES, Action, Feature, Goal, JobRequest, Level, Premise, Refused, Trial, Variant, case
from conformance.cases.common import bring_about, run_to

APART = ("success-needs-finished-work", "failure-needs-a-cause", "replicas-are-started", "counts-are-not-inflated")
SMALLEST = JobRequest(workers=1, others="required")


@case(
    *APART,
    level=Level.CORE,
    slow=True,
    job=SMALLEST,
    premise=[Premise.SECOND_JOB, Premise.JOBS_ACCEPTED, Premise.REPLICA_FAILED, Premise.WORK_SUCCEEDED],
    variants={
        "prefix": Variant(long=False),
        "same-until-the-end": Variant(Feature.LONG_NAMES, job=JobRequest(longest_name=True), long=True),
    },
)
def test_similar_names(trial: Trial, long: bool) -> None:
    """Jobs in one namespace stay apart, although one's name begins the others', or they differ only at the end."""
    stem = trial.longest_name()[:-1] if long else trial.own_name("job")
    names = [f"{stem}a", f"{stem}b"] if long else [stem, f"{stem}-worker", f"{stem}1"]
    bystander = trial.submit(name=names[0])
    bystander.gets_pods()
    others = [trial.submit(name=name) for name in names[1:]]
    for job, outcome in [*zip(others, reversed(OUTCOMES), strict=False), (bystander, OUTCOMES[0])]:
        job.gets_pods()
        bring_about(job, outcome)
        job.ends(outcome)


@case(*APART, needs=[Feature.NAME_REUSE], slow=True, job=SMALLEST, premise=[Premise.SECOND_JOB, Premise.WORK_SUCCEEDED])
def test_template_has_another_jobs_labels(trial: Trial) -> None:
    """A job whose pod template was copied from another job's pod does no harm to that job."""
    original = trial.submit(name="original")
    original.wait_until_running()
    try:
        copy = trial.submit(name="copy", labels=original.name_labels)
    except Refused:
        return original.succeeds()
    if worker := copy.next_scheduled_worker():
        worker.exit(1)
    original.stays_as_it_is()
    return original.succeeds()


@case(
    *APART,
    needs=[Feature.NAME_REUSE],
    slow=True,
    job=SMALLEST | JobRequest(slow_shutdown=True),
    premise=[Action.IGNORE_SIGTERM, Action.DELETE_JOB, Premise.SECOND_JOB],
    variants={"succeeds": Variant(code=0), "fails": Variant(code=1)},
)
def test_pod_of_deleted_namesake_ends(trial: Trial, code: int) -> None:
    """A deleted job's pod that is slow to stop is not the pod of the job that has taken its name."""
    old = trial.submit()
    old.wait_until_running()
    leftover = old.fatal_workers[-1]
    leftover.ignore_sigterm()
    old.ask_for_deletion()
    if not old.is_gone():
        leftover.await_deletion()
    # A finalizer that keeps the name until the pods are gone is one right answer.
    if not (name_is_free := old.is_gone()):
        leftover.obey_sigterm(code)
    old.await_deletion()
    new = trial.submit(slow_shutdown=False)
    if name_is_free:
        trial.await_catching_up(new)
        leftover.await_deletion()
        leftover.obey_sigterm(code)
    old.reaches(Goal.PODS_GONE, extra_seconds=trial.timeouts.backoff)
    new.gets_pods(extra_seconds=2 * trial.timeouts.backoff)
    run_to(new, "succeeded" if code else "failed")
