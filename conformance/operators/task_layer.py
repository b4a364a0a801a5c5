"""Get a profile's task driver ready, once for a whole run."""

from collections.abc import Callable
from dataclasses import dataclass

from conformance.clusters.base import Cluster
from conformance.profiles.profile import Profile


@dataclass(frozen=True)
class TaskLayer:
    """All that a case needs to run the driver. It is sent to every worker process."""

    identity: str


def prepare_task_layer(profile: Profile, cluster: Cluster, say: Callable[[str], None]) -> TaskLayer | None:
    tasks = profile.document.tasks
    return TaskLayer(tasks.driver) if tasks else None
