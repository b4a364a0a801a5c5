"""Jobs that choose their own rule for success, failure or retries. Each case plays every policy of the profile."""

from itertools import chain, repeat

from conformance.api import Action, Company, Feature, Job, JobRequest, Premise, Requirement, Trial, Variant, case
from conformance.cases.common import KILLED, run_as_room_allows

NEEDS = [Feature.POLICIES]
EACH_POLICY = JobRequest(each="policy")
OUTCOME = (
    "success-needs-finished-work",
    "fatal-failure-forbids-success",
    "failure-needs-a-cause",
    "reaches-a-verdict",
    "retries-are-not-cut-short",
    "retries-stop-at-the-limit",
    "parallelism-is-kept",
)


@case(
    *OUTCOME,
    needs=NEEDS,
    slow=True,
    job=EACH_POLICY,
    premise=[Action.EXIT],
    variants={
        "all-succeed": Variant(premise=[Premise.WORK_SUCCEEDED], first=(), then=0, last_first=False),
        "all-succeed-last-first": Variant(premise=[Premise.WORK_SUCCEEDED], first=(), then=0, last_first=True),
        "first-fails-once": Variant(premise=[Premise.REPLICA_FAILED], first=(KILLED,), then=0, last_first=False),
        "last-fails-once": Variant(premise=[Premise.REPLICA_FAILED], first=(KILLED,), then=0, last_first=True),
        "two-fail-once": Variant(premise=[Premise.REPLICA_FAILED], first=(KILLED, 0, KILLED), then=0, last_first=True),
        "one-succeeds-and-the-rest-fail": Variant(first=(0,), then=KILLED, last_first=True),
    },
)
def test_policy_decides(trial: Trial, first: tuple[int, ...], then: int, last_first: bool) -> None:
    """The workers exit one after another, and the job ends when, and as, its own policy says."""

    def play(job: Job) -> None:
        job.wait_until_running()
        job.end_workers(chain(first, repeat(then)), last_first=last_first)
        job.ends(None, extra_seconds=trial.timeouts.backoff if job.trace.shape.options.retry_limit else 0)

    trial.in_turn(trial.submit_each(), play)


@case(
    *OUTCOME,
    "verdicts-exclude-each-other",
    needs=NEEDS,
    company=Company.SIGKILL,
    slow=True,
    job=EACH_POLICY,
    premise=[Action.OPERATOR_STOPPED, Premise.REPLICA_FAILED],
)
def test_policy_decides_after_outage(trial: Trial) -> None:
    """An operator that finds a failure and then the other workers' successes together still follows the policy."""
    jobs = trial.submit_each()
    trial.in_turn(jobs, Job.wait_until_running)
    victims = {job: [worker for worker in job.workers if worker.is_live][-1] for job in jobs}
    with trial.operator_down():
        for job, victim in victims.items():
            victim.exit(KILLED)
            if not job.trace.shape.options.retry_limit:
                job.exit_together([worker for worker in job.workers if worker.is_live])

    def play(job: Job) -> None:
        if job.trace.shape.options.retry_limit:
            victims[job].is_retried()
        finish(job)

    trial.in_turn(jobs, play)


@case(
    *OUTCOME,
    needs=NEEDS,
    company=Company.SIGKILL,
    job=EACH_POLICY,
    premise=[Action.OPERATOR_STOPPED, Premise.WORK_SUCCEEDED],
)
def test_policy_is_surpassed_in_outage(trial: Trial) -> None:
    """An operator that finds more successes than the policy needs reports success."""
    jobs = trial.submit_each()
    trial.in_turn(jobs, Job.wait_until_running)
    with trial.operator_down():
        for job in jobs:
            job.exit_together([worker for worker in job.workers if worker.is_live])
    trial.in_turn(jobs, finish)


@case(
    "lost-pod-is-handled",
    *OUTCOME,
    needs=[*NEEDS, Feature.POD_LOSS],
    slow=True,
    job=EACH_POLICY,
    premise=[Action.EVICT_POD],
)
def test_policy_meets_an_eviction(trial: Trial) -> None:
    """An evicted pod is replaced, or fails the job if its policy allows that."""

    def play(job: Job) -> None:
        job.wait_until_running()
        victim = next(worker for worker in job.fatal_workers if worker.is_live)
        victim.evict_pod()
        job.gets_over_loss(victim)
        finish(job)

    trial.in_turn(trial.submit_each(), play)


@case(
    "running-needs-a-started-pod",
    *OUTCOME,
    needs=[*NEEDS, Feature.PENDING_PODS],
    slow=True,
    job=EACH_POLICY | JobRequest(hindrance="room-for-one"),
    applies=[Requirement.WORK_IN_PODS, Requirement.SECOND_REPLICA],
    premise=[Premise.REPLICA_WAITED],
)
def test_policy_with_room_for_one(trial: Trial) -> None:
    """A job that is admitted in part ends no sooner than its policy says."""
    trial.in_turn(trial.submit_each(), run_as_room_allows)


def finish(job: Job) -> None:
    job.finish_work()
    job.ends(None)
