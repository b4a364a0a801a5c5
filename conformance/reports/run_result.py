"""From the verdicts of the cases to the result of the run, its fitness to certify, and the exit status."""

from collections.abc import Collection, Iterator, Sequence
from typing import Protocol

from conformance.model.contract import Contract
from conformance.model.features import Feature
from conformance.model.results import Report, Result, RuleResult
from conformance.model.text import counted, listing
from conformance.model.verdict import Level, Verdict
from conformance.reports.baselines import compared_with_baseline
from conformance.reports.facts import unmatched, unread
from conformance.reports.findings import findings_of, results_of_rules, support_of
from conformance.rules.catalogue import RULES
from conformance.rules.rule import Rule

_TODAYS_RULES = RULES.values()


class SpecifiedCase(Protocol):
    """A case, as a specification asks for it."""

    @property
    def id(self) -> str: ...

    @property
    def needs(self) -> Sequence[Feature]: ...

    @property
    def level(self) -> Level: ...


def concluded(report: Report, catalogue: Sequence[SpecifiedCase], rules: Collection[Rule] = _TODAYS_RULES) -> Report:
    """The report with all that follows from its cases and facts."""
    specified = report.as_specified()
    reasons, verdicts = list(_reasons(specified, catalogue)), specified.tally()
    result = Result.PARTIAL if reasons else Result.CONFORMANT
    if verdicts[Verdict.FAIL] or _is_in_doubt(specified):
        result = Result.NONCONFORMANT if verdicts[Verdict.FAIL] else Result.INCONCLUSIVE
    obstacles = list(_obstacles(report, result))
    return report.model_copy(
        update={
            "result": result,
            "reasons": reasons,
            "certifies": not obstacles,
            "obstacles": obstacles,
            "support": support_of(
                specified,
                {each.id: each.needs for each in catalogue},
                {each.id: each.features for each in rules},
                [each.id for each in catalogue if each.level is Level.CORE],
            ),
            "rules": None if report.rules is None else results_of_rules(report, _binding(rules, report)),
            "findings": findings_of(report),
            "baseline": compared_with_baseline(report),
        }
    )


def exit_status(report: Report) -> int:
    if any(case.verdict is Verdict.FAIL and not case.known for case in report.cases):
        return 1
    if _is_in_doubt(report):
        return 3
    return 0 if report.judged() else 2


def blind_keys(report: Report) -> list[str]:
    """The user's own expressions that never matched. What a shipped one misses, this release of the operator lacks."""
    operator = report.operator

    def is_as_shipped(key: str) -> bool:
        changed = (each.partition(":")[0] for each in operator.departures)
        return bool(operator.shipped_profile) and not any(key.startswith(each) or key in each for each in changed)

    return [key for key in unmatched(report) if not is_as_shipped(key)]


def short_windows(timeout_scale: float) -> str | None:
    if timeout_scale >= 1:
        return None
    return (
        f"With --timeout-scale {timeout_scale:g}, the run watched for less time than the specification asks, so it may "
        "have missed a late defect, or blamed a slow reaction. Run it with 1 or more."
    )


def coverage(report: Report) -> Iterator[str]:
    specified = report.as_specified()
    if total := specified.tally(Level.CORE).total():
        yield f"Core cases judged: {specified.judged(Level.CORE)} of the {total} selected."
    if report.rules:
        yield rules_in_words(report)
    if not_read := unread(report):
        yield f"Not read, and so not judged: {', '.join(key.removeprefix('status.') for key in not_read)}."
    if specified.cases != report.cases:
        yield "Your own cases and rules count in the tallies and the exit status, and never in the result."


def rules_in_words(report: Report) -> str:
    if report.rules is None:
        return "The run does not say which rules it exercised."
    counts = (f"{len(report.rules_that(result))} {result.replace('-', ' ')}" for result in RuleResult)
    return f"Rules that bind this profile: {', '.join(counts)}."


def standing(report: Report) -> str:
    """The result in a few words. Only a run that certifies is plainly `conformant`."""
    return report.result if report.certifies else f"{report.result}, cannot certify"


def tally_in_words(report: Report, level: Level | None = None) -> str:
    verdicts = report.tally(level)
    return ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict if verdicts[verdict])


def _binding(rules: Collection[Rule], report: Report) -> list[str]:
    declared = report.contract
    contract = Contract(declared.roles, declared.terms, frozenset(declared.features), declared.policies)
    return [rule.id for rule in rules if rule.level_for(contract)]


def _is_in_doubt(report: Report) -> bool:
    return bool(report.tally()[Verdict.INCONCLUSIVE] or short_windows(report.timeout_scale) or blind_keys(report))


def _reasons(report: Report, catalogue: Sequence[SpecifiedCase]) -> Iterator[str]:
    if report.operator.given_job:
        yield "The jobs were made like the one that --job named, and are not the profile's own."
    else:
        yield from (f"The profile departs from the shipped one in {each}." for each in report.operator.departures)
    yield from filter(None, [short_windows(report.timeout_scale)])
    for key in blind_keys(report):
        yield (
            f"`{key}` in the profile matched nothing in this run, so its rule judged nothing. Correct it, or remove it "
            "if the operator has no such thing. `job-conformance doctor` shows what there is to read."
        )
    if report.shard and report.shard.of > 1:
        yield f"This is shard {report.shard}. `job-conformance merge` joins it with the others."
    judged = {case.id for case in report.cases if not case.left_out}
    if missing := [each.id for each in catalogue if each.level is Level.CORE and each.id not in judged]:
        yield f"The run left out {counted(len(missing), 'core case')}: {listing(missing, most=3)}."
    if set(report.tally()) == {Verdict.NOT_APPLICABLE}:
        yield "Nothing was judged: no selected case applies to this operator."


def _obstacles(report: Report, result: Result) -> Iterator[str]:
    if result is not Result.CONFORMANT:
        yield f"The result is {result}."
    if report.cluster.kind == "embedded":
        yield "The pods ran on the embedded cluster's stand-in node, not under a real kubelet."
    if report.cluster.kind == "none":
        yield "No cluster ran: only the task layer was judged."
    if report.operator.generated_crd:
        yield "The CRD was generated by the suite, and is not the operator's own."
