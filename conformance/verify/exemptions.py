"""Whether a case's `not-applicable` follows from the profile, or from what the run's cluster could not do."""

from collections.abc import Iterator

from conformance.cases.catalogue import all_cases
from conformance.clusters.capabilities import CAPABILITIES
from conformance.declaring import Case
from conformance.expected.trace import JobTrace
from conformance.expected.work_duties import may_await_its_leader, without_pod
from conformance.model.case import Equipment
from conformance.model.features import SHUTDOWNS, Feature
from conformance.model.history import Action, History, Observation, Step, Submission
from conformance.model.ledger import WorkPlan
from conformance.model.results import CaseResult, Report
from conformance.model.verdict import Verdict
from conformance.profiles.applicability import why_not_applicable
from conformance.profiles.profile import Profile
from conformance.profiles.workload_pod import has_native_sidecar
from conformance.rules.judge import replay


def unexplained(result: CaseResult, history: History, report: Report, profile: Profile) -> Iterator[str]:
    case = next((each for each in all_cases() if each.info.id == result.id), None)
    if result.verdict is not Verdict.NOT_APPLICABLE or case is None:
        return
    if result.left_out:
        if not CAPABILITIES[report.cluster.kind].is_shared:
            yield "it was left out for want of a permission, which only an existing cluster can withhold."
    elif not (why_not_applicable(case.info, profile) or _run_excludes(case, history, report, profile)):
        yield "it is marked not-applicable, and nothing in the profile keeps it from running."


def _run_excludes(case: Case, history: History, report: Report, profile: Profile) -> bool:
    needs, method, process = case.info.needs, report.operator.method, profile.document.install.process
    can = CAPABILITIES[report.cluster.kind]
    actions = {entry.action for entry in history.entries if isinstance(entry, Step)}
    if {Action.STOP_OPERATOR, Action.REFUSED} <= actions or _lost_its_native_sidecar(history):
        return True
    jobs = replay(history, profile.contract, profile.reader).judged_jobs
    if any(may_await_its_leader(job.expected) and without_pod(job.expected) for job in jobs):
        return True
    if not all(map(_equipment(report).get, case.info.equipment)):
        return True
    if Action.REFUSED in actions and any(job.verdict for job in jobs):
        return True
    if profile.document.workload.waits_for_operator and any(map(_had_a_pod_start_unseen, jobs)):
        return True
    if not can.real_nodes and any(profile.document.features[each].uses_exec for each in SHUTDOWNS if each in needs):
        return True
    if Feature.API_FAULTS in needs:
        with_faults = {each.info.id for each in all_cases() if Feature.API_FAULTS in each.info.needs}
        had_proxy = any(
            each.id in with_faults and each.verdict in (Verdict.PASS, Verdict.FAIL) for each in report.cases
        )
        releases = [each for each in history.entries if isinstance(each, Step) and each.action is Action.RELEASE_WRITES]
        if releases and not any(each.code for each in releases):
            return True
        return not had_proxy or (Action.ARM_FAULT in actions and Action.FAULT not in actions)
    if Feature.LEADER_ELECTION in needs:
        return (method == "built-in" and can.real_nodes) or (
            method == "process" and bool(process and process.opens_ports and "--allow-open-ports" in report.command)
        )
    if Feature.TASK_ACCOUNTING in needs:
        plans = [entry for entry in history.entries if isinstance(entry, WorkPlan)]
        return can.is_shared or any(plan.task_size % plan.batch_size for plan in plans)
    # Under specification 1.0, the API server could say that no role may be empty, in place of the profile.
    shapes = [entry.shape for entry in history.entries if isinstance(entry, Submission)]
    return report.specification_version == "1.0" and any(0 in shape.roles.values() for shape in shapes)


def _equipment(report: Report) -> dict[Equipment, object]:
    return {
        Equipment.EARLIER_BUILD: report.operator.upgraded_from,
        Equipment.SPARE_NODE: report.cluster.spare_nodes,
        Equipment.KUEUE: report.cluster.kueue,
    }


def _had_a_pod_start_unseen(job: JobTrace) -> bool:
    return any(pod.running_at and not job.moment_at(pod.running_at).expected.operator_sees for pod in job.pods.values())


def _lost_its_native_sidecar(history: History) -> bool:
    asked = any(isinstance(each, Submission) and each.shape.options.native_sidecar for each in history.entries)
    pods = [each.object for each in history.entries if isinstance(each, Observation) and each.resource == "pod"]
    return asked and not all(map(has_native_sidecar, pods))
