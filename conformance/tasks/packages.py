"""A Python environment for a task driver, installed on first use and cached."""

import hashlib
import json
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

from filelock import FileLock

from conformance.errors import SetupError
from conformance.host import conda
from conformance.host.workspace import Workspace

_RECEIPT = "job-conformance.json"


@dataclass(frozen=True)
class PackageSet:
    folder: Path

    @property
    def python(self) -> Path:
        return self.folder / "bin" / "python"

    def versions(self) -> dict[str, str]:
        """What is really there, by canonical name."""
        found = distributions(path=[str(path) for path in self.folder.glob("lib/python*/site-packages")])
        return {canonical(each.name): each.version for each in found if "Name" in each.metadata}

    def is_complete(self) -> bool:
        """The receipt is written last, so an interrupted installation has none."""
        try:
            return self.python.exists() and bool(
                json.loads((self.folder / _RECEIPT).read_text(encoding="utf-8")) == self.versions()
            )
        except (OSError, ValueError):
            return False


def canonical(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()


def install_packages(python: str, requirements: Path, workspace: Workspace, say: Callable[[str], None]) -> PackageSet:
    # Named by its content: an environment is never changed under a run that uses it.
    digest = hashlib.sha256(requirements.read_bytes()).hexdigest()[:16]
    packages = PackageSet(conda.cache_folder() / "drivers" / f"python-{python}-{digest}")
    base = conda.install([f"python={python}"]) / "python"
    if packages.is_complete():
        return packages
    try:
        packages.folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{packages.folder}.lock"):
            if not packages.is_complete():
                say(f"Installing the task driver's packages into {packages.folder} (once)")
                _install_afresh(base, requirements, packages, workspace)
    except (OSError, SetupError) as error:
        raise SetupError(
            f"Cannot install {requirements} into {packages.folder}: {error}\n"
            "Check that file, the network and the disk, or move the cache with JOB_CONFORMANCE_CACHE."
        ) from error
    return packages


def _install_afresh(base: Path, requirements: Path, packages: PackageSet, workspace: Workspace) -> None:
    shutil.rmtree(packages.folder, ignore_errors=True)
    workspace.run("venv", [base, "-I", "-m", "venv", packages.folder])
    pip = ["-I", "-m", "pip", "install", "--no-deps", "--disable-pip-version-check", "--progress-bar=off"]
    workspace.run("pip", [packages.python, *pip, "--requirement", requirements], {"PIP_USER": "0"})
    (packages.folder / _RECEIPT).write_text(json.dumps(packages.versions()), encoding="utf-8")
