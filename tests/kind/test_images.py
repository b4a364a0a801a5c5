from contextlib import closing
from dataclasses import replace

import pytest

from conformance.assets import WORKLOAD
from conformance.clusters.api import NODES
from conformance.clusters.kind import NODE_IS_UP
from conformance.clusters.kind_images import KindImages
from conformance.clusters.waiting import wait_until
from conformance.clusters.workspace import Workspace
from conformance.errors import SetupError
from conformance.harness.environment import Environment
from conformance.harness.plan import make_plan

pytestmark = pytest.mark.kind


def test_a_later_run_builds_no_image_that_the_nodes_hold(kind_environment):
    cluster = kind_environment.cluster
    image = cluster.access.placement.image
    wait_until(lambda: image in str(cluster.api.items(NODES.path())), 120, "the node to list the image")
    with closing(Workspace()) as workspace:
        images = KindImages(workspace, cluster.name, kind_environment.plan.settings.base_image)
        assert images.provide(WORKLOAD, cluster.api) == image
        assert list(workspace.folder("logs").iterdir()) == []


def test_kind_announces_the_step_during_which_images_are_loaded(kind_environment):
    assert NODE_IS_UP in (kind_environment.workspace.folder("logs") / "kind-create.log").read_text()


def test_a_failed_boot_shows_kinds_reason_and_not_that_images_could_not_be_loaded(kind_environment):
    settings = kind_environment.plan.settings
    plan = make_plan(replace(settings, node_image=settings.base_image or "python:3.13-slim"))
    failure = pytest.raises(SetupError, match=r"(?s)`kind create cluster.*failed to create cluster")
    with closing(Environment(plan)) as environment, failure:
        environment.start()


def test_a_failed_build_shows_dockers_reason_whatever_its_folder_is_called(kind_environment, tmp_path):
    (folder := tmp_path / "My Operator (new)").mkdir()
    (folder / "Dockerfile").write_text("FROM scratch\nCOPY no-such-file /\n")
    with pytest.raises(SetupError, match=r"(?s)docker build.*job-conformance/my-operator-new:.*no-such-file") as caught:
        kind_environment.cluster.build_image(folder)
    assert r"\r" not in str(caught.value)  # Docker ends its progress lines with them
