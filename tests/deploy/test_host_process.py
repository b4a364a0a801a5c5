"""The reference operator, from a Helm chart, with two webhook servers as its helpers."""

import base64
import json
import os
import shutil
import signal
from pathlib import Path

import pytest
import trustme

from conformance.assets import MANIFESTS
from conformance.clusters.capabilities import CAPABILITIES
from conformance.errors import UsageError
from conformance.host import isolation
from conformance.kube.client import ApiError, Kind
from conformance.kube.waiting import wait_until
from conformance.model.history import Trouble
from conformance.model.settings import Settings
from conformance.operators.installation import plan_installation
from conformance.operators.programs import ProcessPaths, programs_of
from conformance.profiles.loading import load_profile
from conformance.session.environment import Environment
from conformance.session.plan import make_plan

ISOLATES = isolation.obstacle() is None
FIXED = f"/tmp/job-conformance-test-{os.getpid()}"
FIXED_PORT = {"port": 9443} if ISOLATES else {}
CONFIGURATION = Kind("admissionregistration.k8s.io/v1", "validatingwebhookconfigurations").path(name="checks")


def webhook(service):
    return {
        "name": f"{service}.example.test",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "objectSelector": {"matchLabels": {"check": service}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}],
        "clientConfig": {"service": {"name": service, "namespace": "hooks", "path": f"/{service}"}},
    }


def server(certificates, address, **more):
    script = str(Path(__file__).with_name("admission.py"))
    return {
        "command": ["{{ python }}", "-I", "-S", script, "{{ webhookPort }}", certificates, "{{ files }}/config.json"],
        "files": {"config.json": {"refuse": "{{ forbidden }}", "address": address}},
        **more,
    }


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profile")
    chart = folder / "chart"
    for name in ("crds", "templates"):
        (chart / name).mkdir(parents=True)
    (chart / "Chart.yaml").write_text("{apiVersion: v2, name: reference, version: 1.0.0}")
    shutil.copy(MANIFESTS / "reference/crd.yaml", chart / "crds")
    shutil.copy(MANIFESTS / "reference/operator.yaml", chart / "templates")
    checks = {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "checks"},
        "webhooks": [webhook("careless"), webhook("rotating"), webhook("unserved")],
    }
    (chart / "templates/checks.yaml").write_text(json.dumps(checks))
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"mode": "strict"}}
    (chart / "templates/settings.yaml").write_text(json.dumps(settings))
    helpers = {
        "careless": server(
            FIXED,
            "" if ISOLATES else "127.0.0.1",
            opensPorts=True,
            webhook={"service": "careless", "certDir": FIXED, **FIXED_PORT},
        ),
        "rotating": server("{{ certDir }}", "127.0.0.1", webhook={"service": "rotating", "secret": "own"}),
    }
    install = {"manifests": "chart", "helpers": helpers}
    document = {"extends": "reference", "variables": {"forbidden": "bad"}, "install": install}
    (folder / "hooked.yaml").write_text(json.dumps(document))
    return str(folder / "hooked.yaml")


@pytest.fixture(scope="module")
def environment(profile):
    environment = Environment(make_plan(Settings(operator=profile, cluster="embedded", allow_open_ports=not ISOLATES)))
    try:
        environment.start()
        yield environment
    finally:
        environment.close()


def answer(environment, service, key):
    body = {"metadata": {"name": "trial", "labels": {"check": service}}, "data": {key: ""}}
    try:
        environment.cluster.api.create(Kind("v1", "configmaps").path("default"), body, dryRun="All")
    except ApiError as error:
        return error.message
    return "accepted"


def await_refusal(environment, service):
    wait_until(lambda: f"denied the request: at /{service}" in answer(environment, service, "bad"), 60, "a refusal")


def test_the_api_server_calls_a_process_that_insists_on_its_own_port_and_folder_of_certificates(environment):
    await_refusal(environment, "careless")
    assert answer(environment, "careless", "good") == "accepted"
    assert Path(FIXED).exists() is not ISOLATES


def test_a_process_finds_the_configmaps_of_its_manifests(environment):
    stored = environment.cluster.api.get(Kind("v1", "configmaps").path("reference-operator", "settings"))
    assert stored["data"] == {"mode": "strict"}


def test_a_script_is_found_from_the_current_folder_or_from_the_profiles(tmp_path, monkeypatch):
    (tmp_path / "profiles").mkdir()
    command = ["{{ python }}", "{{ binary }}", "{{ profileDir }}/settings.ini", "{{ defect }}"]
    (tmp_path / "profiles/mine.yaml").write_text(
        json.dumps({"extends": "reference", "install": {"process": {"command": command}}})
    )
    for name in ("operator.py", "counts-wiped"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    (program,) = programs_of(load_profile("profiles/mine.yaml", {"binary": "operator.py", "defect": "counts-wiped"}))
    expected = [str(tmp_path / "operator.py"), str(tmp_path / "profiles/settings.ini"), "counts-wiped"]
    assert program.launch(ProcessPaths()).command[1:4] == expected


def test_a_webhook_that_no_process_serves_is_left_out(environment):
    assert answer(environment, "unserved", "bad") == "accepted"


def test_certificates_that_an_operator_writes_to_its_secret_reach_its_folder(environment):
    api, authority = environment.cluster.api, trustme.CA()
    leaf = authority.issue_cert("rotating.hooks.svc")
    crt, key, ca = (
        base64.b64encode(each.bytes()).decode()
        for each in (leaf.cert_chain_pems[0], leaf.private_key_pem, authority.cert_pem)
    )
    api.patch(Kind("v1", "secrets").path("hooks", "own"), {"data": {"tls.crt": crt, "tls.key": key}})
    trust = {"webhooks": [{"name": "rotating.example.test", "clientConfig": {"caBundle": ca}}]}
    api.patch(CONFIGURATION, trust, "application/strategic-merge-patch+json")
    await_refusal(environment, "rotating")


def test_helpers_run_on_while_the_operator_is_down(environment):
    await_refusal(environment, "careless")
    environment.stop_operator(signal.SIGKILL)
    assert "denied the request" in answer(environment, "careless", "bad")
    environment.operator.start()
    environment.await_serving()


def test_a_helper_that_dies_is_restarted_behind_the_same_address_and_is_not_the_operators_crash(environment):
    (helper,) = [each for each in environment.workspace._processes if each.name.startswith("careless")]
    os.kill(helper.pid, signal.SIGTERM)
    wait_until(environment.operator.incidents, 60, "an incident")
    (incident,) = environment.operator.incidents()
    assert isinstance(incident, Trouble)
    assert "helper careless" in incident.detail
    await_refusal(environment, "careless")


def test_open_ports_need_the_flag_where_there_is_no_isolation(profile, monkeypatch):
    monkeypatch.setattr(isolation, "obstacle", lambda: "unshare: Operation not permitted")
    with pytest.raises(UsageError, match=r"all of this machine's interfaces.*not permitted.*--allow-open-ports"):
        plan_installation(load_profile(profile), CAPABILITIES["embedded"], Settings(profile))
    allowed = Settings(profile, allow_open_ports=True)
    assert plan_installation(load_profile(profile), CAPABILITIES["embedded"], allowed).method == "process"


def test_crds_alone_are_refused_for_a_process_that_serves_webhooks(profile):
    only_crd = load_profile(profile, {"manifests": str(MANIFESTS / "reference/crd.yaml")})
    with pytest.raises(UsageError, match="not only its CRDs"):
        plan_installation(only_crd, CAPABILITIES["embedded"], Settings(profile, allow_open_ports=True))


def test_webhooks_on_this_machine_are_refused_for_kind():
    with pytest.raises(UsageError, match="cannot call a process on this machine"):
        plan_installation(load_profile("jobset", {"binary": "true"}), CAPABILITIES["kind"], Settings("jobset"))


def test_a_missing_helper_names_its_own_variable():
    with pytest.raises(UsageError, match="--set schedulerBinary=PATH"):
        plan_installation(
            load_profile("volcano-job", {"binary": "true"}), CAPABILITIES["embedded"], Settings("volcano-job")
        )
