"""Against a real API server, with an account that may only list."""

import json
import secrets

import pytest

from conformance.audit import live
from conformance.cli import main
from conformance.kube.client import BATCH_JOBS, NAMESPACES, PODS, SERVICE_ACCOUNTS, Kind
from conformance.kube.waiting import wait_until
from tests.audit.fixtures import audit_text, template, tfjob

JOBS = Kind("reference.job-conformance.test/v1", "referencejobs")
RBAC = "rbac.authorization.k8s.io/v1"


class Namespace:
    def __init__(self, cluster, kubeconfig):
        self.api, self.name, self._kubeconfig = cluster.api, f"audit-{secrets.token_hex(3)}", kubeconfig
        self.api.create(NAMESPACES.path(), {"metadata": {"name": self.name}})

    def admit_reader_of(self, *resources):
        named = {"metadata": {"name": "reader"}}
        rules = [{"apiGroups": ["*"], "resources": list(resources), "verbs": ["list"]}]
        subjects = [{"kind": "ServiceAccount", "name": "reader", "namespace": self.name}]
        self.api.create(SERVICE_ACCOUNTS.path(self.name), named)
        self.api.create(Kind(RBAC, "roles").path(self.name), named | {"rules": rules})
        binding = {"roleRef": {"kind": "Role", "name": "reader"}, "subjects": subjects}
        self.api.create(Kind(RBAC, "rolebindings").path(self.name), named | binding)
        token = self.api.create(SERVICE_ACCOUNTS.path(self.name, "reader", "token"), {"spec": {}})["status"]["token"]
        server = {"server": self.api.endpoint.server, "certificate-authority": self.api.endpoint.ca_file}
        config = {
            "contexts": [{"name": "reader", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": server}],
            "users": [{"name": "u", "user": {"token": token}}],
        }
        self._kubeconfig.write_text(json.dumps(config))
        attributes = {"namespace": self.name, "verb": "list", "resource": resources[0]}
        review = {"spec": {"user": f"system:serviceaccount:{self.name}:reader", "resourceAttributes": attributes}}
        reviews = Kind("authorization.k8s.io/v1", "subjectaccessreviews").path()
        wait_until(lambda: self.api.create(reviews, review)["status"]["allowed"], 60, "the role to count")

    def submit(self, name):
        """Its pod gets no node, so nothing changes unless the test changes it."""
        roles = {"Worker": {"replicas": 1, "template": template("main", schedulerName="job-conformance-hold")}}
        job = {"apiVersion": JOBS.api_version, "kind": "ReferenceJob", "metadata": {"name": name}}
        self.api.create(JOBS.path(self.name), job | {"spec": {"roles": roles, "cleanupPolicy": "None"}})
        selector = f"reference.job-conformance.test/job-name={name}"
        wait_until(lambda: self.api.items(PODS.path(self.name), labelSelector=selector), 60, "the job's pod")

    def claim_success(self, name):
        conditions = [{"type": "Succeeded", "status": "True"}]
        status = {"conditions": conditions, "terminalState": "Succeeded", "completionTime": "2100-01-01T00:00:00Z"}
        self.api.patch(JOBS.path(self.name, name, "status"), {"status": status})

    def audit(self, capsys, context="reader"):
        status = main(["audit", "--context", context, "--namespace", self.name, "--json"])
        out, err = capsys.readouterr()
        return status, json.loads(out) if out else err


@pytest.fixture
def namespace(reference_environment, tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    monkeypatch.setattr(live, "SECOND_LOOK_SECONDS", 0)
    made = Namespace(reference_environment.cluster, tmp_path / "kubeconfig")
    yield made
    made.api.delete(NAMESPACES.path(name=made.name))


def test_a_reader_finds_the_job_that_claims_success_on_any_page(namespace, capsys, monkeypatch):
    monkeypatch.setattr(live, "PAGE_SIZE", 1)
    namespace.admit_reader_of("referencejobs", "jobs", "pods", "events")
    for name in ("honest", "lying"):
        namespace.submit(name)
    assert namespace.audit(capsys)[0] == 0
    namespace.claim_success("lying")
    status, result = namespace.audit(capsys)
    messages = {job["name"]: [each["message"] for each in job["findings"]] for job in result["jobs"]}
    assert messages == {"honest": [], "lying": ["The job reported Succeeded while worker 0 had not started."]}
    assert (status, result["notes"]) == (1, [])


def test_what_the_account_may_not_list_is_named_and_the_rest_is_judged(namespace, capsys):
    namespace.admit_reader_of("jobs")
    spec = {"suspend": True, "template": template(restartPolicy="Never")}
    namespace.api.create(BATCH_JOBS.path(namespace.name), {"metadata": {"name": "held"}, "spec": spec})
    status, result = namespace.audit(capsys)
    assert (status, [job["profile"] for job in result["jobs"]]) == (0, ["batch-job"])
    assert "This account may not list pods (v1)." in result["notes"]


def test_an_empty_namespace_and_an_unknown_context_exit_with_2(namespace, capsys):
    namespace.admit_reader_of("*")
    (empty, said), (unknown, told) = namespace.audit(capsys), namespace.audit(capsys, "raeder")
    assert (empty, unknown) == (2, 2)
    assert f"There is no job in namespace {namespace.name}" in said
    assert "Did you mean 'reader'?" in told


def test_only_a_finding_that_both_looks_show_counts():
    good, bad = (audit_text(json.dumps(job)) for job in (tfjob(), tfjob(counts={})))
    assert live.confirmed(bad, bad) == bad
    assert live.confirmed(bad, good) == good
    (job,) = live.confirmed(good, bad).jobs
    assert (job.findings, job.not_judged[0].rules) == ([], ["counts-are-kept"])
