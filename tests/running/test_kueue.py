"""How Kueue is installed, and who is blamed under it. Its cases' histories are among the rules' examples."""

import json

import pytest
import yaml

from conformance.clusters.capabilities import CAPABILITIES
from conformance.errors import UsageError
from conformance.model.history import History, Observation
from conformance.model.settings import Settings
from conformance.operators.kueue import plan_kueue
from conformance.profiles.loading import load_profile
from conformance.rules.judge import judge
from tests.rules.test_examples import example, judged, profile_of

HOOK = {"name": "jobs.example.test", "clientConfig": {"service": {"name": "hooks", "namespace": "kueue-system"}}}
POD = {"template": {"spec": {"containers": [{"name": "manager"}]}}}
OBJECTS = {
    "MutatingWebhookConfiguration": {"webhooks": [HOOK]},
    "ConfigMap": {"data": {"controller_manager_config.yaml": "integrations: {frameworks: [pod]}"}},
    "APIService": {},
    "Deployment": {"spec": POD},
}


@pytest.fixture
def plan(tmp_path):
    objects = [
        {"apiVersion": "v1", "kind": kind, "metadata": {"name": "any"}, **more} for kind, more in OBJECTS.items()
    ]
    (manifests := tmp_path / "kueue.yaml").write_text(yaml.safe_dump_all(objects))

    def make(operator, cluster="kind", **variables):
        settings = Settings(operator, kueue_set={"manifests": str(manifests), **variables})
        return {
            each["kind"]: each for each in plan_kueue(load_profile(operator), CAPABILITIES[cluster], settings).objects
        }

    return make


@pytest.mark.parametrize(
    ("operator", "integrations"),
    [
        ("pytorchjob", {"frameworks": ["batch/job", "kubeflow.org/pytorchjob"]}),
        (
            "reference",
            {"frameworks": ["batch/job"], "externalFrameworks": ["ReferenceJob.v1.reference.job-conformance.test"]},
        ),
    ],
)
def test_kueue_manages_the_profiles_kind_and_sees_no_other_cases_namespace(plan, operator, integrations):
    objects = plan(operator)
    assert json.loads(objects["ConfigMap"]["data"]["controller_manager_config.yaml"])["integrations"] == integrations
    (hook,) = objects["MutatingWebhookConfiguration"]["webhooks"]
    assert hook["namespaceSelector"] == {"matchLabels": {"job-conformance/queued": "true"}}
    assert "APIService" not in objects


@pytest.mark.parametrize(
    ("operator", "keys", "said"),
    [
        ("volcano-job", {}, "does not say that Kueue can manage its jobs"),
        ("batch-job", {"cluster": "embedded"}, "--kueue-set binary=PATH"),
        ("batch-job", {"versoin": "v1"}, "Kueue has only"),
    ],
)
def test_a_kueue_that_cannot_be_had_is_refused_before_a_cluster_starts(plan, operator, keys, said):
    with pytest.raises(UsageError, match=said):
        plan(operator, **keys)


@pytest.mark.parametrize(
    "rule", ["queue-keeps-to-its-quota", "admitted-job-is-resumed", "quota-is-given-back", "queue-learns-of-ready-pods"]
)
def test_a_fault_of_the_queue_is_named_so_and_does_not_fail_the_operator(rule):
    profile = profile_of("reference")
    judgement = judge(example(rule, "broken"), profile.contract, profile.reader)
    assert (judgement.verdict != "fail", judgement.violations) == (True, [])
    assert next(each for each in judgement.advisories if each.rule == rule).message.startswith("The queue is at fault")


def test_pods_beyond_the_quota_are_laid_at_the_operator():
    (violation,) = judged("pods-stay-within-the-quota", "broken").violations
    assert violation.message.startswith("The operator is at fault")


def test_a_quota_that_is_kept_for_a_job_that_reads_as_unfinished_is_not_laid_at_the_queue():
    profile, history = profile_of("reference"), example("quota-is-given-back", "broken")
    for entry in history.entries:
        if isinstance(entry, Observation) and entry.object.get("status", {}).get("terminalState") == "Failed":
            entry.object["status"]["phase"] = "Pending"
    judgement = judge(History(history.header, history.entries), profile.contract, profile.reader)
    assert judgement.verdict == "inconclusive"
    assert "quota-is-given-back" not in [each.rule for each in judgement.advisories]
