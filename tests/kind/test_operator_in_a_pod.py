"""The fault proxy, prerequisites and pods that cannot start, with a real kubelet. All reuse one cluster."""

import json
from dataclasses import replace

import pytest
import yaml

from conformance.cases.catalogue import all_cases
from conformance.errors import SetupError
from conformance.kube.client import (
    DEPLOYMENTS,
    NAMESPACES,
    PODS,
    SERVICE_ACCOUNTS,
    STRATEGIC_PATCH,
    Api,
    ApiError,
    Kind,
)
from conformance.kube.waiting import wait_until
from conformance.operators.in_pods import DeploymentOperator
from conformance.operators.workloads import is_rolled_out
from conformance.profiles.schema import DeploymentName
from conformance.session.coordinator import Coordinator
from conformance.session.environment import Environment
from conformance.session.plan import make_plan
from tests.existing.guest import OPERATOR
from tests.in_process import result_of

pytestmark = pytest.mark.kind

CASES = {case.info.id: case for case in all_cases()}
UNPULLABLE = "localhost:1/absent:1"


@pytest.fixture(scope="module")
def another(kind_environment, tmp_path_factory):
    """Makes an environment on the same cluster, from a profile that extends the reference's."""

    def make(profile=None, **options):
        file = tmp_path_factory.mktemp("profile") / "mine.yaml"
        file.write_text(yaml.safe_dump({"extends": "reference", **(profile or {})}))
        settings = replace(kind_environment.plan.settings, operator=str(file), kind_name=kind_environment.cluster.name)
        return Environment(make_plan(replace(settings, **options)))

    yield make
    with make() as environment:  # as the other tests expect it
        environment.start()


def test_the_proxy_admits_only_the_operator_with_its_own_rights_and_shows_a_defect(another):
    with another(proxy="on", variables={"defect": "lost-reply-duplicates-pod"}) as environment:
        environment.start()
        api, coordinator = environment.cluster.api, Coordinator(environment)

        def through_proxy(account):
            token = api.create(SERVICE_ACCOUNTS.path(OPERATOR, account, "token"), {"spec": {}})["status"]["token"]
            return Api(replace(environment.proxy.endpoint, authorization=f"Bearer {token}"))

        assert through_proxy(OPERATOR).items(PODS.path(OPERATOR))
        with pytest.raises(ApiError, match=f"403.*system:serviceaccount:{OPERATOR}:{OPERATOR}"):
            through_proxy(OPERATOR).items(NAMESPACES.path())
        for stranger in (through_proxy("default"), Api(environment.proxy.endpoint)):
            with pytest.raises(ApiError, match=r"401.*only the operator under test"):
                stranger.get("/version")

        caught = result_of(coordinator, CASES["pod-creation-goes-wrong[lose-reply]"])
        assert [violation.rule for violation in caught.violations][:1] == ["one-pod-per-replica"], caught
        for name in ("crash-while-starting-job[between-pods-and-status]", "watch-expires[pods]"):
            assert (judgement := result_of(coordinator, CASES[name])).verdict == "pass", judgement
    assert "proxy" not in json.dumps(api.get(DEPLOYMENTS.path(OPERATOR, OPERATOR))["spec"])


def test_prerequisites_are_awaited_in_order_and_an_injected_root_container_runs(another, kind_environment, tmp_path):
    image = kind_environment.cluster.access.placement.image

    def prerequisite(name, seconds):
        container = {"name": "main", "image": "example.test/placeholder:1", "command": ["sleep", str(seconds)]}
        pod = {"spec": {"restartPolicy": "Never", "containers": [container]}}
        job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": {"template": pod}}
        (tmp_path / name).write_text(json.dumps(job))
        return {"name": name, "manifests": str(tmp_path / name), "namespace": "prerequisites"}

    as_root = {"name": "injected", "image": image, "command": ["true"], "securityContext": {"runAsUser": 0}}
    profile = {
        "job": {"pod": {"spec": {"initContainers": [as_root]}}},
        "install": {
            "prerequisites": [prerequisite("first", 2), prerequisite("second", 0)],
            "images": {"example.test/placeholder": image},
        },
    }
    with another(profile) as environment:
        environment.start()
        first, second = environment.cluster.api.items(Kind("batch/v1", "jobs").path("prerequisites"))
    assert first["status"]["completionTime"] <= second["metadata"]["creationTimestamp"]
    assert second["status"]["succeeded"] == 1


@pytest.mark.parametrize(
    ("profile", "variables", "cause"),
    [
        ({"job": {"pod": {"spec": {"containers": [{"name": "main", "image": UNPULLABLE}]}}}}, {}, "^Pod .*ImagePull"),
        ({}, {"image": UNPULLABLE}, "^The operator cannot run.*ImagePull"),
    ],
    ids=["workload", "operator"],
)
def test_a_pod_that_cannot_start_ends_the_run_with_its_cause_and_not_a_time_out(another, profile, variables, cause):
    with pytest.raises(SetupError, match=cause), another(profile, variables=variables) as environment:
        environment.start()


def test_a_change_of_leader_keeps_a_standby_that_is_not_ready(kind_environment):
    cluster, labels = kind_environment.cluster, {"app": "unready"}
    container = {"name": "main", "image": cluster.access.placement.image, "command": ["sleep", "600"]}
    pod = {"containers": [container], "readinessGates": [{"conditionType": "example.test/leads"}]}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    cluster.api.create(DEPLOYMENTS.path("default"), {"metadata": {"name": "unready"}, "spec": spec})

    def pods(**query):
        return cluster.api.items(PODS.path("default"), labelSelector="app=unready", **query)

    wait_until(lambda: pods(fieldSelector="status.phase=Running"), 120, "the leader")
    (leader,) = pods()
    leads = {"status": {"conditions": [{"type": "example.test/leads", "status": "True"}]}}
    cluster.api.patch(PODS.path_of(leader, "status"), leads, STRATEGIC_PATCH)
    wait_until(lambda: is_rolled_out(cluster.api.get(DEPLOYMENTS.path("default", "unready"))), 120, "its readiness")
    operator = DeploymentOperator(cluster, DeploymentName(namespace="default", name="unready"), None)
    operator.start_standby()
    (standby,) = {each["metadata"]["name"] for each in pods()} - {leader["metadata"]["name"]}
    operator.promote_standby()
    staying = {each["metadata"]["name"] for each in pods() if "deletionTimestamp" not in each["metadata"]}
    assert standby in staying
    assert leader["metadata"]["name"] not in staying
    assert operator.incidents() == []
    cluster.api.delete(DEPLOYMENTS.path("default", "unready"))
