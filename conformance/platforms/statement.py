"""Whether one run on an existing cluster shows that its operator matches upstream."""

from collections.abc import Iterator

from conformance.cases.catalogue import all_cases
from conformance.model.case import CaseInfo, Company
from conformance.model.features import Feature
from conformance.model.platform import Match, Statement
from conformance.model.results import Origin, Report
from conformance.model.text import counted, listing
from conformance.model.verdict import Verdict
from conformance.profiles.loading import load_profile
from conformance.reports.baselines import baseline_for, compared_with_baseline
from conformance.reports.run_result import blind_keys, short_windows

_OF_THE_OPERATOR = (Company.SIGKILL, Company.SIGTERM)


def statement_of(report: Report) -> Statement:
    """By this build's baseline, whatever the report says of it."""
    baseline, comparison = baseline_for(report), compared_with_baseline(report)
    if baseline is None or comparison is None:
        obstacle = f"No baseline is shipped for {report.operator.name}."
        return Statement(
            match=Match.UNDECIDED, own_findings=[each.id for each in report.findings], obstacles=[obstacle]
        )
    is_built_in = bool(load_profile(baseline.recording.profile).document.install.built_in)
    infos, results = {case.info.id: case.info for case in all_cases()}, {case.id: case for case in report.cases}
    judged = {case.id for case in report.cases if case.verdict in (Verdict.PASS, Verdict.FAIL)}
    had_proxy = any(Feature.API_FAULTS in infos[each].needs for each in judged & infos.keys())

    def why_not_staged(info: CaseInfo) -> str | None:
        """A permission or a flag that was withheld is no reason."""
        result = results.get(info.id)
        if reason := _beyond_an_existing_cluster(info, is_built_in=is_built_in):
            return reason
        if result and result.verdict is Verdict.NOT_APPLICABLE and not result.left_out:
            return result.reason if had_proxy or Feature.API_FAULTS not in info.needs else None
        return None

    missing: list[str] = []
    not_staged: dict[str, list[str]] = {}
    for case in (each for each in baseline.judged if each in infos and each not in judged):
        (not_staged.setdefault(reason, []) if (reason := why_not_staged(infos[case])) else missing).append(case)
    origins = {name: each.origin for name, each in comparison.findings.items() if not each.origin.is_upstream}
    obstacles = list(_obstacles(report, missing, [name for name in origins if origins[name] is Origin.NOT_COMPARED]))
    differs = any(origin is not Origin.NOT_COMPARED for origin in origins.values())
    match = Match.DIFFERS if differs else Match.UNDECIDED if obstacles else Match.MATCHES
    return Statement(match=match, own_findings=[*origins], obstacles=obstacles, missing=missing, not_staged=not_staged)


def _beyond_an_existing_cluster(info: CaseInfo, *, is_built_in: bool) -> str | None:
    if info.acts_on_nodes:
        return "They pre-empt a pod, or act on a node."
    if info.equipment:
        return "They install Kueue, or an earlier build."
    if is_built_in and (
        info.company in _OF_THE_OPERATOR or {Feature.API_FAULTS, Feature.LEADER_ELECTION} & {*info.needs}
    ):
        return "They disturb the control plane."
    return None


def _obstacles(report: Report, missing: list[str], not_compared: list[str]) -> Iterator[str]:
    if not report.judged():
        yield " ".join(["No case was judged.", *filter(None, (case.reason for case in report.cases[-1:]))])
    if missing:
        yield (
            f"The run did not judge {counted(len(missing), 'case')} of the baseline that an existing cluster can "
            "stage. It needs the whole catalogue, --allow-disruption and --proxy on, and no case inconclusive."
        )
    if not_compared:
        yield f"The baseline cannot tell whether upstream has {listing(not_compared)}."
    if report.operator.departures or report.operator.given_job or blind_keys(report):
        yield "The profile or the jobs are not the baseline's."
    yield from filter(None, [short_windows(report.timeout_scale)])
