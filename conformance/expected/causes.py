"""What the steps and the contract entitle an operator to say, and from when."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from conformance.expected.pod_life import PodLife, Taken
from conformance.expected.trace import JobTrace
from conformance.model.features import Feature
from conformance.model.history import Action, Goal
from conformance.model.shape import FIRST_RETRYABLE_EXIT_CODE, ReplicaId

# Start times are cut to whole seconds, so a timer that is based on one may fire this much early.
TIMER_SLACK = 1.0
SECONDS_TO_SPARE = 2 * TIMER_SLACK  # what happened this long before a timer was due clearly came first
EVICTIONS = (Action.EVICT_POD, Action.PREEMPT_POD)  # the pod gets the condition DisruptionTarget
LOSSES = (Action.DELETE_POD, *EVICTIONS, Action.FAIL_POD, Action.REJECT_POD, Action.LOSE_NODE, Action.STOP_WORK)


class Exit(NamedTuple):
    at: int
    seconds: float
    replica: ReplicaId
    pod: PodLife
    code: int
    # retry: the policy asks for another attempt. over-limit: it would, but the retries are used up.
    kind: Literal["success", "retry", "over-limit", "fatal", "tolerated"]
    is_of_main: bool = True  # the main container's

    @property
    def ends_job(self) -> bool:
        return self.kind in ("fatal", "over-limit")

    def seen_before(self, at: int) -> bool:
        return self.pod.ended_at is not None and self.pod.ended_at < at


def exits(job: JobTrace, before: int | None = None) -> list[Exit]:
    """The exits that steps asked for, and that are an attempt's result."""
    restart, policy = job.shape.options.restart, job.contract.policy
    most = job.contract.failures_that_end(job.shape)
    retryable: Counter[ReplicaId | None] = Counter()
    tolerable = policy.tolerated_failures
    found = []
    for exit_ in _results(job, before):
        role = job.contract.role_of(exit_.replica)
        if not exit_.code:
            found.append(exit_)
        elif role.created_by:  # the restart policy is about the operator's pods
            found.append(exit_._replace(kind="tolerated"))
        elif restart != "never" and (restart != "by-exit-code" or exit_.code >= FIRST_RETRYABLE_EXIT_CODE):
            budget = exit_.replica if policy.retry_limit_per == "replica" else None
            retryable[budget] += 1
            found.append(exit_._replace(kind="retry" if most is None or retryable[budget] < most else "over-limit"))
        elif role.does == "work" and tolerable:
            tolerable -= 1
            found.append(exit_._replace(kind="tolerated"))
        else:
            found.append(exit_._replace(kind="fatal" if role.fatal else "tolerated"))
    return found


def _results(job: JobTrace, before: int | None) -> Iterator[Exit]:
    failed_beside: set[str] = set()  # pods that have failed already, however their main container ends
    for at, step in job.taken(Action.EXIT, Action.EXIT_INIT, Action.EXIT_SIDECAR, before=before):
        if step.replica is None or step.code is None or step.pod not in job.pods or step.pod in failed_beside:
            continue
        is_of_main = step.action is Action.EXIT
        if (not is_of_main and not step.code) or job.contract.role_of(step.replica).kept_up:
            continue
        if step.action is Action.EXIT_SIDECAR:
            if job.contract.main_container_decides:
                continue
            failed_beside.add(step.pod)
        yield Exit(at, step.seconds, step.replica, job.pods[step.pod], step.code, "success", is_of_main)


def stops_like_successes(job: JobTrace) -> list[Taken]:
    """Losses that leave a pod in phase Succeeded, and that the contract lets pass for finished work.

    After a plain deletion such a pod looks like a finished one that was collected, so that is only advised against.
    """
    evictions = EVICTIONS if job.contract.terms.eviction_may_succeed else ()
    return job.taken(Action.DELETE_POD, *evictions) if job.shape.options.graceful else []


def run_at(job: JobTrace, pod: PodLife) -> int | None:
    """Where the operator set its replica's work going in this pod; None if it has not."""
    role = job.contract.role_of(pod.replica)
    return pod.submitted_at if role.hosts_work else None if role.created_by else pod.created_at


def operators_pods(job: JobTrace) -> list[PodLife]:
    """Without those that the workload created."""
    return [pod for pod in job.pods.values() if not job.contract.role_of(pod.replica).created_by]


def was_dropped(job: JobTrace, exit_: Exit) -> bool:
    """Whether a later resize left its replica out."""
    return any(at > exit_.at and exit_.replica not in shape.replicas() for at, shape in job.shapes)


def succeeded_replicas(job: JobTrace, before: int | None = None) -> set[ReplicaId]:
    return {exit_.replica for exit_ in exits(job, before) if exit_.kind == "success"}


def restarted_at(job: JobTrace) -> int:
    """The last step that made the whole job start again; -1 if none did."""
    scope = job.contract.terms.retry_restarts
    if scope == "replica":
        return -1
    made = exits(job)
    retries = [] if job.shape.options.restart == "in-place" else [e.at for e in made if e.kind == "retry"]

    def shows_a_restart(at: int) -> bool:
        return any(
            e.kind != "retry" and e.at < at < job.pods_of[e.replica][-1].created_at for e in made if not e.ends_job
        )

    seen = filter(shows_a_restart, [*retries, *(taken.at for taken in losses(job))])
    return max([*seen, *(retries if scope == "job" else [])], default=-1)


def may_restart_after(job: JobTrace, at: int) -> bool:
    """Whether a later step allows the operator to replace every pod."""
    causes = [*(e.at for e in exits(job) if e.kind == "retry"), *(taken.at for taken in losses(job))]
    return job.contract.terms.retry_restarts != "replica" and any(cause > at for cause in causes)


def forgotten_before(job: JobTrace) -> int:
    """The position before which finished work may be run again and go uncounted."""
    keeps_progress = Feature.SUSPEND_KEEPS_PROGRESS in job.contract.features
    suspensions = [] if keeps_progress else job.taken(Action.SUSPEND)
    # A pod that is still there when the job resumes may be counted; one that is gone need not be.
    return max([restarted_at(job), *(taken.at for taken in suspensions)])


def success_earned_at(job: JobTrace, since: int = -1) -> int | None:
    """The step after which the success rule is met, counting the exits after `since`."""
    succeeded: set[ReplicaId] = set()
    at_exit = {e.at: e.replica for e in exits(job) if e.kind == "success" and e.at > since}
    at_exit |= {at: step.replica for at, step in stops_like_successes(job) if step.replica and at > since}
    deciders = {at: job.contract.deciders(shape) for at, shape in job.shapes}
    current = deciders[job.shapes[0][0]]
    for at in sorted({*at_exit, *deciders}):
        current = deciders.get(at, current)
        if at in at_exit:
            succeeded.add(at_exit[at])
        if current.satisfied_by(succeeded):
            return at
    return None


def first_fatal_exit(job: JobTrace, before: int | None = None) -> Exit | None:
    return next((exit_ for exit_ in exits(job, before) if exit_.ends_job), None)


def losses(job: JobTrace, before: int | None = None) -> list[Taken]:
    """Steps that took a live pod away. Operators differ on whether that is a failure."""
    return job.taken(*LOSSES, before=before)


def seconds_unsuspended(job: JobTrace, until: float) -> float:
    """The most time that can have counted towards the deadline."""
    since: float | None = None if job.submission.shape.options.suspend else job.submission.seconds
    total = 0.0
    for _, step in job.taken(Action.SUSPEND, Action.RESUME):
        if step.action is Action.RESUME and since is None and step.seconds < until:
            since = step.seconds
        elif step.action is Action.SUSPEND and since is not None:
            # The operator learns of a suspension some time after the step.
            noticed = [v.seconds for v in job.versions if v.seconds > step.seconds and "suspended" in v.status.states]
            total += min([*noticed[:1], until]) - since
            since = None
    return total if since is None else total + until - since


def deadline_may_have_passed(job: JobTrace, seconds: float) -> bool:
    deadline = job.shape.options.deadline
    return deadline is not None and seconds_unsuspended(job, seconds) >= deadline - TIMER_SLACK


def seconds_of_timely_work(job: JobTrace) -> float | None:
    """How long the work took, if it succeeded well before the job's deadline."""
    deadline, ends = job.shape.options.deadline, [exit_.pod.ended_seconds for exit_ in exits(job)]
    if deadline is None or success_earned_at(job) is None or not verdict_is_due(job) or None in ends:
        return None
    ran = seconds_unsuspended(job, max(filter(None, ends), default=0))
    return ran if ran < deadline - SECONDS_TO_SPARE else None


def refusal(job: JobTrace) -> str | None:
    """Why the operator itself rejected the job, as a webhook would have before it was stored."""
    events = [] if job.pods else [notice.raw for notice in job.notices if job.reader.is_refusal(notice.raw)]
    return str(events[0].get("message")) if events else None


def cannot_run(job: JobTrace) -> bool:
    shape = job.submission.shape
    return shape.options.without_containers or not job.contract.replicas_that("work", shape) or bool(refusal(job))


def may_fail(job: JobTrace, at: int, seconds: float) -> bool:
    options = job.shape.options
    harmless = () if job.contract.terms.eviction_may_fail else EVICTIONS
    lost = any(taken.step.action not in harmless for taken in losses(job, at))
    # An operator may give up on pods that cannot start, and on a template that has another job's labels.
    hopeless = cannot_run(job) or options.hindrance is not None or options.labels is not None
    hopeless |= Goal.STARTED_OR_FINISHED in job.awaited and not job.pods  # the case asks for one or the other
    lost |= bool(job.taken(Action.DELETE_SUBMITTER, before=at))
    return bool(first_fatal_exit(job, at)) or lost or deadline_may_have_passed(job, seconds) or hopeless


def counts_bind_until(job: JobTrace) -> float:
    """Where a step deleted what the job counts, if the profile does not claim that results outlive that."""
    claim = Feature.CHILD_COLLECTION if job.children else Feature.POD_COLLECTION
    deletions = [] if claim in job.contract.features else job.taken(Action.DELETE_CHILDREN)
    return deletions[0].at if deletions else float("inf")


def decided_at(job: JobTrace) -> int | None:
    """The first step after which the job may have a verdict."""
    fatal = first_fatal_exit(job)
    candidates = [success_earned_at(job), fatal.at if fatal else None, *(t.at for t in losses(job))]
    return min((at for at in candidates if at is not None), default=None)


def verdict_is_due(job: JobTrace) -> bool:
    """Whether the steps so far leave the operator nothing to wait for."""
    terms = job.contract.terms
    since = forgotten_before(job)
    ended = {e.replica for e in exits(job) if e.kind != "retry" and e.at > since and _has_ended(job, e.pod)}
    all_ended = ended >= set(job.shape.replicas())
    if is_suspended(job):
        return False
    if fatal := first_fatal_exit(job):
        noticeable = fatal.kind == "over-limit" or _has_ended(job, fatal.pod)
        return noticeable and (terms.failure == "at-once" or all_ended)
    if not job.contract.deciders(job.shape).satisfied_by(ended & succeeded_replicas(job)):
        return False
    return not terms.success_waits_for_support or ended >= set(job.contract.replicas_that("support", job.shape))


def exits_known_at_verdict(job: JobTrace) -> list[Exit]:
    """The exits that the operator must have seen, since it saw one that came after them."""
    if job.verdict is None:
        return []
    since = forgotten_before(job)
    made = [e for e in exits(job, job.verdict.at) if e.at > since]
    decided = decided_at(job)
    earned = decided is not None and decided < job.verdict.at
    timed_out = job.outcome == "failed" and deadline_may_have_passed(job, job.verdict.seconds)
    if decided is None or not earned or timed_out:
        caught_up_at = max(
            (at for at, mark in job.checkpoints if at < job.verdict.at and mark.proof != "listing"), default=0
        )
        return [exit_ for exit_ in made if exit_.seen_before(caught_up_at)]
    earlier = [exit_ for exit_ in made if exit_.seen_before(decided)]
    if job.outcome == "succeeded":
        deciders = job.contract.deciders(job.shape_at(job.verdict.at))
        # All of them were needed, in whatever order they arrived.
        wanted = set(deciders.replicas)
        needed = [e for e in made if e.kind == "success" and e.replica in wanted]
        return earlier + ([] if deciders.enough and len(needed) > deciders.enough else needed)
    fatal = [exit_ for exit_ in made if exit_.ends_job]
    # Of several causes, the operator may have seen any one first.
    sure = len(fatal) == 1 or (len(fatal) > 1 and fatal[0].seen_before(fatal[1].at))
    return earlier + ([fatal[0]] if sure and fatal[0].at == decided else [])


def was_retrying(job: JobTrace, at: int) -> bool:
    """Whether the last exit before this position was a failure that asks for a retry."""
    earlier = exits(job, at)
    return bool(earlier) and earlier[-1].kind == "retry"


def is_suspended(job: JobTrace) -> bool:
    switches = job.taken(Action.SUSPEND, Action.RESUME)
    return switches[-1].step.action is Action.SUSPEND if switches else bool(job.shape.options.suspend)


def _has_ended(job: JobTrace, pod: PodLife) -> bool:
    return pod.stopped or (pod.exited_at is not None and Feature.MAIN_CONTAINER_DECIDES in job.contract.features)
