from conformance.api import Level, Outcome, Premise, Trial, case
from conformance.cases.common import EACH_OUTCOME, run_to

# Enough to tell two timestamps apart, though each is cut to seconds and may come from another clock.
SECONDS_OF_WORK = 3.5


@case(
    "times-run-forwards",
    "start-time-is-set",
    "completion-time-is-set",
    "transition-time-follows-its-cause",
    "transition-time-marks-the-change",
    level=Level.CORE,
    slow=True,
    premise=[Premise.PODS_RAN],
    variants=EACH_OUTCOME,
)
def test_job_takes_some_seconds(trial: Trial, outcome: Outcome) -> None:
    """A job's timestamps tell when it started and when it ended."""
    job = trial.submit()
    job.wait_until_running()
    job.runs_for(SECONDS_OF_WORK)
    run_to(job, outcome)
