import hashlib
import io
import json
import subprocess
import tarfile
from contextlib import closing
from dataclasses import replace

import pytest

from conformance.assets import WORKLOAD
from conformance.clusters.kind.images import KindImages
from conformance.errors import SetupError
from conformance.host.workspace import Workspace
from conformance.kube.client import NODES
from conformance.kube.waiting import wait_until
from conformance.session.environment import Environment
from conformance.session.plan import make_plan

pytestmark = pytest.mark.kind

OCI = "application/vnd.oci.image.{}.v1+json"


def test_a_later_run_builds_no_image_that_the_nodes_hold(kind_environment):
    cluster = kind_environment.cluster
    image = cluster.access.placement.image
    wait_until(lambda: image in str(cluster.api.items(NODES.path())), 120, "the node to list the image")
    with closing(Workspace()) as workspace:
        images = KindImages(workspace, cluster.name, kind_environment.plan.settings.base_image)
        assert images.provide(WORKLOAD, cluster.api) == image
        assert list(workspace.folder("logs").iterdir()) == []


def test_a_failed_boot_shows_kinds_reason(kind_environment):
    settings = kind_environment.plan.settings
    plan = make_plan(replace(settings, node_image=settings.base_image or "python:3.13-slim"))
    failure = pytest.raises(SetupError, match=r"(?s)`kind create cluster.*failed to create cluster")
    with closing(Environment(plan)) as environment, failure:
        environment.start()


def test_a_failed_build_shows_dockers_reason_whatever_its_folder_is_called(kind_environment, tmp_path):
    (folder := tmp_path / "My Operator (new)").mkdir()
    (folder / "Dockerfile").write_text("FROM scratch\nCOPY no-such-file /\n")
    with pytest.raises(
        SetupError, match=r"(?s)docker build.*/job-conformance/my-operator-new:.*no-such-file"
    ) as caught:
        kind_environment.cluster.build_image(folder)
    assert r"\r" not in str(caught.value)  # Docker ends its progress lines with them


def test_an_image_that_lacks_its_other_platforms_is_loaded(kind_environment, tmp_path):
    """As Docker's containerd store saves one that was pulled or built for several."""
    cluster, name, blobs = kind_environment.cluster, "example.test/two-platforms:1", {}

    def blob(kind, content, **more):
        data = json.dumps(content).encode()
        blobs[f"blobs/sha256/{hashlib.sha256(data).hexdigest()}"] = data
        return {
            "mediaType": OCI.format(kind),
            "digest": f"sha256:{hashlib.sha256(data).hexdigest()}",
            "size": len(data),
            **more,
        }

    ours = {"os": "linux", "architecture": cluster.api.items(NODES.path())[0]["status"]["nodeInfo"]["architecture"]}
    config = blob("config", {**ours, "rootfs": {"type": "layers", "diff_ids": []}})
    manifest = blob("manifest", {"schemaVersion": 2, "config": config, "layers": []}, platform=ours)
    absent = {**manifest, "digest": f"sha256:{'0' * 64}", "platform": {"os": "linux", "architecture": "s390x"}}
    index = blob(
        "index", {"schemaVersion": 2, "manifests": [manifest, absent]}, annotations={"io.containerd.image.name": name}
    )
    blobs["index.json"] = json.dumps({"schemaVersion": 2, "manifests": [index]}).encode()
    blobs["oci-layout"] = b'{"imageLayoutVersion": "1.0.0"}'
    with tarfile.open(archive := tmp_path / "image.tar", "w") as tar:
        for path, data in blobs.items():
            (member := tarfile.TarInfo(path)).size = len(data)
            tar.addfile(member, io.BytesIO(data))

    by_kind = subprocess.run(["kind", "load", "image-archive", archive, f"--name={cluster.name}"], capture_output=True)
    assert b"not found" in by_kind.stderr
    KindImages(kind_environment.workspace, cluster.name, None).load_archive(archive)
    assert name in cluster.on_node(cluster.control_plane_node, "ctr --namespace=k8s.io images list --quiet")
