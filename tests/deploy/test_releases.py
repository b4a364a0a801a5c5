"""What a profile makes of its release's Deployment, as the API server then holds it."""

import json
import signal
from contextlib import closing

import pytest

from conformance.clusters.capabilities import CAPABILITIES
from conformance.clusters.embedded import releases
from conformance.clusters.embedded.cluster import EmbeddedCluster
from conformance.host.workspace import Workspace
from conformance.kube.client import DEPLOYMENTS, LEASES, Kind
from conformance.model.settings import Settings
from conformance.model.timeouts import EMBEDDED
from conformance.operators.installation import install_operator, plan_installation
from conformance.operators.workloads import choose_images
from conformance.profiles.loading import load_profile

pytestmark = pytest.mark.cluster


class WithoutControllers(EmbeddedCluster):
    """No Deployment gets a pod here, so no image is needed."""

    def start_controllers(self, *, without):
        pass

    def load_image(self, image):
        return image


@pytest.fixture(scope="module")
def cluster():
    with (
        closing(Workspace()) as workspace,
        closing(WithoutControllers(workspace, EMBEDDED, releases.DEFAULT_VERSION)) as cluster,
    ):
        cluster.start()
        yield cluster


def deployment(name, image):
    labels, container = {"app": name}, {"name": "main", "image": image, "imagePullPolicy": "Always"}
    pod = {"containers": [container], "initContainers": [container | {"name": "init"}]}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


@pytest.fixture
def install(cluster, tmp_path):
    def run(operator, image, /, *more, **variables):
        """Returns the operator, and the image and pull policy of each container, its own first."""
        own, file = load_profile(operator).document.install.deployment, tmp_path / "manifests.yaml"
        objects = [deployment(own.name, image), deployment("beside", image), *more]
        file.write_text("\n---\n".join(map(json.dumps, objects)))
        profile = load_profile(operator, {"manifests": str(file), **variables})
        plan = plan_installation(profile, CAPABILITIES["kind"], Settings(operator))
        installed = install_operator(plan, cluster, print)
        stored = [cluster.api.get(DEPLOYMENTS.path(own.namespace, name)) for name in (own.name, "beside")]
        pods = [each["spec"]["template"]["spec"] for each in stored]
        containers = [each for pod in pods for each in [*pod["containers"], *pod["initContainers"]]]
        return installed, [(each["image"], each["imagePullPolicy"]) for each in containers]

    return run


@pytest.mark.parametrize(
    ("image", "policy"),
    [
        ("example.test/operator:v1.14.4", "IfNotPresent"),
        ("example.test:5000/operator:0.8.0-rc.1", "IfNotPresent"),
        (f"example.test/operator@sha256:{'0' * 64}", "IfNotPresent"),
        # A cluster that is kept may hold an earlier build under such a tag.
        ("example.test/operator:latest", "Always"),
        ("example.test/operator:v1", "Always"),
    ],
)
def test_a_restart_needs_no_registry_for_the_image_of_a_release(install, image, policy):
    assert install("volcano-job", image)[1] == [(image, policy)] * 4


@pytest.mark.parametrize(
    ("named", "variables", "run"),
    [
        ("easydl/elasticjob-controller:test", {}, "ghcr.io/intelligent-machine-learning/dlrover_controller:v0.6.1"),
        ("easydl/elasticjob-controller:test", {"image": "example.test/mine:1"}, "example.test/mine:1"),
        ("easydl/elasticjob-controller:mine", {}, "easydl/elasticjob-controller:mine"),
    ],
)
def test_elasticjob_runs_its_release_unless_the_user_names_another_image(install, named, variables, run):
    assert install("elasticjob", named, **variables)[1][0][0] == run


def test_paddles_operator_starts_with_neither_half_of_its_predecessors_lock(cluster, install, tmp_path):
    (tmp_path / "crd.yaml").write_text("{apiVersion: v1, kind: Namespace, metadata: {name: paddle-system}}")
    operator, _ = install("paddle-operator", "example.test/operator:v0.3.5", crdManifests=str(tmp_path / "crd.yaml"))
    kinds, name = [Kind("v1", "configmaps"), LEASES], "b2a304f2.paddlepaddle.org"
    for kind in kinds:
        cluster.api.create(kind.path("paddle-system"), {"metadata": {"name": name}})
    operator.start()
    assert [cluster.api.find(kind.path("paddle-system", name)) for kind in kinds] == [None, None]


def test_an_argument_that_names_an_image_gets_its_replacement():
    release = deployment("any", "example.test/operator:v1")
    container = release["spec"]["template"]["spec"]["containers"][0]
    container["args"] = ["-helper", "example.test/helper:v1", "--also=example.test/helper:v2", "--note=helper", 7]
    choose_images([release], {"example.test/helper": "mine:1"})
    assert container["args"] == ["-helper", "mine:1", "--also=mine:1", "--note=helper", 7]


def test_a_restart_does_not_wait_for_a_deployment_without_which_the_operator_has_served(install):
    operator, _ = install("volcano-job", "example.test/operator:v1")
    operator.start()
    assert "beside is not ready" in operator.why_waiting()
    operator.stop(signal.SIGTERM)
    assert operator.why_waiting() == ""


@pytest.mark.parametrize(("selected", "is_ready"), [("beside", False), ("another", True)])
def test_no_job_is_submitted_before_a_webhooks_server_is_ready(install, selected, is_ready):
    """Its configuration has no rules yet, so the API server would accept one."""
    named = {"metadata": {"name": "hook"}}
    service = {"apiVersion": "v1", "kind": "Service", "spec": {"selector": {"app": selected}, "ports": [{"port": 443}]}}
    hook = {"name": "a.example.test", "admissionReviewVersions": ["v1"], "sideEffects": "None"}
    hook["clientConfig"] = {"service": {"name": "hook", "namespace": "volcano-system"}}
    hooks = {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "MutatingWebhookConfiguration",
        "webhooks": [hook],
    }
    operator, _ = install("volcano-job", "example.test/operator:v1", service | named, hooks | named)
    assert operator.webhooks_are_ready() is is_ready
