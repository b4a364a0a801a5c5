import re

import pytest

from conformance.cases.catalogue import all_cases
from conformance.kube.waiting import wait_until
from conformance.model.history_format import format_history
from conformance.session.coordinator import Coordinator
from tests.audit.fixtures import template
from tests.in_process import record


def test_a_condition_without_a_reason_does_not_crash_it(reference_environment):
    api, job_client = reference_environment.cluster.api, reference_environment.new_job_client()
    namespace, incidents = job_client.new_namespace(), reference_environment.operator.incidents()
    job = {"apiVersion": job_client.job_kind.api_version, "kind": "ReferenceJob", "metadata": {"name": "job"}}
    spec = {"suspend": True, "roles": {"Worker": {"replicas": 1, "template": template("main")}}}
    path = job_client.job_kind.path(namespace, "job")

    def has_answered():
        return len(api.get(path)["status"]["conditions"]) > 1 or reference_environment.operator.incidents() != incidents

    api.create(job_client.job_kind.path(namespace), job | {"spec": spec})
    try:
        api.patch(f"{path}/status", {"status": {"conditions": [{"type": "Vetted", "status": "True"}]}})
        wait_until(has_answered, 60, "the operator to add its own conditions")
    finally:
        api.delete(path)
    assert reference_environment.operator.incidents() == incidents


def test_a_finished_job_follows_its_generation(reference_environment):
    api, job_client = reference_environment.cluster.api, reference_environment.new_job_client()
    namespace = job_client.new_namespace()
    job = {"apiVersion": job_client.job_kind.api_version, "kind": "ReferenceJob", "metadata": {"name": "job"}}
    path = job_client.job_kind.path(namespace, "job")

    def status_at(generation):
        wait_until(lambda: api.get(path).get("status", {}).get("observedGeneration") == generation, 60, "a status")
        return api.get(path)["status"]

    api.create(job_client.job_kind.path(namespace), job | {"spec": {"roles": {}}})
    first = status_at(1)
    api.patch(path, {"spec": {"retryLimit": 1}})
    second = status_at(2)
    api.delete(path)
    assert [(each["type"], each["observedGeneration"]) for each in first["conditions"]] == [
        ("Created", 1),
        ("Failed", 1),
    ]
    assert second["conditions"] == [each | {"observedGeneration": 2} for each in first["conditions"]]


@pytest.mark.parametrize(
    ("case_id", "message"),
    [
        ("missing-data-file[only-worker]", r"Worker-0 exited with [1-9]"),
        ("retry-limit-is-exceeded[replace-limit-0]", r"The retry limit was exceeded\. Worker-\d exited with 137"),
        ("retry-limit-is-exceeded[in-place-limit-2]", r"The retry limit was exceeded\. Worker-\d exited with [1-9]"),
    ],
)
def test_a_failure_names_its_replica_and_exit_code(reference_environment, case_id, message):
    case = next(case for case in all_cases() if case.info.id == case_id)
    assert re.search(message, format_history(record(Coordinator(reference_environment), case)))
