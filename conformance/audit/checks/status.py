"""Rules that the status decides alone. Their own checks run, on a history of the versions at hand."""

from conformance.audit.checks.remarks import Broken, Remarks, Undecided, for_want_of_pods
from conformance.audit.snapshot import Snapshot
from conformance.model.history import Checkpoint, Submission
from conformance.model.shape import JobShape
from conformance.rules.catalogue import RULES
from conformance.rules.trace import JobTrace, Notice, Version

OWN_CHECKS = (
    "verdicts-exclude-each-other",
    "created-comes-first",
    "verdict-comes-last",
    "condition-types-are-unique",
    "finished-job-is-not-running",
    "state-field-agrees",
    "completion-time-is-set",
    "times-run-forwards",
    "events-agree-with-the-verdict",
    # These hold between any two versions, so also if some in between are missing.
    "verdict-is-final",
    "completion-time-is-final",
)
_SUBMISSION = Submission(job=0, namespace="", name="", shape=JobShape(roles={}))
_AT_REST = Checkpoint(job=0, proof="status", quiet=1)


def own_checks(job: Snapshot) -> Remarks:
    versions = [Version(at, 0, *pair, {}) for at, pair in enumerate(zip(job.statuses, job.versions, strict=True))]
    trace = JobTrace(
        _SUBMISSION,
        job.contract,
        job.profile.reader,
        versions=versions,
        notices=[Notice(0, event) for event in job.events],
        checkpoints=[(len(versions), _AT_REST)],
        shapes=[(0, _SUBMISSION.shape)],
        verdict=next((version for version in versions if version.status.outcomes), None),
    )
    for rule in OWN_CHECKS:
        try:
            yield from (Broken(rule, finding.message) for finding in RULES[rule].check(trace))
        except OverflowError:
            yield Undecided(rule, "One of the job's times is at the very edge of the calendar.")


def start_time(job: Snapshot) -> Remarks:
    if not job.outcome or job.status.started or job.spec.suspended or not job.profile.reader.reads("start-time"):
        return
    if any(pod.ran for pod in job.pods) or any(counts.succeeded for counts in job.status.counts.values()):
        yield Broken("start-time-is-set", f"The job ran and has {job.outcome}, with no start time.")
    else:
        yield from for_want_of_pods(job, "start-time-is-set")
