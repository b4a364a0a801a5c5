"""A queue of Kueue's that serves one namespace, and shares its quota with no other."""

from conformance.kube.client import NAMESPACES, Api, Kind
from conformance.model.base import Json
from conformance.model.history import ADMISSION_SELECTOR, ADMISSION_TOLERATION
from conformance.model.kueue import QUEUE_NAME

QUEUED = "job-conformance/queued"  # on the only namespaces that Kueue's webhooks see
_VERSION = "kueue.x-k8s.io/v1beta2"
WORKLOADS = Kind(_VERSION, "workloads")
_CLUSTER_QUEUES = Kind(_VERSION, "clusterqueues")
_PODS = 1000
_RIVAL = "rival"


class Queue:
    def __init__(self, api: Api, namespace: str) -> None:
        self._api = api
        self._namespace = namespace

    def create(self) -> None:
        api, namespace = self._api, self._namespace
        api.patch(NAMESPACES.path(name=namespace), {"metadata": {"labels": {QUEUED: "true"}}})
        flavor = {"nodeLabels": ADMISSION_SELECTOR, "tolerations": [ADMISSION_TOLERATION]}
        quotas = {"pods": _PODS, "cpu": "1M", "memory": "1Pi"}
        resources = [{"name": name, "nominalQuota": quota} for name, quota in quotas.items()]
        cluster_queue = {
            "namespaceSelector": {},
            "preemption": {"withinClusterQueue": "LowerPriority"},
            "resourceGroups": [
                {"coveredResources": list(quotas), "flavors": [{"name": QUEUE_NAME, "resources": resources}]}
            ],
        }
        api.ensure(Kind(_VERSION, "resourceflavors").path(), _object("ResourceFlavor", QUEUE_NAME, flavor))
        api.ensure(_CLUSTER_QUEUES.path(), _object("ClusterQueue", namespace, cluster_queue))
        local_queue = _object("LocalQueue", QUEUE_NAME, {"clusterQueue": namespace})
        api.ensure(Kind(_VERSION, "localqueues").path(namespace), local_queue)

    def delete(self) -> None:
        """What is not in its namespace."""
        self.remove_rival()
        self._api.delete(_CLUSTER_QUEUES.path(name=self._namespace))

    def add_rival(self) -> None:
        """A Workload of higher priority that needs the whole quota. It stands for no job, so it runs nothing."""
        template = {"spec": {"containers": [{"name": "main", "image": "none"}], "restartPolicy": "Never"}}
        spec = {
            "queueName": QUEUE_NAME,
            "priority": 1000,
            "podSets": [{"name": "main", "count": _PODS, "template": template}],
        }
        self._api.ensure(WORKLOADS.path(self._namespace), _object("Workload", _RIVAL, spec))

    def rival(self) -> Json:
        return self._api.get(WORKLOADS.path(self._namespace, _RIVAL))

    def remove_rival(self) -> None:
        self._api.delete(WORKLOADS.path(self._namespace, _RIVAL))


def _object(kind: str, name: str, spec: Json) -> Json:
    return {"apiVersion": _VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}
