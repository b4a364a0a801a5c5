from collections import Counter
from dataclasses import replace
from itertools import pairwise

from conformance.expected.final_duties import FINAL_DUTIES
from conformance.expected.trace import JobTrace
from conformance.model.history import Goal
from conformance.model.status import OUTCOMES, Condition, Outcome
from conformance.model.text import listing
from conformance.rules.blame import wrong_blame
from conformance.rules.rule import ANYWHERE, Family, Finding, Findings, Remarks, as_remarks, lacking, overdue
from conformance.rules.situations import (
    all_of,
    has_conditions,
    has_settled,
    has_verdict,
    owed,
    reads,
    said,
)
from conformance.rules.snapshot import Snapshot
from conformance.rules.snapshot_checks import overdue_status
from conformance.rules.sources import api_conventions, batch_api, kubeflow_api, tfjob_api, upstream_report

family = Family(
    "Status agrees with itself",
    "Conditions, their order, parallel state fields and the kubectl column tell one story.",
)

_VERBS: dict[Outcome, str] = {"succeeded": "succeed", "failed": "fail"}
_OPPOSITES: dict[Outcome, Outcome] = {"succeeded": "failed", "failed": "succeeded"}


@family.also_for_snapshots
@family.rule(
    "A job MUST NOT report success and failure at once.",
    reason="Each client checks one of the two first, so they come to opposite conclusions.",
    source=batch_api("`conditions`: a Job cannot be both Complete and Failed."),
    when=has_verdict,
    any_settings=True,
)
def verdicts_exclude_each_other(job: JobTrace) -> Findings:
    for version in job.versions:
        if len(version.status.outcomes) > 1:
            yield Finding(version.at, "The job reported Succeeded and Failed at once.")


@family.also_for_snapshots
@family.rule(
    "Where the contract has `orderedConditions`, the Created condition MUST come first.",
    reason="That operator's SDK and printer column take the last condition as the job's state.",
    source=upstream_report(
        "kubeflow/pytorch-operator", 88, "A maintainer agrees that Created after Succeeded is a bug."
    ),
    when=lambda job: (
        job.contract.terms.ordered_conditions and any("created" in each.status.states for each in job.versions)
    ),
    any_settings=True,
)
def created_comes_first(job: JobTrace) -> Findings:
    for version in job.versions if job.contract.terms.ordered_conditions else ():
        conditions = version.status.conditions
        if any(condition.state == "created" for condition in conditions[1:]) and conditions[0].state != "created":
            yield Finding(version.at, f"The conditions are in the order {_order(conditions)}: Created is not first.")


@family.also_for_snapshots
@family.rule(
    "Where the contract has `orderedConditions`, an unfinished state MUST NOT follow the verdict.",
    reason="A client that reads the last condition waits for ever on a job that has ended.",
    source=upstream_report("kubeflow/trainer", 712, "A bug, since fixed: Running came after Failed."),
    when=all_of(has_verdict, has_conditions, lambda job: job.contract.terms.ordered_conditions),
    any_settings=True,
)
def verdict_comes_last(job: JobTrace) -> Findings:
    for version in job.since_verdict() if job.contract.terms.ordered_conditions else ():
        true = [condition for condition in version.status.conditions if condition.holds and condition.state]
        if true and true[-1].state not in OUTCOMES and any(condition.state in OUTCOMES for condition in true):
            order = _order(version.status.conditions)
            yield Finding(version.at, f"{true[-1].type}=True follows the verdict: {order}.")


@family.rule(
    "A condition MUST keep its place among the others unless its status or reason changes.",
    reason="A reshuffle wakes every watcher, and one that reads the order sees a transition that never happened.",
    source=upstream_report("kubeflow/pytorch-operator", 88, "A bug: the conditions of a finished job changed places."),
    when=lambda job: any(version.status.conditions[1:] for version in job.versions),
)
def conditions_keep_their_order(job: JobTrace) -> Findings:
    for before, after in pairwise(job.versions):
        old, new = ([(c.type, c.status, c.reason) for c in v.status.conditions] for v in (before, after))
        unchanged = set(old) & set(new)
        if [c for c in dict.fromkeys(old) if c in unchanged] != [c for c in dict.fromkeys(new) if c in unchanged]:
            yield Finding(
                after.at,
                f"Unchanged conditions were reordered from {_order(before.status.conditions)} "
                f"to {_order(after.status.conditions)}.",
            )


@family.also_for_snapshots
@family.rule(
    "A condition type MUST NOT appear twice.",
    reason="`kubectl wait` and the client libraries read the first entry of a type, which is then the stale one.",
    source=api_conventions('"Typical status properties": the conditions are a map whose key is the type.'),
    when=has_conditions,
    any_settings=True,
)
def condition_types_are_unique(job: JobTrace) -> Findings:
    for version in job.versions:
        types = Counter(condition.type for condition in version.status.conditions)
        if repeated := [name for name, times in types.items() if times > 1]:
            yield Finding(version.at, f"The conditions list {listing(repeated)} more than once.")


@family.rule(
    "A condition SHOULD be True, False or Unknown, and its lastTransitionTime SHOULD move only when it changes. "
    "A failure SHOULD have a reason.",
    reason="Kubernetes' API conventions promise this, and generic tools rely on it to say since when, and why.",
    advisory=True,
    when=has_conditions,
)
def conditions_follow_the_conventions(job: JobTrace) -> Findings:
    earlier: dict[str, Condition] = {}
    for version in job.versions:
        for new in version.status.conditions:
            old = earlier.get(new.type)
            if new.status not in ("True", "False", "Unknown"):
                yield Finding(version.at, f"{new.type} has the status {new.status!r}.")
            elif new.state == "failed" and new.holds and not new.reason:
                yield Finding(version.at, f"{new.type}=True has no reason.")
            elif old and old.changed and old != new and replace(old, changed=new.changed) == new:
                yield Finding(version.at, f"{new.type} stayed {new.status}, and got a new transition time.")
        earlier = {condition.type: condition for condition in version.status.conditions}


@family.rule(
    "A finished job MUST NOT go on reporting that it is running or restarting.",
    reason="A client that waits for Running to end never returns.",
    source=kubeflow_api("`JobRunning` means that training is under way, and `JobRestarting` that it may resume."),
    when=all_of(has_settled, reads("running")),
    any_settings=True,
)
def finished_job_is_not_running(job: JobTrace) -> Findings:
    for each in overdue(job, Goal.FINAL_STATE):
        # Whether a job was still Restarting when it ended is a race.
        is_restarting = "running" not in job.moment_at(each.at).status.states
        yield each._replace(seen=("restarting",), told_by=ANYWHERE) if is_restarting else each


@family.snapshot_form(finished_job_is_not_running, any_policy=True)
def _(job: Snapshot) -> Remarks:
    return lacking(job, Goal.FINAL_STATE)


@family.rule(
    "A field that repeats the verdict MUST agree with the conditions, or with the field that gives it. "
    "Nor may the phase of a running or suspended job name another state than its conditions do.",
    reason="Some clients read the one and others the other.",
    source=upstream_report(
        "ray-project/kuberay", 2314, "An open bug: one state field says Failed, and the other RUNNING for good."
    ),
    when=all_of(has_settled, owed(Goal.FINAL_SECOND_FIELD)),
    any_settings=True,
)
def state_field_agrees(job: JobTrace) -> Findings:
    yield from overdue(job, Goal.PHASE, Goal.FINAL_SECOND_FIELD)
    yield from _fields_that_contradict(job)


@family.snapshot_form(state_field_agrees, any_policy=True)
def _(job: Snapshot) -> Remarks:
    # An older release may have its conditions and no such field.
    if (job.status.field_outcomes or not job.status.conditions) and "succeeded" not in job.lacks:
        yield from as_remarks(_fields_that_contradict(job.history))
        yield from lacking(job, Goal.FINAL_SECOND_FIELD) if job.history.verdict else ()


@family.rule(
    "The state that `kubectl get` prints MUST be the job's verdict once it has one, and no verdict before. "
    "Nor may it name another state than the conditions of a running or suspended job do.",
    reason="That column is all that most people ever read.",
    source=tfjob_api("The printer column `State` shows a condition's type as the state of the job."),
    when=all_of(has_settled, owed(Goal.FINAL_COLUMN)),
    any_settings=True,
)
def printed_state_agrees(job: JobTrace) -> Findings:
    yield from overdue(job, Goal.COLUMN, Goal.FINAL_COLUMN)
    for version in job.versions:
        printed = job.reader.printed_state(version.columns)
        if printed and printed[1] and (problem := FINAL_DUTIES[Goal.FINAL_COLUMN](job.moment_at(version.at))):
            yield Finding(version.at, problem)


@family.also_for_snapshots
@family.rule(
    "SuccessCriteriaMet or FailureTarget MUST be True only when that verdict would be, MUST stay so, "
    "and MUST NOT be followed by the other verdict.",
    reason="Clients take them for the outcome, and start the next job without waiting for the pods to stop.",
    source=batch_api("`conditions`: FailureTarget cannot be turned off, nor stand beside Complete."),
    when=lambda job: any(version.status.conventional.imminent for version in job.versions),
)
def interim_conditions_are_true(job: JobTrace) -> Findings:
    announced: set[Outcome] = set()
    for version in job.versions:
        imminent = version.status.conventional.imminent
        for outcome in sorted(imminent | announced):
            claim = f"The job announced that it would {_VERBS[outcome]}"
            if not job.permits(outcome, version):
                yield Finding(version.at, f"{claim}, with no cause for that.")
            elif set(version.status.outcomes) - {outcome}:
                yield Finding(version.at, f"{claim}, and then {_OPPOSITES[outcome]}.")
            elif outcome not in imminent and not version.status.outcomes and not version.expected.is_deleted:
                yield Finding(version.at, f"{claim}, and took that back.")
        announced |= imminent


@family.rule(
    "An `observedGeneration` MUST NOT exceed the job's generation or fall, and MUST catch up with it.",
    reason="`kubectl wait` ignores a condition that was written for an older generation, and so never returns.",
    source=api_conventions('"Typical status properties": it is the generation that the controller has last seen.'),
    when=owed(Goal.GENERATION_OBSERVED),
)
def observed_generation_is_true(job: JobTrace) -> Findings:
    yield from overdue(job, Goal.GENERATION_OBSERVED)
    highest = 0
    for version in job.versions:
        fields = version.status.conventional
        observed = [fields.observed_generation, *(each.observed_generation for each in version.status.conditions)]
        if fields.generation and (most := max(filter(None, observed), default=0)) > fields.generation:
            yield Finding(
                version.at, f"The job has observedGeneration {most}, and its generation is {fields.generation}."
            )
        elif fields.observed_generation and fields.observed_generation < highest:
            yield Finding(
                version.at, f"The job's observedGeneration fell from {highest} to {fields.observed_generation}."
            )
        highest = max(highest, fields.observed_generation or 0)


@family.snapshot_form(observed_generation_is_true, any_policy=True)
def _(job: Snapshot) -> Remarks:
    if "start-time" not in job.lacks:  # a status that stands apart may be newer than the manifest
        yield from as_remarks(observed_generation_is_true(job.history))
        # Nothing dates a change of the spec, and a finished job need not follow one.
        yield from () if job.status.outcomes else overdue_status(job, Goal.GENERATION_OBSERVED, since=None)


@family.also_for_snapshots
@family.rule(
    "The replica, exit code, loss, deadline or retry limit that a failure blames MUST be one that can have caused it.",
    reason="People read the wrong pod's log, or raise a limit that was never reached.",
    source=api_conventions('"Typical status properties": `reason` and `message` give the cause of the transition.'),
    when=all_of(said("failed"), has_conditions),
)
def failure_names_its_cause(job: JobTrace) -> Findings:
    version = job.first_with("failed")
    if version is None or "failed" not in version.expected.permitted:
        return
    for each in version.status.failed_conditions:
        if problem := wrong_blame(job, version.expected, each.reason, each.message):
            yield Finding(version.at, f"The job's failure says {each.reason}: {each.message!r}, and {problem}.")


def _fields_that_contradict(job: JobTrace) -> Findings:
    """One may be written a moment before the other, so only two different verdicts are wrong at once."""
    for version in job.versions:
        has_both = version.status.field_outcomes and version.status.outcomes
        if has_both and (problem := FINAL_DUTIES[Goal.FINAL_SECOND_FIELD](job.moment_at(version.at))):
            yield Finding(version.at, problem)


def _order(conditions: tuple[Condition, ...]) -> str:
    return "[" + ", ".join(condition.type for condition in conditions) + "]"
