from datetime import datetime, timedelta
from itertools import pairwise

from conformance.expected.trace import JobTrace
from conformance.expected.units import Result
from conformance.model.history import Action, Goal
from conformance.model.seen import clearly_before
from conformance.rules.rule import (
    Broken,
    Family,
    Finding,
    Findings,
    Remarks,
    Undecided,
    lacking,
    overdue,
    pods_are_missing,
)
from conformance.rules.situations import (
    all_of,
    has_conditions,
    has_settled,
    has_verdict,
    owed,
    reads,
)
from conformance.rules.snapshot import Snapshot
from conformance.rules.snapshot_checks import LEFT_OUT
from conformance.rules.sources import batch_api, kubeflow_api

family = Family("Timestamps are sound", "Start and end times are set on every route, and do not run backwards.")

# The API server, the operator and the node each stamp times with their own clock, cut to whole seconds.
_OTHER_CLOCK = timedelta(seconds=1)
# More than any clock is off by, and less than any time zone is.
_FAR_AHEAD = timedelta(minutes=10)


def _has_times(job: JobTrace) -> bool:
    return bool(job.status.started or job.status.completed or any(each.changed for each in job.status.conditions))


@family.rule(
    "A job whose pods all run, or that has finished after running, MUST have a start time, if its API has one.",
    reason="Deadlines are measured from it, and so is the bill.",
    source=kubeflow_api("`startTime` is when the controller acknowledged the job, and the deadline runs from it."),
    when=owed(Goal.START_TIME, Goal.FINAL_START_TIME),
    any_settings=True,
)
def start_time_is_set(job: JobTrace) -> Findings:
    return overdue(job, Goal.START_TIME, Goal.FINAL_START_TIME)


@family.snapshot_form(start_time_is_set, any_policy=True)
def _(job: Snapshot) -> Remarks:
    if not job.outcome or job.status.started or job.spec.suspended or not job.reader.reads("start-time"):
        return
    if not job.shows("start-time"):
        yield Undecided(LEFT_OUT)
    elif any(pod.ran for pod in job.pods) or any(counts.succeeded for counts in job.status.counts.values()):
        yield Broken(f"The job ran and has {job.outcome}, with no start time.")
    else:
        yield pods_are_missing(job)


@family.rule(
    "A job's start time MUST NOT change, except on suspension or resumption.",
    reason="Each reset extends the deadline and shortens the reported duration.",
    source=batch_api("`startTime` cannot be changed unless the Job is suspended, and is reset on resumption."),
    when=lambda job: job.status.started,
)
def start_time_is_stable(job: JobTrace) -> Findings:
    changes = 0
    for before, after in pairwise(job.versions):
        was, now = before.status.started, after.status.started
        if was is not None and now != was:
            changes += 1
            if changes > after.expected.switches:
                yield Finding(after.at, f"The start time changed from {was:%T} to {f'{now:%T}' if now else 'nothing'}.")


@family.rule(
    "A finished job MUST have a completion time, for each outcome for which its contract promises one.",
    reason="TTL clean-up is measured from it, so without one the job is never removed.",
    source=batch_api("`completionTime` is set when the Job succeeds. A contract may promise it on failure too."),
    when=all_of(has_settled, owed(Goal.COMPLETION_TIME)),
    any_settings=True,
)
def completion_time_is_set(job: JobTrace) -> Findings:
    return overdue(job, Goal.COMPLETION_TIME)


@family.snapshot_form(completion_time_is_set, any_policy=True)
def _(job: Snapshot) -> Remarks:
    for remark in lacking(job, Goal.COMPLETION_TIME):
        yield remark if job.shows("completion-time") else Undecided(LEFT_OUT)


@family.also_for_snapshots
@family.rule(
    "A job MUST NOT complete before it starts, start before it is created, or move a transition into the past.",
    reason="Negative durations break accounting and sort a job's history wrongly.",
    source=batch_api("`completionTime` is no earlier than `startTime`, which is when the controller took up the Job."),
    when=_has_times,
    any_settings=True,
)
def times_run_forwards(job: JobTrace) -> Findings:
    for version in job.versions:
        status = version.status
        if status.started and status.completed and status.completed < status.started:
            yield Finding(version.at, f"The job completed at {status.completed:%T} and started at {status.started:%T}.")
        if status.created and status.started and status.started < status.created - _OTHER_CLOCK:
            yield Finding(version.at, f"The job started at {status.started:%T} and was created at {status.created:%T}.")
    for before, after in pairwise(job.versions):
        earlier = {c.type: c for c in before.status.conditions}
        for condition in after.status.conditions:
            old = earlier.get(condition.type)
            if old and old.changed and condition.changed and condition.changed < old.changed:
                yield Finding(
                    after.at,
                    f"{condition.type}'s transition time went back from {old.changed:%T} to {condition.changed:%T}.",
                )


@family.rule(
    "A job's completion time MUST NOT be set before its outcome is decided, nor predate the exit that decided it.",
    reason="A TTL runs from it, and clients take a job that has one for finished.",
    source=batch_api("`completionTime` is when the Job finished, and is set only then."),
    when=lambda job: job.status.completed,
)
def completion_time_marks_the_end(job: JobTrace) -> Findings:
    finished = _time_of_deciding_exit(job)
    for version in job.versions:
        if (completed := version.status.completed) is None:
            continue
        if not (version.status.outcomes or version.expected.decided or job.permits("failed", version)):
            yield Finding(version.at, f"The job had the completion time {completed:%T} while it was unfinished.")
        elif finished and completed < finished - _OTHER_CLOCK:
            yield Finding(
                version.at, f"The job completed at {completed:%T}, and its deciding exit was at {finished:%T}."
            )


@family.snapshot_form(completion_time_marks_the_end, any_policy=True)
def _(job: Snapshot) -> Remarks:
    status = job.status
    is_at_work = any(pod.fate == "running" and clearly_before(status.completed, pod.restarted) for pod in job.pods)
    says_it_runs = "running" in status.states and not (job.decided or job.work_outcome)
    if status.completed and not status.outcomes and (is_at_work or says_it_runs):
        yield Broken(f"The job had the completion time {status.completed:%T} while it was running.")


@family.rule(
    "A job's status MUST NOT hold a time that lies in the future.",
    reason="A local time that is written as UTC puts off the deadline and the TTL by hours.",
    source=batch_api("`startTime` and `completionTime` say when something happened, in UTC."),
    when=_has_times,
    any_settings=True,
)
def times_are_not_in_the_future(job: JobTrace) -> Findings:
    for version in job.versions:
        status, age = version.status, timedelta(seconds=version.seconds - job.submission.seconds)
        times = {"start time": status.started, "completion time": status.completed}
        for name, time in (times | {f"{c.type} condition's time": c.changed for c in status.conditions}).items():
            if time and status.created and time - status.created > age + _FAR_AHEAD:
                yield Finding(
                    version.at, f"The job was created at {status.created:%T}, and its {name} is {time:%F %T}."
                )


@family.rule(
    "A job that is created suspended SHOULD NOT have a start time until it is resumed.",
    reason="Its time in a queue is then reported, and billed, as run time.",
    advisory=True,
    when=all_of(reads("start-time"), lambda job: job.submission.shape.options.suspend),
)
def start_time_waits_for_resumption(job: JobTrace) -> Findings:
    for version in job.versions:
        if version.status.started and version.expected.is_suspended and not version.expected.switches:
            yield Finding(version.at, "The job had never been resumed, and had a start time.")


@family.rule(
    "A verdict's lastTransitionTime SHOULD NOT be earlier than the exit that caused it.",
    reason="People subtract it from the start time, and get a run that took no time.",
    advisory=True,
    when=all_of(has_conditions, lambda job: _time_of_deciding_exit(job)),
)
def transition_time_follows_its_cause(job: JobTrace) -> Findings:
    if job.verdict is None or (finished := _time_of_deciding_exit(job)) is None:
        return
    for condition in job.verdict.status.conditions:
        if condition.state == job.outcome and condition.changed and condition.changed < finished - _OTHER_CLOCK:
            yield Finding(
                job.verdict.at,
                f"{condition.type} is dated {condition.changed:%T}, and the exit that caused it {finished:%T}.",
            )


@family.snapshot_form(transition_time_follows_its_cause)
def _(job: Snapshot) -> Remarks:
    finished = job.succeeded_at
    for each in job.status.conditions if job.outcome == "succeeded" else ():
        if each.state == "succeeded" and clearly_before(each.changed, finished):
            yield Broken(f"{each.type} is dated {each.changed:%T}, and the exit that caused it {finished:%T}.")


@family.rule(
    "A condition's lastTransitionTime SHOULD move when its status changes.",
    reason="Otherwise Running=False is dated when the job began to run, not when it stopped.",
    advisory=True,
    when=all_of(has_verdict, lambda job: any(not each.holds for each in job.status.conditions)),
)
def transition_time_marks_the_change(job: JobTrace) -> Findings:
    first_seen: dict[tuple[str, str, object], float] = {}
    for before, after in pairwise(job.versions):
        earlier = {c.type: c for c in before.status.conditions}
        for old in earlier.values():
            first_seen.setdefault((old.type, old.status, old.changed), before.seconds)
        for new in after.status.conditions:
            was = earlier.get(new.type)
            if was is None or was.status == new.status or new.changed is None or new.changed != was.changed:
                continue
            # The change cannot predate the step that caused it; within a second the stamps may be equal.
            caused = decided.seconds if (decided := after.expected.decided) else 0
            if after.status.outcomes and caused - first_seen[was.type, was.status, was.changed] > 1:
                yield Finding(after.at, f"{new.type} became {new.status} and kept its old transition time.")


def _time_of_deciding_exit(job: JobTrace) -> datetime | None:
    state = job.verdict.expected if job.verdict else None
    if state is None or state.decided is None or state.is_late or job.contract.hosts_work:
        return None
    cause = next((each for each in job.exits if each.at == state.decided.at), None)
    is_sure = cause and cause.action is Action.EXIT and cause.result in (Result.SUCCESS, Result.FATAL)
    return job.pods[cause.pod].status.finished if cause and is_sure else None
