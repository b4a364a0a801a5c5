from pathlib import Path
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePublicKey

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


@pytest.fixture
def tuned_cluster(kind_environment):
    cluster = kind_environment.cluster
    if "kubeadm.k8s.io/v1beta3" not in cluster.on_node(cluster.control_plane_node, "cat /kind/kubeadm.conf"):
        pytest.skip("this kind and node image use another version of kubeadm's configuration")
    return cluster


def control_plane_container(cluster, name):
    path = PODS.path("kube-system", f"{name}-{cluster.control_plane_node}")
    wait_until(lambda: cluster.api.find(path), 120, f"the kubelet to report {name}")
    [container] = cluster.api.get(path)["spec"]["containers"]
    return container


def test_a_new_cluster_has_keys_that_are_quick_to_make(tuned_cluster):
    authority = x509.load_pem_x509_certificate(Path(tuned_cluster.access.endpoint.ca_file).read_bytes())
    assert isinstance(authority.public_key(), EllipticCurvePublicKey)


@pytest.mark.parametrize("name", ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"])
def test_a_new_control_plane_collects_garbage_less_often(tuned_cluster, name):
    assert {"name": "GOGC", "value": "400"} in control_plane_container(tuned_cluster, name)["env"]


def test_a_new_clusters_etcd_does_not_wait_for_the_disk(tuned_cluster):
    assert "--unsafe-no-fsync=true" in control_plane_container(tuned_cluster, "etcd")["command"]


def test_a_new_cluster_has_a_reserved_port(kind_environment):
    assert urlsplit(kind_environment.cluster.access.endpoint.server).port in range(20_000, 30_000)
