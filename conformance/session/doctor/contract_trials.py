"""Whether the jobs that a profile submits end as its contract says. A field of theirs may choose another policy."""

from collections.abc import Callable, Iterator
from itertools import repeat

from conformance.declaring import Case
from conformance.errors import SetupError
from conformance.harness.job import Job
from conformance.harness.trial import Trial
from conformance.model.case import CaseInfo
from conformance.model.verdict import Verdict
from conformance.session.case_runner import CaseRunner
from conformance.session.doctor.diagnosis import Reading
from conformance.session.doctor.suggestions import policy_advice

# One more than a probe's job has, so that no fixed number of successes is right for both.
_WORKERS = 4
_RULES_OF_THE_VERDICT = (
    "success-needs-finished-work",
    "fatal-failure-forbids-success",
    "failure-needs-a-cause",
    "reaches-a-verdict",
)


def try_contract(runner: CaseRunner) -> Iterator[Reading]:
    """It relies on the profile's expressions. Raises SetupError if a job could not be judged."""
    yield _try(runner, "success", "its workers succeeded one by one", _succeed_in_turn)
    if runner.profile.contract.terms.success:
        yield _try(runner, "success", "they did so from the last to the first", _succeed_last_first)
    yield _try(runner, "failure", "one of its workers failed", _fail_one)


def _try(runner: CaseRunner, key: str, situation: str, play: Callable[[Job], None]) -> Reading:
    def with_a_job(trial: Trial) -> None:
        job = trial.submit(workers=_WORKERS, support=True, others="every-role")
        job.wait_until_running()
        play(job)

    result = runner.run_case(Case(CaseInfo(f"contract-{key}", None, "", "", ()), with_a_job)).result
    if result.verdict is Verdict.INCONCLUSIVE:
        raise SetupError(f"Cannot tell how a job ends when {situation}. {result.reason}")
    if result.verdict is Verdict.NOT_APPLICABLE:
        return Reading(f"contract.{key}", "untried", result.reason or "")
    if broken := next((each for each in result.violations if each.rule in _RULES_OF_THE_VERDICT), None):
        return Reading(f"contract.{key}", "WRONG", broken.message.rstrip("."), policy_advice(runner.profile))
    return Reading(f"contract.{key}", "ok", f"a job kept it when {situation}")


def _succeed_in_turn(job: Job) -> None:
    job.end_workers(repeat(0))
    job.reports("succeeded")


def _succeed_last_first(job: Job) -> None:
    job.end_workers(repeat(0), last_first=True)
    job.reports("succeeded")


def _fail_one(job: Job) -> None:
    job.fatal_workers[-1].exit(1)
    job.reports("failed")
