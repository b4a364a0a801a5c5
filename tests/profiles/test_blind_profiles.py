"""A profile whose expressions match nothing neither passes a case nor accuses the operator."""

from dataclasses import replace

import pytest

from conformance.errors import UsageError
from conformance.session.case_runner import CaseRunner
from conformance.session.coordinator import Coordinator
from conformance.session.doctor import preflight
from conformance.session.doctor.probe import probe
from tests.existing.guest import Guest

COUNTS = "counts: {active: status.a, succeeded: status.s, failed: status.f}"
STATES = "states: {succeeded: status.result == 'Good', failed: status.result == 'Bad'}"


@pytest.fixture(scope="module")
def finished_job(reference_environment):
    return probe(CaseRunner(Coordinator(reference_environment)), "succeeded")


@pytest.fixture
def vet(variant_environment, finished_job, monkeypatch):
    """One real job serves every profile, since they all submit the same."""

    def run(text, sighting=finished_job):
        monkeypatch.setattr(preflight, "probe", lambda *_: sighting)
        preflight.vet_profile(variant_environment(text))

    return run


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("status: {conditions: status.history}", "status.conditions: write  conditions: status.conditions"),
        ("status: {conditionTypes: {succeeded: Complete}}", "write  succeeded: Succeeded"),
        (f"status: {{conditions: null, conditionTypes: null, {STATES}}}", "== 'Succeeded'"),
        (f"status: {{{COUNTS}}}", 'write  active: status.replicaStatuses."{{ role }}".active'),
        ("status: {startTime: status.began}", "write  startTime: status.startTime"),
        ("status: {completionTime: status.ended}", "write  completionTime: status.completionTime"),
        ("pods: {job: metadata.labels.a}", 'write  job: metadata.labels."reference.job-conformance.test/job-name"'),
        ("pods: {role: metadata.labels.a}", 'write  role: metadata.labels."reference.job-conformance.test/role"'),
        ("pods: {index: metadata.labels.a}", 'write  index: metadata.labels."reference.job-conformance.test/index"'),
    ],
)
def test_each_kind_of_blind_expression_stops_the_run_with_its_correction(vet, text, fix):
    with pytest.raises(UsageError, match="No case was run") as raised:
        vet(text)
    assert fix in str(raised.value)


def test_what_the_operator_never_writes_is_left_for_the_cases_to_judge(vet, finished_job):
    forgotten = ("startTime", "replicaStatuses", "terminalState")
    statuses = [
        {k: v for k, v in each.get("status", {}).items() if k not in forgotten} for each in finished_job.versions
    ]
    versions = [{**each, "status": status} for each, status in zip(finished_job.versions, statuses, strict=True)]
    assert vet("title: Right", replace(finished_job, versions=versions)) is None


def test_a_run_passes_not_even_a_case_that_reads_no_status(reference_environment, variant, tmp_path):
    guest = Guest(reference_environment.cluster, tmp_path)
    status, output = guest.run("--case", "denial-is-explained", operator=variant(f"status: {{{COUNTS}}}"))
    assert status == 2, output
    assert guest.verdicts("mine") == {"denial-is-explained": "inconclusive"}
