"""How the shipped profiles read a job for a queue, and what a claim of `queueing` needs."""

import pytest

from conformance.errors import UsageError
from conformance.model.status import QueueReadings
from conformance.profiles.loading import load_profile


def true(*types):
    return [{"type": name, "status": "True"} for name in types]


@pytest.mark.parametrize(
    ("operator", "spec", "status", "readings"),
    [
        ("batch-job", {"parallelism": 2}, {}, ""),
        ("batch-job", {"parallelism": 2}, {"active": 2, "ready": 1}, "active"),
        (
            "batch-job",
            {"parallelism": 3, "completions": 2},
            {"active": 1, "ready": 1, "succeeded": 1},
            "active pods_ready",
        ),
        ("batch-job", {"parallelism": 1}, {"conditions": true("FailureTarget")}, ""),
        ("tfjob", {}, {"replicaStatuses": {"PS": {}, "Worker": {"active": 0}}}, ""),
        ("tfjob", {}, {"replicaStatuses": {"PS": {"active": 1}}, "conditions": true("Failed")}, "active finished"),
        (
            "jobset",
            {"replicatedJobs": [{"replicas": 2}]},
            {"replicatedJobsStatus": [{"active": 1, "ready": 1, "succeeded": 1}]},
            "active pods_ready",
        ),
        ("appwrapper", {}, {"phase": "Failed", "conditions": true("QuotaReserved", "ResourcesDeployed")}, "active"),
        ("appwrapper", {}, {"phase": "Failed", "conditions": []}, "finished"),
        (
            "rayjob",
            {},
            {"jobDeploymentStatus": "Suspending", "rayClusterStatus": {"state": "ready"}},
            "active pods_ready",
        ),
        ("rayjob", {}, {"jobDeploymentStatus": "ValidationFailed"}, "finished"),
        ("rayjob-http", {}, {"jobDeploymentStatus": "ValidationFailed"}, "finished"),
        ("rayjob", {}, {"jobDeploymentStatus": "Retrying"}, "active"),
        ("rayjob", {}, {"jobDeploymentStatus": ""}, ""),
        ("jobset", {"replicatedJobs": [{"replicas": 0}]}, {}, "pods_ready"),
        ("jobset", {"replicatedJobs": [{"replicas": 1}]}, {}, ""),
        ("spark-application", {"executor": {}}, {"applicationState": {"state": "RUNNING"}}, "active pods_ready"),
        ("spark-application", {"executor": {"instances": 1}}, {"applicationState": {"state": "RUNNING"}}, "active"),
        ("spark-application", {}, {"applicationState": {"state": "SUSPENDING"}}, ""),
        ("spark-application", {}, {"applicationState": {"state": "SUBMISSION_FAILED"}}, "finished"),
    ],
)
def test_a_shipped_profile_reads_as_kueue_does(operator, spec, status, readings):
    read = load_profile(operator).reader.status({"metadata": {}, "spec": spec, "status": status})
    assert read.queue == QueueReadings(**dict.fromkeys(readings.split(), True))


def test_a_rayjob_that_fails_validation_has_a_verdict_to_go_with_its_freed_quota():
    read = load_profile("rayjob").reader.status({"metadata": {}, "status": {"jobDeploymentStatus": "ValidationFailed"}})
    assert (read.queue.finished, read.outcomes) == (True, ["failed"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("features: {queueing: {source: here}}", "features.queueing: nothing says how a queue reads the job"),
        (
            "features: {queueing: {source: here}}\nstatus: {queue: {active: a, finished: b, podsReady: c}}",
            "features.queueing: nothing places the job",
        ),
        ("status: {queue: {active: a, finished: b, podsReady: 'c ['}}", "status.queue.podsReady: .* is not JMESPath"),
        ("status: {queue: {active: a, finished: b}}", "status.queue.podsReady: this key is required"),
    ],
)
def test_a_claim_that_cannot_be_tested_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(f"extends: volcano-job\n{text}")
    with pytest.raises(UsageError, match=f"mine.yaml, line 2: {message}"):
        load_profile(str(tmp_path / "mine.yaml"))
