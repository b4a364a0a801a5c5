"""The control plane's programs: those of a release, or of the user's folder where that has them."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from conformance.clusters.embedded import releases
from conformance.errors import UsageError
from conformance.model.text import listing

API_SERVER, MANAGER, ETCD = NAMES = ("kube-apiserver", "kube-controller-manager", "etcd")
_SECONDS_TO_ANSWER = 30


@dataclass(frozen=True)
class OwnProgram:
    path: Path
    version: str


def own_programs(folder: Path | None) -> dict[str, OwnProgram]:
    """Raises UsageError if the folder has none, or one that does not run here."""
    if folder is None:
        return {}
    paths = {name: path for name in NAMES if (path := folder.expanduser().absolute() / name).exists()}
    if not paths:
        raise UsageError(f"--control-plane {folder} is no folder with any of {listing(NAMES)}. Put one there.")
    return {name: OwnProgram(path, _version_of(path)) for name, path in paths.items()}


def paths_of(release: str, own: dict[str, OwnProgram]) -> dict[str, Path]:
    """The release is downloaded only if something is taken from it."""
    paths = {name: each.path for name, each in own.items()}
    if len(paths) == len(NAMES):
        return paths
    folder = releases.programs(release)
    return {name: folder / name for name in NAMES} | paths


def _version_of(path: Path) -> str:
    if not shutil.which(path):
        raise UsageError(f"{path} is not an executable file. Run `chmod +x` on it.")
    try:
        said = subprocess.run(
            [path, "--version"],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SECONDS_TO_ANSWER,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError) as error:
        raise UsageError(f"`{path} --version` failed: {error}. Build it for this machine.") from error
    if not (version := re.search(r"\bv?[13]\.\d+\.\d+\S*", said)):
        raise UsageError(f"`{path} --version` names no release. Build it with its project's `make`, which sets one.")
    return version[0]
