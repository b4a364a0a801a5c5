"""The stand-in node is held to the real kubelet: the same cases give the same pod transitions and verdicts."""

import json
import re
import subprocess
from collections import defaultdict
from contextlib import ExitStack
from itertools import groupby

import pytest

from conformance.model.history import Submission
from conformance.model.history_format import parse_history
from conformance.model.status import PodStatus
from conformance.profiles.loading import load_profile
from tests.running import pod_needs
from tests.running.processes import started
from tools.measuring import EMBEDDED, KIND

pytestmark = pytest.mark.kind

# Between them they use every stimulus that involves a node.
CASES = {
    "reference": [
        "all-succeed[every-role]",
        "missing-data-file[first-worker]",
        "out-of-memory",
        "live-pod-is-lost[worker-evicted]",
        "live-pod-is-lost[worker-failed-by-node]",
        "pods-stay-pending",
        "pod-is-slow-to-stop",
        "second-container-fails",
        "init-container-fails[never]",
        "init-container-fails[in-place]",
        "native-sidecar-is-stopped[succeeded]",
        "node-rejects-pod",
        "stopped-program-exits-zero",
        "node-is-lost[evicted]",
        "running-node-is-lost",
        "evicted-pod-comes-back[never]",
        "container-never-starts",
        "cluster-is-too-small",
        "suspended-mid-run[once]",
        "operator-restart-mid-job[SIGKILL-succeeded-meanwhile]",
        "failed-batch-mid-task[middle]",
    ],
    "reference-added-container": [
        "all-succeed[one-worker]",
        "missing-data-file[first-worker]",
        "added-container-is-killed",
    ],
    "batch-job": [
        "all-succeed[every-role]",
        "missing-data-file[first-worker]",
        "operator-restart-mid-job[SIGKILL-succeeded-meanwhile]",
    ],
}


def ending(status, has_ended):
    """Of a pod that has not ended, only why it cannot start."""
    containers = [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]
    if not has_ended:
        reasons = (each["state"].get("waiting", {}).get("reason", "") for each in containers)
        return [
            reason.replace("ImagePullBackOff", "ErrImagePull")
            for reason in reasons
            if re.search("Image|Config", reason)
        ]
    ends = [(each["state"].get("terminated", {}), each["ready"]) for each in containers]
    disruptions = [each["reason"] for each in status.get("conditions", []) if each["type"] == "DisruptionTarget"]
    return [
        *((end.get("exitCode"), end.get("reason"), ready) for end, ready in ends),
        status.get("reason"),
        *disruptions,
    ]


def pod_transitions(file, reader):
    """For each replica, the states that each of its pods went through.

    A kubelet samples its containers, so it may skip a state that lasts a moment: a container's end before its
    pod's or after it, or before a restart. Only the states in which a pod rests are compared.
    """
    history = parse_history(file.read_text(), file.name)
    first = [entry.name for entry in history.entries if isinstance(entry, Submission)][:1]  # a task case has none
    states = defaultdict(lambda: defaultdict(list))
    for entry in history.entries:
        if entry.type == "observation" and entry.resource == "pod" and reader.job_name(entry.object) in first:
            status, raw = PodStatus.of(entry.object), entry.object
            if status.ended or status.running or status.phase == "Pending":
                state = (status.phase, status.restarts, status.init_restarts, *ending(raw["status"], status.ended))
                if status.running:
                    state += tuple(key for key in ("hostIP", "podIP") if key in raw["status"])
                seen = states[str(reader.replica(raw))][raw["metadata"]["uid"]]
                seen[:] = [*(each for each in seen if each[0] != "Failed" or not status.ended), state]
    return {
        replica: [[state for state, _ in groupby(seen)] for seen in pods.values()] for replica, pods in states.items()
    }


def on_both(folder, operator, cases, kind_options, env):
    """What each cluster gave for each case."""
    reader, seen = load_profile(operator).reader, {}
    with ExitStack() as stack:
        runs = {}
        for cluster, options in (("kind", [*KIND, *kind_options]), ("embedded", EMBEDDED)):
            (folder / cluster).mkdir(parents=True)
            options = ["--operator", operator, *options, *(f"--case={each}" for each in cases)]
            runs[cluster] = stack.enter_context(started(folder / cluster, *options, env=env))
        for cluster, run in runs.items():
            assert run.end() == 0, run.output
            assert run.leftovers() == []
            seen[cluster] = {
                case["id"]: (case["verdict"], pod_transitions(run.out / case["history"], reader))
                for case in json.loads((run.out / "report.json").read_text())["cases"]
            }
    return seen


def differences(seen):
    return {
        case: (real, seen["embedded"][case]) for case, real in seen["kind"].items() if real != seen["embedded"][case]
    }


@pytest.mark.parametrize(
    "operator", [pytest.param("reference", marks=pytest.mark.slow), "reference-added-container", "batch-job"]
)
def test_kind_and_embedded_agree(standing, tmp_path, operator):
    named = [f"--kind-name={standing}"]
    kubeconfig = tmp_path / "the-users-kubeconfig"
    kubeconfig.write_text("untouched")
    env, containers = {"KUBECONFIG": str(kubeconfig)}, subprocess.check_output(["docker", "ps", "--all", "--quiet"])
    seen = on_both(tmp_path, operator, CASES[operator], [] if operator == "reference" else named, env)
    # A busy kubelet skips a state, or is still stopping a pod when the case ends. A fault of the stand-in repeats.
    if differing := differences(seen):
        again = on_both(tmp_path / "again", operator, differing, named, env)
        seen = {cluster: cases | again[cluster] for cluster, cases in seen.items()}
    if differing := differences(seen):
        pytest.fail(f"On kind and on embedded: {differing}", pytrace=False)
    ends = [(1, "Error", False), *[(0, "Completed", False)] * (operator == "reference-added-container")]
    assert seen["kind"]["missing-data-file[first-worker]"][1]["worker 0"] == [
        [("Pending", 0, 0), ("Running", 0, 0, "hostIP", "podIP"), ("Failed", 0, 0, *ends, None)]
    ]
    assert kubeconfig.read_text() == "untouched"
    assert subprocess.check_output(["docker", "ps", "--all", "--quiet"]) == containers


@pytest.mark.parametrize(
    "check",
    [
        pod_needs.check_that_pods_wait_for_what_they_need,
        pod_needs.check_that_a_restart_needs_it_again,
        pod_needs.check_that_a_pod_that_never_started_ends_failed,
    ],
)
def test_a_kubelet_does_what_the_stand_in_is_held_to(kind_environment, check):
    check(kind_environment)
