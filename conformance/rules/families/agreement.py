from collections import Counter
from dataclasses import replace
from itertools import pairwise

from conformance.expected.trace import JobTrace
from conformance.model.status import OUTCOMES, Condition
from conformance.model.text import listing
from conformance.rules.rule import Family, Finding, Findings, Remarks, as_remarks
from conformance.rules.snapshot import Snapshot
from conformance.rules.sources import api_conventions, batch_api, kubeflow_api, tfjob_api, upstream_report

family = Family(
    "Status agrees with itself",
    "Conditions, their order, parallel state fields and the kubectl column tell one story.",
)


@family.also_for_snapshots
@family.rule(
    "A job MUST NOT report success and failure at once.",
    reason="Each client checks one of the two first, so they come to opposite conclusions.",
    source=batch_api("`conditions`: a Job cannot be both Complete and Failed."),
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


@family.also_for_snapshots
@family.rule(
    "A finished job MUST NOT go on reporting that it is running or restarting.",
    reason="A client that waits for Running to end never returns.",
    source=kubeflow_api("`JobRunning` means that training is under way, and `JobRestarting` that it may resume."),
)
def finished_job_is_not_running(job: JobTrace) -> Findings:
    final = job.settled()
    if final and final.status.outcomes:
        for state in sorted(final.status.states & {"running", "restarting"}):
            yield Finding(final.at, f"The job has {final.status.outcomes[0]} and still says that it is {state}.")


@family.rule(
    "A field that repeats the verdict MUST agree with the conditions, or with the field that gives it.",
    reason="Some clients read the one and others the other.",
    source=upstream_report(
        "ray-project/kuberay", 2314, "An open bug: one state field says Failed, and the other RUNNING for good."
    ),
)
def state_field_agrees(job: JobTrace) -> Findings:
    final = job.settled()
    for version in job.versions:
        said, outcomes = version.status.field_outcomes, set(version.status.outcomes)
        # One may be written a moment before the other.
        if said is not None and said != outcomes and ((said and outcomes) or version is final):
            yield Finding(
                version.at,
                f"The job {'has ' + listing(sorted(outcomes)) if outcomes else 'is unfinished'}, "
                f"and the field that repeats that says {listing(sorted(said)) or 'unfinished'}.",
            )


@family.snapshot_form(state_field_agrees, any_policy=True)
def _(job: Snapshot) -> Remarks:
    # An older release may have its conditions and no such field.
    if (job.status.field_outcomes or not job.status.conditions) and "succeeded" not in job.lacks:
        yield from as_remarks(state_field_agrees(job.history))


@family.rule(
    "The state that `kubectl get` prints MUST be the job's verdict once it has one, and no verdict before.",
    reason="That column is all that most people ever read.",
    source=tfjob_api("The printer column `State` shows a condition's type as the state of the job."),
)
def printed_state_agrees(job: JobTrace) -> Findings:
    final = job.settled()
    for version in job.versions:
        printed = job.reader.printed_state(version.columns)
        if printed is None:
            continue
        text, meaning = printed
        outcomes = version.status.outcomes
        if (meaning and meaning not in outcomes) or (version is final and outcomes and not meaning):
            truth = f"has {outcomes[0]}" if outcomes else "is unfinished"
            yield Finding(version.at, f"`kubectl get` prints {text!r} for a job that {truth}.")


def _order(conditions: tuple[Condition, ...]) -> str:
    return "[" + ", ".join(condition.type for condition in conditions) + "]"
