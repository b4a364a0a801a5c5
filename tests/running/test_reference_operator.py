from conformance.kube.waiting import wait_until
from tests.audit.fixtures import template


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
