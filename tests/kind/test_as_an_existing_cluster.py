"""A kind cluster plays the user's: real pods, the pod proxy, and an operator that really stops."""

import pytest

from conformance.kube.client import DEPLOYMENTS, NODES
from tests.existing.guest import OPERATOR, Guest

CASES = ["scheduler-exits-early", "operator-restart-after-completion[succeeded]", "status-conflict[succeeded]"]


@pytest.mark.kind
@pytest.mark.usefixtures("stranded_pods")  # so that their minute passes meanwhile
def test_the_shipped_roles_suffice_under_restricted_pod_security(kind_environment, tmp_path):
    cluster, base_image = kind_environment.cluster, kind_environment.plan.settings.base_image
    guest = Guest(cluster, tmp_path)
    (node,) = [each for each in guest.api.items(NODES.path()) if not each["spec"].get("taints")]
    cluster.load_image(base_image or "python:3.13-slim")
    before = guest.api.get(DEPLOYMENTS.path(OPERATOR, OPERATOR))["spec"]
    with (
        guest.granted("disrupt", OPERATOR),
        guest.granted("copy-secrets"),
        guest.granted("reroute", OPERATOR),
        guest.granted("proxy"),
    ):
        guest.api.patch(NODES.path_of(node), {"metadata": {"labels": {"pool": "cpu"}}})
        status, output = guest.run(
            "--allow-disruption",
            "--proxy=on",
            "--workload-port=9443",
            *(f"--case={name}" for name in CASES),
            *([f"--base-image={base_image}"] if base_image else []),
            f"--pull-secret={guest.add_pull_secret()}",
            "--node-selector=pool=cpu",
            "--namespace-label=pod-security.kubernetes.io/enforce=restricted",
        )
    assert status == 0, output
    assert set(guest.verdicts().values()) == {"pass"}
    assert guest.api.get(DEPLOYMENTS.path(OPERATOR, OPERATOR))["spec"] == before
    assert guest.namespaces() == []
