"""A platform's result for people and for CI systems: as a page, as Markdown, as lines and as JUnit XML."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from conformance.model.platform import Match, Platform, Statement
from conformance.model.results import Report, RunFinding
from conformance.model.text import counted, listing, printable
from conformance.model.verdict import Verdict
from conformance.platforms.ai_conformance import EVIDENCE_PAGE
from conformance.reports.baseline_text import absence_in_words, origin_in_words, other_release, recording_in_words
from conformance.reports.markdown import plain, table
from conformance.reports.markup import render
from conformance.reports.page import URGENCY, anchor
from conformance.reports.run_result import standing

_HEADLINES = {
    Match.MATCHES: "Each operator behaves as its upstream release does, defects included. That is not conformance.",
    Match.DIFFERS: "This platform has findings that the upstream releases do not.",
    Match.UNDECIDED: "The runs do not show whether this platform behaves as the upstream releases do.",
}


class Row(NamedTuple):
    profile: str
    statement: Statement
    report: Report | None

    @property
    def version(self) -> str:
        return (self.report and self.report.operator.version) or "not known"

    @property
    def result(self) -> str:
        return standing(self.report) if self.report else "not run"

    @property
    def own_findings(self) -> list[tuple[RunFinding, str]]:
        """Each with where it stands."""
        report, own = self.report, self.statement.own_findings
        return [(each, origin_in_words(report, each)) for each in report.findings if each.id in own] if report else []

    @property
    def notes(self) -> list[str]:
        if not (self.report and (comparison := self.report.baseline)):
            return self.statement.obstacles
        baseline = recording_in_words(comparison.baseline, self.report.specification_version)
        first = f"{baseline} {other_release(self.report)}".rstrip()
        return [first, *self.statement.obstacles, *map(absence_in_words, comparison.absent)]

    @property
    def is_in_doubt(self) -> bool:
        return not (self.report and self.report.judged()) or bool(self.report.tally()[Verdict.INCONCLUSIVE])


def rows_of(platform: Platform, reports: Mapping[str, Report]) -> list[Row]:
    return [Row(each.profile, each.statement, reports.get(each.profile)) for each in platform.operators]


def exit_status(rows: list[Row]) -> int:
    return 1 if any(row.statement.own_findings for row in rows) else 3 if any(row.is_in_doubt for row in rows) else 0


def in_words(match: Match) -> str:
    return match.replace("-", " ")


def front_html(platform: Platform, rows: list[Row]) -> str:
    return render(
        "platform.html",
        platform=platform,
        rows=rows,
        name=_name(platform),
        headline=" ".join(_headline(platform)),
        in_words=in_words,
        anchor=anchor,
        verdicts=URGENCY,
        evidence_page=EVIDENCE_PAGE,
    )


def front_markdown(platform: Platform, rows: list[Row]) -> str:
    cells = (
        [row.profile, row.version, row.result, in_words(row.statement.match), len(row.own_findings)] for row in rows
    )
    parts = [
        f"## {plain(_name(platform))}: {in_words(platform.match)}",
        plain(" ".join(_headline(platform))),
        table(["operator", "version", "result", "against upstream", "findings of its own"], cells),
    ]
    for row in rows:
        parts += [f"### {plain(row.profile)}", "\n".join(f"- {plain(line)}" for line in _details(row))]
    return "\n\n".join(parts) + "\n"


def front_lines(platform: Platform, rows: list[Row]) -> Iterator[str]:
    for row in rows:
        yield f"{row.profile} (version {row.version}): {in_words(row.statement.match)}. Its result is {row.result}."
        yield from (f"- {line}" for line in _details(row))
    yield f"{_name(platform)}: {in_words(platform.match).upper()}. {' '.join(_headline(platform))}"


def front_junit(rows: list[Row]) -> str:
    """The first test of each operator agrees with the exit status."""
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="job-conformance: platform", tests=str(2 * len(rows)))
    for row in rows:
        outcomes = {
            "has no finding of its own": "failure" if row.own_findings else "error" if row.is_in_doubt else None,
            "matches upstream": {Match.DIFFERS: "failure", Match.UNDECIDED: "skipped"}.get(row.statement.match),
        }
        for name, tag in outcomes.items():
            test = SubElement(suite, "testcase", classname=row.profile, name=f"{row.profile} {name}")
            if tag:
                SubElement(test, tag, message=printable(" ".join(_details(row))))
    for tag, attribute in (("failure", "failures"), ("error", "errors"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=True) + "\n"


def _name(platform: Platform) -> str:
    product = " by ".join(filter(None, [platform.submitter.product, platform.submitter.vendor])) or "The platform"
    return f"{product}, on Kubernetes {platform.kubernetes}"


def _headline(platform: Platform) -> Iterator[str]:
    yield _HEADLINES[platform.match]
    if others := platform.not_selected:
        yield f"It also serves {listing(others, most=len(others))}, of which this says nothing."


def _details(row: Row) -> Iterator[str]:
    for finding, origin in row.own_findings:
        yield f"{finding.id}, in {listing(finding.cases, most=3)}: {finding.message} {origin}".rstrip()
    yield from row.notes
    for reason, cases in row.statement.not_staged.items():
        yield f"Not staged here: {counted(len(cases), 'case')} of the baseline, {listing(cases, most=3)}. {reason}"
