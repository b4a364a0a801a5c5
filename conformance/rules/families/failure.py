from conformance.model.features import Feature
from conformance.model.history import Action
from conformance.rules import causes
from conformance.rules.rule import Family, Finding, Findings
from conformance.rules.trace import JobTrace

family = Family("No false failure", "Retryable, tolerated or merely unobserved events do not fail the job.")

_SECONDS_TO_SPARE = 2 * causes.TIMER_SLACK


@family.rule(
    "A job MUST NOT report failure without a fatal exit, a lost pod, a passed deadline, or a spec that cannot run.",
    reason="A false failure throws away finished work, and sends people looking for a fault that is not there.",
)
def failure_needs_a_cause(job: JobTrace) -> Findings:
    version = job.first_with("failed")
    if version is None or causes.may_fail(job, version.at, version.seconds):
        return
    if causes.was_retrying(job, version.at):
        return  # retries-are-not-cut-short says it better
    excused = [exit_ for exit_ in causes.exits(job, version.at) if exit_.code]
    cause = f"the failure of {excused[-1].replica} was not fatal" if excused else "no replica had failed"
    yield Finding(version.at, f"The job reported Failed although {cause}.")


@family.rule(
    "A job whose work ended well before its deadline MUST NOT fail because the operator looked only afterwards.",
    reason="An upgrade of the operator then throws away every job that finished meanwhile.",
    binds=(Feature.DEADLINE,),
)
def timely_work_beats_the_deadline(job: JobTrace) -> Findings:
    version, deadline = job.first_with("failed"), job.shape.options.deadline
    if version is None or deadline is None:
        return
    made = causes.exits(job, version.at)
    # An operator whose cache is stale cannot know.
    if any(e.code for e in made) or job.taken(Action.HOLD_WATCH, *causes.LOSSES) or not causes.verdict_is_due(job):
        return
    ends = [e.pod.ended_seconds for e in causes.exits(job)]
    if made and None not in ends:
        ran = causes.seconds_unsuspended(job, max(filter(None, ends)))
        if ran < deadline - _SECONDS_TO_SPARE:
            yield Finding(
                version.at,
                f"The job reported Failed although its work had succeeded after {ran:.0f} s, "
                f"with a deadline of {deadline} s.",
            )
