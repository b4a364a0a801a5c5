"""Options that are refused before any cluster is touched."""

import shlex

import pytest

from conformance.cli import main
from conformance.clusters.existing.options import parse_cluster_options
from conformance.kube.client import Endpoint
from conformance.model.settings import Settings
from conformance.session.option_checks import without_unfit_options
from tests.existing.guest import write_kubeconfig

EXISTING = "--cluster existing --context vendor"


@pytest.fixture(autouse=True)
def kubeconfig(tmp_path, monkeypatch):
    path = write_kubeconfig(tmp_path / "kubeconfig", Endpoint(server="no server"), {})
    monkeypatch.setenv("KUBECONFIG", str(path))
    monkeypatch.chdir(tmp_path)
    return path


def refusal(arguments, capsys):
    assert main(["run", "--operator", "reference", *shlex.split(arguments)]) == 2
    return capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--cluster existing", "needs --context NAME"),
        ("--cluster existing --context ''", "needs --context NAME"),
        ("--cluster existing --context vendr", "Did you mean 'vendor'?"),
        ("--context vendor", "--context is for --cluster existing"),
        ("--cluster embedded --toleration gpu", "--toleration is for --cluster existing"),
        ("--cluster kind --allow-disruption", "--allow-disruption is for --cluster existing"),
        ("--cluster embedded --node-image x", "--node-image is for --cluster kind"),
        (f"{EXISTING} --kubernetes 1.33", "--kubernetes is for --cluster embedded or kind"),
        (f"{EXISTING} --set image=mine:1", "--set image changes how the operator is installed"),
        (f"{EXISTING} --set defect=none", "--set defect changes how the operator is installed"),
        (f"{EXISTING} --node-selector a=b,c=d", "one label to a flag"),
        (f"{EXISTING} --node-selector a=b --node-selector a=c", "cannot be both"),
        (f"{EXISTING} --toleration gpu:Never", "NoSchedule, PreferNoSchedule, NoExecute"),
        (f"{EXISTING} --pull-secret registry", "NAMESPACE/NAME"),
        (f"{EXISTING} --pull-secret a/registry --pull-secret b/registry", "two secrets have one name"),
        (f"{EXISTING} --namespace-label job-conformance/run=x", "the suite's own"),
        (f"{EXISTING} --workload-image a --base-image b", "Leave out --base-image"),
    ],
)
def test_a_bad_option_is_refused_and_nothing_is_written(arguments, message, capsys, tmp_path):
    assert message in refusal(arguments, capsys)
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("text", [None, "", "{", "- a list", "contexts: [{name: vendor}]"])
def test_a_broken_kubeconfig_is_named(text, kubeconfig, capsys):
    kubeconfig.unlink() if text is None else kubeconfig.write_text(text)
    assert str(kubeconfig) in refusal(EXISTING, capsys)


@pytest.mark.parametrize(
    ("text", "toleration"),
    [
        ("example.test/gpu", {"key": "example.test/gpu", "operator": "Exists"}),
        ("gpu:NoExecute", {"key": "gpu", "operator": "Exists", "effect": "NoExecute"}),
        ("gpu=a100", {"key": "gpu", "operator": "Equal", "value": "a100"}),
        ("gpu=:NoSchedule", {"key": "gpu", "operator": "Equal", "value": "", "effect": "NoSchedule"}),
    ],
)
def test_a_toleration_is_spelt_like_a_taint(text, toleration):
    assert parse_cluster_options(Settings("reference", tolerations=(text,))).placement.tolerations == (toleration,)


def test_the_command_to_run_again_drops_kinds_options_if_auto_chose_embedded():
    chosen = Settings("reference", "embedded", node_image="node", kubernetes="1.33")
    assert without_unfit_options(chosen) == Settings("reference", "embedded", kubernetes="1.33")
