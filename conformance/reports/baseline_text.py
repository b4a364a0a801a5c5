"""A run's comparison with its baseline, in words."""

from collections.abc import Iterator

from conformance.model.results import AbsentFinding, Origin, Recording, Report, RunFinding
from conformance.model.text import counted, listing
from conformance.reports.known_defects import known_defects

_ORIGINS = {
    Origin.UPSTREAM: "The baseline has it too.",
    Origin.RACE: "It is a known race of the release, which the baseline did not happen to show.",
    Origin.WIDER: "The baseline has it too, but not as it shows in {}.",
    Origin.ONLY_HERE: "It is only here: the baseline does not have it.",
    Origin.NOT_COMPARED: "The baseline cannot tell whether upstream has it: it did not judge {} by this rule.",
}


def origin_in_words(report: Report, finding: RunFinding) -> str:
    """Empty without a baseline."""
    if not (report.baseline and (compared := report.baseline.findings.get(finding.id))):
        return ""
    profile = report.baseline.baseline.profile
    earlier = [each for each in known_defects() if profile in each.profiles and each.fixed and each.explains(finding)]
    alike = [f"{each.release} has a defect like it, fixed {each.fixed}." for each in earlier[:1]]
    text = _ORIGINS[compared.origin].format(listing(compared.cases, most=3))
    return text if compared.origin.is_upstream else " ".join([text, *alike])


def recording_in_words(recording: Recording, specification: str) -> str:
    """`specification` is that of the run that cites it."""
    text = f"The baseline is {recording.release}, on {listing(recording.clusters)}"
    if recording.specification_version != specification:
        text += f", by the earlier specification {recording.specification_version}"
    return f"{text}."


def other_release(report: Report) -> str:
    """Empty if the run is of the baseline's release."""
    version = report.operator.version
    if not report.baseline or (version or "").removeprefix("v") == report.baseline.baseline.version.removeprefix("v"):
        return ""
    if version is None:
        return "This run's release is not known, and may be another: name it with --operator-version."
    return f"This run is of another release, {version}."


def baseline_lines(report: Report) -> Iterator[str]:
    """None for a run with nothing to compare."""
    if not (comparison := report.baseline) or not (comparison.findings or comparison.absent):
        return
    shared = sum(each.origin.is_upstream for each in comparison.findings.values())
    parts = [
        recording_in_words(comparison.baseline, report.specification_version),
        f"It has {shared} of this run's {counted(len(report.findings), 'finding')}." if report.findings else "",
        other_release(report),
        "The profile or the jobs are not the baseline's."
        if report.operator.departures or report.operator.given_job
        else "",
    ]
    yield " ".join(filter(None, parts))
    yield from map(absence_in_words, comparison.absent)


def absence_in_words(finding: AbsentFinding) -> str:
    if finding.is_a_race:
        return f"Not seen here, but it is a race: {finding.id}."
    if finding.judged < finding.cases:
        return f"Not seen in the {finding.judged} of its {finding.cases} cases that this run judged: {finding.id}."
    return f"Gone: {finding.id}, which the baseline has in {counted(finding.cases, 'case')}."
