"""Which of a case's violations only follow from another, so that one defect is one finding."""

from collections.abc import Sequence

from conformance.model.verdict import Level, Violation
from conformance.rules.catalogue import RULES

# After one of these the job is not where the case meant it to be, so what comes later shows no defect of its own.
_DERAILING = frozenset(
    {
        "success-needs-finished-work",
        "fatal-failure-forbids-success",
        "failure-needs-a-cause",
        "timely-work-beats-the-deadline",
        "retries-are-not-cut-short",
        "retries-stop-at-the-limit",
        "final-failure-is-not-retried",
        "finished-work-is-not-rerun",
        "finished-job-starts-no-pods",
        "dependencies-come-first",
        "nothing-follows-a-failure",
        "operator-survives",
    }
)
# Each of these says again, in other words, what one of the rules beside it has said.
_REPEATS: dict[str, tuple[str, ...]] = {
    "replicas-are-started": ("exit-handler-runs-last",),
    "deleted-job-leaves-no-pods": ("finalizers-come-off",),
    "exits-are-counted": ("counts-are-kept",),
    "live-pods-are-not-counted-succeeded": ("counts-are-not-inflated",),
    "replica-counts-once": ("counts-are-not-inflated",),
    "finished-status-is-frozen": ("verdict-is-final", "completion-time-is-final", "conditions-keep-their-order"),
    "conditions-keep-their-order": ("created-comes-first",),
    "verdict-comes-last": ("created-comes-first", "finished-job-is-not-running"),
    "events-agree-with-the-verdict": ("verdicts-exclude-each-other", "verdict-is-final", "reaches-a-verdict"),
    "state-field-agrees": ("verdicts-exclude-each-other", "verdict-is-final"),
    "printed-state-agrees": (
        "verdicts-exclude-each-other",
        "verdict-is-final",
        "created-comes-first",
        "state-field-agrees",
    ),
    "active-counts-are-true": (
        "replicas-are-started",
        "one-pod-per-replica",
        "pods-follow-the-spec",
        "resumption-is-reported",
    ),
    "interim-conditions-are-true": (
        "success-needs-finished-work",
        "fatal-failure-forbids-success",
        "failure-needs-a-cause",
        "retries-are-not-cut-short",
    ),
    "ready-and-terminating-counts-are-true": ("stopped-pod-is-not-active", "active-counts-are-true"),
    "listed-indexes-are-true": ("progress-is-counted", "counts-are-not-inflated"),
    "observed-generation-is-true": ("suspension-is-reported", "resumption-is-reported"),
    "progress-is-counted": ("resumption-is-reported",),
    "running-is-reported": ("running-pods-are-left-alone",),
    "running-pods-are-left-alone": ("cleanup-keeps-pods",),
    "stopped-pod-is-not-active": ("suspension-is-reported", "lost-pod-is-handled"),
    "inactive-once-suspended": ("stopped-pod-is-not-active", "suspension-is-reported"),
    "active-while-pods-run": ("suspended-job-runs-no-pods", "active-counts-are-true", "resumption-is-reported"),
    "pods-stay-within-the-quota": ("active-while-pods-run", "suspended-job-runs-no-pods", "pods-follow-the-spec"),
    "finished-means-never-again": ("verdict-is-final", "state-field-agrees"),
    "pods-ready-is-true": (
        "running-needs-a-started-pod",
        "running-is-reported",
        "ready-and-terminating-counts-are-true",
    ),
    "running-ends-with-the-last-pod": ("running-needs-a-started-pod",),
    "completion-time-marks-the-end": ("times-run-forwards",),
    "suspended-job-runs-no-pods": ("suspension-is-reported",),
    "blocked-reason-is-in-status": ("blocked-job-says-why",),
    "worker-stops-failed-task": ("failed-batch-fails-its-task",),
    "success-needs-every-record": ("failed-batch-fails-its-task", "failed-task-is-handed-out-again"),
}
_LEVELS = (Level.CORE, Level.EXTENDED, Level.OWN, Level.ADVISORY)
_POSITIONS = {rule: position for position, rule in enumerate(RULES)}


def gravity(violation: Violation) -> tuple[int, int, str]:
    """The gravest sorts first."""
    return _LEVELS.index(violation.level), _POSITIONS.get(violation.rule, len(RULES)), violation.rule


def derails(violation: Violation) -> bool:
    return violation.rule in _DERAILING


def root_causes(violations: Sequence[Violation]) -> dict[str, str]:
    """For each broken rule, the one that it follows from; itself if it shows a defect of its own."""
    derailing = list(filter(derails, violations))
    first = min(derailing, key=lambda each: (each.entry, gravity(each)), default=None)
    broken = {each.rule: each for each in violations}

    def cause(violation: Violation) -> str:
        if first and violation.entry >= first.entry and violation.level is not Level.OWN:
            return first.rule
        repeated = (rule for rule in _REPEATS.get(violation.rule, ()) if rule in broken)
        # A new order changes one field, so it explains no second one.
        said = next((broken[r] for r in repeated if r != "conditions-keep-their-order" or not violation.seen[1:]), None)
        return cause(said) if said else violation.rule

    return {each.rule: cause(each) for each in violations}
