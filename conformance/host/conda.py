"""Programs from conda-forge, installed on first use and cached."""

import asyncio
import json
import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile

from filelock import FileLock
from platformdirs import user_cache_path

from conformance.errors import SetupError

CHANNEL = "conda-forge"
_RECEIPT = "job-conformance.json"


def cache_folder() -> Path:
    return Path(os.environ.get("JOB_CONFORMANCE_CACHE") or user_cache_path("job-conformance")).resolve()


def check_cache() -> None:
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=cache_folder()).close()
    except OSError as error:
        raise SetupError(
            f"Cannot write to the cache {cache_folder()}: {error.strerror}. "
            "Set JOB_CONFORMANCE_CACHE to a folder that you can write."
        ) from error


def machine() -> str:
    """conda's name for this operating system and processor."""
    from rattler import Subdir

    return str(Subdir.current())


def is_installed(specs: Sequence[str]) -> bool:
    """Whether the installation finished, and its programs still have the size that they had then."""
    prefix = _prefix(specs)
    try:
        sizes = json.loads((prefix / _RECEIPT).read_text(encoding="utf-8"))
        return bool(sizes) and all((prefix / "bin" / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError, AttributeError):
        return False


def install(specs: Sequence[str]) -> Path:
    """The folder that holds the packages' programs."""
    prefix = _prefix(specs)
    if is_installed(specs):
        return prefix / "bin"
    check_cache()
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"):
            if not is_installed(specs):
                print(f"Installing {', '.join(specs)} into {prefix} (once).", file=sys.stderr, flush=True)
                _install_afresh(specs, prefix)
    except Exception as error:  # rattler's errors share no base class
        raise SetupError(
            f"Cannot install {', '.join(specs)} from {CHANNEL} into {prefix}: {error}. "
            "Check the network and the disk, or move the cache with JOB_CONFORMANCE_CACHE."
        ) from error
    return prefix / "bin"


def versions(package: str) -> list[str]:
    """Every version on offer for this machine, oldest first."""
    from rattler import Gateway, Subdir  # slow to import, and a warm run does without

    try:
        gateway = Gateway(cache_dir=cache_folder() / "repodata")
        found = asyncio.run(gateway.query([CHANNEL], [Subdir.current()], [package], recursive=False))
    except Exception as error:
        raise SetupError(f"Cannot list the versions of {package} on {CHANNEL}: {error}. Check the network.") from error
    return [str(version) for version in sorted({record.version for records in found for record in records})]


def _install_afresh(specs: Sequence[str], prefix: Path) -> None:
    import rattler

    # A download folder of its own: programs are hard links into it, so a damaged one is damaged there too.
    downloads = Path(f"{prefix}.download")
    for folder in (prefix, downloads):
        shutil.rmtree(folder, ignore_errors=True)

    async def solve_and_install() -> None:
        gateway = rattler.Gateway(cache_dir=cache_folder() / "repodata")
        virtual = rattler.VirtualPackage.detect()
        records = await rattler.solve([CHANNEL], list(specs), gateway=gateway, virtual_packages=virtual)
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=True)

    try:
        asyncio.run(solve_and_install())
    finally:
        shutil.rmtree(downloads, ignore_errors=True)
    sizes = {path.name: path.stat().st_size for path in (prefix / "bin").iterdir() if path.is_file()}
    (prefix / _RECEIPT).write_text(json.dumps(sizes), encoding="utf-8")


def _prefix(specs: Sequence[str]) -> Path:
    return cache_folder() / "programs" / re.sub(r"[^A-Za-z0-9.]+", "-", "-".join(specs)).strip("-.")
