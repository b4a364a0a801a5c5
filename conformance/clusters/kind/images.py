"""The images that a kind cluster's nodes need. They cannot pull what exists only on this machine."""

import hashlib
import re
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from conformance.clusters.kind.engine import engine
from conformance.host.workspace import Workspace
from conformance.kube.client import NODES, Api
from conformance.model.base import Json

# In full, since Podman and containerd would complete a short name differently.
_REPOSITORY = "localhost/job-conformance"
# `kind load` runs `docker` whatever its provider, and imports every platform of an image, of which Docker's containerd
# store has only one. Without unpacking, the node's snapshotter need not be known: the first pod does that.
_IMPORT = '"$1" exec --privileged -i "$2" ctr --namespace=k8s.io images import --digests --no-unpack - <"$3"'


class KindImages:
    def __init__(self, workspace: Workspace, cluster_name: str, base_image: str | None) -> None:
        self._workspace = workspace
        self._cluster_name = cluster_name
        self._base_image = base_image
        self._engine = engine()
        self._provided: set[str] = set()
        self._name = cache(self._name_by_content)

    def provide(self, folder: Path, api: Api) -> str:
        image = self._name(folder)
        if image not in self._provided and not _all_hold(api.items(NODES.path()), image):
            self._build(folder, image)
            self._load(image)
            self._provided.add(image)
        return image

    def load_if_local(self, image: str) -> str:
        """The image's name on the nodes."""
        command = [self._engine, "image", "inspect", "--format={{range .RepoTags}}{{.}} {{end}}", "--", image]
        found = subprocess.run(command, capture_output=True, text=True, check=False)
        if found.returncode:
            return image
        self._load(image)
        # Podman files what it builds under localhost.
        return (
            f"localhost/{image}"
            if {f"localhost/{image}", f"localhost/{image}:latest"} & {*found.stdout.split()}
            else image
        )

    def _name_by_content(self, folder: Path) -> str:
        """So that a reused cluster never runs a stale one."""
        digest = hashlib.sha256((self._base_image or "").encode())
        for path in sorted(folder.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(str(path.relative_to(folder)).encode() + path.read_bytes())
        words = re.findall(r"[a-z0-9]+", folder.name.lower())
        return f"{_REPOSITORY}/{'-'.join(words) or 'operator'}:{digest.hexdigest()[:12]}"

    def _build(self, folder: Path, image: str) -> None:
        arguments = [f"--build-arg=BASE_IMAGE={self._base_image}"] if self._base_image else []
        command = [self._engine, "build", "--force-rm", f"--tag={image}", *arguments, str(folder)]
        self._workspace.run(f"docker build {image.rpartition(':')[2]}", command)

    def load_archive(self, archive: Path) -> None:
        with self._workspace.running(
            "kind get nodes", ["kind", "get", "nodes", f"--name={self._cluster_name}"]
        ) as asked:
            asked.wait()
        nodes = {word for word in asked.log_text().split() if word.startswith(f"{self._cluster_name}-")}
        for node in sorted(nodes - {f"{self._cluster_name}-external-load-balancer"}):
            self._workspace.run("image import", ["sh", "-c", _IMPORT, "sh", self._engine, node, archive])

    def _load(self, image: str) -> None:
        archive = self._workspace.path / "images.tar"
        try:
            self._workspace.run("image save", [self._engine, "save", f"--output={archive}", "--", image])
            self.load_archive(archive)
        finally:
            archive.unlink(missing_ok=True)


def _all_hold(nodes: Sequence[Json], image: str) -> bool:
    """A node lists only its largest images, and late, so False may be wrong."""
    holdings = [node["status"].get("images") or [] for node in nodes]
    return bool(holdings) and all(any(image in (each.get("names") or []) for each in held) for held in holdings)
