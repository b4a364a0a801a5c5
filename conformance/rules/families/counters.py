from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice, pairwise, product

from conformance.expected.counts import most_ever
from conformance.expected.pod_life import PodLife
from conformance.expected.trace import JobTrace
from conformance.expected.units import AT_WORK, Phase, Result
from conformance.model.features import Feature
from conformance.model.history import Action, Goal
from conformance.model.seen import clearly_before
from conformance.model.shape import ReplicaId
from conformance.model.status import OUTCOMES, Counts, JobStatus, Outcome
from conformance.model.text import counted
from conformance.rules.rule import Broken, Family, Finding, Findings, Remarks, overdue, pods_are_missing
from conformance.rules.situations import (
    all_of,
    has_counts,
    has_settled,
    has_verdict,
    owed,
    reads,
)
from conformance.rules.snapshot import Snapshot
from conformance.rules.snapshot_checks import Undercount, blames, miscount, overdue_status, undercount, wrong_count
from conformance.rules.sources import batch_api, job_guide, kubeflow_api

family = Family("Counters are true", "Each replica is counted once, in the right bucket, also after it is gone.")


@family.rule(
    "A job's succeeded and failed counts MUST NOT fall when it ends, or afterwards.",
    reason="Once the pods are cleaned up, the counts are the only record of what ran.",
    source=batch_api("`succeeded` and `failed` only rise, unless the Job is scaled down."),
    when=all_of(has_verdict, has_counts),
    any_settings=True,
)
def counts_are_kept(job: JobTrace) -> Findings:
    for before, after in pairwise(job.versions):
        state, is_verdict = after.expected, after is job.verdict
        if state.verdict is None or not state.counts_bind or (is_verdict and state.may_recount):
            continue
        for role in job.shape.roles:
            for outcome in OUTCOMES:
                was, now = before.status.count(role, outcome), after.status.count(role, outcome)
                # An operator that counts the pods it has may drop a failure that it retried.
                if now < was and not (outcome == "failed" and is_verdict and state.is_disturbed):
                    yield Finding(
                        after.at,
                        f"The finished job's count of {outcome} {role} replicas fell from {was} to {now}.",
                    )


@family.snapshot_form(counts_are_kept, any_policy=True)
def _(job: Snapshot) -> Remarks:
    for before, after in _status_changes(job):
        # As the job ends, a count may still follow a pod that was collected, or work that is done again.
        may_fall = () if before.outcomes else ("failed",) if _keeps_successes(job, after) else OUTCOMES
        for role in after.counts if after.outcomes else ():
            for outcome in OUTCOMES:
                was, now = before.count(role, outcome), after.count(role, outcome)
                if now < was and (outcome not in may_fall or (outcome == "failed" and job.failures is not None)):
                    fell = f"The finished job's count of {outcome} {role} replicas fell from {was} to {now}."
                    yield wrong_count(job, fell)
    yield from (short.remark for short in _miscounts(job) if short.cause == "wiped")


@family.rule(
    "While a job runs, its counts MUST follow the replicas that exit with 0 or fail for good, and "
    "MUST NOT fall unless that work is to be done again.",
    reason="People and pipelines read the job's progress from them.",
    source=batch_api("`succeeded` counts the pods that have reached that phase, and only rises."),
    when=owed(Goal.SUCCESSES_COUNTED),
)
def progress_is_counted(job: JobTrace) -> Findings:
    yield from overdue(job, Goal.SUCCESSES_COUNTED)
    for before, after in pairwise(job.versions):
        state = after.expected
        may_fall = state.is_over or state.may_recount or (state.stops_with_zero and state.is_disturbed)
        # An operator that counts the pods it has may drop a failure that it retries.
        outcomes = OUTCOMES[:1] if state.is_disturbed else OUTCOMES
        for role, outcome in () if may_fall else product(job.shape.roles, outcomes):
            was, now = before.status.count(role, outcome), after.status.count(role, outcome)
            if now < was:
                yield Finding(after.at, f"The job's count of {outcome} {role} replicas fell from {was} to {now}.")


@family.snapshot_form(progress_is_counted)
def _(job: Snapshot) -> Remarks:
    for before, after in _status_changes(job):
        for role in () if after.outcomes or not _keeps_successes(job, after) else after.counts:
            was, now = before.count(role, "succeeded"), after.count(role, "succeeded")
            if now < was:
                fell = f"The job's count of succeeded {role} replicas fell from {was} to {now}."
                yield wrong_count(job, fell)


@family.rule(
    "A finished job MUST count every exit that was in the API before its outcome was decided, "
    "and the exit that decided it.",
    reason="People read the counts to learn which role failed and how much work was done.",
    source=batch_api("`uncountedTerminatedPods`: a finished Job has no ended pod left to count."),
    when=all_of(has_settled, owed(Goal.FINAL_COUNTS)),
)
def exits_are_counted(job: JobTrace) -> Findings:
    return overdue(job, Goal.FINAL_COUNTS)


@family.snapshot_form(exits_are_counted, any_policy=True)
def _(job: Snapshot) -> Remarks:
    yield from (short.remark for short in _miscounts(job) if short.cause == "uncounted")
    if job.outcome and not job.has_every_pod and not job.spec.own_settings:
        yield pods_are_missing(job)


@family.rule(
    "A count of ended replicas MUST NOT exceed the exits so far, plus the replicas that were live when the job "
    "ended. Nor may an active count exceed the pods that the job has had.",
    reason="A replica counted twice can meet a success rule, or use up a retry limit, that the work did not.",
    source=kubeflow_api("`ReplicaStatus`: `succeeded` and `failed` count the pods that have reached that phase."),
    when=has_counts,
)
def counts_are_not_inflated(job: JobTrace) -> Findings:
    for role in job.contract.roles:
        for version in job.versions:
            for counter, most in vars(most_ever(version.expected, role, job.expected.total("pods", role))).items():
                if (count := getattr(version.status.counts.get(role), counter, 0)) > most:
                    bound = f"at most {most} can {'be' if counter == 'active' else 'have'}"
                    yield Finding(version.at, f"The job counts {count} {counter} in role {role}, where {bound}.")


@family.snapshot_form(counts_are_not_inflated)
def _(job: Snapshot) -> Remarks:
    for role, size in job.spec.sizes.items() if job.spec.indexed and not job.may_have_been_interrupted else ():
        # A program may create as many pods as it likes.
        if (count := job.status.count(role, "succeeded")) > size and not job.contract.roles[role].created_by:
            yield Broken(f"The job counts {count} succeeded in role {role}, where at most {size} can have.")


@family.rule(
    "A pod that goes with its node MUST NOT count as two failures. Nor may a replica count as two successes, if its "
    "pod finishes beside its replacement.",
    reason="One lost node then uses up a retry limit, or stands in for another replica's work.",
    source=job_guide('"Completion mode": of several pods for one index, only the first to succeed is counted.'),
    when=all_of(has_counts, lambda job: _lost_a_node(job) or any(map(_overlapped, job.pods.values()))),
)
def replica_counts_once(job: JobTrace) -> Findings:
    is_by_pod = job.contract.terms.count_unit == "pod" and _lost_a_node(job)
    for moment in (job.moment_at(at) for at, mark in job.checkpoints if is_by_pod and mark.quiet):
        state = moment.expected
        for role in () if state.is_over or moment.at not in job.served_since else state.shape.roles:
            most = state.total("pods", role) - state.count_pods(*AT_WORK, role=role) + state.total("retries", role)
            if (count := moment.status.count(role, "failed")) > most:
                bound = f"only {counted(most, 'pod')} can have"
                yield Finding(moment.at, f"The job counts {count} failed in role {role}, where {bound}.")
    for role in {pod.replica.role for pod in job.pods.values() if pod.replica and _overlapped(pod)}:
        for version in job.versions:
            state, count = version.expected, version.status.count(role, "succeeded")
            most = sum(state.may_have_ended(each, "succeeded") for each in state.units if each.role == role)
            if count > most and not state.is_over and state.contract.terms.retry_restarts == "replica":
                bound = f"only {counted(most, 'replica')} can have"
                yield Finding(version.at, f"The job counts {count} succeeded in role {role}, where {bound}.")


def _lost_a_node(job: JobTrace) -> bool:
    return bool(job.taken(Action.LOSE_NODE, Action.CUT_OFF_NODE))


def _overlapped(pod: PodLife) -> bool:
    """With the replica's earlier pod."""
    earlier = pod.previous
    return earlier is not None and pod.before_creation.pods[earlier.uid].phase is not Phase.STOPPED


@family.also_for_snapshots
@family.rule(
    "A count MUST NOT be below 0.",
    reason="Whoever adds up the counts of many jobs then misses pods that do run.",
    source=batch_api("`active`, `succeeded` and `failed` are each a number of pods."),
    when=has_counts,
    any_settings=True,
)
def counts_are_not_negative(job: JobTrace) -> Findings:
    for version in job.versions:
        for role, counts in version.status.counts.items():
            for counter, count in vars(counts).items():
                if count < 0:
                    yield Finding(version.at, f"The job counts {count} {counter} in role {role}.")


@family.rule(
    "A replica that has not exited with 0 SHOULD NOT be counted as succeeded.",
    reason="It may have been stopped halfway through saving its output.",
    advisory=True,
    when=all_of(
        has_settled,
        reads("succeeded-count"),
        lambda job: job.verdict and job.verdict.expected.total("successes") < len(job.pods),
    ),
)
def live_pods_are_not_counted_succeeded(job: JobTrace) -> Findings:
    final = job.settled()
    if final is None or job.expected.stops_with_zero:
        return
    for role, counts in final.status.counts.items():
        if counts.succeeded > (finished := final.expected.total("successes", role)):
            message = f"The job counts {counts.succeeded} succeeded in role {role}, but only {finished} exited with 0."
            yield Finding(final.at, message)


@family.snapshot_form(live_pods_are_not_counted_succeeded)
def _(job: Snapshot) -> Remarks:
    failed = {pod.replica for pod in job.ended_as(Result.FATAL, Result.TOLERATED)}
    unfinished = Counter(
        replica.role
        for replica, pods in job.pods_of.items()
        if replica not in job.successes
        and (replica in failed or any(pod.live and not job.came_late(pod) for pod in pods))
    )
    for role in unfinished if job.outcome else ():
        count, most = job.status.count(role, "succeeded"), job.spec.sizes[role] - unfinished[role]
        if count > most:
            yield Broken(f"The job counts {count} succeeded in role {role}, but at most {most} exited with 0.")


@family.rule(
    "A finished job SHOULD NOT count as active a replica whose pod has stopped.",
    reason="Dashboards and quota tools add up the active counts.",
    advisory=True,
    when=all_of(has_settled, owed(Goal.FINAL_ACTIVE_COUNT)),
)
def active_returns_to_zero(job: JobTrace) -> Findings:
    return overdue(job, Goal.FINAL_ACTIVE_COUNT)


@family.snapshot_form(active_returns_to_zero)
def _(job: Snapshot) -> Remarks:
    stopped = Counter(r.role for r, pods in job.pods_of.items() if all(pod.stopped for pod in pods))
    for role, counts in job.status.counts.items() if job.outcome else ():
        up = job.spec.sizes.get(role, 0) - stopped[role]
        if stopped[role] and counts.active > up:
            fact = f"counts {counts.active} active in role {role}, with at most {counted(up, 'pod')} up"
            yield Broken(f"The finished job {fact}.")
        elif counts.active and not job.has_every_pod:
            yield pods_are_missing(job)


@family.rule(
    "Counts of ready and of terminating pods, where the status has them beside the active count, MUST follow the pods.",
    reason="A queue admits the next job once all pods are ready, and holds a quota while any is terminating.",
    source=batch_api("`ready` counts the active pods that are Ready, and `terminating` those being deleted."),
    when=owed(Goal.READY_COUNT),
)
def ready_and_terminating_counts_are_true(job: JobTrace) -> Findings:
    return overdue(job, Goal.READY_COUNT)


@family.rule(
    "Where the status lists completed or failed indexes, each MUST have ended so, and no success may be missing.",
    reason="People run again only the indexes that are not listed as completed.",
    source=batch_api("`completedIndexes` and `failedIndexes` hold the indexes that have ended so, and do not overlap."),
    when=lambda job: any(version.status.conventional.indexes for version in job.versions),
)
def listed_indexes_are_true(job: JobTrace) -> Findings:
    yield from overdue(job, Goal.INDEXES_LISTED)
    checked: dict[tuple[str, Outcome], set[int]] = defaultdict(set)  # what was true stays so
    for version in job.versions:
        state = version.expected
        for (role, outcome), spans in version.status.conventional.indexes.items():
            listed = set(islice(chain(*spans), state.largest.get(role, 0) + 1))
            for number in sorted(listed - checked[role, outcome]):
                if not state.may_have_ended(ReplicaId(role, number), outcome):
                    yield Finding(version.at, f"The job lists {role.lower()} {number} as {outcome}, which it had not.")
            checked[role, outcome] |= listed


@family.snapshot_form(listed_indexes_are_true)
def _(job: Snapshot) -> Remarks:
    """Only of the replicas that have pods, since a list may name millions."""
    if job.may_have_been_interrupted or (job.outcome == "succeeded" and job.unfinished_deciders):
        return
    yield from overdue_status(job, Goal.INDEXES_LISTED, job.last_exit)
    for (role, outcome), spans in job.status.conventional.indexes.items():
        numbers = [replica.number for replica in job.pods_of if replica.role == role and outcome == "succeeded"]
        for span in spans:
            for number in numbers[bisect_left(numbers, span.start) : bisect_left(numbers, span.stop)]:
                if why := job.why_not_succeeded(ReplicaId(role, number)):
                    yield Broken(f"The job lists {role.lower()} {number} as succeeded, which {why}.")


def _status_changes(job: Snapshot) -> Iterator[tuple[JobStatus, JobStatus]]:
    pairs = zip(job.statuses, job.versions, strict=True)
    return pairwise(status for status, raw in pairs if not raw["metadata"].get("deletionTimestamp"))


def _keeps_successes(job: Snapshot, status: JobStatus) -> bool:
    """Whether nothing that may lie between two versions would rightly lower a count of successes."""
    if job.spec.own_settings or job.may_have_been_interrupted or job.contract.terms.retry_restarts != "replica":
        return False
    wiped = bool(status.outcomes) and all(counts == Counts() for counts in status.counts.values())
    return wiped or Feature.POD_COLLECTION in job.contract.features


def _miscounts(job: Snapshot) -> Iterator[Undercount]:
    """Where a finished job counts less than its verdict or its pods show."""
    if short := undercount(job):
        yield short
    counts_none = job.reader.reads("failed-count") and not any(each.failed for each in job.status.counts.values())
    if job.outcome == "failed" and counts_none and blames(job, "limit") and not job.spec.may_restart_in_place:
        yield miscount(job, "The job failed at its retry limit, and counts no failure.")
    if not job.outcome or job.spec.own_settings:
        return
    failures = job.ended_as(Result.FATAL) if job.outcome == "failed" and job.ends_only_by_exits else []
    failures = [pod for pod in failures if not clearly_before(job.announced, pod.finished, 0)]
    if failures and counts_none:
        cause = f"{failures[0].replica} had {failures[0].failure}"
        yield miscount(job, f"The finished job counts no failure, where {cause}.")
    decided = failures[0].finished if failures else job.succeeded_at if job.outcome == "succeeded" else None
    by_replica = job.reader.reads("succeeded-count") and job.contract.terms.count_unit != "role"
    earlier = Counter(r.role for r, pod in sorted(job.successes.items()) if clearly_before(pod.finished, decided))
    for role, least in earlier.items() if by_replica and not job.may_have_been_interrupted else ():
        if (count := job.status.count(role, "succeeded")) < least:
            fact = f"counts {count} succeeded in role {role}, where {least} had succeeded"
            yield miscount(job, f"The finished job {fact}.")
