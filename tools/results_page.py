"""docs/results.md, from the baselines and the known defects."""

from collections.abc import Iterator, Sequence

from conformance.model.baseline import Baseline
from conformance.model.results import RunFinding
from conformance.model.text import counted, listing
from conformance.model.verdict import Verdict
from conformance.profiles.loading import shipped_names
from conformance.reports.baselines import baseline_names, defects_in, load_baseline
from conformance.reports.known_defects import KnownDefect, ReleaseNotes, release_notes
from conformance.reports.markdown import plain
from conformance.rules.catalogue import SPECIFICATION_VERSION

_INTRODUCTION = """\
# Results on real operators

`make docs` writes this page from the [baselines](baselines.md). Each row is the whole catalogue, with a run's default
options. A race does not show in every run. Only a run on kind or on an existing cluster can certify."""
_ABOUT_DEFECTS = """\
## Known defects

To see one, add its `--case` to the operator's command. The causes are model-labelled, from the source of the release
in the heading. So are the links: each defect was looked up by its symptom in a stored copy of GitHub's issues and pull
requests, with threads up to at least September 2026. That gave excerpts, not whole threads.

| Upstream | means |
|---|---|
| a link | a report of this defect, or its fix |
| Related | a report of something close to it |
| **Intended** | maintainers chose this behaviour. It counts only where their API or documents promise otherwise |
| **Fixed** | the baseline's release no longer has it |
| none found | the search found no report, which does not show that there is none |"""


def shipped_baselines() -> list[Baseline]:
    return [baseline for name in baseline_names() if (baseline := load_baseline(name))]


def results_page(baselines: Sequence[Baseline]) -> str:
    recorded = {each.recording.profile for each in baselines}
    lacking = [f"`{name}`" for name in shipped_names() if name not in recorded and not name.startswith("reference-")]
    parts = [
        _INTRODUCTION,
        _table(
            ["Profile", "Release", "Cluster", "Pass", "Fail", "Inconclusive", "Not applicable", "Findings", "Result"],
            map(_row, baselines),
        ),
        *[f"These have no baseline: {listing(lacking, most=len(lacking))}."] * bool(lacking),
        "## Findings",
        *(part for baseline in baselines for part in _findings(baseline)),
        _ABOUT_DEFECTS,
        *(part for notes in release_notes() for part in _defects(notes)),
    ]
    return "\n\n".join(parts) + "\n"


def result_of(baseline: Baseline) -> str:
    version = baseline.recording.specification_version
    return baseline.result + ("" if version == SPECIFICATION_VERSION else f", by the earlier specification {version}")


def explaining(baseline: Baseline, finding: RunFinding) -> list[KnownDefect]:
    return [defect for defect in defects_in(baseline) if defect.explains(finding)]


def upstream_of(defect: KnownDefect) -> str:
    """As Markdown."""
    parts = [
        defect.intended and f"**Intended:** {defect.intended}",
        defect.fixed and f"**Fixed** {defect.fixed}",
        defect.tracker,
    ]
    return ". ".join(filter(None, parts)) or "none found"


def _row(baseline: Baseline) -> list[object]:
    recording, tally = baseline.recording, baseline.tally()
    name = (
        f"[`{recording.profile}`](#{recording.profile})"
        if baseline.findings or baseline.advisories
        else f"`{recording.profile}`"
    )
    counts = [*(tally[verdict] for verdict in Verdict), len(baseline.findings)]
    return [name, plain(recording.release), plain(", ".join(recording.clusters)), *counts, result_of(baseline)]


def _findings(baseline: Baseline) -> Iterator[str]:
    def what(finding: RunFinding) -> str:
        known = " ".join(defect.what for defect in explaining(baseline, finding))
        return known or f"{plain(finding.message)} *Its cause is not known.*"

    if baseline.findings or baseline.advisories:
        yield f"### {baseline.recording.profile}"
    if baseline.findings:
        rows = ([f"`{f.rule}`", f.level, len(f.cases), f"`{f.cases[0]}`", what(f)] for f in baseline.findings)
        yield _table(["Rule", "Level", "Cases", "Smallest", "What happens"], rows)
    if baseline.advisories:
        advised = [f"`{rule}` in {counted(len(cases), 'case')}" for rule, cases in baseline.advisories.items()]
        yield f"Advisory: {listing(advised, most=len(advised))}."


def _defects(notes: ReleaseNotes) -> Iterator[str]:
    defects = notes.known_defects()
    differ = any(defect.profiles != notes.profiles for defect in defects)

    def row(defect: KnownDefect) -> list[str]:
        profiles = "all" if defect.profiles == notes.profiles else _code(defect.profiles)
        return [*[profiles] * differ, defect.what, _code(defect.cases), defect.cause, upstream_of(defect)]

    yield f"### {notes.release}"
    yield f"For {_code(notes.profiles)}. {notes.about}".rstrip()
    yield _table([*["Profiles"] * differ, "What happens", "`--case`", "Cause", "Upstream"], map(row, defects))


def _code(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(headings: list[str], rows: Iterator[Sequence[object]]) -> str:
    """Its cells are Markdown."""
    lines = [f"| {' | '.join(map(str, row))} |" for row in [headings, *rows]]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])
