"""Make the scheduler pre-empt one pod, and no other."""

from collections.abc import Iterator
from contextlib import contextmanager

from conformance.kube.client import PODS, Api
from conformance.model.base import Json
from conformance.model.shape import JobOptions
from conformance.profiles.workload_pod import Placement, apart_from, workload_pod

_PRIORITY_CLASS = "system-cluster-critical"  # every cluster has it


@contextmanager
def preempting(api: Api, victim: Json, placement: Placement) -> Iterator[None]:
    """For the length of the block, a pod of higher priority waits that cannot run beside the victim."""
    metadata = victim["metadata"]
    mark = {"job-conformance/victim": metadata["uid"]}
    api.patch(PODS.path_of(victim), {"metadata": {"labels": mark}})
    spec = workload_pod(0, "main", JobOptions(), placement)["spec"]
    spec |= {"priorityClassName": _PRIORITY_CLASS, "affinity": apart_from(mark)}
    rival = api.create(PODS.path(metadata["namespace"]), {"metadata": {"generateName": "urgent-"}, "spec": spec})
    try:
        yield
    finally:
        api.delete(PODS.path_of(rival), gracePeriodSeconds=0)
