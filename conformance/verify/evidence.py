"""Judge one stored history again, and compare that with what the report says of its case."""

from collections.abc import Iterator

from conformance.clusters.capabilities import CAPABILITIES
from conformance.clusters.embedded.node import NODE_NAME
from conformance.model.history import Checkpoint, History, Observation
from conformance.model.results import CaseResult, Report
from conformance.model.settings import ClusterKind
from conformance.model.text import listing
from conformance.model.timeouts import EMBEDDED
from conformance.model.verdict import Judgement, Level, Verdict
from conformance.profiles.profile import Profile
from conformance.verify.specifications import RequiredCase

_METHODS: dict[ClusterKind, tuple[str, ...]] = {
    "embedded": ("built-in", "process"),
    "kind": ("built-in", "process", "deployment"),
    "existing": ("installed",),
    "none": ("task-driver",),
}


def mismatches(case: CaseResult, history: History, profile: Profile) -> Iterator[str]:
    """Signs that the history was recorded for another case, or with another profile."""
    header, resource = history.header, profile.document.resource
    if (header.case, header.level, header.operator) != (case.id, case.level, profile.name):
        yield f"its history is that of the {header.level} case {header.case} on {header.operator}."
    jobs = (entry.object for entry in history.entries if isinstance(entry, Observation) and entry.resource == "job")
    for api_version, kind in {(str(job.get("apiVersion")), str(job.get("kind"))) for job in jobs}:
        if (api_version, kind) != (resource.api_version, resource.kind):
            yield f"its history holds a {api_version} {kind}, and the profile is for another kind of job."


def contradictions(report: Report) -> Iterator[str]:
    """Between the report's own facts about its cluster."""
    cluster, method = report.cluster, report.operator.method
    named = report.option("--cluster")
    if cluster.kind != "none" and named != cluster.kind:
        yield f"The report says that the cluster was {cluster.kind}, and its command has --cluster {named or 'auto'}."
    if method not in _METHODS[cluster.kind]:
        yield f"The report says that the cluster was {cluster.kind}, where no operator is installed as {method!r}."
    if cluster.kind != "none" and report.judged() and not cluster.kubernetes:
        yield "The report has verdicts, and says that no cluster ran."


def other_conditions(report: Report, history: History) -> Iterator[str]:
    """Signs that the history was recorded on another cluster, or with shorter windows, than the report says."""
    pods = (entry.object for entry in history.entries if isinstance(entry, Observation) and entry.resource == "pod")
    if CAPABILITIES[report.cluster.kind].real_nodes and any(pod["spec"].get("nodeName") == NODE_NAME for pod in pods):
        yield f"its pods ran on the stand-in node, and the report says that the cluster was {report.cluster.kind}."
    windows = [entry.quiet for entry in history.entries if isinstance(entry, Checkpoint) and entry.quiet]
    least = EMBEDDED.allowing(report.contract.terms.reaction_time).quiet
    if windows and min(windows) < least and report.timeout_scale >= 1:
        yield "it watched for less time than the specification asks, and the report does not say so."


def wrong_claims(case: CaseResult, required: RequiredCase, profile: Profile) -> Iterator[str]:
    if case.level is not required.level:
        yield f"the report calls it {case.level}, and it is {required.level}."
    unclaimed = [feature for feature in required.needs if feature not in profile.contract.features]
    if unclaimed and case.verdict in (Verdict.PASS, Verdict.FAIL):
        yield f"it ran, although the profile does not claim {unclaimed[0]}. The run had another profile."


def weakened_premise(history: History, required: RequiredCase | None) -> Iterator[str]:
    if dropped := [part for part in (required.premise if required else ()) if part not in history.header.premise]:
        yield f"its history leaves {listing(map(str, dropped))} out of the case's premise."


def misplaced_own_rules(case: CaseResult) -> Iterator[str]:
    """The user's rules are not here to be run again. They may add a failure or a doubt, and take none away."""
    specified = case.as_specified()
    if case.by_specification and (
        case.verdict not in (Verdict.FAIL, Verdict.INCONCLUSIVE, specified.verdict)
        or [each for each in case.violations if each.level is not Level.OWN] != specified.violations
        or (case.verdict is Verdict.FAIL) != bool(case.violations)
    ):
        yield f"the report says {_gist(case)}, which no rule of the user's own could make of {_gist(specified)}."


def unearned_rules(case: CaseResult, again: Judgement) -> Iterator[str]:
    """Another build may find that more was exercised. That takes nothing from what the report claims."""
    if unearned := [rule for rule in case.exercised if rule not in again.exercised]:
        yield f"the report says that it exercised {listing(unearned)}, and its history does not show that."


def rules_that_differ(case: CaseResult, again: Judgement) -> set[str]:
    said, found = ({each.rule for each in [*side.violations, *side.advisories]} for side in (case, again))
    return said ^ found


def correction(case: CaseResult, again: Judgement) -> str:
    rules = sorted(rules_that_differ(case, again))
    verb = "were" if rules[1:] else "was"
    change = f"The report says {_gist(case)}; today it is {_gist(again)}."
    return f"{case.id}: {listing(rules)} {verb} corrected since. {change}"


def disagreements(case: CaseResult, again: Judgement, *, to_the_letter: bool) -> Iterator[str]:
    """Another build of the suite may word a finding otherwise, or point at another entry."""
    if _gist(case) != _gist(again):
        yield f"the report says {_gist(case)}, and its history gives {_gist(again)}."
    elif to_the_letter and any(getattr(case, name) != value for name, value in again):
        yield "the report's account of it is not what its history gives."


def _gist(judgement: Judgement) -> str:
    details = [
        *sorted(violation.rule for violation in judgement.violations),
        *sorted(f"advisory {advisory.rule}" for advisory in judgement.advisories),
        *(["left out"] if judgement.left_out else []),
    ]
    return f"{judgement.verdict} ({', '.join(details)})" if details else judgement.verdict
