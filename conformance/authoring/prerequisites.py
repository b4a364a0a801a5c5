"""Which clusters this machine can run."""

import platform
from collections.abc import Iterator
from typing import NamedTuple

from conformance.clusters.embedded import releases
from conformance.clusters.kind.engine import engine, inotify_advice, missing_tool
from conformance.errors import ConformanceError
from conformance.host import conda


class ToolCheck(NamedTuple):
    cluster: str
    works: bool
    detail: str


def check_tools() -> Iterator[ToolCheck]:
    yield _embedded()
    missing = missing_tool()
    works = f"{engine().capitalize()} and kind work"
    yield ToolCheck("kind", not missing, missing or ". ".join(filter(None, [works, inotify_advice()])))


def _embedded() -> ToolCheck:
    cache, version = conda.cache_folder(), releases.DEFAULT_VERSION
    try:
        releases.check_available(version)
    except ConformanceError as error:
        return ToolCheck("embedded", False, str(error))
    machine = f"{platform.system()} {platform.machine()}"
    return ToolCheck("embedded", True, f"Kubernetes {version} is available for {machine}; the cache is {cache}")
