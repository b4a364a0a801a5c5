"""Whole runs as the shipped service account, against a real API server."""

import json
import shlex
import signal

import pytest

from conformance.cli import main
from conformance.kube.client import DEPLOYMENTS, PODS
from conformance.model.settings import Settings
from conformance.session.plan import make_plan
from tests.existing.guest import CONTEXT, LOGIN, OPERATOR

RESTART = "operator-restart-after-completion[succeeded]"
MAY_CRASH = "unusable-spec[no-workers]"
RESTRICTED = "pod-security.kubernetes.io/enforce=restricted"


@pytest.fixture
def pod_that_never_stops(guest):
    """It holds a run in the middle of an outage."""
    spec = {"schedulerName": "none", "containers": [{"name": "operator", "image": "operator"}]}
    guest.api.create(PODS.path(OPERATOR), {"metadata": {"name": "stuck", "labels": {"app": OPERATOR}}, "spec": spec})
    with guest.granted("disrupt", OPERATOR):
        yield
    guest.api.delete(PODS.path(OPERATOR, "stuck"))


def test_without_consent_the_operator_is_untouched_and_the_result_is_partial(guest):
    placing = ["--node-selector", "pool=cpu", "--toleration", "dedicated=test:NoSchedule"]
    placing += ["--pull-secret", guest.add_pull_secret(), "--namespace-label", RESTRICTED]
    cases = [f"--case={name}" for name in ("all-succeed[one-worker]", RESTART, MAY_CRASH)]
    kubeconfig = guest.kubeconfig.stat().st_mtime_ns

    with guest.granted("disrupt", OPERATOR), guest.granted("copy-secrets"):
        status, output = guest.run("-n0", *cases, *placing)

    report = guest.report()
    assert status == 0, output
    assert (report["result"], report["cluster"]["kind"]) == ("partial", "existing")
    assert guest.verdicts() == {
        "all-succeed[one-worker]": "pass",
        RESTART: "not-applicable",
        MAY_CRASH: "not-applicable",
    }
    assert all("--allow-disruption" in case["reason"] for case in report["cases"] if case["verdict"] != "pass")
    assert set(placing) <= set(shlex.split(report["command"]))
    assert guest.api.get(DEPLOYMENTS.path(OPERATOR, OPERATOR))["metadata"]["generation"] == 1
    assert guest.namespaces() == []
    assert guest.kubeconfig.stat().st_mtime_ns == kubeconfig

    results = guest.folder / "results" / "reference"
    history = (results / "histories" / "all-succeed.one-worker.jsonl").read_text().splitlines()
    pod = next(entry["object"]["spec"] for entry in map(json.loads, history) if entry.get("resource") == "pod")
    assert pod["nodeSelector"] == {"pool": "cpu"}
    assert {"key": "dedicated", "operator": "Equal", "value": "test", "effect": "NoSchedule"} in pod["tolerations"]
    assert pod["imagePullSecrets"] == [{"name": "registry"}]
    written = b"".join(file.read_bytes() for file in results.rglob("*") if file.is_file())
    assert guest.token.encode() not in written
    assert LOGIN.encode() not in written


def test_the_shipped_role_allows_every_step_that_a_case_takes(guest):
    cases = [f"live-pod-is-lost[worker-{how}]" for how in ("deleted", "evicted", "failed-by-node")]
    cases += ["denial-is-explained", "suspended-mid-run[once]", "pods-stay-pending"]
    status, output = guest.run("-n0", *(f"--case={name}" for name in cases))
    assert status == 0, output
    assert guest.verdicts() == dict.fromkeys(cases, "pass")


def test_stopping_a_deployment_that_is_not_the_operator_passes_no_case(guest):
    cases = [RESTART, "operator-restart-mid-job[SIGTERM-succeeded-meanwhile]", "leader-change"]
    with guest.granted("disrupt", OPERATOR):
        status, output = guest.run("--allow-disruption", *(f"--case={name}" for name in cases))
    assert (status, guest.verdicts()) == (3, dict.fromkeys(cases, "inconclusive")), output
    assert all("Correct --deployment" in case["reason"] for case in guest.report()["cases"])
    assert guest.replicas() == 3


@pytest.fixture
def driver_style(reference_environment):
    plan = reference_environment.plan
    reference_environment.replace_operator(make_plan(Settings("reference-driver", "embedded")))
    yield "reference-driver"
    reference_environment.replace_operator(plan)


def test_a_workload_that_creates_pods_needs_its_role_and_no_more(guest, driver_style):
    case = "all-succeed[every-role]"
    status, output = guest.run(f"--case={case}", operator=driver_style)
    assert (status, "lacks: create pods" in output) == (3, True), output
    with guest.granted("created-pods"):
        status, output = guest.run(f"--case={case}", operator=driver_style)
    assert (status, guest.verdicts(driver_style)) == (0, {case: "pass"}), output


@pytest.mark.usefixtures("pod_that_never_stops")
def test_ctrl_c_during_an_outage_brings_the_operator_back(guest):
    run = guest.start("--allow-disruption", "--case", RESTART)
    guest.await_outage(run)
    run.send_signal(signal.SIGINT)
    output, _ = run.communicate(timeout=300)

    assert run.returncode == 130, output
    assert guest.replicas() == 3
    assert guest.namespaces() == []


@pytest.mark.usefixtures("pod_that_never_stops")
def test_clean_spares_a_live_run_and_undoes_a_killed_one(guest, monkeypatch, capsys):
    def clean(*arguments):
        assert main(["clean", "--context", CONTEXT, *arguments]) == 0
        return capsys.readouterr().out

    for name, value in guest.env.items():
        monkeypatch.setenv(name, value)
    run = guest.start("--allow-disruption", "--case", RESTART)
    guest.await_outage(run)
    assert "it is running on this machine" in clean()
    run.kill()
    run.communicate()

    status, output = guest.run("--case", "all-succeed[one-worker]")
    assert status == 3
    assert f"job-conformance clean --context {CONTEXT}" in output
    assert f"Would scale the Deployment {OPERATOR}/{OPERATOR} back to 3." in clean("--dry-run")
    assert guest.replicas() == 0
    left = guest.namespaces()
    assert left

    cleaned = clean()
    assert all(f"delete the namespace {name}." in cleaned for name in left)
    assert guest.replicas() == 3
    assert guest.namespaces() == []
