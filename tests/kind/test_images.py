from contextlib import closing

import pytest

from conformance.assets import WORKLOAD
from conformance.clusters.api import NODES
from conformance.clusters.kind_images import KindImages
from conformance.clusters.waiting import wait_until
from conformance.clusters.workspace import Workspace
from conformance.errors import SetupError

pytestmark = pytest.mark.kind


def test_a_later_run_builds_no_image_that_the_nodes_hold(kind_environment):
    cluster = kind_environment.cluster
    image = cluster.access.placement.image
    wait_until(lambda: image in str(cluster.api.items(NODES.path())), 120, "the node to list the image")
    with closing(Workspace()) as workspace:
        images = KindImages(workspace, cluster.name, kind_environment.plan.settings.base_image)
        assert images.provide(WORKLOAD, cluster.api) == image
        assert list(workspace.folder("logs").iterdir()) == []


def test_a_failed_build_shows_dockers_reason_whatever_its_folder_is_called(kind_environment, tmp_path):
    (folder := tmp_path / "My Operator (new)").mkdir()
    (folder / "Dockerfile").write_text("FROM scratch\nCOPY no-such-file /\n")
    with pytest.raises(SetupError, match=r"(?s)docker build.*job-conformance/my-operator-new:.*no-such-file"):
        kind_environment.cluster.build_image(folder)
