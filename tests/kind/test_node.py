from urllib.parse import urlsplit

import pytest

from conformance.kube.client import PODS
from conformance.kube.waiting import wait_until

pytestmark = pytest.mark.kind

POLICIES = """
for process in /proc/[0-9]*; do
  grep -q "$1" "$process/cgroup" && chrt --all-tasks --pid "${process#/proc/}" | grep -o 'SCHED_.*'
done
true
"""


def test_a_pod_on_a_new_cluster_inherits_batch_scheduling(kind_environment):
    cluster = kind_environment.cluster

    def operator_containers():
        pods = cluster.api.items(PODS.path("reference-operator"), fieldSelector="status.phase=Running")
        return [pod["status"]["containerStatuses"][0]["containerID"].rpartition("/")[2] for pod in pods]

    wait_until(operator_containers, 120, "the kubelet to report the operator's container")
    [container] = operator_containers()
    assert set(cluster.on_node(cluster.control_plane_node, POLICIES, container).split()) == {"SCHED_BATCH"}


def test_a_new_cluster_has_a_reserved_port(kind_environment):
    assert urlsplit(kind_environment.cluster.access.endpoint.server).port in range(20_000, 30_000)


def test_the_suite_gives_up_a_stranded_pod_as_the_pod_collector_does(kind_environment, stranded_pods):
    def outline(pod):
        pod = kind_environment.cluster.api.get(PODS.path_of(pod))
        status = pod["status"]
        conditions = {each["type"]: (each["status"], each.get("reason")) for each in status["conditions"]}
        states = [list(each["state"]) for each in status["containerStatuses"]]
        return pod["metadata"].get("deletionGracePeriodSeconds"), status["phase"], states, conditions

    ours, theirs = stranded_pods
    wait_until(lambda: outline(theirs)[0] == 0, 180, "the pod collector")
    assert outline(ours) == outline(theirs)
    assert outline(theirs)[1:3] == ("Failed", [["running"]])
