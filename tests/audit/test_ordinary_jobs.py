"""Jobs with the settings that people really give them."""

import json

import pytest

from conformance.errors import UsageError
from tests.audit.fixtures import (
    END,
    at,
    audit_text,
    batch_job,
    batch_pod,
    broken,
    condition,
    judged,
    obj,
    pod,
    template,
    tfjob,
    tfpod,
)

HOURS_LATER = 20_000


def rayjob(name="tune", **status):
    spec = {"entrypoint": "python tune.py", "rayClusterSpec": {"headGroupSpec": {"template": template("ray-head")}}}
    return obj("ray.io/v1", "RayJob", name, spec, {"startTime": at(1), **status})


def spark(state, **status):
    spec = {
        "type": "Python",
        "image": "example.invalid/etl",
        "driver": {"cores": 2},
        "executor": {"cores": 4, "instances": 2},
        "restartPolicy": {"type": "Never"},
    }
    status = {"applicationState": {"state": state}, **status}
    return obj("sparkoperator.k8s.io/v1beta2", "SparkApplication", "etl", spec, status)


def driver(code):
    labels = {"sparkoperator.k8s.io/app-name": "etl", "spark-role": "driver"}
    return pod("etl-driver", labels, code, container="spark-kubernetes-driver")


def with_roles(change):
    job = tfjob()
    job["spec"]["tfReplicaSpecs"] = change(job["spec"]["tfReplicaSpecs"])
    return job


@pytest.mark.parametrize(
    "change",
    [
        lambda roles: roles | {"Evaluator": {"restartPolicy": "Never", "template": template()}},
        lambda roles: {name: role | {"replicas": str(role["replicas"])} for name, role in roles.items()},
        lambda roles: {name: {"replicas": role["replicas"], "template": template()} for name, role in roles.items()},
        lambda roles: {name.lower(): role for name, role in roles.items()},
    ],
)
def test_an_ordinary_tfjob_is_judged(change):
    job, others = with_roles(change), [tfpod("worker", 1, 0), tfpod("ps", 0), tfpod("evaluator", 0)]
    healthy = judged(job, tfpod("worker", 0, 0), *others)
    assert (healthy.findings, healthy.outcome_judged, healthy.run_command) == ([], True, None)
    assert "success-needs-finished-work" in broken(job, tfpod("worker", 0), *others)
    assert "success-needs-finished-work" in broken(job, tfpod("worker", 0, 1), *others)


def test_a_driver_decides_whatever_its_cores():
    job = spark("COMPLETED", terminationTime=at(END))
    assert (broken(job, driver(0)), judged(job, driver(0)).outcome_judged) == ([], True)
    assert "success-needs-finished-work" in broken(job, driver(1))


@pytest.mark.parametrize(
    ("code", "rules"), [(0, ["failure-needs-a-cause"]), (None, ["failure-needs-a-cause"]), (1, [])]
)
def test_only_its_driver_can_fail_an_application(code, rules):
    assert broken(spark("FAILED", terminationTime=at(END)), driver(code)) == rules


def test_restarts_of_any_container_count_whatever_the_settings():
    job = tfjob(None, {}, restart="OnFailure", spec={"runPolicy": {"backoffLimit": 2}, "quorum": 2})
    worker, later = tfpod("worker", 0), tfjob(None, {}, name="later", status={"startTime": at(HOURS_LATER)})
    sidecar = {"name": "logs", "restartCount": 40, "state": {"running": {"startedAt": at(END)}}}
    worker["status"]["containerStatuses"].append(sidecar)
    assert broken(job, worker, later) == ["retries-stop-at-the-limit"]


def test_a_running_job_has_no_end_time():
    (bare,) = audit_text(json.dumps(spark("RUNNING", terminationTime=at(END))["status"])).jobs
    assert [finding.rule for finding in bare.findings] == ["completion-time-marks-the-end"]
    assert broken(spark("RUNNING"), driver(None)) == []
    assert broken(spark("RUNNING", terminationTime=at(END)), driver(None)) == ["completion-time-marks-the-end"]


@pytest.mark.parametrize("counts", [{"succeeded": 1, "failed": 0}, {}])
def test_a_rayjob_is_judged_with_its_entrypoint_and_also_from_before_its_counts(counts):
    result = judged(rayjob(jobDeploymentStatus="Complete", jobStatus="SUCCEEDED", endTime=at(END), **counts))
    assert (result.findings, result.outcome_judged) == ([], True)


def test_work_that_ended_hours_ago_needs_its_verdict_once_the_operator_is_seen_to_be_up():
    stuck = rayjob(jobDeploymentStatus="Running", jobStatus="SUCCEEDED", rayJobInfo={"endTime": at(END)})
    later = rayjob("later", jobDeploymentStatus="Complete", jobStatus="SUCCEEDED", endTime=at(HOURS_LATER))
    assert (broken(stuck), broken(stuck, later)) == ([], ["reaches-a-verdict"])


def test_a_failure_at_the_retry_limit_counts_one():
    assert broken(batch_job("Failed", {"failed": 1}, "BackoffLimitExceeded", backoffLimit=0), batch_pod("a", 1)) == []
    assert broken(batch_job("Failed", {}, "BackoffLimitExceeded", backoffLimit=0))


def test_an_open_outcome_comes_with_the_run_that_tries_such_a_job():
    assert judged(tfjob(spec={"quorum": 2})).run_command == (
        "kubectl get tfjobs.kubeflow.org/mnist -n ml -o yaml > job.yaml && job-conformance run --job job.yaml"
    )


@pytest.mark.parametrize(
    ("above", "status", "kind"),
    [
        ("", {"jobDeploymentStatus": "Complete", "jobStatus": "SUCCEEDED", "endTime": at(END)}, "RayJob"),
        ("$ kubectl get -n ml pytorchjob gpt -o json | jq .status\n", tfjob()["status"], "PyTorchJob"),
    ],
)
@pytest.mark.parametrize("wrapped", [False, True])
def test_a_bare_status_is_known_by_its_fields_or_its_command(above, status, kind, wrapped):
    text = above + json.dumps({"status": status} if wrapped else status, indent=2)
    assert [job.kind for job in audit_text(text).jobs] == [kind]


def test_a_status_that_fits_several_kinds_names_them():
    status = {"conditions": [condition("Succeeded", END)], "replicaStatuses": {"Worker": {"succeeded": 1}}}
    with pytest.raises(UsageError, match=r"It fits .*tfjob.*--operator"):
        audit_text(json.dumps(status, indent=2))
