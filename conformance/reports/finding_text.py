"""A finding in words: a paragraph for the terminal and the summary, and a file to paste into an issue."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import yaml

from conformance.model.results import Report, RunFinding
from conformance.model.text import counted, listing, printable
from conformance.profiles.redaction import HIDDEN
from conformance.reports.case_view import CaseView
from conformance.reports.explanation import Story
from conformance.reports.facts import facts
from conformance.reports.markdown import fenced, plain, table
from conformance.reports.reproducers.script import CONSENT, Reproducer
from conformance.reports.reproducers.with_the_suite import instructions
from conformance.reports.wording import in_the_operators_words
from conformance.rules.catalogue import RULES

FINDING_FILE = "findings/{}.md"
SCRIPT_FILE = "findings/{}.sh"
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
    files = {}
    for number, finding in enumerate(report.findings, 1):
        files[FINDING_FILE.format(number)] = "\n\n".join(_issue(report, number, case_views, log)) + "\n"
        if script := reproducer_of(finding, case_views)[1].script:
            files[SCRIPT_FILE.format(number)] = script
    return files


def reproducer_of(finding: RunFinding, case_views: Mapping[str, CaseView]) -> tuple[str, Reproducer]:
    """The smallest case that has a script, and that script. Otherwise the smallest of all, and why it has none."""
    unread = Reproducer(why_none="the case's history was not read")
    found = [(case, case_views.get(case, CaseView()).reproducers.get(finding.rule, unread)) for case in finding.cases]
    return next((each for each in found if each[1].script), found[0])


def _issue(report: Report, number: int, case_views: Mapping[str, CaseView], log: str) -> Iterator[str]:
    finding = report.findings[number - 1]
    case = next(each for each in report.cases if each.id == finding.cases[0])
    view, story = case_views.get(case.id, CaseView()), story_of_finding(finding, case_views)
    rule, (reproduced, reproducer) = RULES.get(finding.rule), reproducer_of(finding, case_views)
    reworded = partial(in_the_operators_words, roles=report.contract.roles, settings=view.settings)
    story = story._replace(moments=[each._replace(text=reworded(str(each)), subjects=()) for each in story.moments])
    message = plain(reworded(finding.message))
    yield f"# {plain(report.operator.kind)}: {message}"
    yield table(["", ""], [(name, value) for name, value in facts(report).items() if name in _VERSIONS])
    yield "## Steps"
    steps = [str(each) for each in story.moments[: (story.here or 0) + 1] if each.lane == "step"][-_MOST_STEPS:]
    yield "\n".join(f"{number}. {plain(step)}" for number, step in enumerate(steps, 1)) or "See the timeline."
    yield "## Expected"
    yield plain(reworded(" ".join([case.summary, *([rule.statement, rule.reason] if rule else [])])))
    yield "## Seen"
    yield message
    readings = [each for each in reproducer.wrong if not each.must_change] if reproduced == case.id else []
    if readings:
        yield table(["", "value"], [(reworded(each.what), each.value or "(absent)") for each in readings])
    yield fenced("\n".join(story.lines(before=40)))
    if finding.also_breaks:
        yield f"The same defect seems to break {plain(', '.join(finding.also_breaks))}."
    if key := _DECLARABLE.get(finding.rule):
        yield f"If the operator's documentation allows this, say so with `contract.{key}` in its profile."
    yield "## To reproduce it with kubectl"
    if reproducer.script:
        yield from _script(reproducer, number, None if reproduced == case.id else reproduced)
    else:
        yield plain(f"There is no script for this, because {reworded(reproducer.why_none)}.")
        if view.jobs:
            yield "This was the job. Its image is the suite's own."
            yield fenced(yaml.safe_dump_all(view.jobs, sort_keys=False, width=120).rstrip()[:_LONGEST_JOB], "yaml")
    yield "## The operator's log"
    shown = "\n".join(line[:_LONGEST_LOG_LINE] for line in log_lines_about(view.namespaces, log))
    yield fenced(shown) if shown else "No line that the run kept names the job's namespace."
    yield "## To reproduce it with job-conformance"
    yield from instructions(report, case, view.profile)
    others = (
        f" It also shows in {counted(len(finding.cases) - 1, 'other case')}: {listing(finding.cases[1:], most=10)}."
    )
    yield plain(printable(f"The rule is {finding.rule} ({finding.level}).{others if finding.cases[1:] else ''}"))


def _script(reproducer: Reproducer, number: int, other_case: str | None) -> Iterator[str]:
    if other_case:
        yield plain(f"The steps above cannot be taken with kubectl, so these are the steps of {other_case}.")
    yield (
        f"Save this as `{number}.sh`, and run `sh {number}.sh`. It works in a new namespace of the current context, "
        "ends by showing the job's status, and deletes that namespace."
    )
    if reproducer.stops_operator:
        yield (
            "**It scales the operator's Deployment to 0 for a while, which affects every job in the cluster.** "
            f"So it runs only with `{CONSENT}=yes` in its environment."
        )
    if HIDDEN in reproducer.script:
        yield f"Put your own values in place of `{HIDDEN}` first."
    if len(reproducer.script) > _LONGEST_JOB:
        yield f"It is too long to show here: see `{SCRIPT_FILE.format(number)}` in the run's folder."
    else:
        yield fenced(reproducer.script.rstrip(), "sh")
