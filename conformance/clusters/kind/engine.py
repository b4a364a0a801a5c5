"""The container engine under kind, and what this machine lacks for it."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from conformance.errors import SetupError
from conformance.host.workspace import tail

# What kind's list of known issues advises. Each container takes an instance.
_INOTIFY = {"max_user_instances": 512, "max_user_watches": 524288}
_INOTIFY_FOLDER = Path("/proc/sys/fs/inotify")
PROVIDER_VARIABLE = "KIND_EXPERIMENTAL_PROVIDER"


def engine() -> str:
    """As kind chooses: the one that its variable names, or else Docker, unless that is absent or Podman in disguise."""
    if (named := os.environ.get(PROVIDER_VARIABLE)) in ("docker", "podman"):
        return named
    if not shutil.which("podman"):
        return "docker"
    with suppress(OSError):
        if subprocess.run(["docker", "-v"], capture_output=True, check=False).stdout.startswith(b"Docker version"):
            return "docker"
    return "podman"


def missing_tool() -> str | None:
    """One line on what to install or start; None if an engine and kind work."""
    name = engine()
    guide = {"docker": "https://docs.docker.com/get-docker/", "podman": "https://podman.io/docs/installation"}[name]
    if not shutil.which(name):
        return f"{name.capitalize()} is not installed: get it from {guide}"
    try:
        subprocess.run([name, "info"], capture_output=True, timeout=20, check=True)
    except (subprocess.SubprocessError, OSError):
        return f"{name.capitalize()}'s engine does not answer `{name} info`: install or start it ({guide})"
    if not shutil.which("kind"):
        return "kind is not installed: get it from https://kind.sigs.k8s.io/docs/user/quick-start/"
    return None


def inotify_advice(folder: Path = _INOTIFY_FOLDER) -> str | None:
    """The limits are the whole machine's, so they are not ours to raise."""
    with suppress(OSError, ValueError):
        low = [
            f"fs.inotify.{name}={least}"
            for name, least in _INOTIFY.items()
            if int((folder / name).read_text(encoding="utf-8")) < least
        ]
        if low:
            return (
                "This machine's inotify limits are low for kind, so nodes and pods may fail with \"too many open "
                f'files". Raise them with: sudo sysctl {" ".join(low)}'
            )
    return None


def output(*command: str) -> str:
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", check=False, start_new_session=True
    )
    if done.returncode:
        raise SetupError(f"`{' '.join(command[:3])}` failed:\n{tail(done.stderr)}")
    return done.stdout
