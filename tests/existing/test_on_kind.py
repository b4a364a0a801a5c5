"""A kind cluster plays the user's: real pods, the pod proxy, and an operator that really stops."""

import os
from contextlib import closing

import pytest

from conformance.clusters.api import NODES
from conformance.harness.environment import Environment
from conformance.harness.plan import make_plan
from conformance.model.settings import Settings
from tests.existing.guest import OPERATOR, Guest

CASES = ["scheduler-exits-early", "operator-restart-after-completion[succeeded]"]


@pytest.mark.kind
def test_the_shipped_roles_suffice_under_restricted_pod_security(tmp_path):
    images = {"node_image": os.environ.get("OFFLINE_NODE_IMAGE"), "base_image": os.environ.get("OFFLINE_BASE_IMAGE")}
    with closing(Environment(make_plan(Settings("reference", "kind", **images)))) as host:
        host.start()
        guest = Guest(host.cluster, tmp_path)
        (node,) = guest.api.items(NODES.path())
        host.cluster.load_image(images["base_image"] or "python:3.13-slim")
        with guest.granted("disrupt", OPERATOR), guest.granted("copy-secrets"):
            guest.api.patch(NODES.path_of(node), {"metadata": {"labels": {"pool": "cpu"}}})
            status, output = guest.run(
                "--allow-disruption",
                *(f"--case={name}" for name in CASES),
                *([f"--base-image={images['base_image']}"] if images["base_image"] else []),
                f"--pull-secret={guest.add_pull_secret()}",
                "--node-selector=pool=cpu",
                "--namespace-label=pod-security.kubernetes.io/enforce=restricted",
            )
        assert status == 0, output
        assert set(guest.verdicts().values()) == {"pass"}
        assert guest.replicas() == 1
        assert guest.namespaces() == []
