"""A job's situation at one point, as a set of words. Lists of known failures hold them, so none may change."""

from collections.abc import Iterator

from conformance.expected.trace import JobTrace
from conformance.expected.units import Ending, Result
from conformance.model.fault import CRASHES, EFFECTS
from conformance.model.history import Action, Step
from conformance.model.shape import FIRST_RETRYABLE_EXIT_CODE
from conformance.model.symptom import as_word

# Those of a job that merely starts and runs to its end.
ORDINARY = frozenset({"held", "success", "failure", "finished", "succeeded", "failed"})
SECOND_JOB = "second-job"
_LONG_NAME = 40
_MANY_REPLICAS = 50
_RESULTS = {
    Result.SUCCESS: "success",
    Result.FATAL: "failure",
    Result.TOLERATED: "tolerated-failure",
    Result.RETRY: "retry",
    Result.RETRY_OR_FAIL: "retry",
    Result.OVER_LIMIT: "over-limit",
    Result.LOST: "loss",
}
# These only prepare or follow up another step, or are told by their result.
_WITHOUT_A_WORD = frozenset(
    {
        *(Action.EXIT, Action.OBEY_SIGTERM, Action.RESTORE_SIGTERM, Action.RELEASE_POD, Action.RESTORE_API),
        *(Action.AWAIT_TIMER, Action.ALLOW_PODS, Action.OPERATOR_STOPPED, Action.START_OPERATOR),
        *(Action.RESTORE_NODE, Action.TAKE_QUOTA, Action.RETURN_QUOTA),
        *(Action.ARM_FAULT, Action.RELEASE_WATCH, Action.RELEASE_WRITES, Action.REMOVE_FINALIZER, Action.PASS_OVER),
    }
)


def situation_at(job: JobTrace, at: int, *, has_company: bool) -> list[str]:
    """What the job asks for, what has been done to it, and the verdict that it has rightly given."""
    words = {*_of_spec(job, at), *(word for each in job.endings if each.at <= at for word in _of_ending(job, each))}
    words |= {word for each in job.steps if each.at <= at for word in _of_step(each.step)}
    if (verdict := job.verdict) and verdict.at <= at and job.outcome and job.permits(job.outcome, verdict):
        words |= {"finished", job.outcome}
    return sorted(words | ({SECOND_JOB} if has_company else set()))


def _of_spec(job: JobTrace, at: int) -> Iterator[str]:
    shape = job.moment_at(at).expected.shape
    for name, value in job.submission.shape.options.model_dump(exclude_defaults=True).items():
        if value is not False:
            yield as_word(name)
        if isinstance(value, str):
            yield as_word(f"{name} {value}")
    yield from ["empty-role"] * (0 in shape.roles.values())
    yield from ["many-replicas"] * (sum(shape.roles.values()) >= _MANY_REPLICAS)
    yield from ["long-name"] * (len(job.submission.name) >= _LONG_NAME)


def _of_step(step: Step) -> Iterator[str]:
    yield from [step.action.value] * (step.action not in _WITHOUT_A_WORD)
    is_crash = step.action is Action.FAULT and (step.detail or "").startswith(tuple(EFFECTS[each] for each in CRASHES))
    if is_crash or step.action in (Action.STOP_OPERATOR, Action.CHANGE_LEADER):
        yield "operator-restart"


def _of_ending(job: JobTrace, ending: Ending) -> Iterator[str]:
    is_support = job.contract.role_of(ending.replica).does == "support"
    # A support replica's success is no step towards the job's, while its failure may be as fatal as any.
    if is_support:
        yield f"support-{_RESULTS[ending.result]}"
    if not (is_support and ending.result is Result.SUCCESS) and ending.action is not Action.KILL_ADDED_CONTAINER:
        yield _RESULTS[ending.result]
    if ending.result is not Result.LOST and ending.code >= FIRST_RETRYABLE_EXIT_CODE:
        yield "signal"
