"""No cluster: a system that has only a task layer needs none."""

from conformance.clusters.base import Cluster, ClusterAccess, Launch
from conformance.errors import NotApplicable
from conformance.kube.client import Api, Endpoint
from conformance.profiles.workload_pod import Placement


class NoCluster(Cluster):
    def start(self) -> None:
        self.api = Api(Endpoint(server=""))
        self.access = ClusterAccess("none", "", self.api.endpoint, Placement(), self.timeouts)

    def close(self) -> None:
        self.api.close()

    def built_in_controller(self, name: str) -> Launch:
        raise NotApplicable("There is no cluster.")

    def check_health(self) -> None:
        pass
