"""The suite's image runs a platform's operators as a Job, whose pod is killed while the operator is down."""

import json
import signal
import subprocess

import pytest
import yaml

from conformance.kube.client import NAMESPACES, PODS
from conformance.kube.kubeconfig import write_kubeconfig
from conformance.kube.namespaces import namespaces_by_run
from conformance.kube.waiting import wait_until
from conformance.platforms.rights import NAME
from tests.existing.guest import SCALE
from tools.docs import ROOT

IMAGE = "localhost/job-conformance/suite:test"
CASES = ["all-succeed[one-worker]", "operator-restart-after-completion[succeeded]"]


@pytest.mark.slow
@pytest.mark.kind
def test_the_next_pod_brings_the_operator_back_and_completes_a_bundle_that_verifies(
    kind_environment, command, tmp_path
):
    cluster, base = kind_environment.cluster, kind_environment.plan.settings.base_image
    api, earlier_runs = cluster.api, set(namespaces_by_run(cluster.api))
    subprocess.run(
        ["make", "-o", "dist/image/.ready", "image", f"IMAGE={IMAGE}", *[f"BASE_IMAGE={base}"] * bool(base)],
        cwd=ROOT,
        check=True,
    )
    # Only to the node that is not there to be harmed.
    load = ["kind", "load", "docker-image", IMAGE, f"--name={cluster.name}", f"--nodes={cluster.name}-control-plane"]
    subprocess.run(load, check=True)
    env = {"KUBECONFIG": str(write_kubeconfig(api.endpoint, tmp_path / "kubeconfig"))}
    options = ["--allow-disruption", "--namespace-label=pod-security.kubernetes.io/enforce=restricted"]
    options += [f"--image={IMAGE}", *(f"--case={each}" for each in CASES)]
    printed = command("manifests", "--context=run", *options, env=env)
    assert printed.returncode == 0, printed.stderr
    for each in yaml.safe_load_all(printed.stdout):
        api.apply(each)
    try:
        wait_until(lambda: not api.get(SCALE)["spec"].get("replicas"), 300, "the operator to be stopped")
        (first,) = api.items(PODS.path(NAME))
        cluster.signal_pod(first, signal.SIGKILL)
        fetched = command("fetch", "--context=run", "--wait", "--out=bundle", env=env)
        (second,) = [each for each in api.items(PODS.path(NAME)) if each["status"]["phase"] == "Succeeded"]
        log = api.text(PODS.path_of(second, "log"))
    finally:
        api.delete(NAMESPACES.path(name=NAME))
    assert fetched.returncode == 0, fetched.stdout + fetched.stderr + log
    assert "After a killed run: scale the Deployment reference-operator/reference-operator back to 1" in log
    assert "=== batch-job" not in log
    assert api.get(SCALE)["spec"]["replicas"] == 1
    assert set(namespaces_by_run(api)) <= earlier_runs
    verified = command("verify", "bundle")
    assert (verified.returncode, "2 runs checked" in verified.stdout) == (0, True), verified.stdout
    report = json.loads((tmp_path / "bundle/reference/report.json").read_text())
    assert [case["verdict"] for case in report["cases"]] == ["pass", "pass"]
    assert command("verify", "bundle", "--matches-upstream").returncode == 1
