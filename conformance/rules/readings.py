"""Whether a profile's expressions fit the operator, as far as one history shows."""

from collections.abc import Iterator

from conformance.expected.trace import Doubt, JobTrace


def matches(jobs: list[JobTrace]) -> dict[str, bool]:
    """Whether each key that was due has matched. Only these can miss and turn a rule off without breaking one."""
    found: dict[str, bool] = {}
    for job in jobs:
        for key, has_matched in _matches(job) if job.settled() else ():
            found[key] = found.get(key, False) or has_matched
    return dict(sorted(found.items()))


def _matches(job: JobTrace) -> Iterator[tuple[str, bool]]:
    reader = job.reader
    if reader.reads("column"):
        yield "status.column", any(reader.printed_state(version.columns) for version in job.versions)
    if reader.reads("created") and job.contract.terms.ordered_conditions:
        conditions = (each for version in job.versions for each in version.status.conditions)
        yield "status.conditionTypes.created", any(each.state == "created" for each in conditions)
    if (outcome := job.outcome) and reader.reads("succeeded-event" if outcome == "succeeded" else "failed-event"):
        yield f"status.events.{outcome}", any(reader.event_outcome(each.raw) == outcome for each in job.notices)


def misreadings(job: JobTrace) -> Iterator[Doubt]:
    for role, size in job.submission.shape.roles.items():
        pods = [pod for pod in job.pods.values() if pod.replica and pod.replica.role == role]
        twin = next((pod for pod in pods if pod.rival), None)
        if size > 1 and twin and len({pod.replica for pod in pods}) == 1:
            yield Doubt(
                twin.created_at,
                f"Every pod in role {role} reads as {twin.replica}, so the replicas cannot be told apart. Correct "
                "`pods.index` in the profile, or use a release of the operator that numbers its pods.",
            )
    for version in job.versions if job.contract.terms.count_unit == "role" else ():
        for role, counts in version.status.counts.items():
            if 1 < (most := max(vars(counts).values())) <= version.expected.shape.roles.get(role, 0):
                yield Doubt(
                    version.at,
                    f"The job counts {most} in role {role}, and the contract says that a count stands for a whole "
                    "role. Correct `countUnit`.",
                )
                return
