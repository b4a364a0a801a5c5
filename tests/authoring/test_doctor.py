import re
from copy import deepcopy

import pytest

from conformance.assets import MANIFESTS
from conformance.cli import main
from conformance.model.status import OUTCOMES
from conformance.profiles.loading import load_profile
from conformance.session.case_runner import CaseRunner
from conformance.session.coordinator import Coordinator
from conformance.session.doctor.contract_trials import try_contract
from conformance.session.doctor.diagnosis import Diagnosis
from conformance.session.doctor.probe import probe
from tests.existing.guest import Guest


@pytest.fixture(scope="module")
def sightings(reference_environment):
    return [probe(CaseRunner(Coordinator(reference_environment)), outcome) for outcome in OUTCOMES]


def test_doctors_lines_turn_a_draft_into_a_profile_that_passes(reference_environment, tmp_path):
    guest, draft = Guest(reference_environment.cluster, tmp_path), tmp_path / "mine.yaml"
    sample = MANIFESTS.parent / "docs" / "sample-job.yaml"
    main(["init", f"--crd={MANIFESTS / 'reference'}", f"--sample={sample}", f"--out={draft}"])

    status, output = guest.run(command="doctor", operator=str(draft))
    assert status == 1, output
    fixes = re.findall(r"(?m)^NOTHING +pods\.(\w+) +write  (.*)$", output)
    assert [key for key, _ in fixes] == ["role", "index"]
    for key, line in fixes:
        draft.write_text(re.sub(rf"(?m)^  {key}: metadata.*", f"  {line}", draft.read_text()))

    case = "scheduler-exits-early[before-a-worker-fails]"
    status, output = guest.run("--case", case, operator=str(draft))
    assert status == 0, output
    assert guest.verdicts("mine") == {case: "pass"}
    assert guest.namespaces() == []


def test_every_expression_of_the_reference_profile_reads_something(sightings):
    marks = {each.key: each.mark for each in Diagnosis(load_profile("reference"), sightings).readings()}
    assert [marks.pop(f"status.conditionTypes.{each}") for each in ("suspended", "restarting")] == ["untried"] * 2
    assert set(marks.values()) == {"ok"}
    assert {each.key.partition(" ")[0] for each in load_profile("reference").reader.expressions()} <= marks.keys()


@pytest.mark.parametrize(
    ("text", "key", "mark", "advice"),
    [
        ("status: {conditionTypes: {failed: Broken}}", "status.conditionTypes.failed", "NOTHING", "failed: Failed"),
        ("status: {states: {succeeded: status.terminalState}}", "status.states.succeeded", "WRONG", "== 'Succeeded'"),
        ("status: {counts: {failed: status.failed}}", "status.counts.failed", "NOTHING", '"{{ role }}".failed'),
        ("status: {startTime: status.phase}", "status.startTime", "WRONG", "startTime: status.startTime"),
        ("status: {completionTime: null}", "status.completionTime", "UNREAD", "status.completionTime"),
        ("status: {startTime: null}", "status.startTime", "UNREAD", "startTime: status.startTime"),
        ("status: {counts: {active: null}}", "status.counts.active", "UNREAD", '"{{ role }}".active'),
        ("status: {events: {failed: null}}", "status.events.failed", "UNREAD", "failed: [JobFailed]"),
        ("status: {conditionTypes: {created: null}}", "status.conditionTypes.created", "UNREAD", "created: Created"),
        ("status: {conditionTypes: {failed: null}}", "status.conditionTypes.failed", "UNREAD", "failed: Failed"),
        (
            "status: {conditions: null, conditionTypes: null, states: {running: status.phase == 'Running'}}",
            "status.conditions",
            "UNREAD",
            "conditions: status.conditions",
        ),
        ("contract: {completionTimeOn: []}", "contract.completionTimeOn", "UNREAD", "[succeeded, failed]"),
        ("contract: {completionTimeOn: [succeeded]}", "contract.completionTimeOn", "UNREAD", "[succeeded, failed]"),
        ("status: {column: {name: Phase}}", "status.column", "NOTHING", '"State": "Failed"'),
        ("status: {events: {failed: [Broke]}}", "status.events.failed", "NOTHING", "JobFailed"),
        (
            "status: {column: null}",
            "status.column",
            "UNREAD",
            "{name: State, succeeded: [Succeeded], failed: [Failed]}",
        ),
        ("status: {states: {failed: null}}", "status.states.failed", "UNREAD", "== 'Failed'"),
        ("pods: {index: '`0`'}", "pods.index", "WRONG", "/index"),
        ("pods: {role: metadata.name}", "pods.role", "WRONG", "/role"),
    ],
)
def test_one_bad_expression_is_singled_out(sightings, variant, text, key, mark, advice):
    readings = Diagnosis(load_profile(variant(text)), sightings).readings()
    (reading,) = [each for each in readings if each.mark not in ("ok", "untried")]
    assert (reading.key, reading.mark) == (key, mark)
    assert advice in reading.advice
    assert reading.is_problem


def test_the_jobs_own_state_is_suggested_ahead_of_a_steps(sightings, variant):
    seen = deepcopy(sightings)
    for version in (version for each in seen for version in each.versions if "status" in version):
        version["status"] = {"nodes": {"first": {"phase": version["status"].get("phase")}}, **version["status"]}
    readings = Diagnosis(load_profile(variant("status: {states: {failed: null}}")), seen).readings()
    assert [each.fix for each in readings if each.is_problem] == ["failed: status.phase == 'Failed'"]


@pytest.mark.parametrize("has_ended", [True, False])
def test_a_container_that_keeps_the_jobs_from_ending_is_named(sightings, has_ended):
    seen, profile = deepcopy(sightings), load_profile("reference")
    for each in seen:
        each.versions = [job for job in each.versions if has_ended or not profile.reader.status(job).outcomes]
        for pod in each.pods.values():
            pod["status"]["containerStatuses"].append({"name": "wait", "state": {"running": {}}})
    advice = [each.advice for each in Diagnosis(profile, seen).readings() if each.key == "workload.addedContainers"]
    assert [each.rpartition("  ")[2] for each in advice] == ([] if has_ended else ["addedContainers: {wait: {}}"])


def test_what_a_shipped_profile_leaves_out_is_no_problem(sightings):
    readings = Diagnosis(load_profile("reference-phase"), sightings).readings()
    assert [each.key for each in readings if each.mark == "unused"] == ["status.conditions"]
    assert not any(each.is_problem for each in readings)


def test_a_job_that_the_first_worker_ends_and_an_unread_suspension_are_not_ready(
    reference_environment, variant, tmp_path
):
    profile = variant("job: {manifest: {spec: {minSuccess: 1}}}\nstatus: {conditionTypes: {suspended: null}}")
    status, output = Guest(reference_environment.cluster, tmp_path).run(command="doctor", operator=profile)
    assert status == 1, output
    assert re.search(r"(?m)^WRONG +contract\.success +The job reported Succeeded while .*spec\.minSuccess$", output)
    assert re.search(r"(?m)^UNREAD +status\.conditionTypes\.suspended .*write  suspended: Suspended$", output)


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("title: Right", ["ok", "ok"]),
        ("job: {manifest: {spec: {minSuccess: 3}}}", ["WRONG", "WRONG"]),
        ("policies: null\ncontract: {success: [{roles: [Worker], replicas: first}]}", ["WRONG", "ok", "ok"]),
    ],
)
def test_jobs_are_held_to_the_contract(variant_environment, text, marks):
    environment = variant_environment(text)
    assert [each.mark for each in try_contract(CaseRunner(Coordinator(environment), hasty=True))] == marks


@pytest.mark.cluster
def test_a_profile_whose_work_reports_over_http_is_ready(command):
    done = command("doctor", "--operator=reference-submitter", "--cluster=embedded")
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"(?m)^ok +contract\.success", done.stdout)


def test_with_no_way_to_run_a_cluster_each_remedy_is_given(command, tmp_path):
    (tmp_path / "file").touch()
    done = command("doctor", env={"PATH": str(tmp_path), "JOB_CONFORMANCE_CACHE": str(tmp_path / "file" / "cache")})
    assert done.returncode == 3
    assert "JOB_CONFORMANCE_CACHE" in done.stdout
    assert "Docker is not installed" in done.stdout
