import pytest

from conformance.kube.client import DEPLOYMENTS
from tests.existing.guest import OPERATOR, Guest, shipped_manifests


@pytest.fixture
def guest(reference_environment, tmp_path):
    """Nothing on the embedded cluster gives the Deployment pods. A host process does its work."""
    api = reference_environment.cluster.api
    (deployment,) = [each for each in shipped_manifests("reference") if each["kind"] == "Deployment"]
    deployment["spec"]["replicas"] = 3
    api.apply(deployment)
    yield Guest(reference_environment.cluster, tmp_path)
    api.delete(DEPLOYMENTS.path(OPERATOR, OPERATOR))


@pytest.fixture
def admin(reference_environment):
    """An administrator's client certificate."""
    return reference_environment.cluster.control_plane.authority.issue("administrator", group="system:masters")
