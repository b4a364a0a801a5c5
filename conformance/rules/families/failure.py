from conformance.rules import causes
from conformance.rules.rule import Family, Finding, Findings
from conformance.rules.trace import JobTrace

family = Family("No false failure", "Retryable, tolerated or merely unobserved events do not fail the job.")


@family.rule(
    "A job MUST NOT report failure without a fatal exit, a lost pod, a passed deadline or an unusable spec.",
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
