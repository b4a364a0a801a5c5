"""Evidence for the requirement `robust_controller` of Kubernetes AI Conformance, from the histories."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import yaml

from conformance.cases.catalogue import all_cases
from conformance.model.case import CaseInfo, Company
from conformance.model.history import Action, Checkpoint, History, Observation, Step
from conformance.model.history_format import parse_history
from conformance.model.platform import Platform
from conformance.model.premise import Premise
from conformance.model.results import CaseResult, Report
from conformance.model.text import counted, listing, printable
from conformance.model.verdict import Verdict
from conformance.reports.facts import subject
from conformance.reports.markdown import fenced, plain, table
from conformance.verify.stored_run import StoredRun

EVIDENCE_PAGE = "ai-conformance.md"
_DENIAL = re.compile(r'admission webhook "[^"]+" denied the request')
_LONGEST_QUOTE = 300
_OF_A_SUCCESS = {"reaches-a-verdict", "success-needs-finished-work"}

_Found = tuple[int, str] | None  # an entry, and what it shows


class Point(NamedTuple):
    claim: str
    is_shown: bool
    evidence: str
    source: str = ""


def evidence_page(platform: Platform, runs: Mapping[str, tuple[StoredRun, Report]]) -> str:
    """An operator that is part of Kubernetes has no CRD, and so no place here."""
    custom = {name: pair for name, pair in runs.items() if "." in pair[1].operator.api_version.partition("/")[0]}
    points = {name: list(_points(run, report)) for name, (run, report) in custom.items()}
    titles = {name: subject(report, f"{report.operator.kind} ({name})") for name, (_, report) in custom.items()}
    parts = [
        "# Evidence for `robust_controller`",
        "Kubernetes AI Conformance asks a platform to show four things of at least one AI operator. This page takes "
        "them from the histories in this bundle, which `job-conformance verify` checks. Neither CNCF nor the "
        "Kubernetes project has reviewed or endorsed this suite, and this page certifies nothing.",
    ]
    for name, (_, report) in custom.items():
        rows = (
            [each.claim, "shown" if each.is_shown else "NOT SHOWN", each.evidence, each.source] for each in points[name]
        )
        parts += [
            f"## {plain(titles[name])}",
            table(["point", "", "evidence", "where"], rows),
            f"The requirement does not ask whether job status is truthful. By that measure its result is "
            f"{report.result}, with {counted(len(report.findings), 'finding')}: see {plain(name)}/report.html.",
        ]
    complete = [titles[name] for name in points if all(each.is_shown for each in points[name])]
    parts += [
        "## The checklist entry",
        "Keep the checklist's own `description` and `level`, and put the address of this page in `evidence`. "
        "Whether an operator counts as an AI operator is for you and the reviewers to say.",
        fenced(_entry(platform, complete), "yaml"),
    ]
    return "\n\n".join(parts) + "\n"


def _entry(platform: Platform, complete: list[str]) -> str:
    by = f"job-conformance {platform.suite_version}, {platform.started[:10]}"
    notes = (
        f"{listing(complete, most=len(complete))}: the operator's pods run, its CRD is served, its webhook rejects an "
        f"invalid job, and a valid job runs to its end ({by})."
        if complete
        else f"No operator showed all four points ({by})."
    )
    entry = {"id": "robust_controller", "status": "Implemented" * bool(complete), "evidence": [EVIDENCE_PAGE]}
    return yaml.safe_dump(
        [entry | {"notes": printable(notes)}], sort_keys=False, allow_unicode=True, width=100
    ).rstrip()


def _points(run: StoredRun, report: Report) -> Iterator[Point]:
    infos = {case.info.id: case.info for case in all_cases()}
    judged = [case for case in report.cases if case.verdict in (Verdict.PASS, Verdict.FAIL) and case.id in infos]

    def point(
        claim: str, among: Callable[[CaseInfo], object], find: Callable[[CaseResult, History], _Found], lack: str
    ) -> Point:
        for case in (each for each in judged if each.history and among(infos[each.id])):
            name = case.history or ""
            if found := find(case, parse_history((run.read(name) or b"").decode(), name)):
                return Point(claim, True, found[1], f"{report.operator.name}/{name}, line {found[0] + 2}")
        return Point(claim, False, lack)

    pods = "The operator's pods run"
    if crashes := [case.id for case in judged if "operator-survives" in case.rules]:
        yield Point(pods, False, f"It crashed in {listing(crashes)}.")
    else:
        yield point(
            pods,
            lambda info: info.company in (Company.SIGKILL, Company.SIGTERM),
            lambda _, history: _served_after_restart(history, report.operator.identity),
            "No history shows its pods being started. That needs its Deployment, and --allow-disruption.",
        )
    yield point("Its CRD is registered", lambda _: True, _stored_job, "No history holds a job.")
    yield point(
        "Its webhook rejects an invalid spec",
        lambda info: Premise.UNUSABLE_JOB in info.premise,
        _denial,
        "No webhook refused a job of unusable-spec or impossible-order. The schema may have, or they did not run.",
    )
    yield point(
        "A valid resource is reconciled",
        lambda info: info.name == "all-succeed",
        _success,
        "No job of the case all-succeed was rightly reported as succeeded.",
    )


def _served_after_restart(history: History, build: str | None) -> _Found:
    has_restarted = False
    for at, entry in enumerate(history.entries):
        has_restarted |= isinstance(entry, Step) and entry.action is Action.START_OPERATOR
        if has_restarted and isinstance(entry, Checkpoint) and entry.proof != "listing":
            return at, f"Its Deployment was scaled to 0 and back, and the new pod served jobs. It runs {build}."
    return None


def _stored_job(_: CaseResult, history: History) -> _Found:
    for at, entry in enumerate(history.entries):
        if isinstance(entry, Observation) and entry.resource == "job":
            return (
                at,
                f"The API server stored a job of the kind {entry.object['kind']}, in {entry.object['apiVersion']}.",
            )
    return None


def _denial(_: CaseResult, history: History) -> _Found:
    for at, entry in enumerate(history.entries):
        if isinstance(entry, Step) and entry.action is Action.REFUSED and _DENIAL.search(entry.detail or ""):
            return at, (entry.detail or "")[:_LONGEST_QUOTE]
    return None


def _success(case: CaseResult, history: History) -> _Found:
    if set(case.exercised) - set(case.rules) >= _OF_A_SUCCESS:
        at = max(
            at for at, entry in enumerate(history.entries) if isinstance(entry, Observation) and entry.resource == "job"
        )
        return at, "The job got its pods, their programs exited with 0, and the job then said that it had succeeded."
    return None
