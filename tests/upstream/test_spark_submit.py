"""The stand-in for spark-submit makes the driver's pod as the real one does, in all that an operator reads."""

import os
import subprocess
import sys

import pytest
import yaml

from conformance.assets import IMAGES
from conformance.kube.client import PODS
from conformance.model.history import Submission
from conformance.model.shape import JobOptions, JobShape
from conformance.profiles.loading import load_profile
from conformance.profiles.workload_pod import Placement

pytestmark = pytest.mark.upstream

STAND_IN = IMAGES / "spark-home"
OWNER = {"apiVersion": "example.test/v1", "kind": "Unknown", "name": "app", "uid": "1", "controller": True}


def submit(program, environment, namespace, driver, template):
    """With the settings that spark-operator passes for such a driver."""
    settings = {
        "kubernetes.namespace": namespace,
        "kubernetes.submission.waitAppCompletion": "false",
        "kubernetes.driver.pod.name": "app-driver",
        "kubernetes.driver.podTemplateFile": template,
        "kubernetes.driver.podTemplateContainerName": "spark-kubernetes-driver",
        "kubernetes.driver.label.sparkoperator.k8s.io/app-name": "app",
        "kubernetes.driver.container.image": driver["image"],
        "kubernetes.driver.request.cores": driver["coreRequest"],
        "kubernetes.driver.node.selector.kubernetes.io/os": "linux",
        "driver.memory": driver["memory"],
        "driver.memoryOverhead": driver["memoryOverhead"],
    }
    arguments = ["--master", f"k8s://{environment.cluster.access.endpoint.server}", "--deploy-mode", "cluster"]
    arguments += [
        "--class",
        "none",
        *(w for key, value in settings.items() for w in ("--conf", f"spark.{key}={value}")),
    ]
    env = {"PATH": f"{program.parent}:{os.environ['PATH']}", "KUBECONFIG": str(environment.cluster.kubeconfig)}
    env |= {"SPARK_HOME": str(STAND_IN), "PYTHON": sys.executable} if program.is_relative_to(STAND_IN) else {}
    return subprocess.run(
        [program, *arguments, "local:///none.jar"], env=env, capture_output=True, text=True, check=False
    )


def as_read(pod):
    metadata, spec = pod["metadata"], pod["spec"]
    # Spark adds labels that name its version and the application, and volumes with its settings.
    labels = {key: value for key, value in metadata["labels"].items() if key not in ("spark-app-name", "spark-version")}
    assert labels.pop("spark-app-selector").startswith("spark-")
    of_container = ("name", "image", "command", "resources", "securityContext")
    return {
        "labels": labels,
        "owners": metadata["ownerReferences"],
        "containers": [[each.get(key) for key in of_container] + each["env"][:1] for each in spec["containers"]],
        **{key: value for key, value in spec.items() if key not in ("containers", "volumes")},
    }


@pytest.mark.parametrize("options", [{"sidecar": True}, {"init_container": True, "slow_shutdown": True}])
def test_the_drivers_pod_and_a_second_submission(upstream, reference_environment, tmp_path, options):
    shape = JobShape(roles={"driver": 1, "executor": 1}, options=JobOptions(held=True, **options))
    submission = Submission(job=1, namespace="any", name="app", shape=shape)
    driver = load_profile("spark-application").render(submission, Placement()).job["spec"]["driver"]
    driver["template"]["metadata"]["ownerReferences"] = [OWNER]
    (template := tmp_path / "driver.yaml").write_text(yaml.safe_dump(driver["template"]))

    pods, job_client = [], reference_environment.new_job_client()
    for program in (upstream / "spark-submit", STAND_IN / "bin/spark-submit"):
        namespace = job_client.new_namespace()
        first, second = (submit(program, reference_environment, namespace, driver, template) for _ in range(2))
        assert first.returncode == 0, first.stderr
        assert (second.returncode, "code=409" in second.stderr) == (1, True), second.stderr
        pods.append(as_read(job_client.api.get(PODS.path(namespace, "app-driver"))))
    job_client.clear()
    assert pods[1] == pods[0]
