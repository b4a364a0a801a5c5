import os
from contextlib import closing
from dataclasses import replace

import pytest

from conformance.kube.client import PODS
from conformance.kube.stranded_pod import StrandedPod
from conformance.model.settings import Settings
from conformance.model.shape import JobOptions
from conformance.profiles.workload_pod import workload_pod
from conformance.session.environment import Environment
from conformance.session.plan import make_plan


@pytest.fixture(scope="session")
def kind_environment():
    """A kind cluster of three nodes with the reference operator, shared because it takes a minute to start."""
    images = {"node_image": os.environ.get("OFFLINE_NODE_IMAGE"), "base_image": os.environ.get("OFFLINE_BASE_IMAGE")}
    with closing(Environment(make_plan(Settings("reference", "kind", nodes=3, **images)))) as environment:
        environment.start()
        yield environment


@pytest.fixture(scope="session")
def stranded_pods(kind_environment):
    """Two pods that ran on a node that does not exist. The cluster takes a minute to give them up."""
    cluster = kind_environment.cluster
    spec = workload_pod(0, "main", JobOptions(held=True), cluster.access.placement)["spec"]
    metadata = {"generateName": "stranded-", "finalizers": ["example.test/keep"]}
    pods = [cluster.api.create(PODS.path("default"), {"metadata": metadata, "spec": spec}) for _ in range(2)]
    for pod in pods:
        StrandedPod(cluster.api, pod).run()
    StrandedPod(cluster.api, pods[0]).mark_failed()
    StrandedPod(cluster.api, pods[0]).delete(gracePeriodSeconds=0)
    return pods


@pytest.fixture(scope="module")
def standing(kind_environment):
    """The shared cluster's name. Its operator is put back as the other tests expect it."""
    yield (name := kind_environment.cluster.name)
    with Environment(make_plan(replace(kind_environment.plan.settings, kind_name=name))) as environment:
        environment.start()
