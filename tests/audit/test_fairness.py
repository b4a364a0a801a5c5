"""What a snapshot must not be taken to prove."""

import json

import pytest

from tests.audit.fixtures import (
    END,
    at,
    audit_text,
    batch_job,
    batch_pod,
    broken,
    failed_tfjob,
    indexed_job,
    indexed_pod,
    judged,
    left_open,
    obj,
    pod,
    template,
    tfjob,
    tfpod,
)

ONE_SUCCESS = {"Worker": {"succeeded": 1}}
ALL_RUNNING = [tfpod("ps", 0), tfpod("worker", 0), tfpod("worker", 1)]


def owned_by(kind, uid):
    return {"ownerReferences": [{"kind": kind, "uid": uid, "controller": True}]}


RETRIES_BY_DEFAULT = tfjob() | {
    "kind": "PyTorchJob",
    "spec": {"pytorchReplicaSpecs": {"Worker": {"replicas": 2, "template": template()}}},
}
ONLY_A_SERVER = {"tfReplicaSpecs": {"PS": {"replicas": 1, "restartPolicy": "Never", "template": template()}}}
MUCH_LATER = tfjob(None, {}, name="later", status={"startTime": at(7200)})
TWO_CODES = {
    "containerStatuses": [
        {"name": name, "state": {"terminated": {"exitCode": code}}}
        for name, code in (("tensorflow", 1), ("proxy", 137))
    ]
}
INNOCENT = {
    "pods were cleaned up": [tfjob()],
    "only the server is left": [tfjob(), tfpod("ps", 0)],
    "worker 0 decides while worker 1 runs": [tfjob(counts=ONE_SUCCESS), tfpod("worker", 0, 0), tfpod("worker", 1)],
    "a worker fails afterwards": [tfjob(counts=ONE_SUCCESS), tfpod("worker", 0, 0), tfpod("worker", 1, 1, END + 60)],
    "both exits came at once": [tfjob(counts=ONE_SUCCESS), tfpod("worker", 0, 0), tfpod("worker", 1, 1, END - 2)],
    "a failure was retried": [tfjob(restart="ExitCode"), tfpod("worker", 0, 137, 60)],
    "the operator's default is to retry": [RETRIES_BY_DEFAULT, tfpod("worker", 0, 1, 60)],
    "a pod was evicted": [tfjob(), tfpod("worker", 0, 137, 60, status={"reason": "Evicted"})],
    "a pod is stuck on a lost node": [tfjob(), tfpod("worker", 0, deletionTimestamp=at(60))],
    "a node's clock is ahead": [tfjob(), tfpod("worker", 0, 0, END + 3)],
    "the pod is an earlier job's": [tfjob(), tfpod("worker", 0, **owned_by("TFJob", "other"))],
    "the pod is older than the job": [tfjob(), tfpod("worker", 0, created=-60)],
    "the pod is another kind's": [tfjob(), tfpod("worker", 0, **owned_by("PyTorchJob", "other"))],
    "the pod is in another namespace": [tfjob(), tfpod("worker", 0, namespace="other")],
    "one pod is listed twice": [tfjob(None, {}), *ALL_RUNNING, *ALL_RUNNING],
    "the failed pod is gone": [tfjob("Failed", {}), *ALL_RUNNING[:2]],
    "a lost pod was replaced": [tfjob("Failed", {}), *ALL_RUNNING[:2], tfpod("worker", 1, created=END - 1)],
    "a loss ended it, and others followed": [tfjob("Failed", {}), *ALL_RUNNING[:2], tfpod("worker", 1, 1, END + 1)],
    "a deadline passed": [tfjob("Failed", {}, spec={"runPolicy": {"activeDeadlineSeconds": 9}}), *ALL_RUNNING],
    "the operator may be down": [tfjob(None, {}), tfpod("worker", 0, 0)],
    "a suspension made work run again": [
        tfjob(None, {}, generation=3), tfpod("worker", 1, 0, 9), tfpod("worker", 1, suffix="-b", created=60)
    ],
    "a batch Job retried": [batch_job("Complete", {"succeeded": 1, "failed": 1}), batch_pod("a", 1, 9)],
    "a failed batch Job has no completion time": [batch_job("Failed", {"failed": 7})],
    "pods without an index run side by side": [
        batch_job("Suspended", {"active": 2}, completions=4, parallelism=2), batch_pod("a"), batch_pod("b")
    ],
    "a work queue needs one success": [batch_job("Complete", {"succeeded": 3}, completions=None, parallelism=3)],
    "an evicted program left with 0": [
        tfjob("Failed", {}), *ALL_RUNNING[::2], tfpod("worker", 0, 0, 9, status={"reason": "Evicted"})
    ],
    "a pod is only a manifest": [tfjob(), tfpod("worker", 0) | {"status": None}],
    "an older release counts elsewhere": [tfjob(counts={}, status={"tfReplicaStatuses": ONE_SUCCESS})],
    "restarts in place used up the limit": [
        batch_job("Failed", {"failed": 1}, reason="BackoffLimitExceeded", template=template(restartPolicy="OnFailure"))
    ],
    "pods that ran side by side failed together": [
        batch_job("Failed", {"failed": 5}, reason="BackoffLimitExceeded", backoffLimit=1, completions=4, parallelism=4)
    ],
    "a cache may have been stale at the deadline": [
        batch_job("Failed", {}, activeDeadlineSeconds=END), batch_pod("a", 0, END - 30)
    ],
    "a number is quoted": [batch_job(None, {"active": 1}, completions="1", parallelism="1")],
    "there was no work": [batch_job("Complete", {}, completions=0)],
    "there is no work to wait for": [tfjob(None, {}, spec=ONLY_A_SERVER), tfpod("ps", 0, 0), MUCH_LATER],
    "there was much work": [batch_job("Complete", {"succeeded": 2_000_000_000}, completions=2_000_000_000)],
    "the work that met the criteria is gone": [indexed_job(None, {}, "SuccessCriteriaMet"), indexed_pod(0, 0)],
    "the pod that doomed it is gone": [indexed_job(None, {}, "FailureTarget"), indexed_pod(0)],
    "the failures that doomed it are gone": [
        indexed_job(None, {}, "FailureTarget", retries=1), indexed_pod(0), indexed_pod(1)
    ],
    "a listed index succeeded in a pod that is gone": [
        indexed_job(None, {"completedIndexes": "0"}, retries=1), indexed_pod(0, 1), indexed_pod(1)
    ],
    "a success is not listed yet": [indexed_job(None, {"completedIndexes": ""}), indexed_pod(0, 0), indexed_pod(1)],
    "it blames the pod that failed": [
        failed_tfjob("mnist-worker-1 exited with code 1"), *ALL_RUNNING[:2], tfpod("worker", 1, 1)
    ],
    "it blames a pod that is gone": [failed_tfjob("exit code 137"), ALL_RUNNING[0], tfpod("worker", 1, 1)],
    "it blames a pod that was replaced": [
        failed_tfjob("mnist-worker-0 has failed"), ALL_RUNNING[0], tfpod("worker", 0, created=60), tfpod("worker", 1, 1)
    ],
    "it blames a second container": [
        failed_tfjob("exit code 137"), *ALL_RUNNING[:2], tfpod("worker", 1, 1, status=TWO_CODES)
    ],
    "a finished job was edited": [tfjob("Failed", status={"observedGeneration": 1}, generation=2)],
}  # fmt: skip


@pytest.mark.parametrize("objects", INNOCENT.values(), ids=INNOCENT)
def test_a_job_is_not_accused_when(objects):
    assert broken(*objects) == []


def test_a_success_policy_that_the_profile_does_not_list_is_named_and_not_judged():
    job = batch_job("Complete", {"succeeded": 1}, completions=5, successPolicy={"rules": [{"succeededIndexes": "4"}]})
    assert broken(job) == []
    assert "spec.successPolicy" in left_open(job)["success-needs-finished-work"]


def test_a_job_with_its_own_policy_is_still_held_to_its_status():
    job = tfjob(spec={"enableDynamicWorker": True}, status={"completionTime": None})
    assert broken(job) == ["completion-time-is-set"]


def test_settings_that_cannot_change_a_verdict_excuse_nothing():
    spec = {"successPolicy": "", "runPolicy": {"suspend": False, "schedulingPolicy": {"queue": "a"}, "backoffLimit": 3}}
    assert broken(tfjob(counts={}, spec=spec)) == ["counts-are-kept"]


def test_without_pods_success_is_left_open_and_with_them_nothing_is():
    assert left_open(tfjob())["success-needs-finished-work"] == "The job's pods are not there."
    assert judged(tfjob(), tfpod("ps", 0), tfpod("worker", 0, 0), tfpod("worker", 1, 0)).not_judged == []


def test_a_job_that_seems_stuck_is_pointed_out_but_a_later_listing_proves_nothing():
    later = tfjob(None, {}, name="later", status={"startTime": at(7200)})
    text = json.dumps([tfjob(None, {}), tfpod("worker", 0, 0)]) + json.dumps(later)
    stuck = audit_text(text).jobs[0]
    assert stuck.findings == []
    assert stuck.not_judged[0].reason.startswith("The job reported no verdict after its work succeeded.")


def test_a_manifest_is_said_to_have_no_status():
    assert "has no status" in left_open(tfjob() | {"status": None})["reaches-a-verdict"]


def test_a_pod_that_was_not_taken_for_the_jobs_is_named():
    result = audit_text(json.dumps([tfjob(), tfpod("ps", 0), tfpod("worker", 0, namespace="other")]))
    assert result.notes == ["Passed over 1 pod of none of these jobs: mnist-worker-0."]


def test_a_late_pod_that_was_saved_apart_from_the_job_may_be_a_successors():
    job, late = tfjob(), tfpod("worker", 0, created=END + 60)
    assert broken(job, late) == ["finished-job-starts-no-pods"]
    assert audit_text(json.dumps(job) + json.dumps(late)).jobs[0].findings == []


def test_the_pods_that_host_work_say_nothing_about_it():
    spec = {"entrypoint": "true", "rayClusterSpec": {"headGroupSpec": {"template": template()}}}
    status = {"jobDeploymentStatus": "Complete", "jobStatus": "SUCCEEDED", "succeeded": 1, "endTime": at(END)}
    head = pod("job-head", {"job-conformance/ray-job": "job", "ray.io/node-type": "head"})
    assert broken(obj("ray.io/v1", "RayJob", "job", spec, status), head) == []
    failed = status | {"jobDeploymentStatus": "Failed", "jobStatus": "RUNNING", "succeeded": 0, "failed": 1}
    assert broken(obj("ray.io/v1", "RayJob", "job", spec, failed), head) == ["state-field-agrees"]
