"""A finding in words: a paragraph for the terminal and the summary, and a file to paste into an issue."""

from collections.abc import Iterator, Mapping, Sequence

import yaml

from conformance.model.results import Report, RunFinding
from conformance.model.text import counted, listing, one_line, printable
from conformance.reports.case_view import CaseView
from conformance.reports.command import for_one_case
from conformance.reports.explanation import Story
from conformance.reports.facts import facts
from conformance.reports.markdown import fenced, plain, table
from conformance.rules.catalogue import RULES

FINDING_FILE = "findings/{}.md"
_VERSIONS = ("Job API", "Operator version", "Operator build", "Cluster", "Kubernetes", "Suite")
# A GitHub issue holds 65,536 characters.
_MOST_LOG_LINES = 40
_LONGEST_LOG_LINE = 400
_MOST_STEPS = 30
_LONGEST_JOB = 20_000
# The contract keys by which an operator that documents such behaviour may keep a rule.
_DECLARABLE = {
    "reaches-a-verdict": "reactionTime",
    "running-needs-a-started-pod": "runningMeans",
    "cleanup-removes-pods": "cleanupDelay",
    "ttl-is-enforced": "ttlDelay",
}


def heading(report: Report, number: int) -> str:
    finding = report.findings[number - 1]
    where = f"{len(finding.cases)} cases, smallest: " if len(finding.cases) > 1 else ""
    known = " · known" if finding.known else ""
    return f"{number} of {len(report.findings)} · {finding.rule} ({finding.level}){known} · {where}{finding.cases[0]}"


def story_of_finding(finding: RunFinding, case_views: Mapping[str, CaseView]) -> Story:
    return case_views.get(finding.cases[0], CaseView()).stories.get(finding.rule, Story([], None))


def log_lines_about(namespaces: Sequence[str], log: str) -> list[str]:
    return [line for line in log.splitlines() if any(namespace in line for namespace in namespaces)][-_MOST_LOG_LINES:]


def finding_files(report: Report, case_views: Mapping[str, CaseView], log: str) -> dict[str, str]:
    return {
        FINDING_FILE.format(number): "\n\n".join(_issue(report, finding, case_views, log)) + "\n"
        for number, finding in enumerate(report.findings, 1)
    }


def _issue(report: Report, finding: RunFinding, case_views: Mapping[str, CaseView], log: str) -> Iterator[str]:
    case = next(each for each in report.cases if each.id == finding.cases[0])
    view, story, rule = (
        case_views.get(case.id, CaseView()),
        story_of_finding(finding, case_views),
        RULES.get(finding.rule),
    )
    yield f"# {plain(report.operator.kind)}: {plain(finding.message)}"
    yield table(["", ""], [(name, value) for name, value in facts(report).items() if name in _VERSIONS])
    yield "## Steps"
    steps = [str(each) for each in story.moments[: (story.here or 0) + 1] if each.lane == "step"][-_MOST_STEPS:]
    yield "\n".join(f"{number}. {plain(step)}" for number, step in enumerate(steps, 1)) or "See the timeline."
    yield "## Expected"
    yield " ".join(map(plain, [case.summary, *([rule.statement, rule.reason] if rule else [])]))
    yield "## Seen"
    yield plain(finding.message)
    yield fenced("\n".join(story.lines(before=40)))
    if finding.also_breaks:
        yield f"Because of this it also breaks {plain(', '.join(finding.also_breaks))}."
    if key := _DECLARABLE.get(finding.rule):
        yield f"If the operator's documentation allows this, say so with `contract.{key}` in its profile."
    if view.jobs:
        yield "## The job"
        yield fenced(yaml.safe_dump_all(view.jobs, sort_keys=False, width=120).rstrip()[:_LONGEST_JOB], "yaml")
    yield "## The operator's log"
    shown = "\n".join(line[:_LONGEST_LOG_LINE] for line in log_lines_about(view.namespaces, log))
    yield fenced(shown) if shown else "No line that the run kept names the job's namespace."
    yield "## To see it again"
    yield fenced(one_line(for_one_case(report.command, case.id)))
    others = (
        f" It also shows in {counted(len(finding.cases) - 1, 'other case')}: {listing(finding.cases[1:], most=10)}."
    )
    yield plain(printable(f"The rule is {finding.rule} ({finding.level}).{others if finding.cases[1:] else ''}"))
