"""Which Kubernetes the embedded cluster runs."""

import re
from pathlib import Path

from conformance.errors import UsageError
from conformance.host import conda

DEFAULT_VERSION = "1.34"
ETCD = "etcd>=3.4.10"  # for --unsafe-no-fsync


def parse_version(text: str) -> str:
    match = re.fullmatch(r"v?(1\.\d+(?:\.\d+)?)", text.strip())
    if not match:
        raise UsageError(f"{text!r} is not a Kubernetes version. Give one such as --kubernetes {DEFAULT_VERSION}.")
    return match.group(1)


def is_installed(version: str) -> bool:
    return conda.is_installed(_specs(version))


def check_available(version: str) -> None:
    if is_installed(version):
        return
    conda.check_cache()
    offered, machine = conda.versions("kubernetes-server"), conda.machine()
    for program, versions in (("Kubernetes", offered), ("etcd", conda.versions(ETCD))):
        if not versions:
            raise UsageError(
                f"The embedded cluster cannot run on this machine: {conda.CHANNEL} has no {program} for {machine}. "
                "Use --cluster kind."
            )
    if not any(f"{each}.".startswith(f"{version}.") for each in offered):
        raise UsageError(
            f"Kubernetes {version} is not available for the embedded cluster on {machine}. "
            f"Choose one of: {', '.join(offered)}. Or use --cluster kind."
        )


def programs(version: str) -> Path:
    return conda.install(_specs(version))


def _specs(version: str) -> list[str]:
    return [f"kubernetes-server={version}", ETCD]
