from conformance.expected.duties import missed
from conformance.expected.trace import JobTrace
from conformance.expected.work_duties import shutdown_word
from conformance.model.features import SHUTDOWNS
from conformance.model.history import Goal
from conformance.rules.rule import Family, Finding, Findings, overdue
from conformance.rules.sources import tekton_pipeline_runs

family = Family(
    "Cancelling ends the job", "A job that is cancelled or stopped stops its work, and says that it failed."
)


@family.rule(
    "A job that is cancelled or stopped MUST stop its running pods, and report a verdict in bounded time. "
    "After a stop, that may wait for its exit handler.",
    reason="People cancel a job to get its GPUs back, and whatever waits for it must learn that it is over.",
    source=tekton_pipeline_runs("A cancelled run's pods are deleted, and it reports `Succeeded=False`."),
    binds=SHUTDOWNS,
    when=lambda job: job.expected.shut_down and any(each.goal is Goal.SHUT_DOWN for _, each in job.expectations),
)
def cancelled_job_ends(job: JobTrace) -> Findings:
    yield from (each._replace(seen=("pods",)) for each in overdue(job, Goal.SHUT_DOWN))
    for moment, message in missed(job, Goal.VERDICT):
        if moment.expected.shut_down and moment.expected.due:
            yield Finding(moment.at, message)


@family.rule(
    "A job that is cancelled or stopped before its work is done MUST NOT report success, "
    "whatever the programs that it stops, or its exit handler, exit with.",
    reason="The next stage of a pipeline takes up output that was never finished.",
    source=tekton_pipeline_runs("The status of a cancelled run is `Succeeded=False`, with the reason `Cancelled`."),
    binds=SHUTDOWNS,
    when=lambda job: job.verdict and job.verdict.expected.shut_down and not job.verdict.expected.earned,
)
def cancelled_job_is_no_success(job: JobTrace) -> Findings:
    version = job.first_with("succeeded")
    if version and version.expected.shut_down and not version.expected.earned:
        yield Finding(version.at, f"The job was {shutdown_word(version.expected)} in mid-work, and reported Succeeded.")
