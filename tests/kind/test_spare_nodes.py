"""Nodes that are really harmed, on the shared cluster."""

import json
import signal
import subprocess

import pytest

from conformance.kube.client import NAMESPACES
from conformance.kube.waiting import wait_until
from tests.running.processes import started
from tools.measuring import KIND

pytestmark = pytest.mark.kind


def states_of_nodes(cluster):
    command = ["docker", "ps", "--all", f"--filter=name={cluster}-", "--format={{.State}}"]
    return sorted(subprocess.check_output(command, text=True).split())


def test_a_defect_shows_on_a_killed_node_and_an_interruption_leaves_no_node_down(kind_environment, standing, tmp_path):
    namespaces = {each["metadata"]["name"] for each in kind_environment.cluster.api.items(NAMESPACES.path())}
    # With one spare node, the second case begins only once the first has ended and its node is back.
    cases = ["--case=running-node-is-lost", "--case=scenario", f"--scenarios={tmp_path / 'cut.yaml'}"]
    (tmp_path / "cut.yaml").write_text("steps: [{do: cut-off-node}]")
    options = ["--operator=reference", "--set=defect=node-loss-counts-twice", f"--kind-name={standing}", "--nodes=2"]
    with started(tmp_path, *KIND, *options, *cases) as run:
        run.await_line("running-node-is-lost ·")
        wait_until(lambda: "paused" in states_of_nodes(standing), 120, "a node to be cut off")
        run.process.send_signal(signal.SIGINT)
        assert run.end() == 130, run.output
    assert states_of_nodes(standing) == ["running"] * 3
    found = {case["id"]: case for case in json.loads((run.out / "report.json").read_text())["cases"]}
    assert [each["rule"] for each in found["running-node-is-lost"]["violations"]] == ["replica-counts-once"]
    api = kind_environment.cluster.api
    wait_until(
        lambda: {each["metadata"]["name"] for each in api.items(NAMESPACES.path())} <= namespaces,
        120,
        "the run's namespaces to go",
    )
