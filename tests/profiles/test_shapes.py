"""Cases submit the job that users run, and each other shape whose success is decided otherwise."""

import json

import pytest

from conformance.errors import NotApplicable
from conformance.model.history import Submission
from conformance.model.shape import JobOptions, JobShape
from conformance.profiles.job_shapes import arrange, other_shapes
from conformance.profiles.loading import load_profile
from conformance.profiles.workload_pod import Placement


@pytest.mark.parametrize(
    ("operator", "usual", "others"),
    [
        ("pytorchjob", {"Master": 1, "Worker": 1}, [{"Worker": 3}]),
        ("paddlejob", {"Master": 1, "Worker": 1}, [{"Worker": 3}]),
        ("tfjob", {"PS": 1, "Chief": 1, "Worker": 1}, [{"PS": 1, "Evaluator": 1, "Worker": 3}]),
        ("xgboostjob", {"Master": 1, "Worker": 1}, None),
        ("mpijob", {"Worker": 1, "Launcher": 1}, None),
        ("jaxjob", {"Worker": 1}, None),
    ],
)
def test_the_shipped_shapes(operator, usual, others):
    contract = load_profile(operator).contract
    assert arrange(contract, 1, support=False, others="usual") == usual
    if others:
        assert other_shapes(contract, 3) == others
    else:
        with pytest.raises(NotApplicable):
            other_shapes(contract, 3)


def test_each_success_clause_gets_a_job(tmp_path):
    roles = "{PS: null, Evaluator: null, Chief: null, Worker: null}"
    (tmp_path / "bare.yaml").write_text(f"extends: tfjob\nroles: {roles}")
    (tmp_path / "two.yaml").write_text(
        "extends: bare.yaml\n"
        "roles: {Chief: {does: work, max: 1, usual: true}, Master: {does: work, max: 1}, Worker: {does: work}}\n"
        "contract: {success: [{roles: [Chief]}, {roles: [Master]}]}"
    )
    contract = load_profile(str(tmp_path / "two.yaml")).contract
    assert other_shapes(contract, 3) == [{"Worker": 3}, {"Master": 1, "Worker": 3}]


@pytest.mark.cluster
def test_a_defect_in_the_usual_shape_is_told_from_the_other_shapes(command, tmp_path):
    """The profile says that a coordinator decides. The reference operator waits for its workers, with or without."""
    (tmp_path / "led.yaml").write_text(
        "extends: reference\n"
        "roles: {Coordinator: {does: work, usual: true}, Worker: {usual: true}}\n"
        "contract: {success: [{roles: [Coordinator]}]}"
    )
    cases = [
        "--case=one-worker-finishes-early[succeeded]",
        "--case=missing-data-file[last-worker]",
        "--case=other-shapes",
    ]
    command("run", "--operator=./led.yaml", "--cluster=embedded", *cases)
    report = json.loads((tmp_path / "results/led/report.json").read_text())
    verdicts = {case["id"]: case["verdict"] for case in report["cases"]}
    assert verdicts.pop("one-worker-finishes-early[succeeded]") == "fail"
    assert list(verdicts.values()) == ["pass"] * 6


def test_only_the_suites_own_containers_are_hardened():
    shape = JobShape(roles={"Worker": 1}, options=JobOptions(sidecar=True))
    placement = Placement(mounts_program=True, port=9443)
    job = load_profile("batch-job").render(Submission(job=1, namespace="n", name="j", shape=shape), placement).job
    pod = job["spec"]["template"]["spec"]
    assert "securityContext" not in pod
    assert [(each["securityContext"]["runAsNonRoot"], each["env"][0]["value"]) for each in pod["containers"]] == [
        (True, "9443"),
        (True, "9444"),
    ]
