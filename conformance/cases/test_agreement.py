from conformance.api import (
    NEXT_SECOND,
    OUTCOMES,
    Action,
    Company,
    JobRequest,
    Level,
    Outcome,
    Premise,
    Trial,
    Variant,
    case,
)
from conformance.cases.common import CAUSE_OF, EACH_OUTCOME, bring_about, run_to

ORDER = ("created-comes-first", "conditions-keep-their-order", "verdict-comes-last")


@case(
    *ORDER,
    "one-pod-per-replica",
    "start-time-is-stable",
    level=Level.CORE,
    job=JobRequest(support=True),
    premise=[Premise.PODS_RAN, Action.OPERATOR_STOPPED],
    variants={
        f"{company}-{f'{outcome}-meanwhile' if outcome else 'still-running'}": Variant(
            company=company, premise=[CAUSE_OF[outcome or "succeeded"]], meanwhile=outcome
        )
        for company in (Company.SIGKILL, Company.SIGTERM)
        for outcome in (None, *OUTCOMES)
    },
)
def test_operator_restart_mid_job(trial: Trial, meanwhile: Outcome | None) -> None:
    """A restarted operator picks a job up where it was, and notices what it missed."""
    job = trial.submit()
    job.wait_until_running()
    job.outlives(NEXT_SECOND)
    with trial.operator_down():
        if meanwhile:
            bring_about(job, meanwhile)
    if meanwhile:
        job.ends(meanwhile)
    else:
        trial.await_catching_up(job)
        run_to(job, "succeeded")


@case(
    *ORDER,
    "finished-status-is-frozen",
    "verdict-is-final",
    level=Level.CORE,
    company=Company.SIGKILL,
    job=JobRequest(support=True),
    premise=[Action.OPERATOR_STOPPED, Premise.STEPS_FOLLOW_VERDICT],
    variants=EACH_OUTCOME,
)
def test_operator_restart_after_completion(trial: Trial, outcome: Outcome) -> None:
    """A restarted operator leaves a finished job's status as it is."""
    job = trial.submit()
    job.wait_until_running()
    bring_about(job, outcome)
    job.reports(outcome)
    job.stays_as_it_is()
    trial.restart_operator()
    job.stays_as_it_is()
