"""Which rules one defect can break together, by the part of the operator's work that each is about."""

from collections.abc import Collection
from functools import cache

RULES_ABOUT = {
    "false success": """success-needs-finished-work fatal-failure-forbids-success evicted-work-is-not-success
        deleted-work-is-not-success cancelled-job-is-no-success""",
    "false failure": """failure-needs-a-cause timely-work-beats-the-deadline retries-are-not-cut-short
        work-outlives-its-submitter""",
    "missing verdict": "reaches-a-verdict deadline-is-enforced retries-stop-at-the-limit",
    "second verdict": "verdict-is-final verdicts-exclude-each-other finished-means-never-again",
    "retry limit": "retries-are-not-cut-short retries-stop-at-the-limit",
    "missing pod": """replicas-are-started lost-pod-is-handled retryable-failure-is-retried resize-is-followed
        hosted-work-is-submitted""",
    "extra pod": """finished-work-is-not-rerun lost-work-is-not-rerun finished-job-starts-no-pods one-pod-per-replica
        pods-follow-the-spec final-failure-is-not-retried parallelism-is-kept""",
    "early pod": "dependencies-come-first nothing-follows-a-failure",
    "exit handler": "exit-handler-runs-last",
    "shutdown": "cancelled-job-ends",
    "worker's state": "each-workers-state-is-true",
    "stopped pod": "running-pods-are-left-alone cleanup-keeps-pods restart-in-place-keeps-the-pod",
    "left pod": "cleanup-removes-pods deleted-job-leaves-no-pods verdict-waits-for-terminating-pods",
    "finalizer": "finalizers-come-off",
    "owner": "pods-have-a-controller deleted-job-leaves-no-pods",
    "suspension": "suspended-job-runs-no-pods",
    "quota": "pods-stay-within-the-quota queue-keeps-to-its-quota",
    "admission": "admitted-job-is-resumed",
    "kept quota": "quota-is-given-back",
    "noted readiness": "queue-learns-of-ready-pods",
    "active count": """active-counts-are-true stopped-pod-is-not-active terminating-pod-is-not-active
        active-returns-to-zero active-while-pods-run inactive-once-suspended counts-are-not-negative""",
    "ready count": "ready-and-terminating-counts-are-true pods-ready-is-true",
    "count too high": "counts-are-not-inflated replica-counts-once live-pods-are-not-counted-succeeded",
    "count too low": "counts-are-kept progress-is-counted exits-are-counted",
    "index list": "listed-indexes-are-true",
    "generation": "observed-generation-is-true",
    "stale state": """finished-job-is-not-running suspension-is-reported running-needs-a-started-pod
        running-ends-with-the-last-pod""",
    "missing state": "running-is-reported resumption-is-reported creation-is-reported",
    "order": "created-comes-first verdict-comes-last conditions-keep-their-order",
    "repeated condition": "condition-types-are-unique",
    "repeated state": "state-field-agrees printed-state-agrees finished-means-never-again",
    "start time": "start-time-is-set start-time-is-stable start-time-waits-for-resumption",
    "completion time": "completion-time-is-set completion-time-is-final completion-time-marks-the-end",
    "clock": "times-run-forwards times-are-not-in-the-future",
    "transition time": """transition-time-follows-its-cause transition-time-marks-the-change
        conditions-follow-the-conventions""",
    "deadline": "deadline-is-enforced timely-work-beats-the-deadline failure-needs-a-cause",
    "ttl": "ttl-is-enforced ttl-is-not-early",
    "final status": "finished-status-is-frozen",
    "announcement": "events-agree-with-the-verdict interim-conditions-are-true failure-names-its-cause",
    "block": "blocked-job-says-why blocked-reason-is-in-status",
    "stale block": "block-is-withdrawn",
    "task": "success-needs-every-record",
    "task queue": "failed-task-is-handed-out-again dead-workers-task-is-handed-out-again",
}
_AFTER_A_FALSE_VERDICT = ("stopped pod", "active count", "count too high", "announcement")
# The subjects that are worked out from each, or that its fault upsets.
UPSETS = {
    "false success": _AFTER_A_FALSE_VERDICT,
    "false failure": _AFTER_A_FALSE_VERDICT,
    "second verdict": ("repeated state", "final status", "completion time", "announcement", "extra pod"),
    "missing pod": ("missing verdict", "missing state", "stale block"),
    "extra pod": ("stopped pod", "missing pod", "count too low", "count too high", "missing verdict", "false success"),
    "finalizer": ("left pod",),
    "early pod": ("worker's state",),
    "worker's state": ("count too high", "count too low", "active count"),
    "stopped pod": ("missing state",),
    "suspension": ("active count", "stale state", "quota"),
    "active count": ("ready count", "quota"),
    "count too high": ("count too low", "index list", "false success", "missing pod", "worker's state"),
    "count too low": ("index list", "final status"),
    "stale state": ("repeated state", "order"),
    "missing state": ("repeated state", "ready count"),
    "repeated condition": ("order", "clock", "transition time"),
    "start time": ("deadline", "clock", "final status"),
    "completion time": ("ttl", "stopped pod", "clock", "final status"),
    "clock": ("ttl", "stopped pod", "completion time", "transition time"),
    "ttl": ("stopped pod", "left pod"),
    "task queue": ("task",),
}
# An operator works each of these out in one place, whatever the situation.
SINGLE_FIELDS = frozenset({"ready count", "index list", "generation", "start time", "completion time"})
# An operator that no longer gets as far as writing a job's status breaks whichever of these is due.
STANDSTILL = frozenset(
    {
        *("missing verdict", "missing state", "stale state"),
        *("active count", "ready count", "count too low", "start time"),
    }
)


@cache
def subjects_of(rule: str) -> frozenset[str]:
    return frozenset(subject for subject, rules in RULES_ABOUT.items() if rule in rules.split())


def may_cause(rule: str, other: str) -> bool:
    """Whether a defect that breaks the first can be expected to break the second."""
    reached = {each for subject in subjects_of(rule) for each in (subject, *UPSETS.get(subject, ()))}
    return not reached.isdisjoint(subjects_of(other))


def fit_a_standstill(rules: Collection[str]) -> bool:
    return all(subjects_of(rule) & STANDSTILL for rule in rules)
