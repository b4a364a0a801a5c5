from conformance.clusters.waiting import wait_until
from tests.audit.fixtures import template


def test_a_condition_without_a_reason_does_not_crash_it(reference_environment):
    api, site = reference_environment.cluster.api, reference_environment.new_site()
    namespace, incidents = site.new_namespace(), reference_environment.operator.incidents()
    job = {"apiVersion": site.job_kind.api_version, "kind": "ReferenceJob", "metadata": {"name": "job"}}
    spec = {"suspend": True, "roles": {"Worker": {"replicas": 1, "template": template("main")}}}
    path = site.job_kind.path(namespace, "job")

    def has_answered():
        return len(api.get(path)["status"]["conditions"]) > 1 or reference_environment.operator.incidents() != incidents

    api.create(site.job_kind.path(namespace), job | {"spec": spec})
    try:
        api.patch(f"{path}/status", {"status": {"conditions": [{"type": "Vetted", "status": "True"}]}})
        wait_until(has_answered, 60, "the operator to add its own conditions")
    finally:
        api.delete(path)
    assert reference_environment.operator.incidents() == incidents
